package facts

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// InputTool is the name that the ledger gives to a question about a call's later input.
const InputTool core.ToolID = "interlock_input"

// AboutInput returns a request that shows the call's Input, and needs the consent that the call was sent with.
func (c *Call) AboutInput(given core.Consent) Request {
	var approvers core.Role
	if given.Approver != "" {
		approvers = c.Tool.ApproveBy
	}
	r := Request{Origin: c.Request.Origin, Impatient: c.Request.Impatient, SharedRun: c.Request.SharedRun, Parent: c}
	r.Origin.Tool = InputTool
	r.Args = value.Object{}.With("tool", value.Of(c.Origin.Tool)).With("arguments", c.members.Raw()).With("input", c.Request.Input).Raw()
	// If the policy has lost its approvers since, the run's person is asked.
	r.rules = policy.Asking(InputTool, given.Confirmed || approvers == "", approvers)
	return r
}
