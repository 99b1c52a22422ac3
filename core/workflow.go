package core

import "slices"

// onward returns the steps that leave the run's present stage.
func (s *State) onward(run RunID, steps []Edge) (edges []Edge) {
	for _, e := range steps {
		if e.From == s.stages[run] {
			edges = append(edges, e)
		}
	}
	return edges
}

// stepping returns a write of the run whose workflow step is pending, or nil. When "acts_within" passes, that frees
// the write's records but not the workflow, since it does not tell which stage the run is in.
func (s *State) stepping(run RunID) *call {
	return s.first(func(w *call) bool { return w.Origin.Run == run && w.stepping() })
}

// stepping reports whether the call is a write that may yet take a workflow step.
func (c *call) stepping() bool {
	return c.Terms.Effect && len(c.Terms.Steps) > 0 && (c.Phase == PhaseRunning || c.InDoubt())
}

// checkWorkflow requires a step for the tool from the run's stage. While a write's step is pending the stage is not
// known, so no other write of the workflow may start.
func (s *State) checkWorkflow(c *call, f *Facts) verdict {
	if len(f.Terms.Steps) == 0 {
		return verdict{}
	}
	if len(s.onward(c.Origin.Run, f.Terms.Steps)) == 0 {
		return verdict{reason: ReasonWorkflow}
	}
	if w := s.stepping(c.Origin.Run); w != nil && f.Terms.Effect {
		return verdict{reason: ReasonWorkflow, related: w.ID}
	}
	return verdict{}
}

// takeStep moves the run along the call's edge. A read takes no step while a write's is pending, or the write would
// end in a stage that it did not start from.
func (s *State) takeStep(c *call) {
	run := c.Origin.Run
	edges := s.onward(run, c.Terms.Steps)
	switch {
	case len(edges) == 0 || !c.Terms.Effect && s.stepping(run) != nil:
	case edges[0].To == "":
		delete(s.stages, run)
	default:
		s.stages[run] = edges[0].To
	}
}

// setPrecedent notes a call that a claim "never T after O" names as O. It counts from its dispatch, since a call
// that fails, finds nothing or overlaps another takes no step, and may have had its effect all the same.
func (s *State) setPrecedent(c *call) {
	if c.Terms.Precedent != "" {
		s.precedents.Set(c.Origin.Run, c.precedent(c.ID), true)
	}
}

func (c *call) precedent(id CallID) Precedent { return Precedent{c.Origin.Run, c.Terms.Precedent, id} }

// reviewPrecedent lifts the precedent of a call that is known to have stopped. Any other stays, and keeps its call's
// id only while a settlement may still lift it.
func (s *State) reviewPrecedent(c *call) {
	run, own := c.Origin.Run, c.precedent(c.ID)
	stays := c.Terms.Precedent != "" && c.Target != TargetStopped && (s.precedents[run][own] || c.Contradicted)
	s.precedents.Unset(run, own)
	switch {
	case stays && c.Terms.Effect && c.Target == TargetUnknown:
		s.precedents.Set(run, own, true)
	case stays:
		s.precedents.Set(run, c.precedent(0), true)
	}
}

// checkClaims refuses a call that a precedent in its run bars. One that is sent again is not barred by its own
// first sending.
func (s *State) checkClaims(c *call, f *Facts, again bool) verdict {
	for p := range s.precedents[c.Origin.Run] {
		if slices.Contains(f.NotAfter, p.Tool) && (!again || p.Tool != f.Terms.Precedent) {
			return verdict{reason: ReasonWorkflow}
		}
	}
	return verdict{}
}
