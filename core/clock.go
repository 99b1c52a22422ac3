package core

import "container/heap"

// advance lets time pass, as it does before every command. So an answer that
// comes at or past the ceiling is late, whoever notices first.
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
	for len(s.agenda) > 0 && s.agenda[0].at <= s.now {
		heap.Pop(&s.agenda).(chore).do()
	}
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

func (s *State) after(span Span) Time { return s.now + Time(span) }

// afterAny is after for a span that may be absent.
func (s *State) afterAny(span Span) Time {
	if span == 0 {
		return 0
	}
	return s.after(span)
}

// A chore forgets something. It yields no event, so chores need no order, and
// it checks for itself that it still applies.
type chore struct {
	at Time
	do func()
}

// agenda is a heap of chores, the earliest first.
type agenda []chore

func (a *agenda) add(at Time, do func()) { heap.Push(a, chore{at, do}) }

func (a *agenda) Len() int           { return len(*a) }
func (a *agenda) Less(i, j int) bool { return (*a)[i].at < (*a)[j].at }
func (a *agenda) Swap(i, j int)      { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }
func (a *agenda) Push(x any)         { *a = append(*a, x.(chore)) }

func (a *agenda) Pop() any {
	last := len(*a) - 1
	x := (*a)[last]
	*a = (*a)[:last]
	return x
}
