package core

import (
	"cmp"
	"maps"
	"slices"
)

// Authority returns the part of the view that operators and policies set: the
// halt, disabled tools and roles.
func (s *State) Authority() View {
	v := View{Now: s.now, Halted: s.halted, Disabled: keys(s.disabled)}
	for policy, grants := range s.seeds {
		for i, g := range grants {
			if slices.Index(grants, g) == i {
				v.Seeds = append(v.Seeds, Seed{policy, g})
			}
		}
	}
	for g, held := range s.overrides {
		v.Overrides = append(v.Overrides, Override{g, held})
	}
	return v
}

// Calls returns the remembered calls for which match holds, in no particular order.
func (s *State) Calls(match func(*Call) bool) (calls []Call) {
	for _, c := range s.calls {
		if match(&c.Call) {
			calls = append(calls, c.view())
		}
	}
	return calls
}

// View returns a copy of the whole state.
func (s *State) View() View {
	v := s.Authority()
	v.Requests = s.Requests()
	v.Charges = s.Charges()
	v.Calls = s.Calls(func(*Call) bool { return true })
	for _, h := range s.handles {
		state := h.HandleState
		state.Status = h.status()
		v.Handles = append(v.Handles, state)
	}
	for run, stage := range s.stages {
		v.Walks = append(v.Walks, Walk{run, stage})
	}
	for _, row := range s.precedents {
		v.Precedents = slices.AppendSeq(v.Precedents, maps.Keys(row))
	}
	for _, row := range s.streaks {
		v.Streaks = slices.AppendSeq(v.Streaks, maps.Values(row))
	}
	return v
}

func (c *call) view() Call {
	v := c.Call
	v.Crossed, v.Seen = keys(c.crossed), nil
	for record, versions := range c.seen {
		for _, version := range versions {
			v.Seen = append(v.Seen, Sighting{record, version})
		}
	}
	return v
}

// Restore returns the state of which v is the view.
func Restore(v View) *State {
	s := New()
	s.now, s.halted = v.Now, v.Halted
	for _, tool := range v.Disabled {
		s.disabled[tool] = true
	}
	for _, seed := range v.Seeds {
		s.seeds[seed.Policy] = append(s.seeds[seed.Policy], seed.Grant)
	}
	for _, o := range v.Overrides {
		s.overrides[o.Grant] = o.Held
	}
	byRead := func(a, b HandleState) int { return cmp.Compare(a.Evidence.Handle.Call, b.Evidence.Handle.Call) }
	for _, h := range slices.SortedFunc(slices.Values(v.Handles), byRead) {
		s.issue(h)
	}
	for _, saved := range v.Calls {
		c := &call{Call: saved}
		c.cross(saved.Crossed)
		for _, x := range saved.Seen {
			c.see(x)
		}
		s.put(c)
		s.watch(c)
	}
	for _, r := range v.Requests {
		r.Calls = slices.Clone(r.Calls)
		s.openRequest(&r)
	}
	for _, x := range v.Charges {
		s.addCharge(x)
	}
	for _, w := range v.Walks {
		s.stages[w.Run] = w.Stage
	}
	for _, p := range v.Precedents {
		s.precedents.Set(p.Run, p, true)
	}
	for _, k := range v.Streaks {
		s.streaks.Set(k.Run, k.Tool, k)
	}
	return s
}

func keys[K comparable, V any](m map[K]V) []K { return slices.Collect(maps.Keys(m)) }
