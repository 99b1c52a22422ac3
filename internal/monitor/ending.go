package monitor

import "slices"

// stoppedMeansStopped looks for a call that is recorded as having done nothing, without a word from its target or
// an operator. An operator's settlement is taken as true. If the target then says otherwise, the ledger must say
// that too.
func stoppedMeansStopped(m *Monitor, v *verdict, e *Event, c *call) {
	switch {
	case e.Kind == "dispatched" && c.outcome != "":
		v.fail("c%d is sent after its end", e.Call)
	case e.Kind == "compensation":
	case e.Target == "not_sent":
		v.cases++
		if c.sent() {
			v.fail("c%d is recorded as not sent, and was sent", e.Call)
		}
	case e.Target == "stopped":
		v.cases++
		if c.word != "stopped" {
			v.fail("c%d is recorded as stopped, and neither its target nor an operator has said so", e.Call)
		}
	case c.target == "stopped" && m.answers(c) && c.word == "executed" && !e.Contradicts:
		v.fail("c%d was recorded as stopped and has executed, and the ledger does not mark the contradiction", e.Call)
	}
}

// lateIsNeverSuccess looks for a second outcome, and for a success that the target did not report in time.
func lateIsNeverSuccess(m *Monitor, v *verdict, e *Event, c *call) {
	if e.Outcome == "" && e.Kind != "settled" {
		return
	}
	v.cases++
	switch {
	case e.Outcome != "" && (c.outcome != "" || c.id == 0):
		v.fail("c%d gets an outcome, and is not open", e.Call)
	case e.Outcome == "executed" && (!m.answers(c) || m.step.Input.Reply != "executed" || m.now >= c.due):
		v.fail("c%d is recorded as executed, and its target did not say so before the ceiling", e.Call)
	case e.Target == "executed" && c.word != "executed" && !m.duplicated(e, c):
		v.fail("the target of c%d is recorded as executed, and nobody has said so", e.Call)
	}
}

// compensationHonest looks for a compensation that is sent twice, is sent for what did not happen, or is wrongly acknowledged.
func compensationHonest(m *Monitor, v *verdict, e *Event, c *call) {
	switch first := m.calls[e.Related]; {
	case e.Result == "acknowledged":
		v.cases++
		if c.word != "executed" {
			v.fail("the compensation c%d is recorded as acknowledged, and nobody has said that it executed", e.Call)
		}
	case !m.compensates(e):
	case first == nil || first.word != "executed":
		v.fail("c%d compensates c%d, which is not known to have executed", e.Call, e.Related)
	default:
		v.cases++
		if slices.ContainsFunc(*first.undos, func(undo *call) bool { return undo.word != "stopped" }) {
			v.fail("c%d compensates c%d, which may have been undone already", e.Call, e.Related)
		}
	}
}

// rewrittenNeedsForce looks for an unforced compensation of a call whose records the ledger shows to have changed since.
func rewrittenNeedsForce(m *Monitor, v *verdict, e *Event, _ *call) {
	first := m.calls[e.Related]
	if !m.compensates(e) || first == nil {
		return
	}
	for _, r := range first.writes {
		v.cases++
		h := m.records[r]
		if changed := first.rewritten || h != nil && (h.written > first.began || seenToChange(first, r, h)); changed && !first.forced {
			v.fail("c%d compensates c%d without force, although %s has changed since", e.Call, e.Related, r)
		}
	}
}

// seenToChange reports whether two versions of a record have been shown since call c was sent, and c rested on neither.
func seenToChange(c *call, r Record, h *history) bool {
	for source, seen := range h.versions {
		news := !c.restsOn(Sighting{r, source, seen.version}) && !c.restsOn(Sighting{r, source, seen.before})
		if news && seen.other > c.began && !c.earlier {
			return true
		}
	}
	return false
}

// everyAttemptRecorded looks for an attempt without its decision, and for a decision without its attempt.
func everyAttemptRecorded(m *Monitor, v *verdict, e *Event, c *call) {
	decides := func(e Event) bool {
		return e.Kind == "refused" || e.Kind == "held" || e.Kind == "rechecking" || e.Kind == "dispatched"
	}
	if decides(*e) && c.id == 0 {
		v.fail("c%d is decided, and no attempt of it is open", e.Call)
	}
	in := &m.step.Input
	if in.Op != "attempt" || !m.applies || m.seq != m.step.Seq {
		return
	}
	v.cases++
	has := func(is func(Event) bool) bool {
		return slices.ContainsFunc(m.step.Events, func(e Event) bool { return e.Call == in.Call && is(e) })
	}
	if !has(func(e Event) bool { return e.Kind == "attempted" }) || !has(decides) {
		v.fail("the ledger lacks the attempt of c%d, or the decision on it", in.Call)
	}
}
