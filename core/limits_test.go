package core_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
)

func TestFoldingChargesChangesNoDecision(t *testing.T) {
	var merged int
	for run := range uint64(300) {
		g := fuzz.NewGenerator(rand.New(rand.NewPCG(1, run)).IntN)
		plain, folded := core.New(), core.New()
		for step := range 400 {
			cmd := g.Next()
			want, got := plain.Step(cmd), folded.Step(cmd)
			if !reflect.DeepEqual(want, got) {
				t.Fatalf("run %d, step %d: got %+v, want %+v", run, step, got, want)
			}
			g.Observe(want)
			folded.Fold()
		}
		merged += len(plain.Charges()) - len(folded.Charges())
	}
	if merged == 0 {
		t.Error("no charge was ever folded")
	}
}

func TestWaitingCallsShareWhatIsRead(t *testing.T) {
	s := core.New()
	const waiting, found = 50, 100
	for id := range core.CallID(waiting + 1) {
		s.Step(core.Command{Op: core.OpAttempt, Call: id + 1, Facts: core.Facts{Terms: core.Terms{Ceiling: 10, HandleTTL: 10}}})
	}
	answer := core.Command{Op: core.OpAnswer, Call: 1, Reply: core.ReplyExecuted}
	for i := range found {
		record := core.Record{ID: core.RecordID(rune(i))}
		answer.Found = append(answer.Found, core.Sighting{Record: record, Version: core.Version{Value: "1"}})
	}
	s.Step(answer)
	snap := s.Snapshot()
	if len(snap.News.Seen) != found || len(snap.View.Calls[0].Seen) != 0 {
		t.Errorf("the snapshot has %d sightings, and %d more in a call", len(snap.News.Seen), len(snap.View.Calls[0].Seen))
	}
	for _, c := range core.Resume(snap).View().Calls {
		if len(c.Seen) != found {
			t.Fatalf("%s has seen %d records", c.ID, len(c.Seen))
		}
	}
}
