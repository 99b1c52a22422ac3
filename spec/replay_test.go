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
			if run%4 == 0 {
				g.StartEarlier(int(run))
			}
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

// Random runs seldom continue a call from another run, once that call is forgotten.
func TestReplayStartsAWindowInAnotherRun(t *testing.T) {
	attempt := func(id core.CallID, run core.RunID, at core.Time) core.Command {
		return core.Command{Op: core.OpAttempt, Time: at, Call: id, Origin: core.Origin{Run: run}, Facts: core.Facts{
			Terms:      core.Terms{Fingerprint: "pay", Effect: true, Ceiling: 100, Keep: 1},
			Limits:     []core.Limit{{Key: "payments", PerRun: true, Amount: 1, Max: 1, Window: 10}},
			Idempotent: true,
			ActsWithin: 5,
		}}
	}
	model, replay := spec.New(), spec.NewReplay(core.View{})
	var got []core.Event
	for _, cmd := range []core.Command{
		attempt(1, "first", 1),
		{Op: core.OpAnswer, Time: 2, Call: 1, Reply: core.ReplyDoubt},
		attempt(2, "second", 3),
		{Op: core.OpTick, Time: 6},
		{Op: core.OpTick, Time: 8},
		{Op: core.OpAnswer, Time: 9, Call: 2, Reply: core.ReplyExecuted},
		attempt(3, "first", 18),
		attempt(4, "first", 19),
	} {
		got = replay.Step(cmd)
		if diff := cmp.Diff(model.Step(cmd), got); diff != "" {
			t.Fatalf("%+v:\n%s", cmd, diff)
		}
	}
	if last := got[len(got)-1]; last.Kind != core.Dispatched {
		t.Errorf("the window has passed, and the call got %+v", last)
	}
}
