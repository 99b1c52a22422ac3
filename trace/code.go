package trace

import (
	"github.com/interlock-gate/interlock/core"
)

// Code returns the class of an event's reason, as a caller sees it.
func Code(e core.Event) string {
	if e.Reason == "" || e.Kind == core.Denied || e.Kind == core.Compensation {
		return ""
	}
	switch e.Reason {
	case core.ReasonUnknownHandle, core.ReasonOtherRun, core.ReasonWrongRecord, core.ReasonSpent, core.ReasonStale, core.ReasonExpired,
		core.ReasonRunClosed, core.ReasonReported:
		return "handle_unresolved"
	case core.ReasonMissingEvidence, core.ReasonWorkflow, core.ReasonRecordBusy, core.ReasonRecordInDoubt, core.ReasonRecheckFailed,
		core.ReasonDuplicate:
		return "invalid_state"
	case core.ReasonConfirmation, core.ReasonApproval:
		return "approval_pending"
	case core.ReasonRevoked, core.ReasonCancelled, core.ReasonDisabled, core.ReasonCallerLeft:
		return "aborted"
	case core.ReasonCeiling:
		return "timed_out"
	case core.ReasonLedger, core.ReasonUpstream, core.ReasonTooLarge, core.ReasonOverloaded:
		return "unavailable"
	}
	if e.Outcome == core.OutcomeAborted {
		return "aborted"
	}
	return "policy_rejection"
}
