package engine_test

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// A rig is an engine in a bubble, with a target that does nothing until it is told to.
// Each of its methods returns once the engine has done all that it will at that instant.
type rig struct {
	*testing.T
	*engine.Engine
	dir     string
	patient bool

	mu         sync.Mutex
	routes     map[core.ToolID]facts.Route
	routing    []func()
	unanswered []*exchange
	steps      []trace.Step
	// These hold what happened since the test last looked.
	asked, events, logged []string
}

const shop = `
name: p
ceiling: 10s
handle_ttl: 5m
late: 1m
wait: 30s
approval_ttl: 10m
roles: {manager: [boss]}
tools:
  get: {reads: {record: row, id: result.id, version: result.v}}
  put: {writes: {record: row, id: args.id}, stopped_if: 'text == "no"', in_doubt_if: 'text == "maybe"'}
  send: {writes: []}
`

func (r *rig) policy(text string) *policy.Policy {
	r.Helper()
	p, err := policy.Parse("p", []byte("version: 1\n"+text))
	r.ok(err)
	return p
}

func onRig(t *testing.T, text string, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t, t.TempDir(), text)) })
}

func newRig(t *testing.T, dir, text string) *rig {
	r := &rig{T: t, dir: dir, routes: map[core.ToolID]facts.Route{}}
	var err error
	r.Engine, err = engine.Open(r.policy(text), trace.Location{Dir: dir}, slog.New(slog.NewTextHandler(r, nil)))
	r.ok(err)
	r.Listen(func(s trace.Step) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.steps = append(r.steps, s)
		for _, e := range s.Events {
			if e.Kind != core.Ticked && e.Kind != core.Attempted {
				r.events = append(r.events,
					strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Outcome, " ", e.Target, " ", e.Reason, " ", e.Result)), " "))
			}
		}
	})
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) note(list *[]string, line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, line)
}

// Write takes the engine's log.
func (r *rig) Write(line []byte) (int, error) {
	r.note(&r.logged, string(line))
	return len(line), nil
}

func (r *rig) take(list *[]string) []string {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	got := *list
	*list = nil
	return got
}

func (r *rig) expect(list *[]string, same func(got, want string) bool, want []string) {
	r.Helper()
	if got := r.take(list); !slices.EqualFunc(got, want, same) {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func equal(a, b string) bool { return a == b }

func (r *rig) targetHeard(want ...string) { r.Helper(); r.expect(&r.asked, equal, want) }
func (r *rig) recorded(want ...string)    { r.Helper(); r.expect(&r.events, equal, want) }
func (r *rig) logHas(want ...string)      { r.Helper(); r.expect(&r.logged, strings.Contains, want) }

// forget drops what has happened so far.
func (r *rig) forget() {
	r.take(&r.asked)
	r.take(&r.events)
}

func (r *rig) lastStep(op core.Op) trace.Step {
	r.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range slices.Backward(r.steps) {
		if s.Command.Op == op {
			return s
		}
	}
	r.Fatalf("the ledger has no %s", op)
	return trace.Step{}
}

func (r *rig) is(got, want string) {
	r.Helper()
	if got != want {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) has(got, want string) {
	r.Helper()
	if !strings.Contains(got, want) {
		r.Fatalf("%q lacks %q", got, want)
	}
}

func (r *rig) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) act(cmd core.Command) {
	r.Helper()
	r.ok(r.Ledger.Update(func(tx *trace.Tx) { tx.Step(cmd, trace.Detail{}) }))
	synctest.Wait()
}

func (r *rig) meddle(statement string) {
	r.Helper()
	synctest.Wait()
	db, err := sql.Open("sqlite", filepath.Join(r.dir, "ledger.db"))
	r.ok(err)
	defer db.Close()
	_, err = db.Exec(statement)
	r.ok(err)
}

// refuseWrites makes commits fail, and hide makes reads fail too. Each returns what mends it.
func (r *rig) refuseWrites() func() {
	r.meddle("CREATE TRIGGER no BEFORE INSERT ON interlock_commits BEGIN SELECT RAISE(FAIL, 'no'); END")
	return func() { r.meddle("DROP TRIGGER no") }
}

func (r *rig) hide(table string) func() {
	r.meddle("ALTER TABLE " + table + " RENAME TO hidden")
	return func() { r.meddle("ALTER TABLE hidden RENAME TO " + table) }
}

func (r *rig) Patient() bool { return r.patient }

func (r *rig) route(tool core.ToolID, route facts.Route) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.routes[tool] = route
}

func (r *rig) Route(_ context.Context, tool core.ToolID, pinned bool) facts.Route {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.routing) > 0 {
		act := r.routing[0]
		r.routing = r.routing[1:]
		r.mu.Unlock()
		act()
		r.mu.Lock()
	}
	route := r.routes[tool]
	if route.Server == "watched" {
		r.asked = append(r.asked, fmt.Sprint("route ", tool, " ", pinned))
	}
	if !pinned {
		route.Pin = ""
	}
	return route
}

