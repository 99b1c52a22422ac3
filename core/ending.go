package core

// target returns what a reply proves of the target. An error proves nothing, unless the policy says that it does.
func (r Reply) target() Target {
	switch r {
	case ReplyExecuted:
		return TargetExecuted
	case ReplyStopped:
		return TargetStopped
	default:
		return TargetUnknown
	}
}

// answer takes a target's reply. Each call has at most one that counts.
func (s *State) answer(c *call, cmd *Command) {
	switch {
	case c.Phase == PhaseRunning && cmd.Reply == ReplyInput:
		s.release(c) // the target has answered, so the call holds no record
		c.Phase = PhasePaused
		c.Deadline = s.after(c.Terms.HandleTTL)
		s.emitFor(c, Event{Kind: Paused, Deadline: c.Deadline})
	case c.Phase == PhaseRunning:
		s.finish(c, cmd)
	case c.Phase == PhaseEnded && !c.Answered && cmd.Reply != ReplyDoubt:
		s.late(c, cmd.Reply.target())
	default:
		s.deny(cmd, ReasonWrongPhase)
	}
}

// finish ends a running call with its target's answer, and issues handles for what the answer shows.
func (s *State) finish(c *call, cmd *Command) {
	e := Event{Outcome: OutcomeFailed}
	if cmd.Reply == ReplyExecuted {
		e.Outcome = OutcomeExecuted
	}
	e.Evidence, e.Withheld = s.attest(c, shown(c, cmd))
	s.end(c, cmd.Reply.target(), cmd.Reply != ReplyDoubt, e)
	if cmd.Reply == ReplyExecuted && (c.Terms.Effect || !cmd.Empty) {
		s.takeStep(c)
	}
	if cmd.Reply == ReplyExecuted && c.Continues != 0 {
		s.settleOriginals(c)
	}
	s.tally(c, cmd)
}

// shown returns the sightings that an answer vouches for. A write that provably stopped left its records as it
// cited them, so the agent need not read again. Any other error can show only that a record is absent.
func shown(c *call, cmd *Command) (sightings []Sighting) {
	if cmd.Reply == ReplyStopped && c.Terms.Effect {
		return sightingsOf(c.Spent)
	}
	for _, x := range cmd.Found {
		if cmd.Reply == ReplyExecuted || x.Version.absent() {
			sightings = append(sightings, x)
		}
	}
	return sightings
}

func sightingsOf(evidence []Evidence) (sightings []Sighting) {
	for _, e := range evidence {
		sightings = append(sightings, e.Sighting)
	}
	return sightings
}

// stop ends a call without its target's answer. If the call was never sent, that is a refusal. Otherwise its target
// is unknown, since the gate cannot take back what it has sent. A paused call is not in doubt, because its target
// has answered.
func (s *State) stop(c *call, outcome Outcome, e Event) {
	if c.Sent {
		e.Outcome = outcome
		s.end(c, TargetUnknown, c.Phase != PhaseRunning, e)
		return
	}
	s.drop(c)
	e.Kind = Refused
	e.Outcome = OutcomeRefused
	e.Target = TargetNotSent
	s.emitFor(c, e)
}

// end ends a call that was sent.
func (s *State) end(c *call, target Target, answered bool, e Event) {
	c.Outcome, c.crossed, c.seen = e.Outcome, nil, nil
	e.Kind = Ended
	s.conclude(c, target, answered, e)
	if c.due(s.now) {
		s.lift(c)
	}
}

// conclude records what is known of the target, and draws the consequences for the call's records, limits and compensation.
func (s *State) conclude(c *call, target Target, answered bool, e Event) {
	held := c.holding()
	c.Phase = PhaseEnded
	c.Target = target
	c.Answered = answered
	e.Target = target
	if held && !c.holding() {
		s.release(c)
	}
	s.keep(c)
	if c.repeated() && target == TargetExecuted {
		s.disown(c)
	}
	s.recount(c)
	s.emitFor(c, e)
	if c.Compensates != 0 {
		s.report(c)
	}
}

// keep remembers an ended call for as long as it can be answered, settled or compensated. Any other is forgotten at
// once, so that the state does not grow with the ledger.
func (s *State) keep(c *call) {
	if !c.Answered || c.Contradicted || c.Terms.Effect && c.Target == TargetUnknown ||
		c.Terms.Compensable && c.Target == TargetExecuted {
		c.Deadline = s.after(c.Terms.Keep)
		s.put(c)
	} else {
		s.drop(c)
	}
}
