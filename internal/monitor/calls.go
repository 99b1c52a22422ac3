package monitor

import "slices"

// A call is what the ledger has shown of one so far.
type call struct {
	id     int64
	origin Origin
	// facts are those on which it now waits or runs.
	facts Facts
	// news is the kind of its latest event that changed its phase.
	news string
	// began numbers its latest dispatch and rechecked its latest recheck. due is its ceiling.
	began, rechecked, due int64
	// cited is the evidence of its latest dispatch, and writes the records that it changes.
	cited  []Evidence
	writes []Record
	// basis is the reads behind it, with the absences that its recheck found. It is empty if it was sent in an earlier format.
	basis   []*read
	earlier bool
	// word is the last thing that its target or an operator said of it: executed or stopped.
	word string
	// acting says that it was sent, and that nobody has said since that its target has finished.
	acting bool
	// lifts is when `acts_within` runs out, or 0.
	lifts  int64
	lifted bool
	// answered says that its own target gave it its outcome.
	answered bool
	// unheardUntil, if not 0, says that its caller has not heard its result, and until when that is kept.
	unheardUntil int64
	// overtakenBy is an identical call that was sent while this one waited.
	overtakenBy int64
	request     *request
	// outcome and target are as the gate recorded them.
	outcome, target string

	steps     []Edge
	charges   []*charge
	continued bool
	// undos is shared by a call and its continuations, which have one effect between them.
	undos      *[]*call
	continuing bool
	requested  bool // its compensation waits for a gate
	forced     bool
	rewritten  bool // a base or a restore says that its records may have changed since
	keep, last int64
}

func (c *call) sent() bool { return c.began != 0 }

func (c *call) forgettable(now int64) bool {
	inDoubt := c.acting && c.facts.Effect
	// Nothing more can happen to a call that has its target's last word and no compensation.
	final := c.answered && !c.facts.Compensable && !c.continued && (!c.facts.Effect || c.word != "")
	return c.outcome != "" && !inDoubt && !c.requested && (now-c.last > c.keep || final && now >= c.unheardUntil)
}

// callOf returns a blank call for an event that is about none, or about one that was never attempted.
func (m *Monitor) callOf(e *Event) *call {
	if c := m.calls[e.Call]; c != nil {
		return c
	}
	return &call{}
}

// enforced reports whether the event is a dispatch that the promises cover. The gate's word alone exempts none: the
// call must have been made in shadow mode.
func (m *Monitor) enforced(e *Event) bool {
	return e.Kind == "dispatched" && (e.Reason == "" || !m.step.Input.Facts.Shadow || m.compensates(e))
}

// onItsOwn reports whether an enforced dispatch rests on the call's own evidence, and neither continues nor compensates another.
func (m *Monitor) onItsOwn(e *Event) bool { return m.enforced(e) && e.Related == 0 }

// original returns the call that an enforced dispatch continues, or nil. Formats 1 and 2 promised nothing of a continuation's reads.
func (m *Monitor) original(e *Event) *call {
	if m.enforced(e) && m.continues(e) && !m.step.Input.Earlier {
		return m.calls[e.Related]
	}
	return nil
}

func (m *Monitor) compensates(e *Event) bool {
	return e.Kind == "dispatched" && m.step.Input.Op == "claim"
}
func (m *Monitor) continues(e *Event) bool {
	return e.Kind == "dispatched" && e.Related != 0 && !m.compensates(e)
}

// answers reports whether the step's input is the answer of call c's target.
func (m *Monitor) answers(c *call) bool {
	return m.applies && m.step.Input.Op == "answer" && m.step.Input.Call == c.id
}

// hear takes from the input what a target or an operator says of a call.
func (m *Monitor) hear() {
	in := &m.step.Input
	c := m.calls[in.Call]
	if c == nil || !m.applies {
		return
	}
	var word string
	switch in.Op {
	case "answer":
		word = in.Reply
	case "settle":
		word = in.Target
	}
	if word == "executed" || word == "stopped" {
		c.word = word
	}
}

