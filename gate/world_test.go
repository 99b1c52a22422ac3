package gate_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rules is a policy, as additions to a plain one.
type rules struct{ top, get, reads, writes, refund string }

func (r rules) text() []byte {
	return fmt.Appendf(nil, `version: 1
name: billing
roles: {support: [agent, other], supervisor: [approver, requester]}
tools:
  ping: {}
  get_charge: {reads: {record: charge, id: result.id, version: result.version, %s}, %s}
  refund: {roles: support, writes: {record: charge, id: args.id, %s}, %s}
  reverse: {irreversible: true}
  notify: {writes: [], needs: [{record: charge, id: args.id}, {record: charge, as: parent, id: charge.parent}]}
%s`, r.reads, r.get, r.writes, r.refund, r.top)
}

const recheck = "recheck: {tool: get_charge, args: {id: args.id}}"

type row struct {
	ID      string `json:"id,omitempty"`
	Version int    `json:"version"`
	Card    string `json:"card"`
	Parent  string `json:"parent"`
}

type args struct {
	ID       string  `json:"id,omitempty"`
	Amount   float64 `json:"amount,omitempty"`
	To       string  `json:"to,omitempty"`
	Expected int     `json:"expected,omitempty"`
	// Hold has the tool wait for the test to say how it ends.
	Hold bool `json:"hold,omitempty"`
}

// world is a gate on a fake clock, and a target that the test steers.
type world struct {
	*testing.T
	dir      string
	gate     *gate.Gate
	run      *gate.Run
	operator gate.Operator
	tools    map[string]gate.Tool[args, row]

	mu       sync.Mutex
	rows     map[string]row
	sent     []string
	last     args
	contexts []context.Context
	verdicts chan error
}

// play runs a test in a bubble, which also fails if a goroutine is left. The
// ledger must then verify, and the model must agree with every decision in it.
func play(t *testing.T, r rules, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, t.TempDir())
		w.open(r)
		defer w.close()
		test(w)
	})
}

func newWorld(t *testing.T, dir string) *world {
	return &world{
		T:        t,
		dir:      dir,
		verdicts: make(chan error),
		rows:     map[string]row{"C1": {"C1", 1, "visa", "C2"}, "C2": {"C2", 1, "visa", "C1"}},
	}
}

func (w *world) close() {
	w.ok(w.gate.Close())
	close(w.verdicts)
	reader := w.reader()
	defer reader.Close()
	_, err := audit.Stored(reader, audit.Options{})
	w.ok(err)
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) open(r rules) {
	g, err := gate.Open(gate.Config{Policy: r.text(), StateDir: w.dir, Logger: slog.New(slog.DiscardHandler)})
	w.ok(err)
	w.gate, w.operator, w.run = g, g.Operator("operator"), g.Run(gate.Caller{Person: "requester", Name: "task"})
	w.tools = map[string]gate.Tool[args, row]{}
	for _, name := range []string{"ping", "get_charge", "refund", "reverse", "notify"} {
		w.tools[name] = gate.Wrap(g, name, func(ctx context.Context, a args) (row, error) { return w.serve(ctx, name, a) })
	}
}

func (w *world) restart(r rules) {
	w.ok(w.gate.Close())
	w.open(r)
}

func (w *world) serve(ctx context.Context, tool string, a args) (row, error) {
	w.mu.Lock()
	found := w.rows[a.ID]
	w.contexts = append(w.contexts, ctx)
	if tool != "get_charge" {
		w.sent, w.last = append(w.sent, tool), a
	}
	w.mu.Unlock()
	if a.Hold {
		if err := <-w.verdicts; errors.Is(err, errPanic) {
			panic(err)
		} else if err != nil {
			return row{}, err
		}
	}
	if tool == "refund" {
		found = w.change(a.ID)
	}
	return found, nil
}

var errPanic = errors.New("a bug in the tool")

func (w *world) change(id string) row {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.rows[id]
	r.ID, r.Version = id, r.Version+1
	w.rows[id] = r
	return r
}

// finish ends a held call, and lets the gate hear of it.
func (w *world) finish(err error) {
	w.verdicts <- err
	synctest.Wait()
}

func (w *world) signalled() bool {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.contexts[len(w.contexts)-1].Err() != nil
}

func (w *world) call(tool string, a args, evidence ...string) gate.Report {
	_, report, _ := w.tools[tool](w.Context(), w.run, a, evidence...)
	return report
}

func (w *world) read(id string) []string { return w.call("get_charge", args{ID: id}).Handles() }

// refund reads the charge and refunds it.
func (w *world) refund(a args) gate.Report { return w.call("refund", a, w.read(a.ID)...) }

// start returns once the call is held by its tool, waits for a person, or has ended.
func (w *world) start(tool string, a args, evidence ...string) <-chan gate.Report {
	ended := make(chan gate.Report, 1)
	go func() { ended <- w.call(tool, a, evidence...) }()
	synctest.Wait()
	return ended
}

func (w *world) hold(id string) <-chan gate.Report {
	return w.start("refund", args{ID: id, Hold: true}, w.read(id)...)
}

// is checks "outcome target reason", and returns the call.
func (w *world) is(r gate.Report, want string) string {
	w.Helper()
	if got := strings.TrimSpace(r.Outcome + " " + r.Target + " " + r.Reason); got != want {
		w.Fatalf("the call ended %q, want %q", got, want)
	}
	return r.Call
}

func (w *world) executed(r gate.Report) string {
	w.Helper()
	return w.is(r, "executed executed")
}

func (w *world) refused(r gate.Report, reason string) string {
	w.Helper()
	return w.is(r, "refused not_sent "+reason)
}

func (w *world) denied(err error, reason string) {
	w.Helper()
	if e, ok := errors.AsType[*gate.Error](err); !ok || e.Reason != reason {
		w.Fatalf("the act gave %#v, want the reason %q", err, reason)
	}
}

func (w *world) wasSent(want string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := strings.Join(w.sent, " "); got != want {
		w.Fatalf("the target got %q, want %q", got, want)
	}
}

func (w *world) reader() *trace.Reader {
	reader, err := trace.OpenReader(trace.Location{Dir: w.dir})
	w.ok(err)
	return reader
}

// story checks the ledger's events of a call, from its dispatch on.
func (w *world) story(call, want string) {
	w.Helper()
	reader := w.reader()
	defer reader.Close()
	var told []string
	w.ok(reader.Steps(func(step trace.Step) error {
		for _, e := range step.Events {
			if e.Call.String() == call && (told != nil || e.Kind == core.Dispatched) {
				told = append(told,
					strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", cmp.Or(string(e.Outcome), string(e.Result)), " ", e.Target)), " "))
			}
		}
		return nil
	}))
	if got := strings.Join(told, "; "); got != want {
		w.Fatalf("the ledger says %q, want %q", got, want)
	}
}

// request returns the one open request.
func (w *world) request() gate.Call {
	w.Helper()
	open, err := w.operator.Pending()
	w.ok(err)
	if len(open) != 1 {
		w.Fatalf("%d requests are open", len(open))
	}
	return open[0]
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
