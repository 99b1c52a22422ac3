package operator

import (
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

// Deny puts into words why core denied an act on a call.
func Deny(cmd core.Command, reason core.Reason, c core.Call) *Denied {
	d := &Denied{Reason: reason}
	say := func(format string, args ...any) { d.Message = fmt.Sprintf(format, args...) }
	switch reason {
	case core.ReasonUnknownCall:
		say("%s is not running, unknown or open to compensation", cmd.Call)
		d.Hint = "`interlock calls` shows how it ended"
	case core.ReasonNoRequest:
		say("%s names no open request", cmd.Call)
		d.Hint = "`interlock calls --pending` lists them"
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
		say("the gate is halted, so no compensation of %s is sent", cmd.Call)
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

// denyAnswer puts into words why core denied an act on a request, or on its rejection. It is nil for any other denial.
func denyAnswer(state *core.State, cmd core.Command, reason core.Reason) *Denied {
	if cmd.Op == core.OpReconsider {
		return denyReconsidering(state, cmd, reason)
	}
	requests := state.Requests()
	i := slices.IndexFunc(requests, func(r core.Request) bool { return !r.Rejected && slices.Contains(r.Calls, cmd.Call) })
	if i >= 0 && cmd.Op == core.OpCancel {
		message := fmt.Sprintf("%s has stopped waiting, but its request is open, and a repeat is sent once people have agreed", cmd.Call)
		return &Denied{Reason: reason, Message: message, Hint: fmt.Sprintf("`interlock reject %s` stops that", cmd.Call)}
	}
	if i < 0 || reason != core.ReasonNotEntitled && reason != core.ReasonSamePerson {
		return nil
	}
	message := fmt.Sprintf("%s may not %s %s: %s", value.Word(cmd.By), cmd.Op, cmd.Call, Bar(state, &requests[i], cmd.Op, cmd.By))
	return &Denied{Reason: reason, Message: message, Hint: "--as says who you are"}
}

func denyReconsidering(state *core.State, cmd core.Command, reason core.Reason) *Denied {
	for _, x := range state.Rejections() {
		if slices.Contains(x.Calls, cmd.Call) {
			message := fmt.Sprintf("%s rejected %s, and nobody else can take that back", value.Word(x.By), cmd.Call)
			return &Denied{Reason: reason, Message: message, Hint: "--as says who you are"}
		}
	}
	return &Denied{Reason: reason, Message: fmt.Sprintf("no rejection of %s stands", cmd.Call)}
}

// Bar says why someone cannot confirm, approve or reject a request, or returns "" if they can.
func Bar(state *core.State, r *core.Request, op core.Op, who core.Principal) string {
	isPerson, unfit := who == r.Origin.Person, state.Unfit(r, who)
	switch {
	case op == core.OpConfirm && !r.Confirm:
		return "it needs no confirmation"
	case op == core.OpConfirm && isPerson, op == core.OpReject && isPerson, op != core.OpConfirm && unfit == "":
		return ""
	case op == core.OpConfirm && r.Origin.Person == "":
		return "its agent acts for no person, so nobody can"
	case op == core.OpConfirm || op == core.OpReject && r.Approve == "":
		return fmt.Sprintf("only %s can, for whom its agent acts", value.Word(r.Origin.Person))
	case r.Approve == "":
		return "it needs no approval"
	case unfit == core.ReasonSamePerson:
		return "it takes a second person, who neither made the call nor had it made"
	default:
		return fmt.Sprintf("it takes the role %s", value.Word(r.Approve))
	}
}
