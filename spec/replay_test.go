package spec_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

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
			model, replay := spec.New(), spec.NewReplay()
			for step := range 400 {
				cmd := g.Next()
				want, got := model.Step(cmd), replay.Step(cmd)
				if !reflect.DeepEqual(want, got) {
					t.Fatalf("run %d, step %d, %+v:\n%s", run, step, cmd, cmp.Diff(want, got))
				}
				g.Observe(want)
			}
		}
	})
}
