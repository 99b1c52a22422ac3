package monitor

import (
	"iter"
	"math"
	"slices"
)

// A read is what stands behind a handle.
type read struct {
	saw      Sighting
	run      string
	reported bool
	// began numbers the dispatch of the call that made it.
	began, expires int64
	spentBy        int64
	// stale says that a base has it as out of date, or that events were lost after it.
	stale bool
}

// citations yields each need of a dispatch for which the gate lists a handle, with the read behind it.
func (m *Monitor) citations(e *Event) iter.Seq2[Need, *read] {
	return func(yield func(Need, *read) bool) {
		if e.Kind != "dispatched" {
			return
		}
		for _, n := range m.step.Input.Facts.Needs {
			if r := m.behind(e, n); r != nil && !yield(n, r) {
				return
			}
		}
	}
}

// behind returns the read for a need, if the dispatch lists that read's handle.
func (m *Monitor) behind(e *Event, n Need) *read {
	if !slices.ContainsFunc(e.Evidence, func(x Evidence) bool { return x.Handle == n.From }) {
		return nil
	}
	return m.reads[n.From]
}

// basis returns what a dispatch rests on: the reads that it cites and the absences that its recheck found, or
// else those of the call that it continues.
func (m *Monitor) basis(e *Event, first *call) (basis []*read) {
	switch in := &m.step.Input; {
	case in.Earlier || m.compensates(e):
	case first != nil:
		return first.basis
	default:
		for _, r := range m.citations(e) {
			basis = append(basis, r)
		}
		for _, x := range in.Found {
			if x.Version == "" && m.rechecks(m.callOf(e)) {
				basis = append(basis, &read{saw: x, expires: math.MaxInt64})
			}
		}
	}
	return basis
}

// restsOn reports whether the sighting is among those that the call was sent on.
func (c *call) restsOn(x Sighting) bool {
	return slices.ContainsFunc(c.basis, func(r *read) bool { return r.saw == x })
}

// creates reports whether the need may be created, and the call's recheck has just found it absent.
func (m *Monitor) creates(c *call, n Need) bool {
	return n.MayCreate && c.news == "rechecking" &&
		slices.ContainsFunc(m.step.Input.Found, func(x Sighting) bool { return x.Record == n.Record && x.Version == "" })
}

// shown reports whether call c's answer shows what the handle attests. A declined write shows what it cited.
func (m *Monitor) shown(c *call, x Evidence) bool {
	in, place := &m.step.Input, x.Handle.Index-1
	switch {
	case !m.answers(c) || x.Sighting.Version == "":
		return false
	case in.Reply == "stopped":
		return slices.Contains(versions(c.cited), x.Sighting)
	}
	return in.Reply == "executed" && place >= 0 && place < len(in.Found) && in.Found[place] == x.Sighting
}

// evidenceBeforeWrite looks for a handle that no answer supports, and for a dispatch that no read does.
func evidenceBeforeWrite(m *Monitor, v *verdict, e *Event, c *call) {
	if e.Kind == "ended" {
		for _, x := range e.Evidence {
			if !m.shown(c, x) {
				v.fail("c%d yields a handle for %s, which its answer did not show", e.Call, x.Sighting.Record)
			}
		}
	}
	f := &m.step.Input.Facts
	if first := m.original(e); first != nil {
		for _, n := range f.Needs {
			v.cases++
			if !slices.ContainsFunc(first.basis, func(r *read) bool { return r.saw.Record == n.Record }) {
				v.fail("c%d continues c%d, which had no read of %s", e.Call, e.Related, n.Record)
			}
		}
	}
	if !m.onItsOwn(e) {
		return
	}
	for _, n := range f.Needs {
		v.cases++
		if r := m.behind(e, n); !m.creates(c, n) && (r == nil || r.reported && !f.Reported) {
			v.fail("c%d is sent with no read that found %s", e.Call, n.Record)
		}
	}
}

// rightRecord looks for a dispatch that rests on a read of another record.
func rightRecord(m *Monitor, v *verdict, e *Event, c *call) {
	for n, r := range m.citations(e) {
		if !m.enforced(e) || m.creates(c, n) {
			continue
		}
		v.cases++
		if r.saw.Record != n.Record {
			v.fail("c%d names %s, and its read found %s", e.Call, n.Record, r.saw.Record)
		}
	}
}

// sameRun looks for a dispatch that rests on another run's read.
func sameRun(m *Monitor, v *verdict, e *Event, c *call) {
	for _, r := range m.citations(e) {
		v.cases++
		if r.run != c.origin.Run {
			v.fail("c%d of run %q rests on a read of run %q", e.Call, c.origin.Run, r.run)
		}
	}
}

// singleUse looks for a handle that admits a second write. Only a continuation may share one, since its target drops duplicates.
func singleUse(m *Monitor, v *verdict, e *Event, c *call) {
	for n, r := range m.citations(e) {
		if !n.Write || r.saw.Record != n.Record {
			continue
		}
		v.cases++
		if r.spentBy != 0 && r.spentBy != e.Call {
			v.fail("c%d is sent on the handle that admitted c%d", e.Call, r.spentBy)
		}
		r.spentBy = e.Call
	}
	if m.continues(e) {
		f := &m.step.Input.Facts
		v.cases++
		if first := m.calls[e.Related]; first == nil || !f.Idempotent || !identical(first, c.origin, f) {
			v.fail("c%d goes on the evidence of c%d, and its target would not drop it as a duplicate", e.Call, e.Related)
		}
	}
}

// expiredAdmitsNothing looks for a dispatch on a read that is too old.
func expiredAdmitsNothing(m *Monitor, v *verdict, e *Event, _ *call) {
	if !m.onItsOwn(e) && m.original(e) == nil {
		return
	}
	for _, r := range m.basis(e, m.original(e)) {
		v.cases++
		if m.now >= r.expires {
			v.fail("c%d is sent on a read of %s that has expired", e.Call, r.saw.Record)
		}
	}
}

func (r Record) String() string { return r.Kind + " " + r.ID }
