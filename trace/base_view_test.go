package trace

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/internal/container"
)

func TestABaseGivesEachCallTheNewsThatCoreDoes(t *testing.T) {
	var seen, crossed int
	for run := range uint64(60) {
		g, state := fuzz.NewGenerator(rand.New(rand.NewPCG(1, run)).IntN), core.New()
		for step := range 200 {
			g.Observe(state.Step(g.Next()))
			if step == 100 {
				state = core.Restore(state.View()) // as from a base that has no news
			}
			want := map[core.CallID]core.Call{}
			for _, c := range state.View().Calls {
				want[c.ID] = c
			}
			snap := state.Snapshot()
			for _, c := range (&baseLine{State: snap.View, News: snap.News}).view().Calls {
				if !maps.Equal(container.SetOf(c.Seen), container.SetOf(want[c.ID].Seen)) ||
					!maps.Equal(container.SetOf(c.Crossed), container.SetOf(want[c.ID].Crossed)) {
					t.Fatalf("run %d, step %d: got %+v, want %+v", run, step, c, want[c.ID])
				}
				seen, crossed = seen+len(c.Seen), crossed+len(c.Crossed)
			}
		}
	}
	if seen == 0 || crossed == 0 {
		t.Errorf("the calls had %d sightings and %d crossings", seen, crossed)
	}
}
