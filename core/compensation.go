package core

import (
	"cmp"
	"slices"
)

// rewrite gives c its records, and marks the earlier calls on them as rewritten. To compensate such a call might
// undo the later write too, so it takes force. A compensation does not count against its own call.
func (s *State) rewrite(c *call, writes []Record) {
	for _, record := range writes {
		for id, w := range s.undoable[record] {
			if id != c.ID && id != c.Compensates {
				if w.Terms.Compensable { // disown may have reached it since
					w.Rewritten = true
				}
				s.undoable.Unset(record, id)
			}
		}
	}
	s.unwatch(c)
	c.Writes = writes
	s.watch(c)
}

// notice shows a sighting to the calls that can be compensated on its record. If two that a call was shown disagree,
// the record has changed since it acted. A reader that overlapped the write may still see its basis, which is no news.
func (s *State) notice(reader *call, x Sighting) {
	for _, w := range s.undoable[x.Record] {
		switch {
		case !w.Terms.Compensable || w.Rewritten || slices.Contains(w.Left, x):
		case slices.Contains(w.Basis, x) && s.overlapped(reader, x.Record):
		case slices.ContainsFunc(w.Left, x.disagrees):
			w.Rewritten, w.Left = true, nil
		default:
			w.Left = append(slices.Clip(w.Left), x)
		}
	}
}

// watch files a call under its records, so that a later write or read can mark it. One that cannot be compensated now never
// can be, and is left out.
func (s *State) watch(c *call) {
	if c.Terms.Compensable {
		for _, record := range c.Writes {
			s.undoable.Set(record, c.ID, c)
		}
	}
}

func (s *State) unwatch(c *call) {
	for _, record := range c.Writes {
		s.undoable.Unset(record, c.ID)
	}
}

// obstacle says why the call's records cannot take its compensation now, or returns "" if they can.
func (s *State) obstacle(c *call, force bool) Reason {
	if w := s.holder(nil, c.Writes...); w != nil {
		return w.obstruction()
	}
	if c.Rewritten && !force {
		return ReasonRewritten
	}
	return ""
}

// compensate takes an operator's request to make up for a call. Only a call that is known to have executed can be
// compensated, and only once: to undo what never happened is a wrong write of its own.
func (s *State) compensate(c *call, cmd *Command) {
	switch obstacle := s.obstacle(c, cmd.Force); {
	case !c.Terms.Compensable || c.Target != TargetExecuted:
		s.deny(cmd, ReasonNotCompensable)
	case c.Undo != "":
		s.deny(cmd, ReasonCompensated)
	case obstacle != "":
		s.deny(cmd, obstacle)
	default:
		c.Undo = UndoRequested
		c.UndoBy = cmd.By
		c.Forced = cmd.Force
		c.Patience = s.after(cmd.Wait)
		s.put(c)
		s.emitFor(c, Event{Kind: Compensation, Related: c.ID, Result: ResultRequested, By: cmd.By})
	}
}

// checkCompensation checks a request again when a gate claims it, since time has passed.
func (s *State) checkCompensation(c *call, f *Facts) verdict {
	first := s.calls[c.Compensates]
	return cmp.Or(
		verdict{reason: f.Fault},
		verdict{reason: s.obstacle(first, first.Forced)},
		unless(first.Target != TargetExecuted, ReasonNotCompensable),
	)
}

// unsent withdraws a request for compensation. Nothing was sent, so an operator may ask again.
func (s *State) unsent(c *call, reason Reason) {
	c.Undo = ""
	s.keep(c)
	s.emitFor(c, Event{Kind: Compensation, Related: c.ID, Result: ResultUnsent, Reason: reason})
}

// report tells the compensated call how its compensation c has ended. It can be compensated again only if c is
// known to have stopped, or the undoing might happen twice.
func (s *State) report(c *call) {
	result := ResultUnanswered
	if c.Target == TargetExecuted {
		result = ResultAcknowledged
	} else if c.Answered || c.Target == TargetStopped {
		result = ResultRefused
	}
	if first := s.calls[c.Compensates]; first != nil {
		if c.Target == TargetExecuted {
			first.Undo = UndoAcknowledged
			first.Untold = false // its result is no longer an answer to an identical call
		} else if c.Target == TargetStopped && first.Undo == UndoSent && first.UndoCall == c.ID {
			first.Undo = ""
		}
		s.put(first)
	}
	s.emitFor(c, Event{Kind: Compensation, Related: c.Compensates, Result: result, Target: c.Target})
}
