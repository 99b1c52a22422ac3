package engine_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

const notesPolicy = `
name: p
wait: 1s
tools:
  get: {reads: {record: note, id: args.id}}
  list: {reads: {record: note, find: id, id: id}}
  save: {writes: {record: note, id: args.id, may_create: true, renew: true, recheck: {tool: get, args: {id: id}}}}
  update: {writes: {record: note, id: args.id, renew: true, recheck: {tool: get, args: {id: id}}}}
  remove: {writes: {record: note, id: args.id, recheck: {tool: get, args: {id: id}}}}
`

// notes is a target that answers at once. It says in Finnish, with no flag, that a note is missing.
// Each of its answers has a new request id.
type notes struct {
	*rig
	stored map[string]map[string]any
	// afterWrite stands for an outside writer. A probe gets no answer while deaf is set.
	afterWrite func()
	deaf       bool
	probes     int
	serial     int
}

func withNotes(t *testing.T, more string, test func(*notes)) {
	onRig(t, notesPolicy+more, func(r *rig) {
		test(&notes{rig: r, afterWrite: func() {}, stored: map[string]map[string]any{"A": {"id": "A", "title": "a", "body": "0123"}}})
	})
}

func (n *notes) Route(context.Context, core.ToolID, bool) facts.Route { return facts.Route{} }

func (n *notes) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	if out.Probe {
		n.probes++
	}
	if !out.Probe || !n.deaf {
		parsed, _ := value.Parse(out.Args)
		deliver(engine.Response{Answer: sparing{Text: n.reply(out.Tool, parsed.(map[string]any))}})
	}
	return &exchange{rig: n.rig}
}

func (n *notes) reply(tool core.ToolID, args map[string]any) string {
	id, _ := args["id"].(string)
	switch {
	case tool == "list":
		return string(value.Append(nil, []any{n.stored["A"]}))
	case tool == "save":
		n.stored[id] = args
	case tool == "update":
		maps.Copy(n.stored[id], args)
	case tool == "remove":
		delete(n.stored, id)
	case n.stored[id] == nil:
		return "Muistiinpanoa " + id + " ei ole."
	default:
		return n.page(id, args)
	}
	n.afterWrite()
	return "ok"
}

// page shows a note, or two characters of its body if an offset is given.
func (n *notes) page(id string, args map[string]any) string {
	n.serial++
	note := maps.Clone(n.stored[id])
	note["request_id"] = fmt.Sprint("req-", n.serial)
	if offset, isPaged := args["offset"].(int64); isPaged {
		body := note["body"].(string)
		note["body"], note["offset"], note["total"] = body[offset:offset+2], offset, int64(len(body))
	}
	return string(value.Append(nil, note))
}

// do makes a call that cites the evidence of earlier results, and checks how it ends.
func (n *notes) do(tool core.ToolID, args, want string, cited ...engine.Result) engine.Result {
	n.Helper()
	var handles []string
	for _, result := range cited {
		for _, e := range result.Evidence {
			handles = append(handles, e.Handle)
		}
	}
	if handles != nil {
		args = string(value.Members(value.Raw(args)).With("evidence", value.Of(handles)).Raw())
	}
	p := n.start(tool, args, func(req *engine.Request) { req.Target = n })
	n.sleep(11 * time.Second)
	return p.ends(want)
}

func TestAMissingRecordIsKnownByAsking(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		missing := n.do("get", `{"id":"B"}`, done)
		n.is(fmt.Sprint(missing.Evidence, n.probes), "[] 2")
		n.is(n.lastStep(core.OpAttempt).Command.Origin.Invocation, engine.ProbeInvocation)
		n.do("remove", `{"id":"B"}`, "refused missing_evidence", missing)
		n.do("save", `{"id":"B","title":"b"}`, done)
		n.do("save", `{"id":"A","title":"b"}`, "refused missing_evidence")
	})
}

func TestAPersonIsAskedWhereTheServerDoesNotSay(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		n.deaf = true
		read := n.do("get", `{"id":"B"}`, done)
		result := n.do("remove", `{"id":"B"}`, "refused confirmation", read)
		n.has(result.Refusal, "cannot tell")
	})
}

func TestOnlyARealChangeMakesAReadStale(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		n.do("update", `{"id":"A","title":"b"}`, done, n.do("get", `{"id":"A"}`, done))

		read := n.do("get", `{"id":"A"}`, done)
		n.stored["A"]["title"] = "c"
		for range 2 { // the first refusal comes from the recheck, and the second before it
			result := n.do("update", `{"id":"A","title":"d"}`, "refused stale", read)
			n.has(result.Refusal, "What changed:\n"+`  title: "b" -> "c"`+"\n")
		}

		read = n.do("get", `{"id":"A"}`, done)
		n.stored["A"]["title"] = "e"
		n.do("get", `{"id":"A"}`, done)
		n.has(n.do("remove", `{"id":"A"}`, "refused stale", read).Refusal, `title: "c" -> "e"`)
	})
}

