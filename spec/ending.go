package spec

import "github.com/interlock-gate/interlock/core"

// targetOf returns what a reply proves of the target.
func targetOf(reply core.Reply) core.Target {
	switch reply {
	case core.ReplyExecuted:
		return core.TargetExecuted
	case core.ReplyStopped:
		return core.TargetStopped
	default:
		return core.TargetUnknown
	}
}

// matters holds while an ended call can still be answered, settled or compensated, and until its caller has been
// told how it ended.
func matters(c core.Call) bool {
	return !c.Answered || c.Contradicted || c.Untold ||
		c.Terms.Effect && c.Target == core.TargetUnknown ||
		c.Terms.Compensable && c.Target == core.TargetExecuted
}

// keep remembers an ended call anew if it matters, and otherwise forgets it.
func (m *Model) keep(c core.Call) {
	if matters(c) {
		c.Deadline = m.after(c.Terms.Keep)
		m.put(c)
	} else {
		m.drop(c.ID)
	}
}

// resultOf returns how a compensation has ended, by what is known of its target.
func resultOf(c core.Call) core.Result {
	switch {
	case c.Target == core.TargetExecuted:
		return core.ResultAcknowledged
	case c.Answered || c.Target == core.TargetStopped:
		return core.ResultRefused
	}
	return core.ResultUnanswered
}

// report takes news of compensation c to the call that it compensates. That call can be compensated again only if c is
// known to have stopped. Once it is undone, its result is no answer to an identical call.
func (m *Model) report(c core.Call) {
	if c.Compensates == 0 {
		return
	}
	if first, known := m.call(c.Compensates); known {
		if c.Target == core.TargetExecuted {
			first.Undo = core.UndoAcknowledged
			first.Untold = false
		} else if c.Target == core.TargetStopped && first.Undo == core.UndoSent && first.UndoCall == c.ID {
			first.Undo = ""
		}
		m.put(first)
	}
	m.emitFor(c, core.Event{Kind: core.Compensation, Related: c.Compensates, Result: resultOf(c), Target: c.Target})
}

func repeated(c core.Call) bool { return c.Continued || c.Continues != 0 }

// disown follows news that c executed. A call and its continuations have one effect between them, so only the first
// that is known to have executed can be compensated.
func (m *Model) disown(c core.Call) {
	for i, w := range m.s.Calls {
		if repeated(w) && w.Target != core.TargetExecuted &&
			w.Origin.Principal == c.Origin.Principal && w.Terms.Fingerprint == c.Terms.Fingerprint {
			m.s.Calls[i].Terms.Compensable = false
		}
	}
}

// conclude replaces a call by its ended form, and draws the consequences.
func (m *Model) conclude(old, c core.Call, e core.Event) {
	if holding(old) && !holding(c) {
		m.cross(old)
	}
	m.keep(c)
	if repeated(c) && c.Target == core.TargetExecuted {
		m.disown(c)
	}
	m.recount(c)
	m.startWindows(c)
	m.reviewPrecedent(c)
	e.Target = c.Target
	m.emitFor(c, e)
	m.report(c)
}

// lift frees the records of a call in doubt, once its target can no longer act.
func (m *Model) lift(id core.CallID) {
	if c, known := m.call(id); known && blocks(c) && c.Lifts != 0 && m.s.Now >= c.Lifts {
		m.cross(c)
		c.Lifted = true
		m.keep(c)
		m.startWindows(c)
		m.emitFor(c, core.Event{Kind: core.Lifted})
	}
}

// end ends a call that was sent.
func (m *Model) end(old core.Call, outcome core.Outcome, target core.Target, answered bool, e core.Event) {
	c := old
	c.Phase = core.PhaseEnded
	c.Outcome = outcome
	c.Target = target
	c.Answered = answered
	c.Crossed, c.Seen = nil, nil
	e.Kind, e.Outcome = core.Ended, outcome
	m.conclude(old, c, e)
	m.lift(c.ID)
}

// stop ends a call that the target has not concluded. If it was never sent that
// is a refusal. If it is paused its target has answered, so it is not in doubt.
func (m *Model) stop(c core.Call, outcome core.Outcome, why core.Event) {
	if c.Sent {
		m.end(c, outcome, core.TargetUnknown, c.Phase != core.PhaseRunning, why)
		return
	}
	m.drop(c.ID)
	why.Kind = core.Refused
	why.Outcome = core.OutcomeRefused
	why.Target = core.TargetNotSent
	m.emitFor(c, why)
}

// learn records news of an ended call's target. old is the call before the news, and c after it.
func (m *Model) learn(old, c core.Call, e core.Event) {
	e.Kind = core.Settled
	m.conclude(old, c, e)
	if c.Terms.Effect && c.Target == core.TargetExecuted && old.Target != core.TargetExecuted {
		m.takeStep(c)
	}
}

// sameInDoubt returns the same principal's identical calls that are in doubt.
func (m *Model) sameInDoubt(c core.Call, fingerprint core.Digest) []core.Call {
	return filter(m.s.Calls, func(w core.Call) bool {
		return blocks(w) && w.Origin.Principal == c.Origin.Principal && w.Terms.Fingerprint == fingerprint
	})
}

// settleOriginals follows a continuation that executed. The target drops duplicates, so the calls that it continues
// have had their effect too.
func (m *Model) settleOriginals(c core.Call) {
	if c.Continues == 0 {
		return
	}
	for _, original := range m.sameInDoubt(c, c.Terms.Fingerprint) {
		old, _ := m.call(original.ID)
		w := old
		w.Target = core.TargetExecuted
		w.Answered = true
		w.Terms.Compensable = false
		m.learn(old, w, core.Event{Related: c.ID})
	}
}