type exchange struct {
	*rig
	out     engine.Outbound
	deliver func(engine.Response)
}

func (x *exchange) Withhold() { x.note(&x.asked, "withhold") }
func (x *exchange) Signal()   { x.note(&x.asked, "signal") }
func (x *exchange) Forget()   { x.note(&x.asked, "forget") }

func (r *rig) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	x, line := &exchange{r, out, deliver}, fmt.Sprintf("%s %s", out.Tool, out.Args)
	if out.Own {
		line += " of its own"
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.asked, r.unanswered = append(r.asked, line), append(r.unanswered, x)
	return x
}

// sparing is an answer that yields its content only when asked, as a transport's does.
type sparing facts.Answer

func (a sparing) Read(content bool) facts.Answer {
	if !content && !a.Failed {
		a.Text, a.Structured = "", nil
	}
	return facts.Answer(a)
}

// respond answers the latest call that has no answer, and returns that call.
func (r *rig) respond(response engine.Response) engine.Outbound {
	r.Helper()
	synctest.Wait()
	if len(r.unanswered) == 0 {
		r.Fatal("nothing has reached the target")
	}
	x := r.unanswered[len(r.unanswered)-1]
	r.unanswered = r.unanswered[:len(r.unanswered)-1]
	x.deliver(response)
	synctest.Wait()
	return x.out
}

func (r *rig) answer(text string) engine.Outbound {
	r.Helper()
	return r.respond(engine.Response{Answer: sparing{Text: text}})
}

func (r *rig) fail(text string) {
	r.Helper()
	r.respond(engine.Response{Answer: sparing{Failed: true, Text: text}})
}

// A pending is a call that was made.
type pending struct {
	*rig
	results chan engine.Result
	leave   context.CancelCauseFunc
}

func (r *rig) start(tool core.ToolID, args string, changes ...func(*engine.Request)) pending {
	req := engine.Request{Target: r, Request: facts.Request{
		Origin: core.Origin{Run: "run", Principal: "agent", Person: "user", Tool: tool}, Args: []byte(args),
	}}
	for _, change := range changes {
		change(&req)
	}
	ctx, leave := context.WithCancelCause(r.Context())
	p := pending{r, make(chan engine.Result, 1), leave}
	go func() { p.results <- r.Call(ctx, req) }()
	synctest.Wait()
	return p
}

func (p pending) waits() {
	p.Helper()
	synctest.Wait()
	if len(p.results) > 0 {
		p.Fatalf("the call has ended: %+v", <-p.results)
	}
}

// ends wants the outcome, then the reason or else the target.
func (p pending) ends(want string) engine.Result {
	p.Helper()
	synctest.Wait()
	if len(p.results) == 0 {
		p.Fatalf("the call has not ended; want %s", want)
	}
	result := <-p.results
	p.is(string(result.Outcome)+" "+cmp.Or(string(result.Reason), string(result.Target)), want)
	return result
}

const done = "executed executed"

func (r *rig) call(tool core.ToolID, args, answer string) engine.Result {
	r.Helper()
	p := r.start(tool, args)
	r.answer(answer)
	return p.ends(done)
}

// read returns arguments that name row A and cite a fresh read of it, which holds the extra members.
func (r *rig) read(extra string) string {
	r.Helper()
	result := r.call("get", "{}", `{"id":"A","v":1`+extra+`}`)
	r.forget()
	return fmt.Sprintf(`{"id":"A","evidence":[%q]}`, result.Evidence[0].Handle)
}

// withoutLogAtDispatch hides SQLite's log from the sync that follows a write's dispatch, which looks for it by name.
func (r *rig) withoutLogAtDispatch(call func()) {
	log := filepath.Join(r.dir, "ledger.db-wal")
	stop := r.Listen(func(step trace.Step) {
		if step.Events[len(step.Events)-1].Kind == core.Dispatched {
			r.ok(os.Rename(log, log+".away"))
		}
	})
	call()
	stop()
	r.ok(os.Rename(log+".away", log))
}
