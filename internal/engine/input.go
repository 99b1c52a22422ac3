package engine

import (
	"context"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// A server may ask for more input once it has a call. People who agreed to the call have not seen that, so they are
// asked again, by a call of the gate's own that shows the input and sends nothing.

// InputInvocation stands in the ledger where such a call has no client's id.
const InputInvocation = `{"gate":"input"}`

// AdmitInput asks whoever agreed to a call about input for it. It returns nil if the input may be passed on.
func (e *Engine) AdmitInput(ctx context.Context, req Request, call core.CallID) (refused *Result) {
	c := e.newCall(req)
	var k core.Call
	if err := e.Ledger.View(func(tx *trace.Tx) {
		if call == 0 {
			call = c.parsed.Stand(tx.State(), tx.Now(), 0).Resumes
		}
		k, _ = tx.State().Call(call)
	}); err != nil {
		return new(c.finish(err))
	}
	if k.Consent == (core.Consent{}) {
		return nil
	}

	ask := Request{Target: nowhere{}, Trace: req.Trace, Confirm: req.Confirm, Waiting: req.Waiting, own: true, parent: call}
	ask.Request = c.parsed.AboutInput(k.Consent)
	ask.Origin.Invocation = InputInvocation
	if result := e.Call(ctx, ask); result.Outcome != core.OutcomeExecuted {
		return &result
	}
	return nil
}

// nowhere is a Target that answers at once.
type nowhere struct{}

func (nowhere) Route(context.Context, core.ToolID, bool) facts.Route { return facts.Route{} }

func (n nowhere) Send(_ Outbound, deliver func(Response)) Exchange {
	deliver(Response{Answer: Plain{Structured: value.Raw("{}")}})
	return n
}

func (nowhere) Patient() bool { return false }
func (nowhere) Withhold()     {}
func (nowhere) Signal()       {}
func (nowhere) Forget()       {}
