package spec

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

func checkRequirements(f core.Facts) check { return unless(f.Unmet, core.ReasonRequirementFailed) }

func awaitRecheck(c core.Call, f core.Facts) check {
	return unless(!rechecked(c) && slices.ContainsFunc(f.Needs, func(n core.Need) bool { return n.Recheck }), readAgain)
}

// checkContinuation checks a call that has the step, the charges and the consent of call w.
func (m *Model) checkContinuation(c core.Call, f core.Facts, found []core.Sighting, w core.Call) check {
	return cmp.Or(
		m.checkClaims(c, f, true),
		m.checkBasis(c, f, found, w),
		checkRequirements(f),
		unless(w.Terms.Destination != f.Terms.Destination, core.ReasonDestinationChanged),
		awaitRecheck(c, f),
	)
}

// checkOwn checks a call that continues no other.
func (m *Model) checkOwn(c core.Call, f core.Facts, found []core.Sighting) check {
	return cmp.Or(
		m.checkWorkflow(c, f),
		m.checkClaims(c, f, c.Sent),
		m.checkRepeat(c, f),
		m.checkEvidence(c, f, found),
		checkRequirements(f),
		m.checkLimits(c, f),
		m.checkDestination(c, f),
		m.checkConsent(c, f),
		awaitRecheck(c, f),
	)
}

// verdict is the entry checks, in order.
func (m *Model) verdict(c core.Call, f core.Facts, found []core.Sighting) check {
	if m.earlier {
		return m.earlierVerdict(c, f, found)
	}
	if c.Compensates != 0 {
		return cmp.Or(m.checkSwitches(c, f), m.checkCompensation(c, f))
	}
	entry := cmp.Or(m.checkSwitches(c, f), m.checkAccess(c, f), m.checkDuplicate(c, f), checkFault(f), check{reason: f.Objection})
	if w, ok := m.continued(c, f); ok {
		return cmp.Or(entry, m.checkContinuation(c, f, found, w))
	}
	return cmp.Or(entry, m.checkOwn(c, f, found))
}

// send hands a call to its target. The caller has set its terms, its writes, its basis and the handles that it spends.
// A call that only shadow mode lets through rests on nothing, so none may continue it.
func (m *Model) send(c core.Call, f core.Facts, e core.Event) {
	if c.Continues == 0 {
		m.outdateRecords(c.Writes)
	}
	m.spend(c.Spent, c.Writes)
	for i, w := range m.s.Calls {
		if w.Terms.Compensable && overlap(w.Writes, c.Writes) && w.ID != c.ID && w.ID != c.Compensates {
			m.s.Calls[i].Rewritten = true
		}
	}
	m.overtake(c)
	m.setPrecedent(c)
	c.Phase = core.PhaseRunning
	c.Sent = true
	c.Deadline = m.after(c.Terms.Ceiling)
	c.Crossed, c.Seen, c.Left = nil, nil, nil
	c.Twin = 0
	c.Outdated = e.Reason != ""
	c.Lifts = 0
	if f.ActsWithin != 0 {
		c.Lifts = m.after(f.ActsWithin)
	}
	m.put(c)
	e.Kind, e.Deadline = core.Dispatched, c.Deadline
	m.emitFor(c, e)
}

// termsOf returns the terms of a call that is sent. One that disown has reached stays so.
func termsOf(c core.Call, f core.Facts) core.Terms {
	terms := f.Terms
	terms.Compensable = terms.Compensable && (!c.Sent || c.Terms.Compensable)
	return terms
}

// firstExpiry returns when the first of the handles that a call cites expires, or zero if it cites none.
func (m *Model) firstExpiry(c core.Call, f core.Facts) (first core.Time) {
	for _, need := range f.Needs {
		if h, ok := m.basis(c, f, need); ok && (first == 0 || h.Expires < first) {
			first = h.Expires
		}
	}
	return first
}

// sendOwn sends a call on the reads that it cites, and on the absences that its recheck found.
func (m *Model) sendOwn(c core.Call, f core.Facts, found []core.Sighting, verdict check) {
	writes := filter(f.Needs, func(n core.Need) bool { return n.Write })
	d := c
	d.Terms = termsOf(c, f)
	if f.Terms.Effect {
		d.Terms.Steps = m.onward(c.Origin.Run, f.Terms.Steps)
	}
	d.Continues = 0
	d.Writes = nil
	for _, n := range writes {
		d.Writes = union(d.Writes, n.Record)
	}
	d.Spent = m.matched(c, f, writes)
	d.Consent = m.consentOf(c, f)
	d.Basis = append(m.versions(c, f), filter(found, absent)...)
	d.Fresh = m.firstExpiry(c, f)
	e := core.Event{Reason: verdict.reason, Record: verdict.record, Evidence: m.matched(c, f, f.Needs)}
	m.charge(c, f)
	m.closeRequest(c, f)
	m.send(d, f, e)
}

// sendContinuation sends a call on what call w was sent on. One that was sent before has charges of its own.
func (m *Model) sendContinuation(c core.Call, f core.Facts, w core.Call, verdict check) {
	w.Continued = true
	m.put(w)
	c.Terms = termsOf(c, f)
	c.Terms.Steps = w.Terms.Steps
	c.Terms.Compensable = c.Terms.Compensable && w.Terms.Compensable
	c.Continues = w.ID
	if !c.Sent {
		c.Root = payer(w)
	}
	c.Writes = w.Writes
	c.Spent = nil
	c.Consent = w.Consent
	c.Basis = w.Basis
	c.Fresh = w.Fresh
	m.send(c, f, core.Event{Reason: verdict.reason, Record: verdict.record, Related: w.ID})
}

