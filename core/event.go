package core

// Kind says what an event records.
type Kind string

// The kinds of event.
const (
	Started      Kind = "started"
	Attempted    Kind = "attempted"
	Refused      Kind = "refused"
	Rechecking   Kind = "rechecking"
	Held         Kind = "held"
	Confirmed    Kind = "confirmed"
	Approved     Kind = "approved"
	Rejected     Kind = "rejected"
	Reconsidered Kind = "reconsidered" // a rejection is taken back
	Dispatched   Kind = "dispatched"
	Paused       Kind = "paused"
	Ended        Kind = "ended"
	Told         Kind = "told" // the call's result has reached its caller
	Settled      Kind = "settled"
	Acknowledged Kind = "acknowledged" // a person has seen that a late answer contradicts a settlement
	Lifted       Kind = "lifted"
	Masked       Kind = "masked"
	Granted      Kind = "granted"
	Revoked      Kind = "revoked"
	Reset        Kind = "reset" // a role is again as the policies say
	Disabled     Kind = "disabled"
	Enabled      Kind = "enabled"
	Halted       Kind = "halted"
	Resumed      Kind = "resumed"
	Compensation Kind = "compensation"
	Closed       Kind = "closed"
	Ticked       Kind = "ticked"
	Migrated     Kind = "migrated"
	Rotated      Kind = "rotated"
	Archived     Kind = "archived"
	Erased       Kind = "erased"
	Restored     Kind = "restored"
	TokenCreated Kind = "token_created"
	TokenRevoked Kind = "token_revoked"
	Denied       Kind = "denied" // the command does not apply, and changed nothing
)

// Event is one output of the rules.
type Event struct {
	Kind    Kind    `json:"kind"`
	Call    CallID  `json:"call,omitzero"`
	Origin  Origin  `json:"origin,omitzero"`
	Outcome Outcome `json:"outcome,omitzero"`
	Target  Target  `json:"target,omitzero"`
	// Reason, on a dispatch, is what shadow mode would have refused it for.
	Reason Reason `json:"reason,omitzero"`
	// Record is the record at fault.
	Record Record `json:"record,omitzero"`
	// Related is the request that a call waits on, the call that it continues
	// or compensates, the call that it duplicates, the call that holds its record, or the request that was rejected.
	Related CallID `json:"related,omitzero"`
	// Evidence is what a held or dispatched call matched, or an ended one issued.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Withheld lists handles that were void from the start.
	Withheld []Evidence `json:"withheld,omitempty"`
	Deadline Time       `json:"deadline,omitzero"`
	By       Principal  `json:"by,omitzero"`
	Role     Role       `json:"role,omitzero"`
	// Calls lists, in order, the calls that an act stopped.
	Calls  []CallID `json:"calls,omitempty"`
	Result Result   `json:"result,omitzero"`
	// Contradicts marks a late answer that disproves an operator's settlement.
	Contradicts bool `json:"contradicts,omitzero"`
}

// Outcome is what the gate did with a call.
type Outcome string

// The outcomes.
const (
	OutcomeRefused  Outcome = "refused"
	OutcomeExecuted Outcome = "executed"
	OutcomeFailed   Outcome = "failed"
	OutcomeAborted  Outcome = "aborted"
	OutcomeTimedOut Outcome = "timed_out"
)

// Target is what the other side is known to have done.
type Target string

// The states of knowledge about a target.
const (
	TargetNotSent  Target = "not_sent"
	TargetExecuted Target = "executed"
	TargetStopped  Target = "stopped"
	TargetUnknown  Target = "unknown"
)

// Result is the news in a compensation event.
type Result string

// The results.
const (
	ResultRequested    Result = "requested"
	ResultUnsent       Result = "unsent"
	ResultAcknowledged Result = "acknowledged"
	ResultRefused      Result = "refused"
	ResultUnanswered   Result = "unanswered"
)

// Reason says why a call was refused, held or cut short, or a command denied.
type Reason string

// Reasons that a caller sees. A new one also goes in trace.Code, in package refusal, and among the checks in package history.
const (
	ReasonHalted                Reason = "halted"
	ReasonToolUnlisted          Reason = "tool_unlisted"
	ReasonToolDisabled          Reason = "tool_disabled"
	ReasonToolMasked            Reason = "tool_masked"
	ReasonOperationUnlisted     Reason = "operation_unlisted"
	ReasonIrreversible          Reason = "irreversible"
	ReasonRoleMissing           Reason = "role_missing"
	ReasonBadArguments          Reason = "bad_arguments"
	ReasonFieldNotWritable      Reason = "field_not_writable"
	ReasonDestinationNotAllowed Reason = "destination_not_allowed"
	ReasonDestinationChanged    Reason = "destination_changed"
	ReasonDefinitionChanged     Reason = "definition_changed"
	ReasonRequirementFailed     Reason = "requirement_failed"
	ReasonLimitReached          Reason = "limit_reached"
	ReasonRejected              Reason = "rejected"
	ReasonGateFiles             Reason = "gate_files"

	ReasonUnknownHandle Reason = "unknown_handle"
	ReasonOtherRun      Reason = "other_run"
	ReasonWrongRecord   Reason = "wrong_record"
	ReasonSpent         Reason = "spent"
	ReasonStale         Reason = "stale"
	ReasonExpired       Reason = "expired"
	ReasonRunClosed     Reason = "run_closed"
	ReasonReported      Reason = "reported"

	ReasonMissingEvidence Reason = "missing_evidence"
	ReasonWorkflow        Reason = "workflow"
	ReasonRecordBusy      Reason = "record_busy"
	ReasonRecordInDoubt   Reason = "record_in_doubt"
	ReasonDuplicate       Reason = "duplicate"
	ReasonRecheckFailed   Reason = "recheck_failed"

	ReasonConfirmation Reason = "confirmation"
	ReasonApproval     Reason = "approval"

	ReasonRevoked    Reason = "revoked"
	ReasonCancelled  Reason = "cancelled"
	ReasonDisabled   Reason = "disabled"
	ReasonCallerLeft Reason = "caller_left"
	ReasonCeiling    Reason = "ceiling"

	// These are about the gate's own capacity, and not about a policy's bounds.
	ReasonLedger     Reason = "ledger"
	ReasonUpstream   Reason = "upstream"
	ReasonTooLarge   Reason = "too_large"
	ReasonOverloaded Reason = "overloaded"
)

// Reasons for a denied command or an unsent compensation.
const (
	ReasonUnknownOp      Reason = "unknown_op"
	ReasonUnknownCall    Reason = "unknown_call"
	ReasonCallExists     Reason = "call_exists"
	ReasonWrongPhase     Reason = "wrong_phase"
	ReasonNoRequest      Reason = "no_request"
	ReasonNotEntitled    Reason = "not_entitled"
	ReasonSamePerson     Reason = "same_person"
	ReasonNotCompensable Reason = "not_compensable"
	ReasonCompensated    Reason = "compensated"
	ReasonRewritten      Reason = "rewritten"
	ReasonUnclaimed      Reason = "unclaimed"
)
