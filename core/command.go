package core

import "slices"

// Op selects what a command does. Every command has a Time; the comments
// name the other fields that it uses.
type Op string

// The commands of a running gate.
const (
	OpStart   Op = "start"   // Origin.Policy, Grants, Edition, Replaces
	OpAttempt Op = "attempt" // Call (new), Origin, Facts
	OpProceed Op = "proceed" // Call, Facts; Found after a recheck; Origin.Invocation after a pause
	OpAnswer  Op = "answer"  // Call, Reply, Found, Empty, Unheard
	OpTell    Op = "tell"    // Call, whose result has reached its caller
	OpClaim   Op = "claim"   // Call (new), Of, Origin, Facts.Terms, Facts.Fault, Facts.ActsWithin
	OpClose   Op = "close"   // Origin.Run
	OpTick    Op = "tick"
	OpMigrate Op = "migrate" // the ledger goes on in a newer format
)

// The acts of a person, who is named in By.
const (
	OpGrant       Op = "grant"   // Origin.Principal, Role
	OpRevoke      Op = "revoke"  // Origin.Principal, Role, LetFinish
	OpReset       Op = "reset"   // Origin.Principal, Role, LetFinish
	OpDisable     Op = "disable" // Origin.Tool
	OpEnable      Op = "enable"  // Origin.Tool
	OpHalt        Op = "halt"
	OpResume      Op = "resume"
	OpRestore     Op = "restore"     // the ledger has lost events, and goes on without them
	OpCancel      Op = "cancel"      // Call, Left
	OpConfirm     Op = "confirm"     // Call
	OpApprove     Op = "approve"     // Call
	OpReject      Op = "reject"      // Call
	OpReconsider  Op = "reconsider"  // Call
	OpSettle      Op = "settle"      // Call, Target
	OpAcknowledge Op = "acknowledge" // Call
	OpCompensate  Op = "compensate"  // Call, Force, Wait
)

// The acts that are only recorded, and change no state.
const (
	OpRotate      Op = "rotate"       // the ledger goes on under a new key
	OpArchive     Op = "archive"      // old events leave the store
	OpErase       Op = "erase"        // contents beside the ledger are deleted
	OpCreateToken Op = "create_token" // Origin.Principal, Origin.Person
	OpRevokeToken Op = "revoke_token" // Origin.Principal, Origin.Person
)

// Command is one input to the rules.
type Command struct {
	Op     Op     `json:"op"`
	Time   Time   `json:"time"`
	Call   CallID `json:"call,omitzero"`
	Of     CallID `json:"of,omitzero"`
	Origin Origin `json:"origin,omitzero"`
	Facts  Facts  `json:"facts,omitzero"`

	Reply Reply      `json:"reply,omitzero"`
	Found []Sighting `json:"found,omitempty"`
	// Empty says that a read found nothing.
	Empty bool `json:"empty,omitzero"`
	// Unheard says that the answer has yet to reach the caller. OpTell follows once it has.
	Unheard bool `json:"unheard,omitzero"`

	Grants []Grant `json:"grants,omitempty"`
	// Edition, if set, is a second name for Grants: see Terms.Edition. Replaces is
	// the edition that a reload ends, whose calls and requests move to this one.
	Edition  PolicyName `json:"edition,omitzero"`
	Replaces PolicyName `json:"replaces,omitzero"`

	By        Principal `json:"by,omitzero"`
	Role      Role      `json:"role,omitzero"`
	Target    Target    `json:"target,omitzero"`
	LetFinish bool      `json:"let_finish,omitzero"`
	// Left says that the caller went away, and nobody chose to cancel.
	Left  bool `json:"left,omitzero"`
	Force bool `json:"force,omitzero"`
	// Wait is how long a compensation may lie unclaimed.
	Wait Span `json:"wait,omitzero"`

	// Earlier marks a command that was recorded in format 1 or 2. A ledger's reader sets it: see earlier.go.
	Earlier bool `json:"earlier,omitzero"`
}

// Reply classifies what came back from a target.
type Reply string

// The replies.
const (
	ReplyExecuted Reply = "executed"
	ReplyStopped  Reply = "stopped" // an error that proves that nothing happened
	ReplyError    Reply = "error"   // any other error: the target has finished
	ReplyDoubt    Reply = "doubt"   // a broken connection, or an error after which the target may still act
	ReplyInput    Reply = "input"   // the target wants more input and a retry
)

// Grant gives a principal a role.
type Grant struct {
	Principal Principal `json:"principal"`
	Role      Role      `json:"role"`
}

