package monitor

import (
	"cmp"
	"slices"
)

// A history is what has lately happened to one record. Its numbers are those of events.
type history struct {
	// writing lists the writes that may still change it.
	writing []*call
	// touches are the last two calls that began or finished a write on it, the later first.
	touches [2]struct{ call, seq int64 }
	// written is when a write on it was last sent, other than a compensation.
	written int64
	// absent and present are when an answer last showed it so.
	absent, present int64
	versions        map[string]versionSeen // by source
	// latest is the time of the last news of it, and seq the event.
	latest, seq int64
}

// A versionSeen is the version last shown and the one before it, each with when it was last shown.
type versionSeen struct {
	version, before string
	seq, other      int64
}

func (m *Monitor) history(r Record) *history {
	h := m.records[r]
	if h == nil {
		h = &history{}
		m.records[r] = h
	}
	h.latest, h.seq = m.now, m.seq
	return h
}

// touch notes that a write on the record began or finished.
func (h *history) touch(c *call, seq int64) {
	if h.touches[0].call != c.id {
		h.touches[1] = h.touches[0]
	}
	h.touches[0].call, h.touches[0].seq = c.id, seq
}

// hold notes that a write may now change its records.
func (m *Monitor) hold(c *call) {
	for _, r := range c.writes {
		if h := m.history(r); !slices.Contains(h.writing, c) {
			h.writing = append(h.writing, c)
			h.touch(c, m.seq)
		}
	}
}

// release notes that a write can no longer change its records.
func (m *Monitor) release(c *call) {
	for _, r := range c.writes {
		if h := m.records[r]; h != nil && slices.Contains(h.writing, c) {
			h.writing = slices.DeleteFunc(h.writing, func(w *call) bool { return w == c })
			m.history(r).touch(c, m.seq)
		}
	}
}

// noteSightings takes in what a timely answer or a recheck shows, and the handles that come of it.
func (m *Monitor) noteSightings(e *Event, c *call) {
	in := &m.step.Input
	answered := e.Kind == "ended" && m.answers(c) && e.Outcome != "timed_out"
	if answered && in.Reply == "executed" || m.rechecks(c) {
		for _, x := range in.Found {
			m.history(x.Record).see(x, m.step.Seq)
		}
	}
	if answered {
		for _, x := range slices.Concat(e.Evidence, e.Withheld) {
			m.reads[x.Handle] = &read{
				saw: x.Sighting, run: c.origin.Run, reported: c.facts.Reported, began: c.began, expires: m.expiry(c, x.Sighting),
			}
		}
	}
}

// expiry returns when a handle from call c's answer is too old. One that a declined write gives back is as old as its read.
func (m *Monitor) expiry(c *call, x Sighting) (expires int64) {
	for _, r := range c.basis {
		if r.saw == x && m.step.Input.Reply == "stopped" {
			expires = max(expires, r.expires)
		}
	}
	return cmp.Or(expires, m.now+c.facts.HandleTTL)
}

// rechecks reports whether the step's input is the result of call c's recheck.
func (m *Monitor) rechecks(c *call) bool {
	in := &m.step.Input
	return m.applies && in.Op == "proceed" && in.Call == c.id && c.news == "rechecking"
}

// see notes that an answer showed the record at a version, or absent.
func (h *history) see(x Sighting, seq int64) {
	if x.Version == "" {
		h.absent = seq
		return
	}
	h.present = seq
	if h.versions == nil {
		h.versions = map[string]versionSeen{}
	}
	was := h.versions[x.Source]
	if was.version != x.Version {
		was.before, was.other = was.version, was.seq
	}
	h.versions[x.Source] = versionSeen{x.Version, was.before, seq, was.other}
}

// changedSince says what has outdated a sighting, or returns "" if the ledger shows nothing. by is the call that
// took the sighting, and since the event after which it did.
func (m *Monitor) changedSince(x Sighting, by, since int64) string {
	h := m.records[x.Record]
	if h == nil {
		return ""
	}
	if len(h.writing) > 0 {
		return "another write may still change it"
	}
	for _, t := range h.touches {
		if t.call != by && t.seq > since {
			return "another write has run since its read began"
		}
	}
	if h.otherThan(x) > since {
		return "another version has been seen since its read began"
	}
	return ""
}

// otherThan returns when an answer last showed the record otherwise than x does.
func (h *history) otherThan(x Sighting) int64 {
	switch seen := h.versions[x.Source]; {
	case x.Version == "":
		return h.present
	case seen.version == x.Version:
		return max(h.absent, seen.other)
	default:
		return max(h.absent, seen.seq)
	}
}

// outdates reports whether a recheck's sighting y proves x out of date.
func outdates(y, x Sighting) bool {
	return y.Record == x.Record && y.Version != x.Version && (y.Source == x.Source || y.Version == "" || x.Version == "")
}

// noStaleWrite looks for a dispatch on a read that the ledger shows to be out of date.
func noStaleWrite(m *Monitor, v *verdict, e *Event, c *call) {
	if first := m.original(e); first != nil {
		for _, r := range first.basis {
			v.cases++
			if h := m.records[r.saw.Record]; h != nil && h.otherThan(r.saw) > first.began {
				v.fail("c%d continues c%d although another version of %s has been seen since", e.Call, e.Related, r.saw.Record)
			}
		}
	}
	if !m.onItsOwn(e) {
		return
	}
	for _, n := range m.step.Input.Facts.Needs {
		x := Sighting{Record: n.Record}
		by := c.id
		since := c.rechecked
		switch r := m.behind(e, n); {
		case m.creates(c, n): // its own recheck is its read
		case r == nil:
			continue
		case slices.Contains(c.cited, Evidence{n.From, r.saw}): // it was sent on this read before, and its target paused it
			x, by, since = r.saw, c.id, c.began
		case r.stale:
			v.fail("c%d is sent on a read of %s that was out of date at the base or at a restore", e.Call, n.Record)
		default:
			x, by, since = r.saw, n.From.Call, r.began
		}
		v.cases++
		why := m.changedSince(x, by, since)
		if m.rechecks(c) && slices.ContainsFunc(m.step.Input.Found, func(y Sighting) bool { return outdates(y, x) }) {
			why = "its recheck found another version"
		}
		if why != "" {
			v.fail("c%d is sent on %s although %s", e.Call, x.Record, why)
		}
	}
}

// recheckedBeforeSent looks for a dispatch whose recheck was not made, or did not see what the call rests on.
func recheckedBeforeSent(m *Monitor, v *verdict, e *Event, c *call) {
	first := m.original(e)
	if !m.onItsOwn(e) && first == nil {
		return
	}
	for _, n := range m.step.Input.Facts.Needs {
		if !n.Recheck {
			continue
		}
		v.cases++
		confirms := func(x Sighting) bool {
			if first != nil {
				return x.Record == n.Record && first.restsOn(x)
			}
			r := m.behind(e, n)
			return m.creates(c, n) || r != nil && r.saw == x
		}
		if !m.rechecks(c) || !slices.ContainsFunc(m.step.Input.Found, confirms) {
			v.fail("c%d is sent with no recheck that saw %s as it was read", e.Call, n.Record)
		}
	}
}
