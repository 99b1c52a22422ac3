package core

// onward returns the steps that leave the run's present stage.
func (s *State) onward(run RunID, steps []Edge) (edges []Edge) {
	for _, e := range steps {
		if e.From == s.stages[run] {
			edges = append(edges, e)
		}
	}
	return edges
}

// stepping returns a write of the run whose step is pending, or nil. The
// passing of acts_within frees records but not the workflow, since it does not
// tell which stage the run is in.
func (s *State) stepping(run RunID) *call {
	return s.first(func(w *call) bool { return w.Origin.Run == run && w.stepping() })
}

func (c *call) stepping() bool {
	return c.Terms.Effect && len(c.Terms.Steps) > 0 && (c.Phase == PhaseRunning || c.InDoubt())
}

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
