package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// target answers every call at once. It runs routing, if set, while a call is on its way to a decision.
type target struct {
	routing func()
	routed  map[core.ToolID]bool
}

func (*target) Patient() bool { return false }

func (t *target) Route(_ context.Context, tool core.ToolID, _ bool) facts.Route {
	if routing := t.routing; routing != nil {
		t.routing = nil
		routing()
	}
	t.routed[tool] = true
	return facts.Route{}
}

func (t *target) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	deliver(engine.Response{Answer: engine.Plain{Text: string(out.Args), Failed: !t.routed[out.Tool]}})
	return nil
}

type world struct {
	*testing.T
	*engine.Engine
	target *target
}

func parse(t *testing.T, tools string) *policy.Policy {
	p, err := policy.Parse("p", []byte("version: 1\nname: p\nmode: receipts\ntools: "+tools))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func open(t *testing.T, tools string) world {
	e, err := engine.Open(parse(t, tools), trace.Location{Dir: t.TempDir()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return world{t, e, &target{routed: map[core.ToolID]bool{}}}
}

func (w world) call(tool core.ToolID, args, want string) {
	w.Helper()
	request := facts.Request{Origin: core.Origin{Run: "run", Principal: "agent", Tool: tool}, Args: []byte(args)}
	if r := w.Call(w.Context(), engine.Request{Request: request, Target: w.target}); cmp.Or(string(r.Reason), string(r.Outcome)) != want {
		w.Errorf("%s ended %+v, want %s", tool, r.Report, want)
	}
}

func (w world) reload(tools string) {
	if err := w.Reload(parse(w.T, tools)); err != nil {
		w.Error(err)
	}
}

func TestACallIsDecidedUnderOnePolicy(t *testing.T) {
	w := open(t, "{t: {}}")
	w.target.routing = func() { w.reload("{t: {require: [false]}}") }
	w.call("t", "{}", "requirement_failed")

	// A tool that was not listed when the call came has no route, until the call starts over.
	w.Observe = func(core.Origin, engine.Trace) func(engine.Report) {
		w.reload("{new: {}}")
		return func(engine.Report) {}
	}
	w.call("new", "{}", "executed")
}

func TestARecheckIsNotCarriedOverToAnotherPolicy(t *testing.T) {
	const tools = "{get: {reads: {record: r, id: result.id}}, put: {writes: {record: r, id: args.id, " +
		"recheck: {tool: get, args: {id: id}}}}%s}"
	w := open(t, fmt.Sprintf(tools, ""))
	w.call("get", `{"id":1}`, "executed")
	w.target.routing = func() { w.target.routing = func() { w.reload(fmt.Sprintf(tools, ", more: {}")) } }
	w.call("put", `{"id":1}`, "recheck_failed")
	w.call("put", `{"id":1}`, "executed")
}

func TestAPolicyThatNeverStaysRefusesTheCall(t *testing.T) {
	w := open(t, "{t: {}}")
	var churn func()
	churn = func() {
		w.reload("{t: {}}")
		w.target.routing = churn
	}
	w.target.routing = churn
	w.call("t", "{}", "overloaded")
}

// The stacks show where the time goes, so the test need not measure any.
func TestNoExpressionRunsUnderTheLedgersLock(t *testing.T) {
	w := open(t, "{t: {require: ['args.a.all(x, args.a.all(y, x + y >= 0))']}}")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		w.call("t", `{"a":[`+strings.Repeat("1,", 5000)+`1]}`, "requirement_failed")
	}()
	for stacks, seen := make([]byte, 1<<20), false; ; {
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			evaluates := strings.Contains(stack, "expr.(*Expr).Holds")
			seen = seen || evaluates
			if evaluates && strings.Contains(stack, "trace.(*Ledger)") {
				t.Errorf("an expression runs inside the ledger:\n%s", stack)
			}
		}
		select {
		case <-ended:
			if !seen {
				t.Error("no evaluation was seen")
			}
			return
		case <-time.After(time.Millisecond):
		}
	}
}
