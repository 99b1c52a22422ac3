package spec

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// continued returns the call in doubt that c continues. That needs a target that
// drops duplicates, consent that still stands, and the same run if it has a step.
func (m *Model) continued(c core.Call, f core.Facts) (core.Call, bool) {
	w, ok := find(m.sameInDoubt(c, f.Terms.Fingerprint), always)
	return w, ok && f.Idempotent && f.Terms.Effect &&
		w.Origin.Person == c.Origin.Person && m.wanting(c, f, w.Consent) == pass &&
		(len(w.Terms.Steps) == 0 || w.Origin.Run == c.Origin.Run)
}

// checkContinuation lets a call go on the first call's evidence, consent and limits.
func (m *Model) checkContinuation(f core.Facts, w core.Call) check {
	busy := m.where(func(x core.Call) bool { return x.Phase == core.PhaseRunning && overlap(x.Writes, w.Writes) })
	if len(busy) > 0 {
		return check{reason: core.ReasonRecordBusy, related: busy[0]}
	}
	return unless(w.Terms.Destination != f.Terms.Destination, core.ReasonDestinationChanged)
}

// checkRepeat refuses a call while an identical one is in doubt, since both might take effect.
func (m *Model) checkRepeat(c core.Call, f core.Facts) check {
	if originals := m.sameInDoubt(c, f.Terms.Fingerprint); len(originals) > 0 {
		return check{reason: core.ReasonRecordInDoubt, related: originals[0].ID}
	}
	return pass
}

// verdict is the entry checks, in order.
func (m *Model) verdict(c core.Call, f core.Facts, found []core.Sighting) check {
	entry := cmp.Or(m.checkAccess(c, f), check{reason: f.Fault}, check{reason: f.Objection})
	if w, ok := m.continued(c, f); ok {
		return cmp.Or(entry, m.checkContinuation(f, w))
	}
	return cmp.Or(
		entry,
		m.checkWorkflow(c, f),
		m.checkRepeat(c, f),
		m.checkEvidence(c, f, found),
		unless(f.Unmet, core.ReasonRequirementFailed),
		m.checkLimits(c, f),
		m.checkDestination(c, f),
		m.checkConsent(c, f),
		unless(!rechecked(c) && slices.ContainsFunc(f.Needs, func(n core.Need) bool { return n.Recheck }), readAgain),
	)
}

// send hands a call to its target. The caller has set its terms, its writes and the handles that it spends.
func (m *Model) send(c core.Call, f core.Facts, e core.Event) {
	m.spend(c.Spent, c.Writes)
	for i, w := range m.s.Calls {
		if w.Terms.Compensable && overlap(w.Writes, c.Writes) && w.ID != c.ID && w.ID != c.Compensates {
			m.s.Calls[i].Rewritten = true
		}
	}
	c.Phase = core.PhaseRunning
	c.Sent = true
	c.Deadline = m.after(c.Terms.Ceiling)
	c.Crossed, c.Seen, c.Lifts = nil, nil, 0
	if f.ActsWithin != 0 {
		c.Lifts = m.after(f.ActsWithin)
	}
	m.put(c)
	e.Kind, e.Deadline = core.Dispatched, c.Deadline
	m.emitFor(c, e)
}

// dispatch admits a call. The verdict is one that passes, or in shadow mode what the call would have been refused for.
func (m *Model) dispatch(c core.Call, f core.Facts, verdict check) {
	d := c
	e := core.Event{Reason: verdict.reason, Record: verdict.record}
	d.Terms = f.Terms
	d.Terms.Compensable = f.Terms.Compensable && (!c.Sent || c.Terms.Compensable)
	if w, ok := m.continued(c, f); ok {
		d.Terms.Steps = w.Terms.Steps
		d.Continues = w.ID
		d.Writes = w.Writes
		d.Spent = nil
		d.Consent = w.Consent
		d.Terms.Compensable = d.Terms.Compensable && w.Terms.Compensable
		e.Related = w.ID
		w.Continued = true
		m.put(w)
		m.send(d, f, e)
		return
	}
	writes := filter(f.Needs, func(n core.Need) bool { return n.Write })
	d.Continues = 0
	d.Writes = nil
	d.Spent = m.matched(c, f, writes)
	d.Consent = m.consentOf(c, f)
	for _, n := range writes {
		d.Writes = union(d.Writes, n.Record)
	}
	if f.Terms.Effect {
		d.Terms.Steps = m.onward(c.Origin.Run, f.Terms.Steps)
	}
	e.Evidence = m.matched(c, f, f.Needs)
	m.charge(c, f)
	m.closeRequest(c, f)
	m.send(d, f, e)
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

// refuse ends a call that failed a check. A rejection or a changed destination is told once, and closes the request.
func (m *Model) refuse(c core.Call, f core.Facts, verdict check) {
	if verdict.reason == core.ReasonRejected || verdict.reason == core.ReasonDestinationChanged {
		m.closeRequest(c, f)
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
		m.dispatch(c, f, verdict)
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

// proceed takes a call on after its recheck, after a person's answer, or, under
// a new invocation, after its target asked for input. It stays the same call.
func (m *Model) proceed(c core.Call, cmd core.Command) {
	switch {
	case c.Phase == core.PhaseRunning || c.Phase == core.PhaseEnded:
		m.deny(cmd, core.ReasonWrongPhase)
	case c.Terms.Fingerprint != cmd.Facts.Terms.Fingerprint || c.Compensates != 0:
		m.deny(cmd, core.ReasonBadArguments)
	case c.Phase == core.PhaseChecking:
		m.observe(cmd.Found)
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
