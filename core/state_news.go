package core

import (
	"slices"

	"github.com/interlock-gate/interlock/internal/container"
)

// news is what has happened to records while calls were out. The specification gives each call a copy, in its Seen and
// Crossed. Here they share one, or a long list would cost as much again for each call that merely waits.
type news struct {
	seen    container.Journal[Record, Version]
	crossed container.Journal[Record, CallID]
	count   int64
}

// see notes a version that a read has found.
func (s *State) see(x Sighting) {
	s.news.count++
	s.news.seen.Add(container.Note[Record, Version]{Key: x.Record, Value: x.Version, At: s.news.count})
}

// release has the write w let go of its records. Every other call that is out has overlapped it, and may have read
// them either before the write or after.
func (s *State) release(w *call) {
	for _, record := range w.Writes {
		s.news.count++
		s.news.crossed.Add(container.Note[Record, CallID]{Key: record, Value: w.ID, At: s.news.count})
	}
}

// afresh has the call forget the news so far.
func (s *State) afresh(c *call) { c.since, c.Crossed, c.Seen = s.news.count, nil, nil }

// crossed reports whether another write on the record has finished while c was out.
func (s *State) crossed(c *call, record Record) bool {
	return slices.Contains(c.Crossed, record) || s.news.crossed.Any(record, c.since, func(w CallID) bool { return w != c.ID })
}

// contradicted reports whether a read has disagreed with a sighting while c was out.
func (s *State) contradicted(c *call, x Sighting) bool {
	return slices.ContainsFunc(c.Seen, x.disagrees) || s.news.seen.Any(x.Record, c.since, x.Version.disagrees)
}

// oldestNews returns the place up to which no call needs the news.
func (s *State) oldestNews() int64 {
	oldest := s.news.count
	for _, c := range s.all(func(c *call) bool { return c.Live() }) {
		oldest = min(oldest, c.since)
	}
	return oldest
}

// withNews returns a call as the specification has it, with its own copy of the news.
func (s *State) withNews(c *call) Call {
	v := c.Call
	if !c.Live() {
		return v
	}
	seen, crossed := container.SetOf(c.Seen), container.SetOf(c.Crossed)
	for n := range s.news.seen.Since(c.since) {
		seen[Sighting{n.Key, n.Value}] = true
	}
	for n := range s.news.crossed.Since(c.since) {
		if n.Value != c.ID {
			crossed[n.Key] = true
		}
	}
	v.Seen, v.Crossed = keys(seen), keys(crossed)
	return v
}
