package core

import "slices"

func (v Version) absent() bool { return v.Value == "" }

// disagrees reports whether two versions show that a record has changed. Digests from different tools differ
// anyway, and so prove nothing about each other.
func (v Version) disagrees(w Version) bool {
	return v.Value != w.Value && (v.Source == w.Source || v.absent() || w.absent())
}

// observe takes in what a read found. Handles on another version go stale, in every run, since the record has
// changed. Calls that are out take note too, because their own answers may be older than this one.
//
// ending is the reader, if it is about to end. It needs the note only if its answer could disagree with itself.
func (s *State) observe(found []Sighting, ending *call) {
	for _, x := range found {
		s.void(x.Record, func(k *cohort) bool { return k.version.disagrees(x.Version) })
		for _, c := range s.open {
			if c.Live() && (c != ending || len(found) > 1) {
				c.see(x)
			}
		}
	}
}

// release has the write w let go of its records. Every other call that is out has overlapped it, and may have read
// them either before the write or after.
func (s *State) release(w *call) {
	for _, c := range s.open {
		if c.Live() && c != w {
			c.cross(w.Writes)
		}
	}
}

// holder returns the first call other than c that may still act on the records.
func (s *State) holder(c *call, records ...Record) *call {
	return s.first(func(w *call) bool { return w != c && w.holding() && w.writesAny(records...) })
}

// undisturbed reports that no write overlapped c's sighting, and no read
// disagreed with it.
func (s *State) undisturbed(c *call, x Sighting) bool {
	return !c.crossed[x.Record] && s.holder(c, x.Record) == nil &&
		!slices.ContainsFunc(c.seen[x.Record], x.Version.disagrees)
}

// attest issues one handle for each record that c's answer shows to exist. A sighting that may already be out of
// date gets a handle that is stale from the start, so that a refusal can say so.
func (s *State) attest(c *call, shown []Sighting) (valid, void []Evidence) {
	s.observe(shown, c)
	for i, x := range shown {
		if x.Version.absent() {
			continue
		}
		h := HandleState{
			Evidence: Evidence{Handle{c.ID, i + 1}, x}, Run: c.Origin.Run, Status: StatusValid,
			Expires: s.after(c.Terms.HandleTTL), Forget: s.after(2 * c.Terms.HandleTTL), Reported: c.Terms.Reported,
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
