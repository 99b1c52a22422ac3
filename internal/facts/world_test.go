package facts_test

import (
	"cmp"
	"crypto/sha256"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

var mac handle.MAC = func(_ string, data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

const now core.Time = 1_800_000_000_000

// world is a policy and core, in receipts mode unless the policy says otherwise.
type world struct {
	*testing.T
	policy   *policy.Policy
	state    *core.State
	contents map[core.Handle]facts.Content
	last     core.CallID
	// request and input are what each call starts from.
	request facts.Request
	input   facts.Input
	// unexpired is what the ledger would say of handles that core has forgotten.
	unexpired bool
	// target answers the rechecks.
	target func(read *facts.Call) facts.Answer
}

// newWorld takes the lines under "tools", and after them any further top-level keys.
func newWorld(t *testing.T, tools string) *world {
	t.Helper()
	text := "version: 1\nname: p\ntools:\n  " + tools
	if !strings.Contains(tools, "\nmode:") {
		text += "\nmode: receipts"
	}
	p, err := policy.Parse("p", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, policy: p, state: core.New(), contents: map[core.Handle]facts.Content{}, input: facts.Input{Now: now}}
	w.request.Origin = core.Origin{Run: "run", Principal: "agent", Person: "user"}
	w.state.Step(core.Command{Op: core.OpStart, Time: now, Origin: core.Origin{Policy: p.Name}, Edition: p.Edition, Grants: p.Grants})
	return w
}

func (w *world) parse(tool, args string) *facts.Call {
	r := w.request
	r.Origin.Tool, r.Args = core.ToolID(tool), value.Raw(args)
	return facts.Parse(w.policy, r, mac)
}

func (w *world) deriveFrom(call *facts.Call, in facts.Input) *facts.Result {
	in.LookUp = facts.OneByOne(func(want facts.Want) facts.Read {
		read := facts.Read{Citation: call.Cite(w.state, in.Now, 0, want)}
		if content, stored := w.contents[read.Evidence.Handle]; stored {
			read.Content = &content
		}
		for _, e := range call.Siblings(w.state, in.Now, 0, want.Record) {
			if content, stored := w.contents[e.Handle]; stored && e != read.Evidence {
				read.Siblings = append(read.Siblings, facts.Sibling{Evidence: e, Content: content})
			}
		}
		read.Unexpired = w.unexpired && !read.Cited()
		return read
	})
	derived := call.Derive(in)
	return &derived
}

func (w *world) derive(tool, args string) *facts.Result {
	return w.deriveFrom(w.parse(tool, args), w.input)
}

func (w *world) facts(tool, args string) core.Facts {
	return w.derive(tool, args).Command(core.OpAttempt, 1).Facts
}

// attempt takes a call through its rechecks, and returns its last derivation and event.
func (w *world) attempt(tool, args string) (*facts.Result, core.Event) {
	w.last++
	call, in := w.parse(tool, args), w.input
	for op := core.OpAttempt; ; op = core.OpProceed {
		derived := w.deriveFrom(call, in)
		events := w.state.Step(derived.Command(op, w.last))
		if e := events[len(events)-1]; e.Kind != core.Rechecking {
			return derived, e
		}
		for _, r := range derived.Rechecks {
			if r.Read == nil {
				continue
			}
			if x, ok := r.Saw(w.target(r.Read)); ok {
				in.Rechecked = append(in.Rechecked, x)
			}
		}
	}
}

// call makes a call that must be admitted and is answered with text.
func (w *world) call(tool, args, text string) facts.Reading {
	w.Helper()
	derived, e := w.attempt(tool, args)
	if e.Kind != core.Dispatched {
		w.Fatalf("%s %s: %s, %+v", tool, args, e.Reason, derived.Remarks)
	}
	reading := derived.Observe(facts.Answer{Text: text})
	for _, x := range w.state.Step(reading.Command(w.last))[0].Evidence {
		w.contents[x.Handle] = reading.Found[x.Handle.Index-1].Content
	}
	return reading
}

// verdict checks "admitted" or the reason, with the id at fault if there is one, and leaves no trace in the state.
func (w *world) verdict(tool, args, want string) *facts.Result {
	w.Helper()
	before := w.state.View()
	derived, e := w.attempt(tool, args)
	w.state = core.Restore(before)
	if got := strings.TrimSpace(cmp.Or(string(e.Reason), "admitted") + " " + string(e.Record.ID)); got != want {
		w.Errorf("%s %.200s: got %q, want %q; %+v", tool, args, got, want, derived.Remarks)
	}
	return derived
}

func (w *world) answers(text string) {
	w.target = func(*facts.Call) facts.Answer { return facts.Answer{Text: text} }
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

// said returns the remarks as "reason|rule|text|error", a line each.
func said(r *facts.Result) string {
	var lines []string
	for _, x := range r.Remarks {
		lines = append(lines, strings.Join([]string{string(x.Reason), x.Rule, x.Text, x.Error}, "|"))
	}
	return strings.Join(lines, "\n")
}

// summary returns a reading as its reply, each id ("-" before one that is absent), "empty" and "trouble".
func summary(r facts.Reading) string {
	words := []string{string(r.Reply)}
	for _, x := range r.Found {
		id := string(x.Sighting.Record.ID)
		if x.Absent() {
			id = "-" + id
		} else if facts.IsAlias(x.Sighting.Record) {
			id += "=" + x.Sighting.Version.Value
		}
		words = append(words, id)
	}
	if r.Empty {
		words = append(words, "empty")
	}
	if r.Trouble != "" {
		words = append(words, "trouble")
	}
	return strings.Join(words, " ")
}

const get = "get: {reads: {record: row, id: result.id}}\n  "
