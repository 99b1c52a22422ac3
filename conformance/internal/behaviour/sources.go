package behaviour

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/trace"
)

// Random records a random run of core.
func Random(seed uint64, length int) Trace {
	t := Trace{Name: fmt.Sprint("random run ", seed)}
	g := fuzz.NewGenerator(rand.New(rand.NewPCG(seed, 0)).IntN)
	state := core.New()
	for range length {
		cmd := g.Next()
		events := state.Step(cmd)
		g.Observe(events)
		t.Steps = append(t.Steps, Step{cmd, events})
	}
	return t
}

// Exported reads the output of `interlock ledger export`.
func Exported(name string, export io.Reader) (Trace, error) {
	t := Trace{Name: name}
	err := trace.Read(export, false, func(s trace.Step) error {
		if s.Command.Earlier {
			return fmt.Errorf("%s: event %d is of format 1 or 2, and the specification has only today's rules", name, s.Seq)
		}
		t.Steps = append(t.Steps, Step{s.Command, s.Events})
		return nil
	})
	return t, err
}

// Each forgery changes an event, if it is of the sort that it applies to.
var forgeries = []struct {
	name    string
	applies func(core.Event) bool
	change  func(*core.Event)
}{
	{"a refusal made a dispatch", func(e core.Event) bool { return e.Kind == core.Refused }, func(e *core.Event) {
		*e = core.Event{Kind: core.Dispatched, Call: e.Call, Origin: e.Origin}
	}},
	{"a refusal's reason changed", func(e core.Event) bool {
		return e.Kind == core.Refused && e.Reason != core.ReasonHalted
	}, func(e *core.Event) {
		e.Reason = core.ReasonHalted
	}},
	{"an unknown target called stopped", func(e core.Event) bool { return e.Target == core.TargetUnknown }, func(e *core.Event) {
		e.Target = core.TargetStopped
	}},
	{"a withheld handle issued", func(e core.Event) bool { return len(e.Withheld) > 0 }, func(e *core.Event) {
		e.Evidence, e.Withheld = e.Withheld, nil
	}},
	{"a dispatch's evidence removed", func(e core.Event) bool { return e.Kind == core.Dispatched && len(e.Evidence) > 0 },
		func(e *core.Event) {
			e.Evidence = nil
		}},
	{"a deadline extended", func(e core.Event) bool { return e.Kind == core.Dispatched }, func(e *core.Event) { e.Deadline++ }},
}

// Doctor returns copies of the trace, each with one forged event. A copy goes on
// for a step past it.
func Doctor(t Trace) (doctored []Trace) {
	for _, f := range forgeries {
		i := slices.IndexFunc(t.Steps, func(s Step) bool { return slices.ContainsFunc(s.Out, f.applies) })
		if i < 0 {
			continue
		}
		steps := slices.Clone(t.Steps[:min(i+2, len(t.Steps))])
		steps[i].Out = slices.Clone(steps[i].Out)
		f.change(&steps[i].Out[slices.IndexFunc(steps[i].Out, f.applies)])
		doctored = append(doctored, Trace{t.Name + ", with " + f.name, steps, i + 1})
	}
	return doctored
}
