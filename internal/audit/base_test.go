package audit_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/monitor"
	"github.com/interlock-gate/interlock/trace"
)

// The monitors start from the state at every few steps of a random history, and must find nothing in the rest of it.
func TestTheMonitorsRaiseNoFalseAlarmFromAnyBase(t *testing.T) {
	const histories, steps, every = 400, 120, 7
	cases := map[string]int{}
	for seed := range uint64(histories) {
		g := fuzz.NewGenerator(rand.New(rand.NewPCG(seed, 25)).IntN)
		if seed%4 == 0 {
			g.StartEarlier(steps / 4)
		}
		state, events := core.New(), int64(0)
		var monitors []*monitor.Monitor
		for n := range steps {
			if n%every == every-1 {
				monitors = append(monitors, monitor.From(audit.ObservedBase(events, state.View())))
			}
			step := trace.Step{Seq: events + 1, Command: g.Next()}
			step.Events = state.Step(step.Command)
			g.Observe(step.Events)
			events += int64(len(step.Events))
			for i, m := range monitors {
				if err := m.Step(audit.Observed(step)); err != nil {
					t.Fatalf("seed %d, from step %d, at step %d: %v\n%+v", seed, (i+1)*every-1, n, err, step)
				}
			}
		}
		for _, c := range monitors[len(monitors)/2].Counts() {
			cases[c.Invariant] += c.Cases
		}
	}
	for invariant, n := range cases {
		if n == 0 {
			t.Errorf("no case of %s came up after a base", invariant)
		}
	}
}

func TestTheMonitorsKnowWhatABaseForbids(t *testing.T) {
	origin := core.Origin{Policy: "p", Run: "r", Principal: "a", Tool: "pay"}
	read := core.Evidence{
		Handle:   core.Handle{Call: 1, Index: 1},
		Sighting: core.Sighting{Record: core.Record{Kind: "bill", ID: "B"}, Version: core.Version{Value: "1"}},
	}
	handle := func(status core.Status) []core.HandleState {
		return []core.HandleState{{Evidence: read, Run: "r", Status: status, Expires: 100}}
	}
	valid := handle(core.StatusValid)
	doubt := core.Call{
		ID: 2, Terms: core.Terms{Effect: true}, Phase: core.PhaseEnded, Sent: true, Writes: []core.Record{read.Sighting.Record},
		Outcome: core.OutcomeTimedOut, Target: core.TargetUnknown,
	}
	for want, view := range map[string]core.View{
		"":                    {Handles: valid},
		"EvidenceBeforeWrite": {},
		"SingleUse":           {Handles: handle(core.StatusSpent)},
		"NoStaleWrite":        {Handles: handle(core.StatusStale)},
		"NoStaleWrite ":       {Handles: valid, Calls: []core.Call{doubt}},
		"CheckedAtDispatch":   {Handles: valid, Halted: true},
		"CheckedAtDispatch ":  {Handles: valid, Disabled: []core.ToolID{"pay"}},
		"MaskedStaysUnsent":   {Handles: valid, Streaks: []core.Streak{{Run: "r", Tool: "pay", Masked: true}}},
		"WithinLimits":        {Handles: valid, Charges: []core.Charge{{Call: 2, Key: "k", Amount: 5}}},
		"WorkflowRespected":   {Handles: valid, Walks: []core.Walk{{Run: "r", Stage: "paid"}}},
	} {
		facts := core.Facts{
			Terms:  core.Terms{Effect: true, Steps: []core.Edge{{To: "paid"}}},
			Needs:  []core.Need{{Record: read.Sighting.Record, Write: true, From: read.Handle}},
			Limits: []core.Limit{{Key: "k", Amount: 1, Max: 5}},
		}
		err := monitor.From(audit.ObservedBase(9, view)).Step(audit.Observed(trace.Step{
			Seq: 10, Command: core.Command{Op: core.OpAttempt, Call: 10, Origin: origin, Facts: facts},
			Events: []core.Event{
				{Kind: core.Attempted, Call: 10, Origin: origin},
				{Kind: core.Dispatched, Call: 10, Origin: origin, Evidence: []core.Evidence{read}},
			},
		}))
		var got string
		if v, is := errors.AsType[*monitor.Violation](err); is {
			got = v.Invariant
		}
		if got != strings.TrimSpace(want) {
			t.Errorf("got %v, want a breach of %q", err, want)
		}
	}
}
