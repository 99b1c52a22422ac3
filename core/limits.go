package core

import (
	"cmp"
	"maps"
	"slices"
)

// A meter is one running total: that of a limit, for one run or for all of a principal's.
type meter struct {
	key LimitKey
	run RunID
}

// scope returns the run that a limit counts for, or "" if it counts for all.
func (l Limit) scope(run RunID) RunID {
	if l.PerRun {
		return run
	}
	return ""
}

// room returns what is left of a limit. It goes on counting the charges from before an edit of the policy.
func (s *State) room(run RunID, l Limit) Amount {
	room := l.Max - s.used[meter{l.Key, l.scope(run)}]
	for _, key := range l.Former {
		room -= s.used[meter{key, l.scope(run)}]
	}
	return room
}

// checkLimits refuses a call that would pass a limit. A negative amount is refused too, or it would make room for
// others. A call that was sent before has already been charged.
func (s *State) checkLimits(c *call, f *Facts) verdict {
	for _, l := range f.Limits {
		switch {
		case c.Sent:
		case l.Amount < 0:
			return verdict{reason: ReasonBadArguments}
		case l.Amount > s.room(c.Origin.Run, l):
			return verdict{reason: ReasonLimitReached}
		}
	}
	return verdict{}
}

// charge counts a call against its limits when it is sent, and not when it is answered, or calls at the same moment
// could pass a limit together. It does not count one that only shadow mode lets past a limit.
func (s *State) charge(c *call, f *Facts) {
	if c.Sent || s.checkLimits(c, f).fails() {
		return
	}
	for _, l := range f.Limits {
		if l.Amount > 0 {
			s.addCharge(Charge{Call: c.ID, Key: l.Key, Run: l.scope(c.Origin.Run), Amount: l.Amount, Window: l.Window})
		}
	}
}

// payer returns the call under which c's charges are filed: itself, or the first that it continues.
func (c *call) payer() CallID { return cmp.Or(c.Root, c.ID) }

// startWindows lets c's charges age, once no call that they cover may act any more. If a window ran from the
// dispatch, slow calls could all land together after it had passed.
func (s *State) startWindows(c *call) {
	if s.first(func(w *call) bool { return w.payer() == c.payer() && (w.Live() || w.Blocks()) }) != nil {
		return
	}
	charges := s.charges[c.payer()]
	s.setCharges(c.payer(), nil)
	for _, x := range charges {
		x.Expires = cmp.Or(s.afterAny(x.Window), x.Expires)
		s.addCharge(x)
	}
}

// addCharge files a charge, and arranges for it to lapse at the end of its window.
func (s *State) addCharge(x Charge) {
	s.setCharges(x.Call, append(slices.Clone(s.charges[x.Call]), x))
	if id := x.Call; x.Expires != 0 {
		s.agenda.Add(x.Expires, func() {
			s.dropCharges(id, func(y Charge) bool { return y.Expires != 0 && s.now >= y.Expires })
		})
	}
}

func (s *State) dropCharges(id CallID, match func(Charge) bool) {
	s.setCharges(id, slices.DeleteFunc(slices.Clone(s.charges[id]), match))
}

// recount brings a call's charges in line with what is known of its target. Only a call that has stopped is
// refunded. One that was continued stays charged, since its continuation may have acted.
func (s *State) recount(c *call) {
	stopped := c.Target == TargetStopped && !c.Continued
	var charges []Charge
	for _, x := range s.charges[c.ID] {
		if stopped && c.Answered {
			continue // the target has answered, so the charge is gone for good
		}
		x.Released = stopped // a late answer may still bring it back
		charges = append(charges, x)
	}
	s.setCharges(c.ID, charges)
}

// setCharges is the one place that changes charges, and their totals with them.
func (s *State) setCharges(id CallID, charges []Charge) {
	for _, x := range s.charges[id] {
		s.charged.Unset(x.Run, id)
		s.count(x, -1)
	}
	delete(s.charges, id)
	for _, x := range charges {
		s.charges[id] = charges
		s.charged.Set(x.Run, id, true)
		s.count(x, 1)
	}
}

// count adds a charge to the totals, or with a sign of -1 takes it out.
func (s *State) count(x Charge, sign int) {
	s.byLimit.Add(x.Key, sign)
	s.allCharges += sign
	if !x.Released {
		s.used.Add(meter{x.Key, x.Run}, Amount(sign)*x.Amount)
	}
}

// Fold merges, for each limit, the charges that never expire and that no call can change any more. No decision
// changes. It is no rule, so a runtime calls it when it likes; without it such charges would pile up for good.
func (s *State) Fold() {
	paying := map[CallID]bool{}
	for _, c := range s.calls {
		paying[c.ID], paying[c.payer()] = true, true
	}
	sums := map[meter]Charge{}
	for _, id := range slices.Sorted(maps.Keys(s.charges)) {
		s.dropCharges(id, func(x Charge) bool {
			final := !paying[id] && x.Window == 0 && x.Expires == 0
			if m := (meter{x.Key, x.Run}); final && !x.Released {
				sums[m] = Charge{Call: cmp.Or(sums[m].Call, id), Key: x.Key, Run: x.Run, Amount: sums[m].Amount + x.Amount}
			}
			return final
		})
	}
	for _, x := range sums {
		s.addCharge(x)
	}
}
