package history

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Call is a call or a request, as an operator sees it. Its JSON is what the command line and the HTTP API print.
type Call struct {
	ID        core.CallID     `json:"call"`
	Policy    core.PolicyName `json:"policy"`
	Run       core.RunID      `json:"run"`
	Principal core.Principal  `json:"principal"`
	Person    core.Principal  `json:"person,omitzero"`
	Tool      core.ToolID     `json:"tool"`
	Case      string          `json:"case,omitzero"`
	Time      core.Time       `json:"time,omitzero"`
	Args      value.Raw       `json:"args,omitzero"`
	// Erased says that the arguments were erased, have expired, or were left out of the export.
	Erased  bool         `json:"erased,omitzero"`
	State   core.Phase   `json:"state"`
	Outcome core.Outcome `json:"outcome,omitzero"`
	Target  core.Target  `json:"target,omitzero"`
	// Shadow says that the call was sent, and Reason is what it would have been refused for.
	Shadow bool          `json:"shadow,omitzero"`
	Reason core.Reason   `json:"reason,omitzero"`
	Writes []core.Record `json:"writes,omitempty"`
	// Blocking says that the call's records take no write until it is settled.
	Blocking     bool        `json:"blocking,omitzero"`
	Contradicted bool        `json:"contradicted,omitzero"`
	Compensable  bool        `json:"compensable,omitzero"`
	Compensates  core.CallID `json:"compensates,omitzero"`
	Compensation core.Result `json:"compensation,omitzero"`

	Confirmer core.Principal `json:"confirmed_by,omitzero"`
	Approver  core.Principal `json:"approved_by,omitzero"`
	Rejecter  core.Principal `json:"rejected_by,omitzero"`
	// Settler is empty where the target's own late answer settled the call.
	Settler core.Principal `json:"settled_by,omitzero"`

	// Expires is when a request lapses, or a call that has not ended reaches its deadline.
	Expires core.Time `json:"expires,omitzero"`

	// Abandoned says that the call waits on a request which has closed, so that it can no longer be sent.
	Abandoned bool `json:"abandoned,omitzero"`

	isEffect bool

	Request `json:",embed"`
	Story   `json:",embed"`
}

// Request is the part of a Call that only an open request has: whom it waits for, and what they must see.
type Request struct {
	Confirm     bool      `json:"needs_confirmation,omitzero"`
	Approve     core.Role `json:"needs_approval_by,omitzero"`
	Destination value.Raw `json:"destination,omitzero"`
	// Why says what the gate doubts, if that is why a person is asked.
	Why string `json:"why,omitzero"`
	// Rules say why the policy asks.
	Rules   []string  `json:"rules,omitempty"`
	Records value.Raw `json:"records,omitzero"`
	// Joined has the other runs that have asked.
	Joined []core.RunID `json:"joined,omitempty"`
	// Versions are those of the records on which the request rests.
	Versions    []core.Sighting `json:"-"`
	Fingerprint core.Digest     `json:"-"`
}

// Story is the part of a Call that only its events can tell. [List] leaves it empty.
type Story struct {
	Note string `json:"note,omitzero"`
	// Under names the text of the policy that made its last decision.
	Under string `json:"under,omitzero"`
	// Fault is the record at fault in a refusal.
	Fault core.Record `json:"fault,omitzero"`
	// Matched is the reads that the call rested on, and Read the records that it found.
	Matched []core.Evidence `json:"matched,omitempty"`
	Read    []core.Evidence `json:"read,omitempty"`
	Masked  bool            `json:"masked,omitzero"`
	// Continues is the call in doubt that it went on from, and Duplicates the identical call that it was not sent beside.
	Continues  core.CallID `json:"continues,omitzero"`
	Duplicates core.CallID `json:"duplicates,omitzero"`
	// CompensatedBy is the last call that was sent to make up for this one.
	CompensatedBy core.CallID `json:"compensated_by,omitzero"`
	// WouldRefuse is what only shadow mode let the call past, however it then ended.
	WouldRefuse core.Reason `json:"would_refuse,omitzero"`
	// Awaited is each consent for which it waited, and WaitedOn the request.
	Awaited  []core.Reason `json:"awaited,omitempty"`
	WaitedOn core.CallID   `json:"request,omitzero"`
	// Own says that the gate made the call for the sake of another.
	Own bool `json:"by_gate,omitzero"`
	// Moved is the number of the last step that decided or ended it.
	Moved int64 `json:"moved,omitzero"`
	// Deeds are what people did about the call.
	Deeds []Deed `json:"acts,omitempty"`

	// Facts is what core was told at the call's last decision.
	Facts *core.Facts `json:"-"`
	// ByAgent says that the call is an agent's own attempt, and no compensation.
	ByAgent bool `json:"-"`
	// Answered says that the target's answer ended the call, and Empty that it found nothing.
	Answered, Empty bool `json:"-"`

	// verdict is the last event of the call's last decision.
	verdict core.Event
	// probe says that the gate made the call for its own information, and resumed that its target paused it.
	probe, resumed bool
	// noted is the number of the step that Note came from, and decided that of the last decision.
	noted, decided int64
	wasSent        bool
	waitedUntil    core.Time
}

