package spec

import (
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// news is the Seen and Crossed of the live calls, as a Replay sets them aside. The model gives each call that a command
// does not name the same news, and looks only at that of the one which it names. So they are kept once, by step.
type news struct {
	step    int
	seen    map[core.Record]map[core.Version]int
	crossed map[core.Record]crossings
	// listeners are the live calls.
	listeners map[core.CallID]listener
}

// A listener has the news of the steps after since, and what it got from the commands that named it.
type listener struct {
	since   int
	seen    []core.Sighting
	crossed []core.Record
}

// crossings are the last two steps that crossed a record and named different calls, the later first.
type crossings [2]struct {
	step  int
	named core.CallID
}

// unchanged is put in the named call's Crossed. If a step takes it out, the call has started afresh.
var unchanged = core.Record{Kind: "\x00"}

// takeNews gives the named call its news of the records that the command or the call could ask about.
func (r *Replay) takeNews(cmd core.Command) {
	l, listens := r.news.listeners[cmd.Call]
	if !listens {
		return
	}
	c, _ := r.model.call(cmd.Call)
	asked := map[core.Record]bool{}
	for _, x := range slices.Concat(cmd.Found, sightings(c.Spent)) {
		asked[x.Record] = true
	}
	for _, need := range cmd.Facts.Needs {
		asked[need.Record] = true
	}
	var seen []core.Sighting
	crossed := []core.Record{unchanged}
	for record := range asked {
		for version, step := range r.news.seen[record] {
			if step > l.since {
				seen = append(seen, core.Sighting{Record: record, Version: version})
			}
		}
		for _, x := range r.news.crossed[record] {
			if x.step > l.since && x.named != c.ID {
				crossed = append(crossed, record)
			}
		}
	}
	c.Seen, c.Crossed = union(l.seen, seen...), union(l.crossed, crossed...)
	r.model.put(c)
}

// setNewsAside takes the news out of the live calls, after a command that named one of them or none.
func (r *Replay) setNewsAside(named core.CallID) {
	n := &r.news
	n.step++
	noted, listening := false, 0
	for i, c := range r.model.s.Calls {
		l, listens := n.listeners[c.ID]
		switch {
		case !live(c):
			continue
		case c.ID == named && slices.Contains(c.Crossed, unchanged):
			n.listeners[c.ID] = listener{l.since, c.Seen, c.Crossed}
		case c.ID == named || !listens:
			n.listeners[c.ID] = listener{n.step, c.Seen, c.Crossed}
		case !noted:
			n.note(c, named)
			noted = true
		}
		listening++
		r.model.s.Calls[i].Seen, r.model.s.Calls[i].Crossed = nil, nil
	}
	if listening == len(n.listeners) {
		return
	}
	maps.DeleteFunc(n.listeners, func(id core.CallID, _ listener) bool {
		c, known := r.model.call(id)
		return !known || !live(c)
	})
}

// note keeps what one step has told a call that it did not name.
func (n *news) note(c core.Call, named core.CallID) {
	for _, x := range c.Seen {
		if n.seen[x.Record] == nil {
			n.seen[x.Record] = map[core.Version]int{}
		}
		n.seen[x.Record][x.Version] = n.step
	}
	for _, record := range c.Crossed {
		last := n.crossed[record]
		if last[0].named != named {
			last[1] = last[0]
		}
		last[0].step, last[0].named = n.step, named
		n.crossed[record] = last
	}
}

// sweep forgets what no live call has heard, and returns the number of entries left.
func (n *news) sweep() int {
	oldest := n.step
	for _, l := range n.listeners {
		oldest = min(oldest, l.since)
	}
	maps.DeleteFunc(n.crossed, func(_ core.Record, last crossings) bool { return last[0].step <= oldest })
	maps.DeleteFunc(n.seen, func(_ core.Record, versions map[core.Version]int) bool {
		maps.DeleteFunc(versions, func(_ core.Version, step int) bool { return step <= oldest })
		return len(versions) == 0
	})
	return len(n.seen) + len(n.crossed)
}
