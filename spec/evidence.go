package spec

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// readAgain is no refusal: the gate rechecks, then runs every check anew.
const readAgain core.Reason = "recheck"

func absent(x core.Sighting) bool { return x.Version.Value == "" }

// disagrees reports whether x contradicts one of others. Digests from different
// tools prove nothing about each other.
func disagrees(x core.Sighting, others []core.Sighting) bool {
	return slices.ContainsFunc(others, func(y core.Sighting) bool {
		return x.Record == y.Record && x.Version.Value != y.Version.Value &&
			(x.Version.Source == y.Version.Source || absent(x) || absent(y))
	})
}

func byRecord(all []core.Sighting) map[core.Record][]core.Sighting {
	of := map[core.Record][]core.Sighting{}
	for _, x := range all {
		of[x.Record] = append(of[x.Record], x)
	}
	return of
}

// void makes stale the valid handles on the sightings that match.
func (m *Model) void(match func(core.Sighting) bool) {
	for i, h := range m.s.Handles {
		if h.Status == core.StatusValid && match(h.Evidence.Sighting) {
			m.s.Handles[i].Status = core.StatusStale
		}
	}
}

func (m *Model) voidRecords(records []core.Record) {
	m.void(func(x core.Sighting) bool { return slices.Contains(records, x.Record) })
}

// outdate marks the calls that may still act and rest on a sighting that matches. No repeat may go on such a basis.
func (m *Model) outdate(match func(core.Sighting) bool) {
	for i, w := range m.s.Calls {
		if holding(w) && slices.ContainsFunc(w.Basis, match) {
			m.s.Calls[i].Outdated = true
		}
	}
}

func (m *Model) outdateRecords(records []core.Record) {
	m.outdate(func(x core.Sighting) bool { return slices.Contains(records, x.Record) })
}

// cross notes that w lets go of its records: every other call that is out overlapped it.
func (m *Model) cross(w core.Call) {
	for i, c := range m.s.Calls {
		if live(c) && c.ID != w.ID {
			m.s.Calls[i].Crossed = union(c.Crossed, w.Writes...)
		}
	}
}

// holder returns another call that may still act on the record.
func (m *Model) holder(c core.Call, record core.Record) (core.Call, bool) {
	return find(m.s.Calls, func(w core.Call) bool {
		return w.ID != c.ID && holding(w) && slices.Contains(w.Writes, record)
	})
}

// undisturbed reports that no write overlapped c's sighting, and no read disagreed with it.
func (m *Model) undisturbed(c core.Call, x core.Sighting) bool {
	_, held := m.holder(c, x.Record)
	return !slices.Contains(c.Crossed, x.Record) && !held && !disagrees(x, c.Seen)
}

// notice has each write that can be compensated collect what is read of its records. If two such sightings disagree,
// the record has changed since. Reader c may have overlapped the write, and then its sighting of the write's basis is no news.
func (m *Model) notice(c core.Call, found []core.Sighting) {
	overlapped := func(record core.Record) bool {
		_, held := m.holder(c, record)
		return slices.Contains(c.Crossed, record) || held
	}
	for i, w := range m.s.Calls {
		if !w.Terms.Compensable || w.Rewritten {
			continue
		}
		news := filter(found, func(x core.Sighting) bool {
			return slices.Contains(w.Writes, x.Record) && (!slices.Contains(w.Basis, x) || !overlapped(x.Record))
		})
		left := union(w.Left, news...)
		if slices.ContainsFunc(left, func(x core.Sighting) bool { return disagrees(x, left) }) {
			m.s.Calls[i].Rewritten = true
			left = nil
		}
		m.s.Calls[i].Left = left
	}
}

// observe voids the handles and the bases that disagree with what reader c found. Every call that is out, the
// reader too, takes note of it.
func (m *Model) observe(c core.Call, found []core.Sighting) {
	if len(found) == 0 {
		return
	}
	found = union(nil, found...)
	of := byRecord(found)
	refuted := func(x core.Sighting) bool { return disagrees(x, of[x.Record]) }
	if !m.earlier {
		m.notice(c, found)
	}
	m.void(refuted)
	m.outdate(refuted)
	for i, w := range m.s.Calls {
		if live(w) {
			m.s.Calls[i].Seen = join(w.Seen, found)
		}
	}
}

// attested numbers the sightings of an answer, and leaves out those of records that do not exist.
func attested(c core.Call, found []core.Sighting) []core.Evidence {
	var all []core.Evidence
	for i, x := range found {
		if !absent(x) {
			all = append(all, core.Evidence{Handle: core.Handle{Call: c.ID, Index: i + 1}, Sighting: x})
		}
	}
	return all
}

func (m *Model) issue(c core.Call, evidence []core.Evidence, status core.Status, expires core.Time) {
	for _, e := range evidence {
		m.s.Handles = append(m.s.Handles, core.HandleState{
			Evidence: e, Run: c.Origin.Run, Status: status,
			Expires: expires, Forget: m.after(2 * c.Terms.HandleTTL), Reported: c.Terms.Reported,
		})
	}
}

func (m *Model) offered(f core.Facts) []core.HandleState {
	return filter(m.s.Handles, func(h core.HandleState) bool { return slices.Contains(f.Offered, h.Evidence.Handle) })
}

