package core

import "slices"

// usable reports whether a handle can admit the call. It must be unexpired and valid. A call that its target paused
// may also go on with the handles that it spent itself, if nothing has disturbed them.
func (s *State) usable(c *call, f *Facts, h *handle, now Time) bool {
	return now < h.Expires && !h.onlyReported(f) && (h.status() == StatusValid ||
		slices.Contains(c.Spent, h.Evidence) && s.undisturbed(c, h.Evidence.Sighting))
}

// onlyReported holds for a handle that came from the caller's own report, if it is cited for a call that the gate
// sends. A caller could make such a report up.
func (h *handle) onlyReported(f *Facts) bool { return h.Reported && !f.Terms.Reported }

// candidates returns the handles of c's run on the record that the call may
// cite: all of them in receipts mode, else those that came with it.
func (s *State) candidates(c *call, f *Facts, record Record) (mine []*handle) {
	if f.Receipts {
		return s.held[c.Origin.Run][record]
	}
	for _, name := range f.Offered {
		if h := s.handles[name]; h.attests(c, record) {
			mine = append(mine, h)
		}
	}
	return mine
}

// attests reports whether the handle is for this record and was issued to the call's run. Another run's read showed
// this agent nothing.
func (h *handle) attests(c *call, record Record) bool {
	return h != nil && h.Run == c.Origin.Run && h.Evidence.Sighting.Record == record
}

// basis returns the handle on which the facts were evaluated, if it still admits the call. No other handle will do,
// since the policy's rules were checked against that very read.
func (s *State) basis(c *call, f *Facts, n Need) *handle {
	h := s.handles[n.From]
	if h.attests(c, n.Record) && (f.Receipts || slices.Contains(f.Offered, n.From)) && s.usable(c, f, h, s.now) {
		return h
	}
	return nil
}

// matched returns the basis of every need that has one. spent holds those that a dispatch uses up: the reads of
// records that the call writes.
func (s *State) matched(c *call, f *Facts) (all, spent []Evidence) {
	for _, n := range f.Needs {
		if h := s.basis(c, f, n); h != nil {
			all = append(all, h.Evidence)
			if n.Write {
				spent = append(spent, h.Evidence)
			}
		}
	}
	return all, spent
}

// firstExpiry returns when the oldest of the handles expires, or zero if there are none.
func (s *State) firstExpiry(evidence []Evidence) (first Time) {
	for i, e := range evidence {
		if expires := s.handles[e.Handle].Expires; i == 0 || expires < first {
			first = expires
		}
	}
	return first
}

// lack says why a need has no basis. It gives the most particular reason, since that tells the agent what to do next.
func (s *State) lack(c *call, f *Facts, record Record) Reason {
	mine := s.candidates(c, f, record)
	forgotten := slices.ContainsFunc(f.Offered, func(n Handle) bool { return s.handles[n] == nil })
	switch {
	case slices.ContainsFunc(mine, func(h *handle) bool { return h.onlyReported(f) }):
		return ReasonReported
	case slices.ContainsFunc(mine, func(h *handle) bool { return h.status() == StatusSpent }):
		return ReasonSpent
	case slices.ContainsFunc(mine, func(h *handle) bool { return h.status() == StatusStale || s.now < h.Expires }):
		return ReasonStale
	case len(mine) > 0:
		return ReasonExpired
	case f.Receipts:
		return ReasonMissingEvidence
	case f.Forged:
		return ReasonUnknownHandle
	case slices.ContainsFunc(f.Offered, func(n Handle) bool { return s.handles[n] != nil && s.handles[n].Run != c.Origin.Run }):
		return ReasonOtherRun
	case forgotten && f.Unexpired:
		return ReasonRunClosed
	case forgotten:
		return ReasonExpired
	case len(f.Offered) > 0:
		return ReasonWrongRecord
	default:
		return ReasonMissingEvidence
	}
}

// obstruction returns the reason for which a call that holds a record keeps others from it.
func (c *call) obstruction() Reason {
	if c.Live() {
		return ReasonRecordBusy
	}
	return ReasonRecordInDoubt
}

// checkEvidence requires a valid read of each record that the call rests on. No read can be trusted while another
// write may still act on the record, so that is checked first.
func (s *State) checkEvidence(c *call, f *Facts, found []Sighting) verdict {
	for _, n := range f.Needs {
		if w := s.holder(c, n.Record); w != nil {
			return verdict{w.obstruction(), n.Record, w.ID}
		}
	}
	var next verdict
	for _, n := range f.Needs {
		h := s.basis(c, f, n)
		switch {
		case n.Recheck && c.Phase == PhaseChecking:
			if reason := s.checkRecheck(c, f, n, h, found); reason != "" {
				return verdict{reason: reason, record: n.Record}
			}
		case h != nil:
		case n.Recheck && n.MayCreate:
			next.reason = needsRecheck // look it up before saying anything of it
		default:
			return verdict{reason: s.lack(c, f, n.Record), record: n.Record}
		}
	}
	return next
}

// checkRecheck compares a need's basis with what the recheck found. This is what catches a change from outside the
// gate. A recheck that failed found nothing, and so refuses.
func (s *State) checkRecheck(c *call, f *Facts, n Need, basis *handle, found []Sighting) Reason {
	saw := sightingOf(found, n.Record)
	switch {
	case saw == nil:
		return ReasonRecheckFailed
	case n.MayCreate && saw.Version.absent():
	case basis == nil:
		return s.lack(c, f, n.Record)
	case basis.Evidence.Sighting != *saw:
		return ReasonRecheckFailed
	}
	if !s.undisturbed(c, *saw) {
		return ReasonRecheckFailed
	}
	return ""
}
