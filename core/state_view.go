package core

// View is the whole state as plain data, field for field the state of the
// specification. Its slices are sets, in no particular order, except
// Call.Spent, Call.Basis, Request.Versions and those in Terms, which are sequences.
type View struct {
	Now        Time          `json:"now"`
	Halted     bool          `json:"halted,omitzero"`
	Disabled   []ToolID      `json:"disabled,omitempty"`
	Seeds      []Seed        `json:"seeds,omitempty"`
	Overrides  []Override    `json:"overrides,omitempty"`
	Handles    []HandleState `json:"handles,omitempty"`
	Calls      []Call        `json:"calls,omitempty"`
	Requests   []Request     `json:"requests,omitempty"`
	Rejections []Rejection   `json:"rejections,omitempty"`
	Charges    []Charge      `json:"charges,omitempty"`
	Walks      []Walk        `json:"walks,omitempty"`
	Precedents []Precedent   `json:"precedents,omitempty"`
	Streaks    []Streak      `json:"streaks,omitempty"`
}

// Seed is a first grant, made by a policy.
type Seed struct {
	Policy PolicyName `json:"policy"`
	Grant  Grant      `json:"grant"`
}

// Override is an operator's grant or revocation. It outranks every Seed.
type Override struct {
	Grant Grant `json:"grant"`
	Held  bool  `json:"held"`
}

// Status says whether a handle still attests anything.
type Status string

// The statuses.
const (
	StatusValid Status = "valid"
	StatusSpent Status = "spent"
	StatusStale Status = "stale"
)

// HandleState is an issued handle. It is remembered past its expiry, until
// Forget, so that a refusal can say "expired" in receipts mode too.
type HandleState struct {
	Evidence Evidence `json:"evidence"`
	Run      RunID    `json:"run"`
	Status   Status   `json:"status"`
	Expires  Time     `json:"expires"`
	Forget   Time     `json:"forget"`
	Reported bool     `json:"reported,omitzero"`
}

// Phase is where a call stands.
type Phase string

// The phases.
const (
	PhaseChecking Phase = "checking" // its records are being read again
	PhaseWaiting  Phase = "waiting"  // for a person
	PhaseRunning  Phase = "running"
	PhasePaused   Phase = "paused" // the target asked for input
	PhaseEnded    Phase = "ended"
)

// Undo is the state of a call's compensation. Empty: none, or it provably failed.
type Undo string

// The states of a compensation.
const (
	UndoRequested    Undo = "requested"
	UndoSent         Undo = "sent"
	UndoAcknowledged Undo = "acknowledged"
)

// Consent is what people have agreed to.
type Consent struct {
	Confirmed bool      `json:"confirmed,omitzero"`
	Approver  Principal `json:"approver,omitzero"`
}

