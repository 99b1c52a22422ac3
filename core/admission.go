package core

import (
	"cmp"
	"slices"
)

// This file is the one way to a target, from top to bottom. A new call, one that has waited, one that its target
// paused, a continuation and a compensation all come to decide, and so does each recheck.

// attempt records a new call and decides on it. The attempt is an event of its own, so a refused call is on record too.
func (s *State) attempt(c *call, cmd *Command) {
	s.out = slices.Grow(s.out, 2) // the attempt, and what comes of it
	c.Patience = s.after(cmd.Facts.Wait)
	s.emitFor(c, Event{Kind: Attempted})
	s.decide(c, &cmd.Facts, nil)
}

// claim takes up a requested compensation as the new call c. Only the first gate to claim it sends it. An operator
// asked for it, so it has no shadow mode.
func (s *State) claim(c *call, cmd *Command) {
	if first := s.calls[cmd.Of]; first == nil || first.Undo != UndoRequested {
		s.deny(cmd, ReasonNoRequest)
		return
	}
	c.Compensates = cmd.Of
	cmd.Facts.Shadow = false
	s.decide(c, &cmd.Facts, nil)
}

// proceed decides a call again: after its recheck, after a person's answer, or after its target asked for input.
// The arguments must be those of the attempt, or a caller could swap them while the call waits.
func (s *State) proceed(c *call, cmd *Command) {
	switch {
	case c.Phase == PhaseRunning || c.Phase == PhaseEnded:
		s.deny(cmd, ReasonWrongPhase)
	case c.Terms.Fingerprint != cmd.Facts.Terms.Fingerprint || c.Compensates != 0:
		s.deny(cmd, ReasonBadArguments)
	case c.Phase == PhaseChecking:
		s.observe(c, cmd.Found)
		s.decide(c, &cmd.Facts, cmd.Found)
	case c.Phase == PhasePaused:
		c.Origin.Invocation = cmd.Origin.Invocation
		s.emitFor(c, Event{Kind: Attempted})
		s.decide(c, &cmd.Facts, nil)
	default:
		s.decide(c, &cmd.Facts, nil)
	}
}

// decide runs the checks and acts on them in the same step, so nothing can change between the two. found is what
// the call's recheck saw.
func (s *State) decide(c *call, f *Facts, found []Sighting) {
	v := s.check(c, f, found)
	if s.earlier {
		v = s.checkEarlier(c, f, v)
	}
	switch {
	case f.Shadow && s.checkOperators(c, f).fails():
		s.refuse(c, f, s.checkOperators(c, f))
	case v.reason == needsRecheck:
		s.recheck(c, f)
	case !v.fails() || f.Shadow:
		s.dispatch(c, f, found, v)
	case v.reason == ReasonConfirmation || v.reason == ReasonApproval:
		s.hold(c, f, v.reason)
	default:
		s.refuse(c, f, v)
	}
}

// check returns the first check that the call fails. No check changes anything.
func (s *State) check(c *call, f *Facts, found []Sighting) verdict {
	if c.Compensates != 0 {
		return cmp.Or(s.checkSwitches(c, f), s.checkCompensation(c, f))
	}
	if v := s.checkEntry(c, f); v.fails() {
		return v
	}
	if first := s.continued(c, f); first != nil {
		// The first call has taken the step, the charges and the consent for this one effect.
		return cmp.Or(
			s.checkClaims(c, f, true),
			s.checkIdle(first),
			s.checkBasis(c, f, found, first),
			unless(f.Unmet, ReasonRequirementFailed),
			unless(first.Terms.Destination != f.Terms.Destination, ReasonDestinationChanged),
			awaitRecheck(c, f),
		)
	}
	return cmp.Or(
		s.checkWorkflow(c, f),
		s.checkClaims(c, f, c.Sent),
		s.checkRepeat(c),
		s.checkEvidence(c, f, found),
		unless(f.Unmet, ReasonRequirementFailed),
		s.checkLimits(c, f),
		unless(s.destinationChanged(c, f), ReasonDestinationChanged),
		s.checkRejections(c, f),
		verdict{reason: s.checkConsent(c, f)},
		awaitRecheck(c, f),
	)
}

// checkEntry asks whether this caller may make this call at all. It comes first so that a caller who may not learns
// nothing about records from the refusal.
func (s *State) checkEntry(c *call, f *Facts) verdict {
	return cmp.Or(
		s.checkSwitches(c, f),
		s.checkAccess(c, f),
		s.checkDuplicate(c, f),
		verdict{reason: f.Fault},
		verdict{reason: f.Objection},
	)
}

