package core

import "slices"

// observe takes in what a reader found. Handles on another version go stale, in every run, since the record has
// changed, and so do the bases of calls that may still act. Calls that are out take note too, because their own
// answers may be older than this one.
func (s *State) observe(reader *call, found []Sighting) {
	before := s.news.count
	for _, x := range found {
		if !s.earlier {
			s.notice(reader, x)
		}
		s.void(x.Record, func(k *cohort) bool { return k.version.disagrees(x.Version) })
		s.see(x)
	}
	s.outdate(func(x Sighting) bool { return s.news.seen.Any(x.Record, before, x.Version.disagrees) })
}

// outdate marks the calls that may still act on a basis that no longer holds. No continuation may go on it.
func (s *State) outdate(refuted func(Sighting) bool) {
	for _, w := range s.open {
		if w.holding() && slices.ContainsFunc(w.Basis, refuted) {
			w.Outdated = true
		}
	}
}

func (s *State) outdateRecords(records []Record) {
	s.outdate(func(x Sighting) bool { return slices.Contains(records, x.Record) })
}

// holder returns the first call other than c that may still act on the records.
func (s *State) holder(c *call, records ...Record) *call {
	return s.first(func(w *call) bool { return w != c && w.holding() && w.writesAny(records...) })
}

// overlapped reports whether another write on the record was out at any time while c was.
func (s *State) overlapped(c *call, record Record) bool {
	return s.crossed(c, record) || s.holder(c, record) != nil
}

// undisturbed reports that no write overlapped c's sighting, and no read disagreed with it.
func (s *State) undisturbed(c *call, x Sighting) bool {
	return !s.overlapped(c, x.Record) && !s.contradicted(c, x)
}

// attest issues one handle for each record that c's answer shows to exist. A sighting that may already be out of
// date gets a handle that is stale from the start, so that a refusal can say so.
func (s *State) attest(c *call, shown []Sighting, expires Time) (valid, void []Evidence) {
	s.observe(c, shown)
	for i, x := range shown {
		if x.Version.absent() {
			continue
		}
		h := HandleState{
			Evidence: Evidence{Handle{c.ID, i + 1}, x}, Run: c.Origin.Run, Status: StatusValid,
			Expires: expires, Forget: s.after(2 * c.Terms.HandleTTL), Reported: c.Terms.Reported,
		}
		if s.undisturbed(c, x) {
			valid = append(valid, h.Evidence)
		} else {
			h.Status = StatusStale
			void = append(void, h.Evidence)
		}
		s.issue(h)
	}
	return valid, void
}