// Call is a call that is under way, or has ended and may still matter.
type Call struct {
	ID     CallID `json:"id"`
	Origin Origin `json:"origin"`
	Terms  Terms  `json:"terms"`
	Phase  Phase  `json:"phase"`
	// Deadline ends the present phase. An ended call is then forgotten.
	Deadline Time `json:"deadline,omitzero"`
	// Patience ends the wait for a person, or for a gate to claim the compensation.
	Patience Time    `json:"patience,omitzero"`
	Request  CallID  `json:"request,omitzero"`
	Awaits   Reason  `json:"awaits,omitzero"`
	Consent  Consent `json:"consent,omitzero"`

	Sent   bool       `json:"sent,omitzero"`
	Writes []Record   `json:"writes,omitempty"`
	Spent  []Evidence `json:"spent,omitempty"`
	// Basis is what the call was sent on: the reads that it cited, and the absences that its recheck found. Fresh is
	// when the first of those reads expires. Outdated says that one of their records has changed, or may have.
	Basis    []Sighting `json:"basis,omitempty"`
	Fresh    Time       `json:"fresh,omitzero"`
	Outdated bool       `json:"outdated,omitzero"`
	// Crossed holds the records on which another write finished while this
	// call was out, and Seen what was read in that time.
	Crossed []Record   `json:"crossed,omitempty"`
	Seen    []Sighting `json:"seen,omitempty"`

	Outcome  Outcome `json:"outcome,omitzero"`
	Target   Target  `json:"target,omitzero"`
	Answered bool    `json:"answered,omitzero"`
	// Lifts is when, by the policy's word, the target can no longer act.
	Lifts        Time `json:"lifts,omitzero"`
	Lifted       bool `json:"lifted,omitzero"`
	Contradicted bool `json:"contradicted,omitzero"`

	// Untold says that the call has a result which its caller has not heard. Twin is an identical call that was sent
	// while this one waited.
	Untold bool   `json:"untold,omitzero"`
	Twin   CallID `json:"twin,omitzero"`
	// Root is the call that holds a continuation's charges.
	Root CallID `json:"root,omitzero"`
	// Left is what has been read of the call's records since it was sent, while it can be compensated.
	Left []Sighting `json:"left,omitempty"`

	Continues   CallID    `json:"continues,omitzero"`
	Continued   bool      `json:"continued,omitzero"`
	Compensates CallID    `json:"compensates,omitzero"`
	Rewritten   bool      `json:"rewritten,omitzero"`
	Undo        Undo      `json:"undo,omitzero"`
	UndoBy      Principal `json:"undo_by,omitzero"`
	UndoCall    CallID    `json:"undo_call,omitzero"`
	Forced      bool      `json:"forced,omitzero"`
}

// Request is an open question to people. It has the id of the call that
// opened it, and every call in Calls names it.
type Request struct {
	ID          CallID     `json:"id"`
	Calls       []CallID   `json:"calls"`
	Origin      Origin     `json:"origin"`
	Fingerprint Digest     `json:"fingerprint"`
	Destination Digest     `json:"destination,omitzero"`
	Versions    []Sighting `json:"versions,omitempty"`
	Confirm     bool       `json:"confirm,omitzero"`
	Approve     Role       `json:"approve,omitzero"`
	Edition     PolicyName `json:"edition,omitzero"`
	Consent     Consent    `json:"consent,omitzero"`
	Rejected    bool       `json:"rejected,omitzero"`
	Expires     Time       `json:"expires"`
	// Joined has the other runs that have asked.
	Joined []RunID `json:"joined,omitempty"`
}

// Rejection is a person's no to a request, as it stands for one run.
type Rejection struct {
	Request     CallID    `json:"request"`
	Calls       []CallID  `json:"calls"`
	Run         RunID     `json:"run"`
	Origin      Origin    `json:"origin"`
	Fingerprint Digest    `json:"fingerprint"`
	By          Principal `json:"by"`
}

// Charge is a call's share of a limit. Run is empty for a principal's limit.
type Charge struct {
	Call   CallID   `json:"call"`
	Key    LimitKey `json:"key"`
	Run    RunID    `json:"run,omitzero"`
	Amount Amount   `json:"amount"`
	// Expires is set once the call can no longer act, to the end of Window from then.
	Window  Span `json:"window,omitzero"`
	Expires Time `json:"expires,omitzero"`
	// Released charges do not count. They are kept while only an operator,
	// not the target, says that the call stopped.
	Released bool `json:"released,omitzero"`
}

// Walk is the workflow stage of a run that is not at the start.
type Walk struct {
	Run   RunID `json:"run"`
	Stage Stage `json:"stage"`
}

// Precedent says that a run has called a tool which a claim names. Call is set while a settlement may lift it.
type Precedent struct {
	Run  RunID  `json:"run"`
	Tool ToolID `json:"tool"`
	Call CallID `json:"call,omitzero"`
}

// Streak counts a tool's empty results in a row, in one run.
type Streak struct {
	Run    RunID  `json:"run"`
	Tool   ToolID `json:"tool"`
	Count  int    `json:"count"`
	Masked bool   `json:"masked,omitzero"`
}
