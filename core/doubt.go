package core

// identical reports whether two calls are by one principal, with the same tool and arguments.
func (c *call) identical(w *call) bool {
	return w.Origin.Principal == c.Origin.Principal && w.Terms.Fingerprint == c.Terms.Fingerprint
}

// repeats reports whether w is the same principal's identical call, in doubt.
func (c *call) repeats(w *call) bool { return w.Blocks() && c.identical(w) }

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

// checkContinuation takes the place of checks 3 to 5. The first call has spent the evidence and taken the limits
// for this one effect, so the continuation goes on those.
func (s *State) checkContinuation(first *call, f *Facts) verdict {
	if w := s.first(func(w *call) bool { return w.Phase == PhaseRunning && w.writesAny(first.Writes...) }); w != nil {
		return verdict{reason: ReasonRecordBusy, related: w.ID}
	}
	if first.Terms.Destination != f.Terms.Destination {
		return verdict{reason: ReasonDestinationChanged}
	}
	return verdict{}
}

// settleOriginals follows a continuation that executed. The effect happened once,
// so only the continuation can be compensated.
func (s *State) settleOriginals(c *call) {
	for _, w := range s.all(c.repeats) {
		w.Terms.Compensable = false
		s.learn(w, TargetExecuted, true, Event{Related: c.ID})
	}
}

// lift frees the records of a call in doubt, once the policy's "acts_within" says that its target can no longer
// act. Whether it did act stays unknown.
func (s *State) lift(c *call) {
	s.release(c)
	c.Lifted = true
	s.keep(c)
	s.emitFor(c, Event{Kind: Lifted})
}

// late takes an answer to a call that has ended. The target's word outranks an operator's. If they differ, the
// records were freed on a wrong belief, so every read of them goes stale.
func (s *State) late(c *call, said Target) {
	differs := c.Target != TargetUnknown && said != c.Target
	if differs {
		s.voidRecords(c.Writes)
		s.release(c)
	}
	if said == TargetUnknown {
		said = c.Target
	}
	c.Contradicted = differs && said != c.Target
	s.learn(c, said, true, Event{Contradicts: c.Contradicted})
}

// settle takes an operator's word on what a target did. It only fills in what is unknown, and never overrules an answer.
func (s *State) settle(c *call, cmd *Command) {
	switch {
	case cmd.Target != TargetExecuted && cmd.Target != TargetStopped:
		s.deny(cmd, ReasonBadArguments)
	case c.Target != TargetUnknown:
		s.deny(cmd, ReasonWrongPhase)
	default:
		s.learn(c, cmd.Target, c.Answered, Event{By: cmd.By})
	}
}

// acknowledge only takes the mark off a contradicted call. What the late answer voided stays void.
func (s *State) acknowledge(c *call, cmd *Command) {
	if !c.Contradicted {
		s.deny(cmd, ReasonWrongPhase)
		return
	}
	c.Contradicted = false
	s.emitFor(c, Event{Kind: Acknowledged, By: cmd.By})
}

// learn records news of an ended call's target. The outcome never changes, since it is what the caller was told. A
// write that turns out to have executed takes its workflow step now.
func (s *State) learn(c *call, target Target, answered bool, e Event) {
	stepped := c.Terms.Effect && target == TargetExecuted && c.Target != TargetExecuted
	e.Kind = Settled
	s.conclude(c, target, answered, e)
	if stepped {
		s.takeStep(c)
	}
}