// awaitRecheck is the last check, so that the gate reads again only for a call that is otherwise ready to go.
func awaitRecheck(c *call, f *Facts) verdict {
	return unless(c.Phase != PhaseChecking && slices.ContainsFunc(f.Needs, func(n Need) bool { return n.Recheck }), needsRecheck)
}

// refuse ends a call that failed a check.
func (s *State) refuse(c *call, f *Facts, v verdict) {
	switch related := s.calls[v.related]; {
	case c.Compensates != 0:
		s.unsent(s.calls[c.Compensates], v.reason)
		return
	case v.reason == ReasonRejected || v.reason == ReasonDestinationChanged:
		delete(s.requests, keyOf(c.Origin, f.Terms.Fingerprint)) // it has been told
	case v.reason == ReasonDuplicate && related != nil && related.Untold:
		s.keep(related) // someone still waits for its result
	}
	s.stop(c, OutcomeFailed, v.event())
}

// recheck has the gate read the call's records again. A call that was never sent starts afresh, since only what
// happens during this recheck can disturb it. One that was sent before keeps its terms and what it has seen.
func (s *State) recheck(c *call, f *Facts) {
	if !c.Sent {
		c.Terms = f.Terms
		s.afresh(c)
	}
	c.Phase = PhaseChecking
	c.Deadline = s.after(f.Terms.Ceiling)
	s.put(c)
	s.emitFor(c, Event{Kind: Rechecking, Deadline: c.Deadline})
}

// dispatch admits the call. In shadow mode, v is what it would have been refused for.
func (s *State) dispatch(c *call, f *Facts, found []Sighting, v verdict) {
	e := Event{Reason: v.reason, Record: v.record}
	terms := f.Terms
	terms.Compensable = terms.Compensable && (!c.Sent || c.Terms.Compensable) // see disown
	switch first := s.continued(c, f); {
	case c.Compensates != 0:
		undone := s.calls[c.Compensates]
		undone.Undo = UndoSent
		undone.UndoCall = c.ID
		s.keep(undone)
		s.emitFor(c, Event{Kind: Attempted})
		s.send(c, f, undone.Writes, Event{Related: undone.ID})
	case first != nil:
		c.inherit(first, terms)
		e.Related = first.ID
		s.send(c, f, first.Writes, e)
	default:
		e.Evidence = s.take(c, f, found, terms)
		s.send(c, f, f.writes(), e)
	}
}

// take gives a call all that it rests on: its evidence, its share of the limits, its consent and its step. That
// happens in the step that sends it, so no second call can rest on any of them.
func (s *State) take(c *call, f *Facts, found []Sighting, terms Terms) (evidence []Evidence) {
	c.Consent = s.consent(c, f)
	evidence, c.Spent = s.matched(c, f)
	c.Basis = append(sightingsOf(evidence), absences(found)...)
	c.Fresh = s.firstExpiry(evidence)
	s.charge(c, f)
	delete(s.requests, keyOf(c.Origin, f.Terms.Fingerprint))
	c.Terms, c.Continues = terms, 0
	if c.Terms.Effect {
		c.Terms.Steps = s.onward(c.Origin.Run, c.Terms.Steps)
	}
	return evidence
}

// send hands a call to its target. Every read of its records goes stale now, and not at the answer, since the write
// may take effect at any moment from here on.
func (s *State) send(c *call, f *Facts, writes []Record, e Event) {
	for _, spent := range c.Spent {
		s.handles[spent.Handle].Status = StatusSpent
	}
	s.voidRecords(writes)
	if c.Continues == 0 {
		s.outdateRecords(writes)
	}
	s.rewrite(c, writes)
	s.overtake(c)
	s.setPrecedent(c)

	c.Phase = PhaseRunning
	c.Sent = true
	c.Twin = 0
	c.Outdated = e.Reason != "" // what only shadow mode lets through rests on nothing, so none may continue it
	c.Left = nil
	s.afresh(c)
	c.Deadline = s.after(c.Terms.Ceiling)
	c.Lifts = s.afterAny(f.ActsWithin)
	s.put(c)
	e.Kind, e.Deadline = Dispatched, c.Deadline
	s.emitFor(c, e)
}