// Pending is the State of an open request.
const Pending core.Phase = "pending"

// New returns a call of which only the origin is known.
func New(id core.CallID, o core.Origin) Call {
	return Call{ID: id, Policy: o.Policy, Run: o.Run, Principal: o.Principal, Person: o.Person, Tool: o.Tool, Case: o.Case}
}

// Origin returns who asked for what.
func (c *Call) Origin() core.Origin {
	return core.Origin{Policy: c.Policy, Run: c.Run, Principal: c.Principal, Person: c.Person, Tool: c.Tool, Case: c.Case}
}

// Apply folds the step's event number i into the call.
func (c *Call) Apply(step *trace.Step, i int) {
	e, cmd := &step.Events[i], &step.Command
	if e.Call != c.ID { // it tells how this call's compensation ended
		c.Compensation, c.CompensatedBy = e.Result, e.Call
		return
	}
	if cmd.Call == c.ID {
		c.takeCommand(step, e)
	}
	if e.By != "" && isLate(e.Kind) {
		c.Deeds = append(c.Deeds, NewDeed(step, i))
	}

	switch e.Kind {
	case core.Attempted:
		c.begin(step)
	case core.Rechecking:
		c.State = core.PhaseChecking
	case core.Held:
		c.State, c.Reason = core.PhaseWaiting, e.Reason
		c.await(e, &step.Command.Facts)
	case core.Dispatched:
		c.dispatch(step, e)
	case core.Paused:
		c.State = core.PhasePaused
	case core.Refused, core.Ended:
		c.end(step, e)
	case core.Masked:
		c.Masked = true
	case core.Settled:
		c.State, c.Target = core.PhaseEnded, e.Target
		c.Contradicted = e.Contradicts
		c.Settler = cmp.Or(e.By, c.Settler)
	case core.Acknowledged:
		c.Contradicted = false
	case core.Confirmed:
		c.Confirmer = e.By
	case core.Approved:
		c.Approver = e.By
	case core.Rejected:
		c.Rejecter = e.By
	case core.Reconsidered:
		c.Rejecter = ""
	case core.Compensation:
		c.Compensation = e.Result
		if e.Related != e.Call {
			c.Compensates = e.Related
		}
	}
}

// takeCommand keeps what a command about this very call brought with it.
func (c *Call) takeCommand(step *trace.Step, e *core.Event) {
	op := step.Command.Op
	isDecision := op == core.OpAttempt || op == core.OpProceed || op == core.OpClaim
	if isDecision {
		c.Facts, c.verdict = &step.Command.Facts, *e
		c.Under = step.Detail.Under
		c.decided, c.Moved = step.Seq, step.Seq
	}
	// A search applies late events last, so the step's number decides which note is the latest.
	if step.Detail.Note != "" && step.Seq >= c.noted && (!isDecision || slices.Contains(notedReasons, e.Reason)) {
		c.Note, c.noted = step.Detail.Note, step.Seq
	}
}

// notedReasons are those that a decision's note can be about. With any other, the note is of a rule that was not reached.
var notedReasons = []core.Reason{core.ReasonRequirementFailed, core.ReasonConfirmation}