// sendCompensation sends a call that makes up for another, on that one's records.
func (m *Model) sendCompensation(c core.Call, f core.Facts, first core.Call) {
	first.Undo, first.UndoCall = core.UndoSent, c.ID
	m.keep(first)
	m.emitFor(c, core.Event{Kind: core.Attempted})
	c.Writes = first.Writes
	m.send(c, f, core.Event{Related: first.ID})
}

// dispatch admits a call. The verdict is one that passes, or in shadow mode what the call would have been refused for.
func (m *Model) dispatch(c core.Call, f core.Facts, found []core.Sighting, verdict check) {
	w, continues := m.continued(c, f)
	switch {
	case c.Compensates != 0:
		first, _ := m.call(c.Compensates)
		m.sendCompensation(c, f, first)
	case continues:
		m.sendContinuation(c, f, w, verdict)
	default:
		m.sendOwn(c, f, found, verdict)
	}
}

// recheck has the gate read the call's records again. A call that was sent before keeps its terms and what it has seen.
func (m *Model) recheck(c core.Call, f core.Facts) {
	if !c.Sent {
		c.Terms, c.Crossed, c.Seen = f.Terms, nil, nil
	}
	c.Phase = core.PhaseChecking
	c.Deadline = m.after(f.Terms.Ceiling)
	m.put(c)
	m.emitFor(c, core.Event{Kind: core.Rechecking, Deadline: c.Deadline})
}

// giveUp ends a call that has waited for people as long as it may.
func (m *Model) giveUp(c core.Call) {
	m.stop(c, core.OutcomeFailed, core.Event{Reason: c.Awaits, Related: c.Request})
}

// hold makes a call wait for people, on the request that it joins or opens.
func (m *Model) hold(c core.Call, f core.Facts, awaits core.Reason) {
	r := m.requestFor(c, f)
	evidence := m.matched(c, f, f.Needs)
	m.closeRequest(c, f)
	m.s.Requests = append(m.s.Requests, r)
	c.Terms = f.Terms
	c.Phase = core.PhaseWaiting
	c.Deadline = c.Patience
	c.Request = r.ID
	c.Awaits = awaits
	m.put(c)
	m.emitFor(c, core.Event{Kind: core.Held, Reason: awaits, Related: r.ID, Role: f.Approve, Deadline: c.Patience, Evidence: evidence})
	if m.s.Now >= c.Patience {
		m.giveUp(c)
	}
}

// refuse ends a call that failed a check. A rejection or a changed destination closes the request, once it is told.
// A duplicate shows that someone still waits for a result, which is then kept anew.
func (m *Model) refuse(c core.Call, f core.Facts, verdict check) {
	if c.Compensates != 0 {
		first, _ := m.call(c.Compensates)
		m.unsent(first, verdict.reason)
		return
	}
	related, _ := m.call(verdict.related)
	switch {
	case verdict.reason == core.ReasonRejected || verdict.reason == core.ReasonDestinationChanged:
		m.closeRequest(c, f)
	case verdict.reason == core.ReasonDuplicate && related.Untold:
		m.keep(related)
	}
	m.stop(c, core.OutcomeFailed, core.Event{Reason: verdict.reason, Record: verdict.record, Related: verdict.related})
}

// decide runs the entry checks and acts on their verdict.
func (m *Model) decide(c core.Call, f core.Facts, found []core.Sighting) {
	verdict := m.verdict(c, f, found)
	switch {
	case f.Shadow && m.checkOperators(c, f) != pass:
		m.refuse(c, f, m.checkOperators(c, f))
	case verdict.reason == readAgain:
		m.recheck(c, f)
	case verdict == pass || f.Shadow:
		m.dispatch(c, f, found, verdict)
	case verdict.reason == core.ReasonConfirmation || verdict.reason == core.ReasonApproval:
		m.hold(c, f, verdict.reason)
	default:
		m.refuse(c, f, verdict)
	}
}

// attempt records a new call and decides on it.
func (m *Model) attempt(cmd core.Command) {
	c := core.Call{ID: cmd.Call, Origin: cmd.Origin, Terms: cmd.Facts.Terms, Patience: m.after(cmd.Facts.Wait)}
	m.emitFor(c, core.Event{Kind: core.Attempted})
	m.decide(c, cmd.Facts, nil)
}

// claim lets one gate take a requested compensation, as a new call. It has no shadow mode.
func (m *Model) claim(cmd core.Command) {
	if first, known := m.call(cmd.Of); !known || first.Undo != core.UndoRequested {
		m.deny(cmd, core.ReasonNoRequest)
		return
	}
	f := cmd.Facts
	f.Shadow = false
	m.decide(core.Call{ID: cmd.Call, Origin: cmd.Origin, Terms: f.Terms, Compensates: cmd.Of}, f, nil)
}

// proceed takes a call on after its recheck, after a person's answer, or, under
// a new invocation, after its target asked for input. It stays the same call.
func (m *Model) proceed(c core.Call, cmd core.Command) {
	switch {
	case c.Phase == core.PhaseRunning || c.Phase == core.PhaseEnded:
		m.deny(cmd, core.ReasonWrongPhase)
	case c.Terms.Fingerprint != cmd.Facts.Terms.Fingerprint || c.Compensates != 0:
		m.deny(cmd, core.ReasonBadArguments)
	case c.Phase == core.PhaseChecking:
		m.observe(c, cmd.Found)
		c, _ = m.call(c.ID)
		m.decide(c, cmd.Facts, cmd.Found)
	case c.Phase == core.PhaseWaiting:
		m.decide(c, cmd.Facts, nil)
	default:
		c.Origin.Invocation = cmd.Origin.Invocation
		m.put(c)
		m.emitFor(c, core.Event{Kind: core.Attempted})
		m.decide(c, cmd.Facts, nil)
	}
}