// Terms are the facts that stay with a call until it is forgotten.
type Terms struct {
	// Fingerprint covers the policy's name, the tool and the arguments.
	Fingerprint Digest `json:"fingerprint,omitzero"`
	// Destination covers the evaluated destination and the server.
	Destination Digest `json:"destination,omitzero"`
	// Roles lists the roles of which the caller needs one. Empty: anyone.
	// The same holds for CaseRoles, which the tool's case adds.
	Roles     []Role `json:"roles,omitempty"`
	CaseRoles []Role `json:"case_roles,omitempty"`
	// Edition says which file's "roles" judge the call. Two gates may run different files under one policy name.
	// If it is empty, the file that was started last under that name judges it.
	Edition PolicyName `json:"edition,omitzero"`
	// Reported says that the caller runs the tool and reports its answer. What it
	// reports is evidence only for other such calls.
	Reported bool `json:"reported,omitzero"`
	// Effect marks a write. It is set whenever a Need has Write.
	Effect      bool `json:"effect,omitzero"`
	Compensable bool `json:"compensable,omitzero"`
	// Steps are the workflow's edges for this tool. Empty: it is outside the workflow.
	Steps     []Edge `json:"steps,omitempty"`
	MaskAfter int    `json:"mask_after,omitzero"`
	Ceiling   Span   `json:"ceiling,omitzero"`
	HandleTTL Span   `json:"handle_ttl,omitzero"`
	// Keep is how long the call is remembered after the last news of it.
	Keep Span `json:"keep,omitzero"`

	// Readers are the tools that the call's rechecks use.
	Readers []ToolID `json:"readers,omitempty"`
	// Once marks an effect that a retry must not repeat.
	Once bool `json:"once,omitzero"`
	// Precedent is the call's name in the workflow, if a claim says that something never comes after it.
	Precedent ToolID `json:"precedent,omitzero"`
}

// Edge is a step of a workflow.
type Edge struct {
	From Stage `json:"from,omitzero"`
	To   Stage `json:"to,omitzero"`
}

// Facts are a call's arguments as its policy reads them.
type Facts struct {
	Terms Terms `json:",embed"`

	Shadow       bool `json:"shadow,omitzero"`
	Receipts     bool `json:"receipts,omitzero"`
	Unlisted     bool `json:"unlisted,omitzero"`
	Irreversible bool `json:"irreversible,omitzero"`
	// Fault says why the call cannot be sent at all, even in shadow mode.
	Fault Reason `json:"fault,omitzero"`
	// Objection says how the arguments leave the policy's bounds.
	Objection Reason `json:"objection,omitzero"`

	Needs []Need `json:"needs,omitempty"`
	// Offered lists the authentic handles that came with the call, and Forged
	// says that others came too.
	Offered []Handle `json:"offered,omitempty"`
	Forged  bool     `json:"forged,omitzero"`
	// Unexpired says that no offered handle is old enough to have expired, so
	// one that is forgotten went with its run.
	Unexpired bool `json:"unexpired,omitzero"`
	// Unmet says that a requirement is false or could not be evaluated.
	Unmet  bool    `json:"unmet,omitzero"`
	Limits []Limit `json:"limits,omitempty"`

	Confirm     bool `json:"confirm,omitzero"`
	Approve     Role `json:"approve,omitzero"`
	Wait        Span `json:"wait,omitzero"`
	ApprovalTTL Span `json:"approval_ttl,omitzero"`

	Idempotent bool `json:"idempotent,omitzero"`
	ActsWithin Span `json:"acts_within,omitzero"`

	// NotAfter lists the precedents that bar the call in its run.
	NotAfter []ToolID `json:"not_after,omitempty"`
}

// writes returns the records that the call changes, each once.
func (f *Facts) writes() (records []Record) {
	for _, n := range f.Needs {
		if n.Write && !slices.Contains(records, n.Record) {
			records = append(records, n.Record)
		}
	}
	return records
}

// Need is a record that a call rests on.
type Need struct {
	Record    Record `json:",embed"`
	Write     bool   `json:"write,omitzero"`
	Recheck   bool   `json:"recheck,omitzero"`
	MayCreate bool   `json:"may_create,omitzero"`
	// From is the read on which the other facts were evaluated.
	From Handle `json:"from,omitzero"`
}

// Limit is a cap, with this call's share of it. Max is not negative.
//
// Key names the limit and the principal, and PerRun gives each run a total of its own. A charge counts while its
// call may act and for Window after that, or for good if Window is zero.
type Limit struct {
	Key    LimitKey `json:"key"`
	PerRun bool     `json:"per_run,omitzero"`
	Amount Amount   `json:"amount,omitzero"`
	Max    Amount   `json:"max,omitzero"`
	Window Span     `json:"window,omitzero"`
	// Former lists other keys that the limit had before the policy was edited. Their charges count too.
	Former []LimitKey `json:"former,omitempty"`
}