func TestAListsWholeRecordIsEvidence(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		n.do("update", `{"id":"A","title":"b"}`, done, n.do("list", `{}`, done))

		listed := n.do("list", `{}`, done)
		n.stored["A"]["owner"] = "bob"
		n.has(n.do("update", `{"id":"A","title":"c"}`, "refused recheck_failed", listed).Refusal, "Still unseen: owner.")
	})
}

func TestAReplacementNeedsEveryPage(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		first := n.do("get", `{"id":"A","offset":0}`, done)
		n.has(n.do("save", `{"id":"A","body":"x"}`, "refused missing_evidence", first).Refusal, "everything from 2 on")

		n.do("get", `{"id":"A","offset":2}`, done)
		n.stored["A"]["body"] = "0199"
		n.has(n.do("save", `{"id":"A","body":"x"}`, "refused recheck_failed", first).Refusal, `body: "23" -> "99"`)

		first = n.do("get", `{"id":"A","offset":0}`, done)
		n.do("get", `{"id":"A","offset":2}`, done)
		n.do("save", `{"id":"A","body":"wxyz"}`, done, first)

		n.do("get", `{"id":"A","offset":0}`, done)
		n.do("save", `{"id":"A","body":"abcd"}`, done, n.do("get", `{"id":"A","offset":2}`, done))
		n.is(string(n.lastStep(core.OpAttempt).Detail.Args), `{"id":"A","offset":0}`) // the renewal
	})
}

func TestAnEditOfAPartDoesNotMakeItTheWhole(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		edited := n.do("update", `{"id":"A","title":"b"}`, done, n.do("get", `{"id":"A","offset":0}`, done))
		n.do("save", `{"id":"A","body":"x"}`, "refused missing_evidence", edited)
	})
}

func TestAMaskedValueIsNotOverwrittenUnasked(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		n.stored["A"]["password"] = "********"
		read := n.do("get", `{"id":"A"}`, done)
		n.has(n.do("save", `{"id":"A","password":"********"}`, "refused confirmation", read).Refusal, "the value of password")
		n.do("update", `{"id":"A","title":"b"}`, done, read)
	})
}

func TestARenewalShowsWhatTheWriteDoesNotExplain(t *testing.T) {
	withNotes(t, "", func(n *notes) {
		first := n.do("update", `{"id":"A","title":"b"}`, done, n.do("get", `{"id":"A"}`, done))
		n.is(first.Difference, "")

		n.afterWrite = func() { n.stored["A"]["body"] = "theirs" }
		second := n.do("update", `{"id":"A","title":"c"}`, done, first)
		n.has(second.Difference, `body: "0123" -> "theirs"`)
		n.has(second.Notice, `interlock:   body: "0123" -> "theirs"`)

		n.afterWrite = func() { n.stored["A"]["body"] = strings.Repeat("too long to show ", 200) }
		third := n.do("update", `{"id":"A","title":"d"}`, done, second)
		n.has(third.Notice, "no new evidence for note A")
	})
	withNotes(t, "mode: receipts", func(n *notes) {
		n.do("get", `{"id":"A"}`, done)
		n.do("update", `{"id":"A","title":"b"}`, done)
		n.afterWrite = func() { n.stored["A"]["body"] = "theirs" }
		n.is(n.do("update", `{"id":"A","title":"c"}`, done).Notice, "")
		n.do("update", `{"id":"A","title":"d"}`, "refused spent")
	})
}

func TestAFileWithNoNameKeepsItsRecordsAndSharesNone(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		root := r.TempDir()
		nameOf := func(path, server string) string {
			path = filepath.Join(root, path)
			r.ok(os.MkdirAll(filepath.Dir(path), 0o700))
			r.ok(os.WriteFile(path, []byte("version: 1\nservers: {s: {command: ["+server+"]}}\ntools: {get: {}}\n"), 0o600))
			p, err := policy.Load(path)
			r.ok(err)
			e, err := engine.Open(p, trace.Location{Dir: r.dir}, r.Log)
			r.ok(err)
			defer e.Close()
			return string(e.Policy().Name)
		}
		first := nameOf("a/policy.yaml", "one")
		other := nameOf("b/policy.yaml", "two")
		if first == other {
			r.Fatalf("both are named %s", first)
		}
		r.is(nameOf("b/policy.yaml", "three"), other)
		r.is(nameOf("a/copy.yaml", "one"), first)
	})
}

func TestADefaultLimitThatIsReachedMakesAPart(t *testing.T) {
	const limited = `
name: p
tools:
  get: {reads: {record: note, id: args.id, empty_if: "false", part: {defaults: {limit: 2}}}}
  save: {writes: {record: note, id: args.id}}
`
	onRig(t, limited, func(r *rig) {
		r.call("save", cite("A", r.call("get", `{"id":"A"}`, "one line").Evidence[0]), "{}")
		full := r.call("get", `{"id":"A"}`, "two\nlines")
		r.start("save", cite("A", full.Evidence[0])).ends("refused missing_evidence")
	})
}
