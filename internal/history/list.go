package history

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Which selects among the calls that still matter.
type Which struct {
	// Running selects the calls that have not ended.
	Running bool
	// Unknown selects the writes whose target is unknown, or contradicted an operator.
	Unknown bool
	// Pending selects the open requests.
	Pending bool
	// Compensable selects the executed writes that can still be compensated.
	Compensable bool
	// Query narrows what the others select.
	Query Query
}

func (w Which) selects(k *core.Call) bool {
	unknown := k.Terms.Effect && (k.Target == core.TargetUnknown || k.Contradicted)
	return w.Running && k.Live() || w.Unknown && unknown || w.Compensable && Compensable(k)
}

// Compensable reports whether an operator could have the call compensated now.
func Compensable(k *core.Call) bool {
	return k.Terms.Compensable && k.Target == core.TargetExecuted && k.Undo == ""
}

// List returns calls that still matter, by id. It takes them from core's state, so it reads no history.
// It first has the ledger end what is overdue.
func List(ledger *trace.Ledger, which Which) (calls []Call, err error) {
	if err := ledger.Tick(); err != nil {
		return nil, err
	}
	err = ledger.View(func(tx *trace.Tx) {
		for _, k := range tx.State().Calls(which.selects) {
			began := tx.Began(k.ID).Named()
			if c := remembered(tx, &k, &began); which.Query.began(k.Origin, &began) && which.Query.fared(&c) {
				calls = append(calls, c)
			}
		}
		for _, r := range tx.State().Requests() {
			if !which.Pending || r.Rejected || r.Expires <= tx.Now() {
				continue
			}
			began := tx.Began(r.ID).Named()
			c, q := pending(tx, r, &began), which.Query
			if q.Joins(c) {
				q.Run = ""
			}
			if q.began(r.Origin, &began) && q.fared(&c) {
				calls = append(calls, c)
			}
		}
	})
	slices.SortStableFunc(calls, func(a, b Call) int { return cmp.Compare(a.ID, b.ID) })
	return calls, err
}

// RequestOf returns the open request that a call belongs to, if there is one.
func RequestOf(tx *trace.Tx, id core.CallID) (Call, bool) {
	for _, r := range tx.State().Requests() {
		if !r.Rejected && slices.Contains(r.Calls, id) {
			return pending(tx, r, new(tx.Began(r.ID).Named())), true
		}
	}
	return Call{}, false
}

// timeOfDay converts a deadline from the ledger's time, which can be ahead of the clock.
func timeOfDay(tx *trace.Tx, t core.Time) core.Time { return t - tx.Now() + tx.Wall() }

// remembered describes a call that core still holds.
func remembered(tx *trace.Tx, k *core.Call, began *trace.Step) Call {
	c := New(k.ID, k.Origin)
	c.Time, c.Args = began.Wall(), began.Detail.Args
	c.State = k.Phase
	c.Outcome = k.Outcome
	c.Target = k.Target
	c.Erased = began.Detail.IsMissing()
	names := began.Detail.Names
	if k.Compensates != 0 {
		names = tx.Began(k.Compensates).Detail.Names
	}
	for _, record := range k.Writes {
		c.Writes = append(c.Writes, names.Of(record))
	}
	c.isEffect = k.Terms.Effect
	c.Blocking = k.Blocks()
	if k.Phase == core.PhaseWaiting {
		c.Awaited, c.WaitedOn = []core.Reason{k.Awaits}, k.Request
		c.Abandoned = !slices.ContainsFunc(tx.State().Requests(), func(r core.Request) bool { return r.ID == k.Request })
	}
	c.Contradicted = k.Contradicted
	c.Compensable = Compensable(k)
	c.Compensates = k.Compensates
	c.Approver = k.Consent.Approver
	if k.Consent.Confirmed {
		c.Confirmer = k.Origin.Person
	}
	if k.Live() {
		c.Expires = timeOfDay(tx, k.Deadline)
	}
	return c
}

// pending describes an open request. It shows the arguments whole, since a person cannot agree to what is redacted.
func pending(tx *trace.Tx, r core.Request, began *trace.Step) Call {
	basis := value.Members(engine.Basis(tx, r.ID))
	c := New(r.ID, r.Origin)
	c.State = Pending
	c.Time = began.Wall()
	c.Expires = timeOfDay(tx, r.Expires)
	c.Args, c.Writes = basis.Get("args"), Written(began)
	c.Request = Request{Why: basis.String("why"), Records: basis.Get("records"), Versions: r.Versions, Fingerprint: r.Fingerprint}
	c.Joined = r.Joined
	for _, rule := range value.Items(basis.Get("rules")) {
		c.Rules = append(c.Rules, value.String(rule))
	}
	if basis == nil {
		c.Erased, c.Why = true, "Its arguments were erased. Reject it, or have the agent make the call again."
	}
	if destination := basis.Get("destination"); destination.Kind() != 'n' {
		c.Destination = destination
	}

	// An approval counts only while the approver still holds the role.
	switch {
	case r.Approve == "":
	case tx.State().Unfit(&r, r.Consent.Approver) == "":
		c.Approver = r.Consent.Approver
	default:
		c.Approve, c.Reason = r.Approve, core.ReasonApproval
	}
	if r.Consent.Confirmed {
		c.Confirmer = r.Origin.Person
	} else if r.Confirm {
		c.Confirm, c.Reason = true, core.ReasonConfirmation
	}
	return c
}
