// Package scenario is `interlock policy test`. It tests a policy with no server: it takes calls through the real
// engine, on a ledger of their own, and gives them canned answers.
package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Failure is the first call of a scenario that did not end as expected.
type Failure struct {
	// Call is its place in the scenario, from 0.
	Call, Line int
	Message    string
}

// Tester runs scenarios under one policy, and notes the rules that they reach.
type Tester struct {
	policy  *policy.Policy
	reached map[rule]bool
}

// New returns a tester. It enforces the policy whatever that says, and looks
// evidence up as receipts mode does, so that scenarios need pass no handles.
func New(p *policy.Policy) *Tester {
	tested := *p
	tested.Shadow = false
	tested.Receipts = true
	tested.Wait = 0
	tested.Late = 0
	tested.CutOffAfter = 0
	return &Tester{&tested, map[rule]bool{}}
}

// Run returns the scenario's failure, or nil.
func (t *Tester) Run(ctx context.Context, s Scenario) (failure *Failure, err error) {
	dir, err := os.MkdirTemp("", "interlock-test")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	e, err := engine.Open(t.policy, trace.Location{Dir: dir}, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	e.Record = func(call *facts.Call) func(engine.Result) { return func(r engine.Result) { t.note(call.Tool, r) } }
	target := &canned{policy: t.policy, last: map[string]Reply{}}
	for i, c := range s.Calls {
		who := cmp.Or(s.As, "agent")
		person := cmp.Or(s.For, "person")
		origin := core.Origin{Run: e.Run(who, cmp.Or(c.Run, "first")), Principal: who, Person: person, Tool: c.Tool.name}
		req := engine.Request{Request: facts.Request{Origin: origin, Args: value.Raw(c.Args), Claims: value.Raw(s.Claims)}, Target: target}
		target.call, target.sent = c, false
		r := e.Call(ctx, req)
		for _, consent := range []struct {
			given  bool
			awaits core.Reason
			act    core.Command
		}{
			{c.Confirmed, core.ReasonConfirmation, core.Command{Op: core.OpConfirm, By: person}},
			{c.ApprovedBy != "", core.ReasonApproval, core.Command{Op: core.OpApprove, By: c.ApprovedBy}},
		} {
			consent.act.Call = r.Call
			if consent.given && r.Reason == consent.awaits {
				if _, err := operator.Act(e.Ledger, consent.act, ""); err != nil {
					return &Failure{i, c.Tool.line, fmt.Sprintf("%s cannot %s it", value.Word(consent.act.By), consent.act.Op)}, nil
				}
				r = e.Call(ctx, req)
			}
		}
		got, want := cmp.Or(string(r.Reason), string(r.Outcome)), cmp.Or(c.Expect, "executed")
		if got != want && want != string(r.Outcome) && want != string(r.Target) {
			return &Failure{
				i, c.Tool.line,
				strings.TrimSpace(fmt.Sprintf("%s ended %s, and %s was expected. %s",
					value.Word(c.Tool.name), got, value.Word(want), r.Refusal)),
			}, nil
		}
	}
	return nil, ctx.Err()
}

// canned is a target that gives the answers of the scenario's present call.
type canned struct {
	policy *policy.Policy
	mu     sync.Mutex
	call   Call
	sent   bool
	// last holds each tool's latest answer for some arguments, which is what the gate's own reads get by default.
	last map[string]Reply
}

func (*canned) Patient() bool { return false }

func (c *canned) Route(_ context.Context, tool core.ToolID, _ bool) facts.Route {
	t, _ := c.policy.Tool(tool)
	return facts.Route{Pin: t.Pin}
}

// Send answers a call with what the scenario gives for it. A read of the gate's own gets the last answer to the
// same read, unless the scenario gives another.
func (c *canned) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	args, _ := value.Parse(out.Args)
	key := string(out.Tool) + string(value.Append(nil, args))
	given := c.call.Recheck
	_, asked := c.last[key]
	switch {
	case !out.Own:
		given, c.sent = &c.call.Reply, true
	case out.Probe && asked:
		given = nil
	case out.Probe:
		given = &Reply{Missing: true}
	case c.sent:
		given = c.call.Renewal
	}
	if given != nil {
		c.last[key] = *given
	}
	switch reply, known := c.last[key]; {
	case !known:
		deliver(engine.Lost(core.ReplyStopped, "The scenario has no answer for this read."))
	case reply.Missing:
		deliver(engine.Response{Answer: engine.Plain{Failed: true, Text: "There is no such record."}})
	case reply.Error != nil:
		deliver(engine.Response{Answer: engine.Plain{Failed: true, Text: *reply.Error}})
	default:
		deliver(engine.Response{Answer: engine.Plain(facts.JSONAnswer(value.Raw(reply.Answer)))})
	}
	return answered{}
}

// answered is an exchange that is over as soon as it begins.
type answered struct{}

func (answered) Withhold() {}
func (answered) Signal()   {}
func (answered) Forget()   {}
