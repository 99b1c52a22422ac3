package spec

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// twins reports whether w is another call of c's principal, for the same person, with the same tool and arguments.
func twins(c, w core.Call) bool {
	return w.ID != c.ID && w.Terms.Fingerprint == c.Terms.Fingerprint &&
		w.Origin.Principal == c.Origin.Principal && w.Origin.Person == c.Origin.Person
}

// checkDuplicate refuses a call that came while a twin ran, or before the caller had heard how that one ended.
func (m *Model) checkDuplicate(c core.Call, f core.Facts) check {
	if !f.Terms.Once {
		return pass
	}
	running := m.where(func(w core.Call) bool { return twins(c, w) && w.Phase == core.PhaseRunning })
	untold := m.where(func(w core.Call) bool { return twins(c, w) && w.Untold })
	return cmp.Or(
		blaming([]core.CallID{c.Twin}, unless(c.Twin != 0, core.ReasonDuplicate)),
		blaming(running, unless(len(running) > 0, core.ReasonDuplicate)),
		blaming(untold, unless(len(untold) > 0, core.ReasonDuplicate)),
	)
}

// overtake marks the twins that wait or recheck when c is sent. They were made before its answer, however late they go on.
func (m *Model) overtake(c core.Call) {
	if !c.Terms.Once {
		return
	}
	for i, w := range m.s.Calls {
		if twins(c, w) && (w.Phase == core.PhaseWaiting || w.Phase == core.PhaseChecking) && w.Twin == 0 {
			m.s.Calls[i].Twin = c.ID
		}
	}
}

// checkRepeat refuses a call while an identical one is in doubt, since both might take effect.
func (m *Model) checkRepeat(c core.Call, f core.Facts) check {
	if originals := m.sameInDoubt(c, f.Terms.Fingerprint); len(originals) > 0 {
		return check{reason: core.ReasonRecordInDoubt, related: originals[0].ID}
	}
	return pass
}

// continued returns the call in doubt that c continues. That needs a target that
// drops duplicates, consent that still stands, and the same run if it has a step.
func (m *Model) continued(c core.Call, f core.Facts) (core.Call, bool) {
	w, ok := find(m.sameInDoubt(c, f.Terms.Fingerprint), always)
	return w, ok && f.Idempotent && f.Terms.Effect &&
		w.Origin.Person == c.Origin.Person && m.wanting(c, f, w.Consent) == pass &&
		(len(w.Terms.Steps) == 0 || w.Origin.Run == c.Origin.Run)
}

// checkBasis lets a continuation go on the reads of call w, for as long as those hold. The gate cannot tell w's own
// change from an outsider's, so after either the continuation waits for a settlement.
func (m *Model) checkBasis(c core.Call, f core.Facts, found []core.Sighting, w core.Call) check {
	busy := m.where(func(x core.Call) bool { return x.Phase == core.PhaseRunning && overlap(x.Writes, w.Writes) })
	unread := func(need core.Need) bool {
		return !slices.ContainsFunc(w.Basis, func(x core.Sighting) bool { return x.Record == need.Record })
	}
	held := func(need core.Need) check {
		if !need.Recheck || !rechecked(c) {
			return pass
		}
		saw, looked := find(found, func(x core.Sighting) bool { return x.Record == need.Record })
		return about(need.Record, unless(!looked || !slices.Contains(w.Basis, saw), core.ReasonRecheckFailed))
	}
	return cmp.Or(
		blaming(busy, unless(len(busy) > 0, core.ReasonRecordBusy)),
		blaming([]core.CallID{w.ID}, cmp.Or(
			unless(w.Outdated, core.ReasonRecordInDoubt),
			unless(w.Fresh != 0 && m.s.Now >= w.Fresh, core.ReasonRecordInDoubt),
			unless(slices.ContainsFunc(f.Needs, unread), core.ReasonRecordInDoubt),
		)),
		firstOf(f.Needs, held),
	)
}