// finishes reports whether, by this event, the target is known to be done with call c.
func (m *Monitor) finishes(e *Event, c *call) bool {
	in := &m.step.Input
	switch {
	case e.Outcome == "timed_out": // its answer, if this step has one, comes next
		return false
	case m.answers(c):
		return in.Reply != "doubt" && e.Kind != "lifted"
	case e.Kind == "settled":
		return in.Op == "settle" && in.Call == c.id || m.duplicated(e, c)
	}
	return false
}

// duplicated reports whether the event settles call c by an identical call that executed.
func (m *Monitor) duplicated(e *Event, c *call) bool {
	repeat := m.calls[e.Related]
	return e.Kind == "settled" && repeat != nil && repeat.word == "executed" &&
		repeat.continuing && identical(c, repeat.origin, &repeat.facts)
}

func identical(c *call, o Origin, f *Facts) bool {
	return c.origin.Principal == o.Principal && c.facts.Fingerprint == f.Fingerprint
}

// note brings everything up to date with an event that has been checked.
func (m *Monitor) note(e *Event, c *call) {
	in := &m.step.Input
	if e.Kind == "attempted" && c.id == 0 {
		c = &call{id: e.Call, origin: e.Origin, undos: new([]*call)}
		m.calls[c.id], m.open[c.id] = c, c
	}
	m.requests.note(m, e, c)
	m.noteRun(e, c)
	if c.id == 0 {
		return
	}
	m.noteSightings(e, c)
	switch e.Kind {
	case "dispatched":
		m.noteDispatch(e, c)
	case "held":
		c.facts = in.Facts
	case "rechecking":
		c.rechecked = m.seq
		if !c.sent() {
			c.facts = in.Facts
		}
	case "refused", "ended":
		c.outcome = e.Outcome
		c.answered = m.finishes(e, c)
		delete(m.open, c.id)
	case "compensation":
		c.requested = e.Result == "requested"
		c.forced = c.requested && in.Force
	}
	if slices.Contains([]string{"dispatched", "held", "rechecking", "paused", "ended"}, e.Kind) {
		c.news = e.Kind
	}
	if m.duplicated(e, c) {
		c.word = "executed"
	}
	if m.finishes(e, c) {
		c.acting = false
	}
	c.lifted = c.lifted || e.Kind == "lifted" && c.lifts != 0 && m.now >= c.lifts
	if !c.acting || c.lifted {
		m.release(c)
	}
	if !c.acting || c.lifted || c.outcome != "" && !c.facts.Effect {
		c.startWindows(m.now)
	}
	m.noteEffect(e, c)
	m.noteStep(e, c)
	if e.Target != "" {
		c.target = e.Target
	}
	c.recount()
	c.last = m.now
	if e.Kind == "refused" {
		delete(m.calls, c.id)
	}
}

// noteDispatch starts to follow a call that has been sent, as a new write, a continuation or a compensation.
func (m *Monitor) noteDispatch(e *Event, c *call) {
	f, first := &m.step.Input.Facts, m.calls[e.Related]
	if !c.sent() && m.onItsOwn(e) {
		m.charge(c, f.Limits)
	}
	if c.continuing {
		c.undos = new([]*call)
	}
	c.basis = m.basis(e, first)
	c.earlier = m.step.Input.Earlier
	c.facts = *f
	c.began = m.seq
	c.due = m.now + f.Ceiling
	c.cited = e.Evidence
	c.acting = true
	c.keep = max(c.keep, f.Keep)
	c.lifts = 0
	c.writes = nil
	c.continuing = m.continues(e)
	if f.ActsWithin != 0 {
		c.lifts = m.now + f.ActsWithin
	}
	switch {
	case first == nil:
		for _, n := range f.Needs {
			if n.Write {
				c.writes = append(c.writes, n.Record)
			}
		}
	case c.continuing:
		c.writes = first.writes
		c.undos = first.undos
		first.continued = true
	default:
		c.writes, *first.undos = first.writes, append(*first.undos, c)
		first.requested, first.last = false, m.now
	}
	m.horizon = max(m.horizon, f.Ceiling+f.HandleTTL)
	m.hold(c)
	for _, r := range c.writes {
		if !m.compensates(e) {
			m.history(r).written = m.seq
		}
	}
}
