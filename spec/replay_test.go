package spec_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/spec"
)

func FuzzReplayGivesTheModelsEvents(f *testing.F) {
	for seed := range uint64(3) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		for run := range uint64(200) {
			g := fuzz.NewGenerator(rand.New(rand.NewPCG(seed, run)).IntN)
			model, replay, state := spec.New(), spec.NewReplay(core.View{}), core.New()
			for step := range 400 {
				if step == int(run)+200 { // as from the base of an archive
					replay = spec.NewReplay(state.View())
				}
				cmd := g.Next()
				state.Step(cmd)
				want, got := model.Step(cmd), replay.Step(cmd)
				if !reflect.DeepEqual(want, got) {
					t.Fatalf("run %d, step %d, %+v:\n%s", run, step, cmd, cmp.Diff(want, got))
				}
				g.Observe(want)
			}
		}
	})
}
