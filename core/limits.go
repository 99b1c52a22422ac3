package core

import "slices"

// A meter is one running total: that of a limit, for one run or for all of a principal's.
type meter struct {
	key LimitKey
	run RunID
}

func (l Limit) meter(c *call) meter {
	if l.PerRun {
		return meter{l.Key, c.Origin.Run}
	}
	return meter{key: l.Key}
}

// checkLimits refuses a call that would pass a limit. A negative amount is refused too, or it would make room for
// others. A call that was sent before has already been charged.
func (s *State) checkLimits(c *call, f *Facts) Reason {
	for _, l := range f.Limits {
		switch {
		case c.Sent:
		case l.Amount < 0:
			return ReasonBadArguments
		case l.Amount > l.Max-s.used[l.meter(c)]:
			return ReasonLimitReached
		}
	}
	return ""
}

// charge counts a call against its limits when it is sent, and not when it is answered, or calls at the same moment
// could pass a limit together. It does not count one that only shadow mode lets past a limit.
func (s *State) charge(c *call, f *Facts) {
	if c.Sent || s.checkLimits(c, f) != "" {
		return
	}
	for _, l := range f.Limits {
		if l.Amount > 0 {
			s.addCharge(Charge{Call: c.ID, Key: l.Key, Run: l.meter(c).run, Amount: l.Amount, Expires: s.afterAny(l.Window)})
		}
	}
}

// addCharge files a charge, and arranges for it to lapse at the end of its window.
func (s *State) addCharge(x Charge) {
	s.setCharges(x.Call, append(slices.Clone(s.charges[x.Call]), x))
	if id := x.Call; x.Expires != 0 {
		s.agenda.add(x.Expires, func() {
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
		s.charged.unset(x.Run, id)
		s.count(x, -x.Amount)
	}
	delete(s.charges, id)
	for _, x := range charges {
		s.charges[id] = charges
		s.charged.set(x.Run, id, true)
		s.count(x, x.Amount)
	}
}

func (s *State) count(x Charge, delta Amount) {
	m := meter{x.Key, x.Run}
	if !x.Released {
		s.used[m] += delta
	}
	if s.used[m] == 0 {
		delete(s.used, m)
	}
}
