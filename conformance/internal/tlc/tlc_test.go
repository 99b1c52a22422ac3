package tlc

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/spec"
)

func TestEveryInvariantIsDefinedAndHasAWrongDesign(t *testing.T) {
	for _, invariant := range spec.Invariants() {
		if _, err := Definition(invariant.Name); err != nil {
			t.Error(err)
		}
		if !slices.ContainsFunc(Designs(), func(d Design) bool { return d.Invariant == invariant.Name && d.Replaces != "" }) {
			t.Errorf("%s has no wrong design", invariant.Name)
		}
	}
}

func TestOnlyAVerdictCounts(t *testing.T) {
	const done = "No error has been found.\n9 states generated, 4 distinct states found, 0 states left on queue.\n"
	const walked = "Progress: 100 states checked.\nFinished in 06s at (2026-01-01 00:00:00)\n"
	for log, want := range map[string]string{
		done: "",
		"Error: Invariant SameRun is violated.\n":            "SameRun",
		"Error: Action property NoStaleWrite is violated.\n": "NoStaleWrite",
		"Error: Temporal properties were violated.\n":        "temporal",
		"":                                  "no verdict",
		"Progress(3): 5 states generated\n": "no verdict",
		"Error: Parsing or semantic analysis failed.\n" + done: "no verdict",
		"Error: out of memory\n" + walked:                      "no verdict",
		walked:                                                 "",
		"Progress: 100 states checked.\n":                      "no verdict",
	} {
		o, err := read(strings.NewReader(log), nil)
		if err != nil {
			o.Violated = "no verdict"
		}
		if o.Violated != want {
			t.Errorf("%q: got %q, %v; want %q", log, o.Violated, err, want)
		}
	}
}

func TestAnActionThatWasNeverTakenIsNamed(t *testing.T) {
	missing, err := Uncovered([]Search{{Actions: []string{"AgentCalls"}}})
	if err != nil || slices.Contains(missing, "AgentCalls") || !slices.Contains(missing, "StrayCommand") {
		t.Fatalf("got %v, %v", missing, err)
	}
}
