package core

// lift frees the records of a call in doubt, once the policy's "acts_within" says that its target can no longer
// act. Whether it did act stays unknown.
func (s *State) lift(c *call) {
	s.release(c)
	c.Lifted = true
	s.keep(c)
	s.startWindows(c)
	s.emitFor(c, Event{Kind: Lifted})
}

// late takes an answer to a call that has ended. The target's word outranks an operator's. If they differ, the
// records were freed on a wrong belief, so every read of them goes stale.
func (s *State) late(c *call, cmd *Command) {
	said := cmd.Reply.Target()
	knows := c.Target == TargetExecuted && !c.Untold // the caller has heard of the settlement
	differs := c.Target != TargetUnknown && said != c.Target
	if differs {
		s.voidRecords(c.Writes)
		s.outdateRecords(c.Writes)
		s.release(c)
	}
	if said == TargetUnknown {
		said = c.Target
	}
	c.Contradicted = differs && said != c.Target
	c.Untold = c.Terms.Once && cmd.Unheard && said != TargetStopped && !knows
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
		c.Untold = c.Terms.Once && cmd.Target == TargetExecuted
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