// candidates returns the run's handles on a need's record that the call may cite: any with receipts, else those that it offered.
func (m *Model) candidates(c core.Call, f core.Facts, need core.Need) []core.HandleState {
	pool := m.s.Handles
	if !f.Receipts {
		pool = m.offered(f)
	}
	return filter(pool, func(h core.HandleState) bool {
		return h.Run == c.Origin.Run && h.Evidence.Sighting.Record == need.Record
	})
}

// usable lets a call that its target paused go on with the handles that it spent.
func (m *Model) usable(c core.Call, h core.HandleState) bool {
	return m.s.Now < h.Expires && (h.Status == core.StatusValid ||
		slices.Contains(c.Spent, h.Evidence) && m.undisturbed(c, h.Evidence.Sighting))
}

// basis returns the handle that the facts were evaluated on, if it still admits the call.
func (m *Model) basis(c core.Call, f core.Facts, need core.Need) (core.HandleState, bool) {
	return find(m.candidates(c, f, need), func(h core.HandleState) bool {
		return h.Evidence.Handle == need.From && m.usable(c, h) && (f.Terms.Reported || !h.Reported)
	})
}

// matched returns the basis of each of the needs that has one.
func (m *Model) matched(c core.Call, f core.Facts, needs []core.Need) []core.Evidence {
	var all []core.Evidence
	for _, need := range needs {
		if h, ok := m.basis(c, f, need); ok {
			all = append(all, h.Evidence)
		}
	}
	return all
}

// lack says why a need has no basis.
func (m *Model) lack(c core.Call, f core.Facts, need core.Need) core.Reason {
	mine, offered := m.candidates(c, f, need), m.offered(f)
	forgotten := func(name core.Handle) bool {
		return !slices.ContainsFunc(offered, func(h core.HandleState) bool { return h.Evidence.Handle == name })
	}
	switch {
	case !f.Terms.Reported && slices.ContainsFunc(mine, func(h core.HandleState) bool { return h.Reported }):
		return core.ReasonReported
	case slices.ContainsFunc(mine, func(h core.HandleState) bool { return h.Status == core.StatusSpent }):
		return core.ReasonSpent
	case slices.ContainsFunc(mine, func(h core.HandleState) bool { return h.Status == core.StatusStale || m.s.Now < h.Expires }):
		return core.ReasonStale
	case len(mine) > 0:
		return core.ReasonExpired
	case f.Receipts:
		return core.ReasonMissingEvidence
	case f.Forged:
		return core.ReasonUnknownHandle
	case slices.ContainsFunc(offered, func(h core.HandleState) bool { return h.Run != c.Origin.Run }):
		return core.ReasonOtherRun
	case slices.ContainsFunc(f.Offered, forgotten) && f.Unexpired:
		return core.ReasonRunClosed
	case slices.ContainsFunc(f.Offered, forgotten):
		return core.ReasonExpired
	case len(offered) > 0:
		return core.ReasonWrongRecord
	}
	return core.ReasonMissingEvidence
}

func heldBy(w core.Call) core.Reason {
	if live(w) {
		return core.ReasonRecordBusy
	}
	return core.ReasonRecordInDoubt
}

// checkFree allows one write at a time on a record, and none while one is in doubt.
func (m *Model) checkFree(c core.Call, record core.Record) check {
	if w, held := m.holder(c, record); held {
		return check{reason: heldBy(w), record: record, related: w.ID}
	}
	return pass
}

func rechecked(c core.Call) bool { return c.Phase == core.PhaseChecking }

// checkNeed requires a basis for one need, and after a recheck that it still holds. found is what the recheck saw;
// one that failed saw nothing.
func (m *Model) checkNeed(c core.Call, f core.Facts, found []core.Sighting, need core.Need) check {
	basis, has := m.basis(c, f, need)
	based := unless(!has, m.lack(c, f, need))
	saw, looked := find(found, func(x core.Sighting) bool { return x.Record == need.Record })
	disturbed := unless(!m.undisturbed(c, saw), core.ReasonRecheckFailed)
	switch {
	case !need.Recheck:
		return based
	case !rechecked(c) && need.MayCreate:
		return pass
	case !rechecked(c):
		return based
	case !looked:
		return check{reason: core.ReasonRecheckFailed}
	case need.MayCreate && absent(saw):
		return disturbed
	}
	return cmp.Or(based, unless(basis.Evidence.Sighting != saw, core.ReasonRecheckFailed), disturbed)
}

// checkEvidence requires that no other write holds the call's records, and that each has a basis.
func (m *Model) checkEvidence(c core.Call, f core.Facts, found []core.Sighting) check {
	return cmp.Or(
		firstOf(f.Needs, func(n core.Need) check { return m.checkFree(c, n.Record) }),
		firstOf(f.Needs, func(n core.Need) check { return about(n.Record, m.checkNeed(c, f, found, n)) }),
		unless(!rechecked(c) && len(m.matched(c, f, f.Needs)) < len(f.Needs), readAgain),
	)
}

// spend marks the handles that a dispatch cites, and voids the records' others.
func (m *Model) spend(spent []core.Evidence, records []core.Record) {
	for i, h := range m.s.Handles {
		if slices.Contains(spent, h.Evidence) {
			m.s.Handles[i].Status = core.StatusSpent
		}
	}
	m.voidRecords(records)
}
