package core

// advance lets time pass, and ends what is overdue. It runs before every command, so an answer that comes at or
// past the ceiling is late, whichever process notices first.
func (s *State) advance(to Time) {
	s.now = max(s.now, to)
	for _, c := range s.all(func(c *call) bool { return c.due(s.now) }) {
		switch {
		case c.Phase == PhaseWaiting:
			s.giveUp(c)
		case c.Phase == PhaseChecking:
			s.stop(c, OutcomeFailed, Event{Reason: ReasonRecheckFailed})
		case c.Live():
			s.stop(c, OutcomeTimedOut, Event{Reason: ReasonCeiling})
		case c.Undo == UndoRequested:
			s.unsent(c, ReasonUnclaimed)
		default:
			s.lift(c)
		}
	}
	s.agenda.Run(s.now)
}

// due reports whether the passing of time has an event in store for the call.
func (c *call) due(now Time) bool {
	switch {
	case c.Live():
		return now >= c.Deadline
	case c.Undo == UndoRequested:
		return now >= c.Patience
	default:
		return c.Blocks() && c.Lifts != 0 && now >= c.Lifts
	}
}

// after returns the time at which a span from now ends.
func (s *State) after(span Span) Time { return s.now + Time(span) }

// afterAny is after for a span that may be absent.
func (s *State) afterAny(span Span) Time {
	if span == 0 {
		return 0
	}
	return s.after(span)
}
