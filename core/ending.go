package core

import "cmp"

// Target returns what a reply proves of the target. An error proves nothing, unless the policy says that it does.
func (r Reply) Target() Target {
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
		s.late(c, cmd)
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
	sightings, expires := s.shown(c, cmd)
	e.Evidence, e.Withheld = s.attest(c, sightings, expires)
	// If nothing happened, or the call is in doubt, there is no result to keep for an identical call.
	c.Untold = c.Terms.Once && cmd.Unheard && cmd.Reply != ReplyStopped && cmd.Reply != ReplyDoubt
	s.end(c, cmd.Reply.Target(), cmd.Reply != ReplyDoubt, e)
	if cmd.Reply == ReplyExecuted && (c.Terms.Effect || !cmd.Empty) {
		s.takeStep(c)
	}
	if cmd.Reply == ReplyExecuted && c.Continues != 0 {
		s.settleOriginals(c)
	}
	s.tally(c, cmd)
}

// shown returns the sightings that an answer vouches for, and when their handles expire. A write that provably
// stopped left its records as it cited them, so the agent need not read again until those reads are too old. Any
// other error can show only that a record is absent.
func (s *State) shown(c *call, cmd *Command) (sightings []Sighting, expires Time) {
	expires = s.after(c.Terms.HandleTTL)
	switch {
	case cmd.Reply == ReplyExecuted:
		return cmd.Found, expires
	case cmd.Reply == ReplyStopped && c.Terms.Effect:
		return sightingsOf(c.Spent), cmp.Or(c.Fresh, expires)
	default:
		return absences(cmd.Found), expires
	}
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
	c.Outcome = e.Outcome
	s.afresh(c)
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
	s.startWindows(c)
	s.reviewPrecedent(c)
	s.emitFor(c, e)
	if c.Compensates != 0 {
		s.report(c)
	}
}

// keep remembers an ended call for as long as it can be answered, settled or compensated, and until its caller has
// heard how it ended. Any other is forgotten at once, so that the state does not grow with the ledger.
func (s *State) keep(c *call) {
	if !c.Answered || c.Contradicted || c.Untold || c.Terms.Effect && c.Target == TargetUnknown ||
		c.Terms.Compensable && c.Target == TargetExecuted {
		c.Deadline = s.after(c.Terms.Keep)
		s.put(c)
	} else {
		s.drop(c)
	}
}
