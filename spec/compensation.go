package spec

import (
	"cmp"

	"github.com/interlock-gate/interlock/core"
)

// obstacle says why c's records cannot take its compensation now, or returns "" if they can.
func (m *Model) obstacle(c core.Call, force bool) core.Reason {
	if w, held := find(m.s.Calls, func(w core.Call) bool { return holding(w) && overlap(w.Writes, c.Writes) }); held {
		return heldBy(w)
	}
	return unless(c.Rewritten && !force, core.ReasonRewritten).reason
}

// compensate takes an operator's request to make up for a call that has executed.
func (m *Model) compensate(c core.Call, cmd core.Command) {
	why := cmp.Or(
		unless(!c.Terms.Compensable || c.Target != core.TargetExecuted, core.ReasonNotCompensable).reason,
		unless(c.Undo != "", core.ReasonCompensated).reason,
		m.obstacle(c, cmd.Force),
	)
	if why != "" {
		m.deny(cmd, why)
		return
	}
	c.Undo = core.UndoRequested
	c.UndoBy = cmd.By
	c.Forced = cmd.Force
	c.Patience = m.after(cmd.Wait)
	m.put(c)
	m.emitFor(c, core.Event{Kind: core.Compensation, Related: c.ID, Result: core.ResultRequested, By: cmd.By})
}

// checkCompensation checks a request's conditions again, since time has passed.
func (m *Model) checkCompensation(c core.Call, f core.Facts) check {
	first, _ := m.call(c.Compensates)
	return cmp.Or(
		checkFault(f),
		check{reason: m.obstacle(first, first.Forced)},
		unless(first.Target != core.TargetExecuted, core.ReasonNotCompensable),
	)
}

// unsent withdraws a request for compensation, so that it can be made again.
func (m *Model) unsent(c core.Call, reason core.Reason) {
	c.Undo = ""
	m.keep(c)
	m.emitFor(c, core.Event{Kind: core.Compensation, Related: c.ID, Result: core.ResultUnsent, Reason: reason})
}
