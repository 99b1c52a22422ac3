package core

import "cmp"

// This file holds what only the commands of formats 1 and 2 need. A ledger is replayed by every later version, and
// those commands must give the events that they once gave. None of it is in the specification, and no new command
// comes here. The other differences are where a rule asks for s.earlier: a read marked no call as rewritten, an agent's
// own person could approve if they did not confirm, a rejection was told once, and a cancel left its request.

// checkEarlier returns what the earlier rules made of a call to which today's give verdict v.
func (s *State) checkEarlier(c *call, f *Facts, v verdict) verdict {
	switch first := s.continued(c, f); {
	case c.Compensates != 0:
		return s.checkCompensation(c, f) // neither a halt nor a disabled tool stopped it
	case f.Unlisted && !s.halted:
		return verdict{reason: ReasonToolUnlisted} // this came before a disabled tool
	case first != nil: // a continuation met no requirement, and nothing outdated its reads
		moved := first.Terms.Destination != f.Terms.Destination
		return cmp.Or(s.checkEntry(c, f), s.checkIdle(first), unless(moved, ReasonDestinationChanged))
	default:
		return v
	}
}

// leaveAsEarlier takes from a call that was just sent what the earlier rules did not keep, and starts its windows at
// once, as they did. The state is then the one that a snapshot of that time holds.
func (s *State) leaveAsEarlier() {
	for _, e := range s.out {
		if e.Kind != Dispatched {
			continue
		}
		c := s.calls[e.Call]
		c.Basis, c.Fresh, c.Outdated, c.Root = nil, 0, false, 0
		charges := s.charges[c.ID]
		s.setCharges(c.ID, nil)
		for _, x := range charges {
			x.Expires, x.Window = cmp.Or(s.afterAny(x.Window), x.Expires), 0
			s.addCharge(x)
		}
	}
}
