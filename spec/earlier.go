package spec

import (
	"cmp"

	"github.com/interlock-gate/interlock/core"
)

// This file holds the rules of ledger formats 1 and 2, where they differ from those in tlaplus/. Commands of those
// formats come before all others, and have none of the fields that came later. Besides what follows, observe leaves out
// notice for them: only a write marks a call as rewritten. And consent.go has where their consent differs.

// earlierVerdict differs from verdict in three ways. No switch stops a compensation. A tool that is both unlisted
// and disabled is refused as unlisted. A continuation needs only free records and the same destination.
func (m *Model) earlierVerdict(c core.Call, f core.Facts, found []core.Sighting) check {
	if c.Compensates != 0 {
		return m.checkCompensation(c, f)
	}
	entry := cmp.Or(
		unless(f.Unlisted && !m.s.Halted, core.ReasonToolUnlisted),
		m.checkSwitches(c, f),
		m.checkAccess(c, f),
		checkFault(f),
		check{reason: f.Objection},
	)
	w, continues := m.continued(c, f)
	if !continues {
		return cmp.Or(entry, m.checkOwn(c, f, found))
	}
	busy := m.where(func(x core.Call) bool { return x.Phase == core.PhaseRunning && overlap(x.Writes, w.Writes) })
	return cmp.Or(
		entry,
		blaming(busy, unless(len(busy) > 0, core.ReasonRecordBusy)),
		unless(w.Terms.Destination != f.Terms.Destination, core.ReasonDestinationChanged),
	)
}

// keepEarlierState ends a step by clearing what its dispatch recorded and those formats lack. A charge's window
// runs from the dispatch. A dispatch is the last thing in a step, so no rule has read these fields.
func (m *Model) keepEarlierState() {
	for i := range m.s.Calls {
		c := &m.s.Calls[i]
		c.Basis = nil
		c.Fresh = 0
		c.Outdated = false
		c.Root = 0
	}
	for i := range m.s.Charges {
		if x := &m.s.Charges[i]; x.Window != 0 {
			x.Expires = m.after(x.Window)
			x.Window = 0
		}
	}
}
