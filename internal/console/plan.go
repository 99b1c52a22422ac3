package console

import (
	"fmt"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/image"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Plan is what a compensation would send.
type Plan struct {
	// Tool is empty where the policy is not at hand.
	Tool core.ToolID `json:"tool,omitzero"`
	Args value.Raw   `json:"args,omitzero"`
	// Rewritten says that a record has been written again since, so that it needs force.
	Rewritten bool `json:"rewritten,omitzero"`
	// Serverless says that this gate has no server to send it to.
	Serverless bool   `json:"serverless,omitzero"`
	Shown      string `json:"shown"`
}

// Plan derives a call's compensation, as a gate with this policy would. Its error may be *Denied.
func (l *Worklist) Plan(id core.CallID) (plan Plan, err error) {
	var k core.Call
	var known, halted bool
	var first facts.Executed
	var now core.Time
	var source []byte
	if err := l.Ledger.View(func(tx *trace.Tx) {
		k, known = tx.State().Call(id)
		halted = tx.Halted()
		first.Basis, first.Answer = engine.Executed(tx, id)
		now, source = tx.Wall(), tx.Source(tx.Began(id).Detail.Under)
	}); err != nil {
		return plan, err
	}
	switch cmd := (core.Command{Call: id}); {
	case !known:
		return plan, operator.Deny(cmd, core.ReasonUnknownCall, k)
	case k.Undo != "":
		return plan, operator.Deny(cmd, core.ReasonCompensated, k)
	case !history.Compensable(&k):
		return plan, operator.Deny(cmd, core.ReasonNotCompensable, k)
	case halted:
		return plan, operator.Deny(cmd, core.ReasonHalted, k)
	}
	if p := compiled(source); p != nil && restoresFiles(p.Operation(k.Origin)) {
		why := fmt.Sprintf("%s changed no file of which a copy is kept here", id)
		return plan, &operator.Denied{Reason: core.ReasonNotCompensable, Message: why}
	}
	if p := l.Policy(); p != nil && p.Name == k.Origin.Policy {
		first.Origin = k.Origin
		first.Tool = p.Operation(k.Origin)
		if first.Tool == nil || first.Tool.Undo == nil {
			return plan, operator.Deny(core.Command{Call: id}, core.ReasonNotCompensable, core.Call{})
		}
		plan.Tool = first.Tool.Undo.Tool
		derived := facts.Compensation(p, first, core.Origin{Tool: plan.Tool}, facts.Input{Now: now}, handle.MAC(l.Ledger.MAC))
		plan.Args = derived.Outbound()
		if derived.Note != "" {
			return plan, &operator.Denied{
				Reason: core.ReasonBadArguments, Message: fmt.Sprintf("%s cannot be compensated: %s", id, derived.Note),
			}
		}
		// Arguments that come from the clock differ at every look, so they are compared at one time.
		derived = facts.Compensation(p, first, core.Origin{Tool: plan.Tool}, facts.Input{}, handle.MAC(l.Ledger.MAC))
		plan.Shown = string(derived.Outbound())
	}
	plan.Rewritten = k.Rewritten
	plan.Shown = Digest(fmt.Sprint(id, k.UndoCall, plan.Rewritten, plan.Tool, plan.Shown))
	return plan, nil
}

func restoresFiles(t *policy.Tool) bool {
	return t != nil && t.Undo != nil && t.Undo.Tool == image.Restorer
}
