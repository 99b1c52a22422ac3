package operator

import (
	"fmt"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

// Deny puts into words why core denied an act on a call.
func Deny(cmd core.Command, reason core.Reason, c core.Call) *Denied {
	d, by := &Denied{Reason: reason}, value.Word(cmd.By)
	say := func(format string, args ...any) { d.Message = fmt.Sprintf(format, args...) }
	switch reason {
	case core.ReasonUnknownCall:
		say("%s is not running, unknown or open to compensation", cmd.Call)
		d.Hint = "`interlock calls` shows how it ended"
	case core.ReasonNoRequest:
		say("%s names no open request", cmd.Call)
		d.Hint = "`interlock calls --pending` lists them"
	case core.ReasonNotEntitled:
		say("%s may not %s %s", by, cmd.Op, cmd.Call)
		d.Hint = "`interlock calls --pending` shows whom it waits for, and --as says who you are"
	case core.ReasonSamePerson:
		say("%s made or confirms %s, so someone else must approve it", by, cmd.Call)
	case core.ReasonWrongPhase:
		say("%s has already ended: outcome %s, target %s", cmd.Call, c.Outcome, c.Target)
		if cmd.Op == core.OpAcknowledge {
			say("%s has no contradiction to acknowledge", cmd.Call)
		} else if c.Live() {
			say("%s has not ended", cmd.Call)
			d.Hint = fmt.Sprintf("`interlock cancel %s` ends it", cmd.Call)
		}
	case core.ReasonNotCompensable:
		say(`the policy gave %s no "compensate"`, cmd.Call)
		if c.Terms.Compensable {
			say("%s is not known to have executed; if it is unknown, settle it first", cmd.Call)
		}
	case core.ReasonCompensated:
		say("a compensation of %s is already %s, and is not sent again unless it is known to have stopped", cmd.Call, c.Undo)
	case core.ReasonRewritten:
		say("a record of %s has been written again since, or seen to change", cmd.Call)
		d.Hint = "use --force to compensate anyway"
	case core.ReasonRecordBusy, core.ReasonRecordInDoubt:
		say("another write on a record of %s is running or in doubt; let it end, or settle it", cmd.Call)
	case core.ReasonHalted:
		say("the gate is halted, so the compensation of %s was not sent", cmd.Call)
		d.Hint = "`interlock resume` first; to keep the agents out meanwhile, disable their tools or revoke their roles"
	case core.ReasonToolDisabled:
		say("the tool that compensates %s is disabled, so nothing was sent", cmd.Call)
		d.Hint = "`interlock enable` it first"
	case core.ReasonUnclaimed:
		say("no running gate that has the tool claimed the compensation of %s, so nothing was sent", cmd.Call)
		d.Hint = "start one and try again. For a coding agent's call, use `interlock undo`"
	case core.ReasonDefinitionChanged:
		say("the compensating tool's definition is not the pinned one")
	default:
		say("the arguments for the compensation of %s cannot be made from what is stored of it", cmd.Call)
	}
	return d
}
