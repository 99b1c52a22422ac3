package operator

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Call is a call or a request, as an operator sees it.
type Call struct {
	Call      core.CallID     `json:"call"`
	Policy    core.PolicyName `json:"policy"`
	Run       core.RunID      `json:"run"`
	Principal core.Principal  `json:"principal"`
	Person    core.Principal  `json:"person,omitzero"`
	Tool      core.ToolID     `json:"tool"`
	Case      string          `json:"case,omitzero"`
	Time      core.Time       `json:"time,omitzero"`
	Args      value.Raw       `json:"args,omitzero"`
	State     core.Phase      `json:"state"`
	Outcome   core.Outcome    `json:"outcome,omitzero"`
	Target    core.Target     `json:"target,omitzero"`
	Shadow    bool            `json:"shadow,omitzero"`
	Reason    core.Reason     `json:"reason,omitzero"`
	Writes    []core.Record   `json:"writes,omitempty"`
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
	// Shown stands for all of the call that a Worklist gave.
	Shown string `json:"shown,omitzero"`

	// The rest belongs to a request: whom it waits for, and what they must see.
	Confirm     bool      `json:"needs_confirmation,omitzero"`
	Approve     core.Role `json:"needs_approval_by,omitzero"`
	Destination value.Raw `json:"destination,omitzero"`
	// Why says what the gate doubts, if that is why a person is asked.
	Why     string    `json:"why,omitzero"`
	Records value.Raw `json:"records,omitzero"`
	Changes []Change  `json:"changes,omitempty"`
	// Rejections are those of earlier requests of the tool for the same record, or from the same agent where there is none.
	Rejections []Deed `json:"earlier_rejections,omitempty"`

	versions []core.Sighting
}

// Pending is the State of an open request.
const Pending core.Phase = "pending"

func newCall(id core.CallID, o core.Origin) Call {
	return Call{Call: id, Policy: o.Policy, Run: o.Run, Principal: o.Principal, Person: o.Person, Tool: o.Tool, Case: o.Case}
}

func (c *Call) origin() core.Origin {
	return core.Origin{Policy: c.Policy, Run: c.Run, Principal: c.Principal, Person: c.Person, Tool: c.Tool, Case: c.Case}
}

// apply folds one of the call's events into it.
func (c *Call) apply(e *core.Event) {
	switch e.Kind {
	case core.Rechecking:
		c.State = core.PhaseChecking
	case core.Held:
		c.State, c.Reason = core.PhaseWaiting, e.Reason
	case core.Dispatched:
		c.State, c.Reason, c.Shadow = core.PhaseRunning, e.Reason, e.Reason != ""
	case core.Paused:
		c.State = core.PhasePaused
	case core.Refused, core.Ended:
		c.State, c.Outcome, c.Target = core.PhaseEnded, e.Outcome, e.Target
		if e.Reason != "" {
			c.Reason, c.Shadow = e.Reason, false
		}
	case core.Settled:
		c.State, c.Target, c.Contradicted = core.PhaseEnded, e.Target, e.Contradicts
		c.Settler = cmp.Or(e.By, c.Settler)
	case core.Acknowledged:
		c.Contradicted = false
	case core.Confirmed:
		c.Confirmer = e.By
	case core.Approved:
		c.Approver = e.By
	case core.Rejected:
		c.Rejecter = e.By
	case core.Compensation:
		c.Compensation = e.Result
		if e.Related != e.Call {
			c.Compensates = e.Related
		}
	}
}

// Which selects calls.
type Which struct {
	// Running is the calls that have not ended.
	Running bool
	// Unknown is the writes whose target is unknown, or contradicted an operator.
	Unknown bool
	// Pending is the open requests.
	Pending bool
	// Compensable is the executed writes that can still be compensated.
	Compensable bool
	// Query narrows the others.
	Query Query
}

func (w Which) selects(k *core.Call) bool {
	unknown := k.Terms.Effect && (k.Target == core.TargetUnknown || k.Contradicted)
	return w.Running && k.Live() || w.Unknown && unknown || w.Compensable && compensable(k)
}

// List returns calls that still matter, by id.
func List(ledger *trace.Ledger, which Which) (calls []Call, err error) {
	if err := ledger.Tick(); err != nil {
		return nil, err
	}
	err = ledger.View(func(tx *trace.Tx) {
		for _, k := range tx.State().Calls(which.selects) {
			began := tx.Began(k.ID)
			if !which.Query.began(k.Origin, &began) || !which.Query.ends(k.Outcome) {
				continue
			}
			c := newCall(k.ID, k.Origin)
			if c.Approver = k.Consent.Approver; k.Consent.Confirmed {
				c.Confirmer = k.Origin.Person
			}
			c.Args, c.State, c.Outcome, c.Target, c.Writes = began.Detail.Args, k.Phase, k.Outcome, k.Target, k.Writes
			c.Blocking, c.Contradicted, c.Compensable, c.Compensates = k.Blocks(), k.Contradicted, compensable(&k), k.Compensates
			if c.Time = began.Wall(); k.Live() {
				c.Expires = k.Deadline - tx.Now() + tx.Wall()
			}
			calls = append(calls, c)
		}
		for _, r := range tx.State().Requests() {
			if !which.Pending || r.Rejected || r.Expires <= tx.Now() {
				continue
			}
			if began := tx.Began(r.ID); which.Query.ends("") && which.Query.began(r.Origin, &began) {
				calls = append(calls, pending(tx, r, &began))
			}
		}
	})
	slices.SortStableFunc(calls, func(a, b Call) int { return cmp.Compare(a.Call, b.Call) })
	return calls, err
}

func (q Query) began(o core.Origin, step *trace.Step) bool {
	return q.from(o) && q.during(step.Wall()) && q.names(step.Command.Facts.Needs, nil)
}

// written lists the records that a step's call would write.
func written(step *trace.Step) (records []core.Record) {
	for _, n := range step.Command.Facts.Needs {
		if n.Write {
			records = append(records, n.Record)
		}
	}
	return records
}

func compensable(k *core.Call) bool {
	return k.Terms.Compensable && k.Target == core.TargetExecuted && k.Undo == ""
}

// pending shows the arguments whole: a person cannot agree to what is redacted.
func pending(tx *trace.Tx, r core.Request, began *trace.Step) Call {
	c := newCall(r.ID, r.Origin)
	c.Time, c.Writes, c.versions = began.Wall(), written(began), r.Versions
	basis := value.Members(engine.Basis(tx, r.ID))
	c.State, c.Args, c.Records, c.Expires = Pending, basis.Get("args"), basis.Get("records"), r.Expires-tx.Now()+tx.Wall()
	c.Why = basis.String("why")
	if destination := basis.Get("destination"); destination.Kind() != 'n' {
		c.Destination = destination
	}
	if r.Approve != "" && tx.State().Holds(cmp.Or(r.Edition, r.Origin.Policy), r.Consent.Approver, r.Approve) {
		c.Approver = r.Consent.Approver
	} else if c.Approve = r.Approve; c.Approve != "" {
		c.Reason = core.ReasonApproval
	}
	if c.Confirm = r.Confirm && !r.Consent.Confirmed; c.Confirm {
		c.Reason = core.ReasonConfirmation
	}
	return c
}
