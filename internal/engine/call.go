package engine

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// An activeCall is one request on its way through the gate. The ledger's events
// drive it, whichever process wrote them.
type activeCall struct {
	engine *Engine
	req    Request
	id     core.CallID // zero until it is recorded
	inbox  inbox

	// parsed and input are what the next decision is derived from, and tries counts the derivations for it.
	parsed *facts.Call
	input  facts.Input
	tries  int
	// decided is what core last decided on, with the run's stage and the call's basis at that time.
	decided facts.Result
	stage   core.Stage
	basis   value.Raw
	// remarks are those on its refusal that the policy's rules did not make.
	remarks []facts.Remark

	// These follow the call's events.
	phase           core.Phase
	deadline        time.Time
	held            *core.Event
	dispatched, end *core.Event
	rechecks        *recheckSet

	exchange  Exchange
	responses chan Response
	response  Response
	answer    facts.Answer
	reading   facts.Reading
	// difference is what a renewal found that its write does not explain.
	difference string
	// targetError is the start of an answer that is no success.
	targetError string
	// recorded says that the response is in the ledger.
	recorded bool
	// arrived is when the request came, and waited says that it has waited for a delivery.
	arrived time.Time
	waited  bool
	// memo is stored with the dispatch, for the process that will record the answer.
	memo []byte
	// note is what that process has to say of the answer.
	note string
}

func (e *Engine) newCall(req Request) *activeCall {
	c := &activeCall{engine: e, req: req, inbox: newInbox(), responses: make(chan Response, 1), arrived: time.Now()}
	c.parsed = facts.Parse(e.Policy(), req.Request, e.mac)
	c.decided.Call = c.parsed
	return c
}

// Call takes a request through the gate, and returns exactly one result.
func (e *Engine) Call(ctx context.Context, req Request) (result Result) {
	if req.Input != nil {
		if refused := e.AdmitInput(ctx, req, 0); refused != nil {
			return *refused
		}
	}
	c := e.newCall(req)
	if e.Observe != nil {
		ended := e.Observe(c.parsed.Origin, req.Trace)
		defer func() { ended(result.Report) }()
	}
	if e.Record != nil && !req.own {
		ended := e.Record(c.parsed)
		defer func() { ended(result) }()
	}
	if !e.enter() {
		return c.finish(errors.New("the gate is closed"))
	}
	defer e.work.Done()
	result, again := c.complete(ctx)
	if again {
		result, _ = e.newCall(req).complete(ctx)
	}
	return result
}

// complete takes the call to its result. again says that it was a duplicate of one that has left no result, so
// that it must be decided anew.
func (c *activeCall) complete(ctx context.Context) (result Result, again bool) {
	defer c.leaveListener()
	c.arrive()
	err := c.run(ctx)
	c.explainStale(ctx)
	result = c.finish(err)
	if result.Reason == core.ReasonDuplicate && !result.Shadow {
		return c.join(ctx, result)
	}
	c.renew(ctx, &result)
	if c.req.Forwards && c.recorded && c.decided.Once() && c.end.Reason == "" {
		result.Delivered = c.teller(c.id)
	}
	return result, false
}

// run is the way of one call: derive, commit, send, observe, commit. Its error
// is the ledger's. A refusal, an abort and a timeout are ends like any other.
func (c *activeCall) run(ctx context.Context) error {
	if err := c.admit(ctx); err != nil || c.end != nil {
		return err
	}
	if err := c.send(); err != nil {
		return err
	}
	if err := c.awaitResponse(ctx); err != nil || c.end != nil {
		return err
	}
	c.observe(ctx)
	if err := c.commitAnswer(); err != nil {
		return err
	}
	return c.awaitEnd(ctx)
}

// admit derives and commits until the call is dispatched or has ended. It is
// decided anew after its rechecks, and after each person's answer.
func (c *activeCall) admit(ctx context.Context) error {
	for c.dispatched == nil && c.end == nil {
		derived, err := c.derive(ctx)
		if err != nil {
			return err
		}
		if err := c.commitDecision(ctx, derived); err != nil {
			return err
		}
	}
	return nil
}

// send is the one place where an admitted call leaves the gate.
func (c *activeCall) send() error {
	stands := !c.inbox.holdsEnd()
	if c.decided.Effect() {
		var err error
		stands, err = c.secure()
		if err != nil {
			return err
		}
		c.engine.cutOffs.pause(c.route(), c.parsed.Policy.CutOffAfter, 0, time.Now())
	}
	if !stands {
		c.response = Lost(core.ReplyStopped, "The call was never sent.")
		return nil
	}
	out := Outbound{Call: c.id, Tool: c.req.Origin.Tool, Args: c.decided.Outbound(), Own: c.req.own, Probe: c.req.Probe}
	out.Consented, out.Resumed = c.decided.NeedsPeople(), c.input.Resumes != 0
	c.exchange = c.req.Target.Send(out, func(r Response) {
		select {
		case c.responses <- r:
		default:
		}
	})
	return nil
}

// secure makes a dispatch durable, and reports whether the call may still leave. A sync can take long, and an
// operator may have acted meanwhile. tlaplus/Commit.tla specifies this order.
func (c *activeCall) secure() (stands bool, err error) {
	if err := c.engine.Ledger.Sync(); err != nil {
		return false, err
	}
	call, halted, err := c.engine.Ledger.LastLook(c.id)
	return err == nil && call.Phase == core.PhaseRunning && !halted, err
}

// finish makes the caller's result.
func (c *activeCall) finish(err error) Result {
	c.markDecided()
	c.unsubscribe()
	c.rechecks.stop()
	if err != nil {
		c.engine.note(err)
		c.end = &core.Event{Outcome: core.OutcomeRefused, Target: core.TargetNotSent, Reason: core.ReasonLedger}
		if c.exchange != nil {
			c.end.Outcome = core.OutcomeFailed
			c.end.Target = core.TargetUnknown
		}
	}
	c.explainRejection()
	result := c.result()
	c.countSilence(result.Report)
	return result
}

// leaveListener waits in the background for an answer that has not been recorded. The listener then owns the call,
// so this is the last thing that a caller does with it.
func (c *activeCall) leaveListener() {
	if c.exchange == nil || c.recorded {
		return
	}
	// Nothing is gained by letting a read, or an aborted write, run on.
	patient := c.end.Outcome == core.OutcomeTimedOut && c.decided.Effect() && c.req.Target.Patient()
	c.exchange.Withhold()
	if !patient && c.response.Answer == nil {
		c.exchange.Signal()
	}
	c.engine.work.Go(func() { c.awaitLateAnswer(patient) })
}
