// Package behaviour has TLC check that recorded runs are behaviours of the specification. It is the link "traces"
// of `make verify`, and holds the code to the specification from the code's side; package graph goes the other way.
package behaviour

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/conformance/internal/script"
	"github.com/interlock-gate/interlock/conformance/internal/tla"
	"github.com/interlock-gate/interlock/conformance/internal/tlc"
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/tlaplus"
)

// Step is a command and the events that were recorded for it.
type Step struct {
	Cmd core.Command
	Out []core.Event
}

// Trace is a run from the empty state.
type Trace struct {
	Name  string `json:"name"`
	Steps []Step `json:"-"`
	// Doctored is the step, from 1, at which TLC must reject the trace, or 0.
	Doctored int `json:"doctored_at,omitzero"`
}

// Verdict is how far TLC followed a trace.
type Verdict struct {
	Trace    `json:",embed"`
	Followed int  `json:"steps_followed"`
	Accepted bool `json:"accepted"`
}

// conclusion is what the module Trace prints.
type conclusion struct {
	Trace, Steps int
	Accepted     bool
	Allowed      []core.Event
}

// Validate fails unless TLC accepts each honest trace, and rejects each doctored
// one at the doctored step.
func Validate(ctx context.Context, runner *tlaplus.Runner, traces []Trace) ([]Verdict, error) {
	module, err := export(traces)
	if err != nil {
		return nil, err
	}
	conclusions := map[int]conclusion{}
	job := tlaplus.Job{
		Module: "Trace", Config: "INIT Init\nNEXT Next\n", Limit: 30 * time.Minute, Brief: true,
		Generated: map[string]string{"Recorded.tla": module},
	}
	if _, err := tlc.Run(ctx, runner, job, func(line string) error {
		c, err := tla.Decode[conclusion](line)
		conclusions[c.Trace] = c
		return err
	}); err != nil {
		return nil, err
	}
	var verdicts []Verdict
	var faults []error
	for i, t := range traces {
		c, concluded := conclusions[i+1]
		verdicts = append(verdicts, Verdict{t, c.Steps, c.Accepted})
		switch {
		case !concluded || len(t.Steps) == 0:
			faults = append(faults, fmt.Errorf("%s: TLC's conclusion is missing from its output", t.Name))
		case c.Accepted && t.Doctored != 0:
			faults = append(faults, fmt.Errorf("%s: TLC accepts it", t.Name))
		case !c.Accepted && c.Steps+1 != t.Doctored:
			faults = append(faults, fmt.Errorf("%s: step %d has %q where the specification has %q",
				t.Name, c.Steps+1, script.Describe(t.Steps[c.Steps].Out), script.Describe(c.Allowed)))
		}
	}
	return verdicts, errors.Join(faults...)
}

// export writes traces as a TLA+ module.
func export(traces []Trace) (string, error) {
	var texts []string
	for _, t := range traces {
		steps, scale := fit(t.Steps)
		text, err := tla.Encode(steps, scale)
		if err != nil {
			return "", fmt.Errorf("%s: %w", t.Name, err)
		}
		texts = append(texts, strings.ReplaceAll(text, "[cmd", "\n  [cmd"))
	}
	return "---- MODULE Recorded ----\nEXTENDS Commands\nTraces == <<" + strings.Join(texts, ",\n  ") + ">>\n====\n", nil
}
