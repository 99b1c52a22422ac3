package core

import (
	"cmp"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/internal/container"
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
			calls = append(calls, c.plain())
		}
	}
	return calls
}

// View returns a copy of the whole state, as the specification has it.
func (s *State) View() View { return s.view(s.withNews) }

// Snapshot is the state in a form whose size follows that of the state itself. It is stored format.
type Snapshot struct {
	// View has calls that lack the News.
	View View `json:"view"`
	News News `json:"news,omitzero"`
}

// News holds once for all live calls what each has in its Seen and Crossed. Since is each call's place in it.
type News struct {
	Seen    []container.Note[Record, Version] `json:"seen,omitempty"`
	Crossed []container.Note[Record, CallID]  `json:"crossed,omitempty"`
	Since   map[CallID]int64                  `json:"since,omitempty"`
	Count   int64                             `json:"count,omitzero"`
}

// Snapshot returns a copy of the whole state, for Resume.
func (s *State) Snapshot() Snapshot {
	news := News{Since: map[CallID]int64{}, Count: s.news.count}
	news.Seen = slices.Collect(s.news.seen.Since(s.oldestNews()))
	news.Crossed = slices.Collect(s.news.crossed.Since(s.oldestNews()))
	for _, c := range s.open {
		news.Since[c.ID] = c.since
	}
	return Snapshot{s.view(func(c *call) Call { return c.Call }), news}
}

// Resume returns the state of which a snapshot was taken.
func Resume(snap Snapshot) *State {
	s := Restore(snap.View)
	s.news.count = snap.News.Count
	for _, n := range snap.News.Seen {
		s.news.seen.Add(n)
	}
	for _, n := range snap.News.Crossed {
		s.news.crossed.Add(n)
	}
	for _, c := range s.open {
		c.since = snap.News.Since[c.ID]
	}
	return s
}

func (s *State) view(copied func(*call) Call) View {
	v := s.Authority()
	v.Requests = s.Requests()
	v.Rejections = s.Rejections()
	v.Charges = s.Charges()
	for _, c := range s.calls {
		v.Calls = append(v.Calls, copied(c))
	}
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

func (c *call) plain() Call {
	v := c.Call
	v.Crossed, v.Seen = nil, nil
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
		s.put(c)
		s.watch(c)
	}
	for _, r := range v.Requests {
		r.Calls = slices.Clone(r.Calls)
		s.openRequest(&r)
	}
	for _, x := range v.Rejections {
		s.addRejection(x)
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
