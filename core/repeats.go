package core

import "slices"

// identical reports whether two calls are by one principal, with the same tool and arguments.
func (c *call) identical(w *call) bool {
	return w.Origin.Principal == c.Origin.Principal && w.Terms.Fingerprint == c.Terms.Fingerprint
}

// twin reports whether w is another, identical call for the same person.
func (c *call) twin(w *call) bool {
	return w != c && c.identical(w) && w.Origin.Person == c.Origin.Person
}

// checkDuplicate refuses an effect whose twin runs, or has a result that its caller has not heard. Such a call is a
// retry, and the runtime answers it with the twin's result.
func (s *State) checkDuplicate(c *call, f *Facts) verdict {
	if !f.Terms.Once {
		return verdict{}
	}
	if c.Twin != 0 {
		return verdict{reason: ReasonDuplicate, related: c.Twin}
	}
	if w := s.first(func(w *call) bool { return w.Phase == PhaseRunning && c.twin(w) }); w != nil {
		return blame(w, ReasonDuplicate)
	}
	return blame(s.calls[s.Untold(c.Origin, c.Terms.Fingerprint)], ReasonDuplicate)
}

// overtake marks the twins that wait or recheck as c is sent. They were made before its answer, so they stay
// duplicates however late they go on.
func (s *State) overtake(c *call) {
	for _, w := range s.open {
		if c.Terms.Once && (w.Phase == PhaseWaiting || w.Phase == PhaseChecking) && w.Twin == 0 && c.twin(w) {
			w.Twin = c.ID
		}
	}
}

// tell records that a call's result has reached its caller. An identical call is from now on a new one.
func (s *State) tell(c *call, cmd *Command) {
	if !c.Untold {
		s.deny(cmd, ReasonWrongPhase)
		return
	}
	c.Untold = false
	s.keep(c)
	s.emitFor(c, Event{Kind: Told})
}

// repeats reports whether w is the same principal's identical call, in doubt.
func (c *call) repeats(w *call) bool { return w.Blocks() && c.identical(w) }

// checkRepeat refuses a call while an identical one is in doubt, even if neither names a record.
func (s *State) checkRepeat(c *call) verdict { return blame(s.first(c.repeats), ReasonRecordInDoubt) }

// continued returns the call in doubt that c continues, or nil. To send a call again is safe only if the target
// drops duplicates. Its consent must still stand, and a workflow's step belongs to the run that began it.
func (s *State) continued(c *call, f *Facts) *call {
	if !f.Idempotent || !f.Terms.Effect {
		return nil
	}
	w := s.first(c.repeats)
	if w != nil && w.Origin.Person == c.Origin.Person && s.wanting(c, f, w.Consent) == "" &&
		(len(w.Terms.Steps) == 0 || w.Origin.Run == c.Origin.Run) {
		return w
	}
	return nil
}

// checkBasis lets a continuation go on the reads of its first call, for as long as those hold. The gate cannot tell
// that call's own change from an outsider's, so after either the continuation waits for a settlement.
func (s *State) checkBasis(c *call, f *Facts, found []Sighting, first *call) verdict {
	unread := func(n Need) bool { return sightingOf(first.Basis, n.Record) == nil }
	if first.Outdated || first.Fresh != 0 && s.now >= first.Fresh || slices.ContainsFunc(f.Needs, unread) {
		return blame(first, ReasonRecordInDoubt)
	}
	for _, n := range f.Needs {
		saw := sightingOf(found, n.Record)
		if n.Recheck && c.Phase == PhaseChecking && (saw == nil || !slices.Contains(first.Basis, *saw)) {
			return verdict{reason: ReasonRecheckFailed, record: n.Record}
		}
	}
	return verdict{}
}

// checkIdle refuses a continuation while another write runs on the records of its first call.
func (s *State) checkIdle(first *call) verdict {
	return blame(s.first(func(w *call) bool { return w.Phase == PhaseRunning && w.writesAny(first.Writes...) }), ReasonRecordBusy)
}

// inherit makes c a continuation of first. One that was sent before has charges of its own.
func (c *call) inherit(first *call, terms Terms) {
	first.Continued = true
	terms.Steps = first.Terms.Steps
	terms.Compensable = terms.Compensable && first.Terms.Compensable
	c.Terms = terms
	c.Continues = first.ID
	c.Spent = nil
	c.Consent = first.Consent
	c.Basis, c.Fresh = first.Basis, first.Fresh
	if !c.Sent {
		c.Root = first.payer()
	}
}

// repeated reports whether the call continues another, or was continued by one.
func (c *call) repeated() bool { return c.Continued || c.Continues != 0 }

// disown follows news that c executed. A call and its continuations have one effect between them, so only the first
// that is known to have executed can be compensated. This is rare, so it may search the ended calls too.
func (s *State) disown(c *call) {
	for _, w := range s.calls {
		if w.repeated() && w.Target != TargetExecuted && c.identical(w) {
			w.Terms.Compensable = false
		}
	}
}

// settleOriginals follows a continuation that executed. The effect happened once,
// so only the continuation can be compensated.
func (s *State) settleOriginals(c *call) {
	for _, w := range s.all(c.repeats) {
		w.Terms.Compensable = false
		s.learn(w, TargetExecuted, true, Event{Related: c.ID})
	}
}