// shown is what an answer shows. A declined write left its records as it cited
// them. Any other error can show only that a record is absent.
func shown(c core.Call, cmd core.Command) []core.Sighting {
	switch {
	case cmd.Reply == core.ReplyExecuted:
		return cmd.Found
	case cmd.Reply == core.ReplyStopped && c.Terms.Effect:
		return sightings(c.Spent)
	}
	return filter(cmd.Found, absent)
}

// expiry is when an answer's handles expire. Those that a declined write gives back expire with the reads behind them.
func (m *Model) expiry(c core.Call, cmd core.Command) core.Time {
	if cmd.Reply == core.ReplyStopped && c.Terms.Effect && c.Fresh != 0 {
		return c.Fresh
	}
	return m.after(c.Terms.HandleTTL)
}

// finish ends a running call with its target's answer, and issues handles for what that shows. If nothing happened,
// or the call is in doubt, there is no result to keep for an identical call.
func (m *Model) finish(c core.Call, cmd core.Command) {
	found := shown(c, cmd)
	m.observe(c, found)
	c, _ = m.call(c.ID)
	c.Untold = c.Terms.Once && cmd.Unheard && cmd.Reply != core.ReplyStopped && cmd.Reply != core.ReplyDoubt
	good := filter(attested(c, found), func(e core.Evidence) bool { return m.undisturbed(c, e.Sighting) })
	void := filter(attested(c, found), func(e core.Evidence) bool { return !m.undisturbed(c, e.Sighting) })
	m.issue(c, good, core.StatusValid, m.expiry(c, cmd))
	m.issue(c, void, core.StatusStale, m.expiry(c, cmd))
	executed := cmd.Reply == core.ReplyExecuted
	outcome := core.OutcomeFailed
	if executed {
		outcome = core.OutcomeExecuted
	}
	m.end(c, outcome, targetOf(cmd.Reply), cmd.Reply != core.ReplyDoubt, core.Event{Evidence: good, Withheld: void})
	if executed && (c.Terms.Effect || !cmd.Empty) {
		m.takeStep(c)
	}
	if executed {
		m.settleOriginals(c)
	}
	m.tally(c, cmd)
}

// pause follows a request for input. The target has answered, so the call holds no record.
func (m *Model) pause(c core.Call) {
	m.cross(c)
	c.Phase = core.PhasePaused
	c.Deadline = m.after(c.Terms.HandleTTL)
	m.put(c)
	m.emitFor(c, core.Event{Kind: core.Paused, Deadline: c.Deadline})
}

// late takes an answer to a call that has ended. It settles the target, and leaves the outcome alone. If an
// operator had said something else, what was read since cannot be trusted.
func (m *Model) late(old core.Call, cmd core.Command) {
	said := targetOf(cmd.Reply)
	differs := old.Target != core.TargetUnknown && said != old.Target
	if differs {
		m.voidRecords(old.Writes)
		m.outdateRecords(old.Writes)
		m.cross(old)
	}
	c := old
	c.Answered = true
	c.Contradicted = differs && said != core.TargetUnknown
	if said != core.TargetUnknown {
		c.Target = said
	}
	knows := old.Target == core.TargetExecuted && !old.Untold // the caller has been told of the settlement
	c.Untold = c.Terms.Once && cmd.Unheard && c.Target != core.TargetStopped && !knows
	m.learn(old, c, core.Event{Contradicts: c.Contradicted})
}

// answer takes a target's reply, whatever phase the call is in.
func (m *Model) answer(c core.Call, cmd core.Command) {
	switch {
	case c.Phase == core.PhaseRunning && cmd.Reply == core.ReplyInput:
		m.pause(c)
	case c.Phase == core.PhaseRunning:
		m.finish(c, cmd)
	case c.Phase == core.PhaseEnded && !c.Answered && cmd.Reply != core.ReplyDoubt:
		m.late(c, cmd)
	default:
		m.deny(cmd, core.ReasonWrongPhase)
	}
}

// settle takes an operator's word on a target that is unknown.
func (m *Model) settle(old core.Call, cmd core.Command) {
	switch {
	case cmd.Target != core.TargetExecuted && cmd.Target != core.TargetStopped:
		m.deny(cmd, core.ReasonBadArguments)
	case old.Target != core.TargetUnknown:
		m.deny(cmd, core.ReasonWrongPhase)
	default:
		c := old
		c.Target = cmd.Target
		c.Untold = c.Terms.Once && cmd.Target == core.TargetExecuted
		m.learn(old, c, core.Event{By: cmd.By})
	}
}

// tell notes that a call's result has reached its caller. An identical call is from now on a new one.
func (m *Model) tell(c core.Call, cmd core.Command) {
	if !c.Untold {
		m.deny(cmd, core.ReasonWrongPhase)
		return
	}
	c.Untold = false
	m.keep(c)
	m.emitFor(c, core.Event{Kind: core.Told})
}

func (m *Model) acknowledge(c core.Call, cmd core.Command) {
	if c.Contradicted {
		c.Contradicted = false
		m.put(c)
		m.emitFor(c, core.Event{Kind: core.Acknowledged, By: cmd.By})
	} else {
		m.deny(cmd, core.ReasonWrongPhase)
	}
}
