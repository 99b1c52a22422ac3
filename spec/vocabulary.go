package spec

import (
	"cmp"
	"slices"
	"sort"

	"github.com/interlock-gate/interlock/core"
)

func always[T any](T) bool { return true }

// filter returns a new slice, nil if nothing is kept.
func filter[T any](all []T, keep func(T) bool) []T {
	var chosen []T
	for _, x := range all {
		if keep(x) {
			chosen = append(chosen, x)
		}
	}
	return chosen
}

func find[T any](all []T, match func(T) bool) (x T, ok bool) {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], true
	}
	return x, false
}

func remove[T any](set *[]T, match func(T) bool) { *set = slices.DeleteFunc(*set, match) }

// union returns the set with more members. It never writes to the memory of its arguments.
func union[T comparable](set []T, more ...T) []T {
	set = slices.Clip(set)
	has := map[T]bool{}
	for _, x := range set {
		has[x] = true
	}
	for _, x := range more {
		if !has[x] {
			has[x] = true
			set = append(set, x)
		}
	}
	return set
}

// join is the union of two sets. It shares the second if the first is empty.
func join[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	return union(a, b...)
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(x T) bool { return slices.Contains(b, x) })
}

func sightings(evidence []core.Evidence) []core.Sighting {
	var all []core.Sighting
	for _, e := range evidence {
		all = append(all, e.Sighting)
	}
	return all
}

func (m *Model) after(span core.Span) core.Time { return m.s.Now + core.Time(span) }

func (m *Model) emit(e core.Event) { m.out = append(m.out, e) }

func (m *Model) emitFor(c core.Call, e core.Event) {
	e.Call, e.Origin = c.ID, c.Origin
	m.emit(e)
}

func (m *Model) deny(cmd core.Command, reason core.Reason) {
	m.emit(core.Event{Kind: core.Denied, Related: cmd.Call, By: cmd.By, Reason: reason})
}

func (m *Model) place(id core.CallID) (int, bool) {
	return sort.Find(len(m.s.Calls), func(i int) int { return cmp.Compare(id, m.s.Calls[i].ID) })
}

func (m *Model) call(id core.CallID) (core.Call, bool) {
	if i, ok := m.place(id); ok {
		return m.s.Calls[i], true
	}
	return core.Call{}, false
}

func (m *Model) put(c core.Call) {
	if i, ok := m.place(c.ID); ok {
		m.s.Calls[i] = c
	} else {
		m.s.Calls = slices.Insert(m.s.Calls, i, c)
	}
}

func (m *Model) drop(id core.CallID) {
	remove(&m.s.Calls, func(c core.Call) bool { return c.ID == id })
}

// where returns the ids of the calls that match, in ascending order.
func (m *Model) where(match func(core.Call) bool) []core.CallID {
	var ids []core.CallID
	for _, c := range m.s.Calls {
		if match(c) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func live(c core.Call) bool { return c.Phase != core.PhaseEnded }

// inDoubt holds for a write that ended with no word from its target or an operator.
func inDoubt(c core.Call) bool {
	return !live(c) && c.Terms.Effect && !c.Answered && c.Target == core.TargetUnknown
}

func blocks(c core.Call) bool { return inDoubt(c) && !c.Lifted }

// holding holds for as long as a call's target may act on its records.
func holding(c core.Call) bool { return c.Phase == core.PhaseRunning || blocks(c) }

// A check is the result of an entry check. The zero check passes, so cmp.Or
// picks the first failure of several.
type check struct {
	reason  core.Reason
	record  core.Record
	related core.CallID
}

var pass check

// unless returns a check that fails for this reason if bad holds, and otherwise passes.
func unless(bad bool, reason core.Reason) check {
	if bad {
		return check{reason: reason}
	}
	return pass
}

// about adds the record at fault to a failure.
func about(record core.Record, result check) check {
	if result != pass {
		result.record = record
	}
	return result
}

// blaming adds the first of some related calls to a failure.
func blaming(ids []core.CallID, result check) check {
	if result != pass {
		result.related = slices.Min(ids)
	}
	return result
}

// firstOf returns the first failure of a test over all items.
func firstOf[T any](all []T, test func(T) check) check {
	for _, x := range all {
		if result := test(x); result != pass {
			return result
		}
	}
	return pass
}
