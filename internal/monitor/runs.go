package monitor

import "slices"

// A run is where one stands in its workflow, and which tools it has lost.
type run struct {
	stage string
	// stepping lists the writes whose step may yet take place.
	stepping []*call
	masked   []string
	// precedents holds the latest calls that a claim names, by that name.
	precedents map[string][]*call
}

func (m *Monitor) run(name string) *run {
	if m.runs[name] == nil {
		m.runs[name] = &run{precedents: map[string][]*call{}}
	}
	return m.runs[name]
}

func (r *run) onward(steps []Edge) []Edge {
	return slices.DeleteFunc(slices.Clone(steps), func(e Edge) bool { return e.From != r.stage })
}

// noteRun follows the precedents that a run sets, and what it loses: a tool when it is masked, and all its state when it closes.
func (m *Monitor) noteRun(e *Event, c *call) {
	switch name := m.step.Input.Origin.Run; e.Kind {
	case "dispatched":
		if tool := m.step.Input.Facts.Precedent; tool != "" {
			const most = 16 // so that a long run costs no more than a short one
			calls := append(m.run(c.origin.Run).precedents[tool], c)
			m.run(c.origin.Run).precedents[tool] = calls[max(0, len(calls)-most):]
		}
	case "masked":
		r := m.run(c.origin.Run)
		r.masked = append(r.masked, c.origin.Tool)
	case "closed":
		for _, w := range m.run(name).stepping {
			w.steps = nil
		}
		delete(m.runs, name)
		if name != "" {
			delete(m.budgets, name)
		}
	}
}

// noteStep moves a run on when a write is known to have executed, or a read has
// found something while no write's step was open.
func (m *Monitor) noteStep(e *Event, c *call) {
	if e.Kind == "dispatched" {
		c.steps = c.facts.Steps
		switch {
		case c.continuing && m.calls[e.Related] != nil:
			c.steps = m.calls[e.Related].steps
		case c.facts.Effect && len(c.steps) > 0:
			c.steps = m.run(c.origin.Run).onward(c.steps)
		}
	}
	if len(c.steps) == 0 {
		return
	}
	r := m.run(c.origin.Run)
	r.stepping = slices.DeleteFunc(r.stepping, func(w *call) bool { return w == c })
	if c.facts.Effect && c.acting {
		r.stepping = append(r.stepping, c)
	}
	took := c.facts.Effect && e.Target == "executed" && c.target != "executed" ||
		!c.facts.Effect && e.Outcome == "executed" && !m.step.Input.Empty && len(r.stepping) == 0
	if !took {
		return
	}
	if edges := r.onward(c.steps); len(edges) > 0 {
		r.stage = edges[0].To
	}
}

// workflowRespected looks for a dispatch that has no step from its run's stage, or that races another step.
func workflowRespected(m *Monitor, v *verdict, e *Event, c *call) {
	f := &m.step.Input.Facts
	if !m.onItsOwn(e) || len(f.Steps) == 0 {
		return
	}
	v.cases++
	switch r := m.run(c.origin.Run); {
	case len(r.onward(f.Steps)) == 0:
		v.fail("c%d is sent although %s has no step from where its run stands", e.Call, c.origin.Tool)
	case f.Effect && len(r.stepping) > 0:
		v.fail("c%d takes a step while that of c%d may still take place", e.Call, r.stepping[0].id)
	}
}

// maskingRecorded looks for a refusal of a tool that no event took from the run.
func maskingRecorded(m *Monitor, v *verdict, e *Event, c *call) {
	if e.Reason != "tool_masked" {
		return
	}
	v.cases++
	if !slices.Contains(m.run(c.origin.Run).masked, c.origin.Tool) {
		v.fail("no event took %s from the run of c%d", c.origin.Tool, e.Call)
	}
}

// maskedStaysUnsent looks for a call of a tool that its run has lost.
func maskedStaysUnsent(m *Monitor, v *verdict, e *Event, c *call) {
	r := m.runs[c.origin.Run]
	if !m.enforced(e) || m.compensates(e) {
		return
	}
	v.cases++
	if r != nil && slices.Contains(r.masked, c.origin.Tool) {
		v.fail("c%d is sent although %s is masked in its run", e.Call, c.origin.Tool)
	}
}

// claimsHold looks for a call that is sent after one which a claim says that it never follows.
func claimsHold(m *Monitor, v *verdict, e *Event, c *call) {
	f := &m.step.Input.Facts
	if !m.enforced(e) {
		return
	}
	for _, tool := range f.NotAfter {
		v.cases++
		again := tool == f.Precedent && (c.sent() || m.continues(e))
		for _, w := range m.run(c.origin.Run).precedents[tool] {
			if w.word != "stopped" && !again {
				v.fail("c%d is sent after c%d, although %s never comes after %s", e.Call, w.id, c.origin.Tool, tool)
			}
		}
	}
}