func (c *Call) await(e *core.Event, f *core.Facts) {
	c.WaitedOn = e.Related
	if c.Awaited == nil {
		c.Awaited = []core.Reason{e.Reason}
	}
	if f.Approve != "" && !slices.Contains(c.Awaited, core.ReasonApproval) {
		c.Awaited = append(c.Awaited, core.ReasonApproval)
	}
}

// answerTo returns the act that gave the call's request a consent, or rejected it.
func (c *Call) answerTo(awaited core.Reason) (Deed, bool) {
	given := map[core.Reason]core.Kind{core.ReasonConfirmation: core.Confirmed, core.ReasonApproval: core.Approved}[awaited]
	for _, d := range c.Deeds {
		if d.Kind == given || d.Kind == core.Rejected {
			return d, true
		}
	}
	return Deed{}, false
}

// begin takes the call's first attempt. A call that its target paused is attempted again.
func (c *Call) begin(step *trace.Step) {
	if c.Time != 0 {
		c.resumed = true
		return
	}
	c.probe = step.Command.Origin.Invocation == engine.ProbeInvocation
	c.Time, c.Args = step.Wall(), step.Detail.Args
	c.Erased = step.Detail.IsMissing()
	c.Writes = Written(step)
	c.Facts = &step.Command.Facts
	c.Own, c.isEffect = step.Detail.Parent != 0, c.Facts.Terms.Effect
	c.ByAgent = step.Command.Op == core.OpAttempt
}

func (c *Call) dispatch(step *trace.Step, e *core.Event) {
	c.State, c.Reason = core.PhaseRunning, e.Reason
	c.Shadow, c.WouldRefuse = e.Reason != "", cmp.Or(e.Reason, c.WouldRefuse)
	c.wasSent, c.waitedUntil = true, cmp.Or(c.waitedUntil, step.Wall())
	c.Compensates = step.Command.Of
	if c.Compensates == 0 {
		c.Continues = e.Related
	}
	c.Matched, c.Fault = e.Evidence, e.Record
	c.Approver = step.Detail.ApprovedBy
	c.Confirmer = step.Detail.ConfirmedBy
}

func (c *Call) end(step *trace.Step, e *core.Event) {
	cmd := &step.Command
	c.State = core.PhaseEnded
	c.Outcome, c.Target = e.Outcome, e.Target
	c.Moved, c.waitedUntil = step.Seq, cmp.Or(c.waitedUntil, step.Wall())
	if e.Reason != "" {
		c.Reason, c.Shadow = e.Reason, false
	}
	if e.Reason == core.ReasonDuplicate {
		c.Duplicates = e.Related
	}
	if e.Reason == core.ReasonRejected {
		c.Rejecter = cmd.By
	}
	if e.Kind == core.Refused {
		c.Fault = e.Record
		return
	}

	c.Answered = cmd.Op == core.OpAnswer && cmd.Call == c.ID && e.Reason == "" && cmd.Reply != core.ReplyDoubt
	c.Empty = c.Answered && cmd.Empty
	c.Read = slices.DeleteFunc(slices.Clone(e.Evidence), func(x core.Evidence) bool { return facts.IsAlias(x.Sighting.Record) })
	if abortedByPerson := cmd.By != "" && e.Reason != "" && e.Reason != core.ReasonCallerLeft; abortedByPerson {
		c.Deeds = append(c.Deeds, Deed{Seq: step.Seq, Time: step.Wall(), Kind: core.Kind(e.Reason), By: cmd.By, Note: step.Detail.Note})
	}
}

// lateKinds are the events that may come at any time after a call's attempt, even years after its end.
var lateKinds = []core.Kind{
	core.Confirmed, core.Approved, core.Rejected, core.Reconsidered, core.Settled, core.Acknowledged, core.Compensation,
}

func isLate(kind core.Kind) bool { return slices.Contains(lateKinds, kind) }

// Written lists the records that a step's call would write.
func Written(step *trace.Step) (records []core.Record) {
	for _, n := range step.Command.Facts.Needs {
		if n.Write {
			records = append(records, n.Record)
		}
	}
	return records
}
