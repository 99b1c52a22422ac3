package monitor

import (
	"maps"
	"slices"
)

func (c *call) wish() wish { return wish{c.origin.Principal, c.origin.Person, c.facts.Fingerprint} }

// owes reports whether the call may have had its effect without its caller having heard how it ended.
func (c *call) owes(now int64) bool { return c.acting && !c.lifted || now < c.unheardUntil }

// noteEffect follows the calls that a retry must not repeat, until their callers have heard how they ended.
func (m *Monitor) noteEffect(e *Event, c *call) {
	in := &m.step.Input
	unheard := func(is bool) {
		c.unheardUntil = 0
		if is {
			c.unheardUntil = m.now + c.facts.Keep
		}
	}
	switch related := m.calls[e.Related]; {
	case e.Reason == "duplicate" && related != nil:
		related.last = m.now // the gate keeps its result for longer
	case e.Result == "acknowledged" && related != nil:
		related.unheardUntil = 0 // it is undone
	}
	switch {
	case e.Kind == "dispatched":
		m.noteTwins(c)
	case !c.facts.Once:
	case e.Kind == "told":
		unheard(false)
	case e.Kind == "settled" && in.Op == "settle" && in.Call == c.id:
		unheard(in.Target == "executed")
	case (e.Kind == "settled" || e.Kind == "ended" && e.Outcome != "timed_out") && m.answers(c):
		heardBefore := c.target == "executed" && c.unheardUntil == 0
		unheard(in.Unheard && in.Reply != "doubt" && c.word != "stopped" && !heardBefore)
	}
	if c.facts.Once && c.facts.Effect && c.owes(m.now) && !slices.Contains(m.owed[c.wish()], c) {
		m.owed[c.wish()] = append(m.stillOwed(c.wish()), c)
	}
}

// noteTwins marks the identical calls that wait as c is sent.
func (m *Monitor) noteTwins(c *call) {
	c.overtakenBy = 0
	if !c.facts.Once {
		return
	}
	for _, w := range m.open {
		if w != c && (w.news == "held" || w.news == "rechecking") && w.wish() == c.wish() {
			w.overtakenBy = c.id
		}
	}
}

func (m *Monitor) stillOwed(w wish) []*call {
	return slices.DeleteFunc(slices.Clone(m.owed[w]), func(c *call) bool { return !c.facts.Once || !c.owes(m.now) })
}

func (m *Monitor) sweepOwed() (left int) {
	maps.DeleteFunc(m.owed, func(w wish, _ []*call) bool { return len(m.stillOwed(w)) == 0 })
	return len(m.owed)
}

// atMostOnce looks for an effect that is sent although an identical one may have taken place, and its caller had not
// heard how that ended. Only a continuation may follow one that is in doubt, since its target drops duplicates.
func atMostOnce(m *Monitor, v *verdict, e *Event, c *call) {
	if !m.enforced(e) || !m.step.Input.Facts.Once {
		return
	}
	v.cases++
	if c.overtakenBy != 0 {
		v.fail("c%d is sent, although it was made before the identical c%d had ended", e.Call, c.overtakenBy)
	}
	for _, w := range m.stillOwed(m.wish(c)) {
		if inDoubt := w.acting && w.outcome != ""; w != c && (!inDoubt || !m.continues(e)) {
			v.fail("c%d is sent, although its caller has not heard how the identical c%d ended", e.Call, w.id)
		}
	}
}
