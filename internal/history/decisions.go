package history

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Decisions finds, in a stream of steps, all that it takes to apply a policy to a recorded call again. A call that
// waits or is rechecked is decided several times, and only its first step has its arguments. The zero value is ready.
type Decisions struct {
	open map[core.CallID]value.Raw
}

// Of returns the decision that a step is, if it is one. Its Args are nil if the ledger lacks any of its contents.
// It must be given every step, in order.
func (d *Decisions) Of(step *trace.Step) (r facts.Recorded, is bool) {
	cmd := &step.Command
	is = (cmd.Op == core.OpAttempt || cmd.Op == core.OpProceed) && step.Events[len(step.Events)-1].Kind != core.Denied
	if is && step.Detail.Args != nil {
		if d.open == nil {
			d.open = map[core.CallID]value.Raw{}
		}
		d.open[cmd.Call] = step.Detail.Args
	}
	r = facts.Recorded{
		Command: cmd, Args: d.open[cmd.Call], Saw: step.Detail.Saw, Names: step.Detail.Names,
		Probe: cmd.Origin.Invocation == engine.ProbeInvocation, AboutInput: cmd.Origin.Invocation == engine.InputInvocation,
	}
	// Formats 1 and 2 kept the arguments abridged, and nothing of what the rules saw.
	if cmd.Earlier || step.Detail.IsMissing() {
		r.Args = nil
	}
	for _, e := range step.Events {
		if e.Outcome != "" {
			delete(d.open, e.Call)
		}
	}
	return r, is
}
