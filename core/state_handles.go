package core

import (
	"slices"
	"strings"
)

// A cohort is the valid handles on one version of one record. They go stale
// together, in one assignment.
type cohort struct {
	version Version
	size    int
	void    bool
}

type handle struct {
	HandleState
	cohort *cohort // nil for a handle that was never valid
}

func (h *handle) status() Status {
	if h.Status == StatusValid && h.cohort.void {
		return StatusStale
	}
	return h.Status
}

func (r RunID) owner() string { return string(r[:strings.LastIndexByte(string(r), '/')+1]) }

// issue files a handle, and arranges for it to be forgotten.
func (s *State) issue(state HandleState) {
	h := &handle{HandleState: state}
	x := h.Evidence.Sighting
	if h.Status == StatusValid {
		h.cohort = s.cohortOf(x)
		h.cohort.size++
	}
	s.handles[h.Evidence.Handle] = h
	s.owned.Add(h.Run.owner(), 1)
	s.held.Set(h.Run, x.Record, append(s.held[h.Run][x.Record], h))
	name := h.Evidence.Handle
	s.agenda.Add(h.Forget, func() { s.forgetHandle(name) })
}

func (s *State) cohortOf(x Sighting) *cohort {
	for _, k := range s.cohorts[x.Record] {
		if k.version == x.Version {
			return k
		}
	}
	k := &cohort{version: x.Version}
	s.cohorts[x.Record] = append(s.cohorts[x.Record], k)
	return k
}

func (s *State) forgetHandle(name Handle) {
	h := s.handles[name]
	if h == nil {
		return
	}
	record := h.Evidence.Sighting.Record
	delete(s.handles, name)
	s.owned.Add(h.Run.owner(), -1)
	held := s.held[h.Run][record]
	if i := slices.Index(held, h); len(held) > 1 {
		s.held.Set(h.Run, record, slices.Delete(held, i, i+1))
	} else {
		s.held.Unset(h.Run, record)
	}
	if h.cohort != nil {
		h.cohort.size--
		s.void(record, func(k *cohort) bool { return k.size == 0 })
	}
}

// void makes stale the handles on those versions of a record for which match holds.
func (s *State) void(record Record, match func(*cohort) bool) {
	left := slices.DeleteFunc(s.cohorts[record], func(k *cohort) bool {
		k.void = match(k)
		return k.void
	})
	if len(left) == 0 {
		delete(s.cohorts, record)
	} else {
		s.cohorts[record] = left
	}
}

func (s *State) voidRecords(records []Record) {
	for _, record := range records {
		s.void(record, func(*cohort) bool { return true })
	}
}
