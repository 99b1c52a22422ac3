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
		"Error: Invariant P!SameRun is violated.\n":          "P!SameRun",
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

func TestALostOrRepeatedLineIsNoVerdict(t *testing.T) {
	finished := []string{`"1 a"`, `"2 transition"`, `"3 b"`, `"4 transition"`,
		"No error has been found.\n3 states generated, 3 distinct states found"}
	violated := []string{"Error: Invariant SameRun is violated.\nState 1: <Initial predicate>", "State 2: <Next>", "State 3: <Next>"}
	try := func(lines []string) error {
		_, err := read(strings.NewReader(strings.Join(lines, "\n")), func(string) error { return nil })
		return err
	}
	for _, whole := range [][]string{finished, violated} {
		if err := try(whole); err != nil {
			t.Fatal(err)
		}
		for i := range len(whole) - 1 {
			if err := try(slices.Delete(slices.Clone(whole), i, i+1)); err == nil || !strings.Contains(err.Error(), "lost") {
				t.Errorf("without %s: %v", whole[i], err)
			}
			if err := try(slices.Insert(slices.Clone(whole), i, whole[i])); err == nil || !strings.Contains(err.Error(), "repeated") {
				t.Errorf("with %s twice: %v", whole[i], err)
			}
		}
	}
}

func TestOnlyATemporalCheckTakesATransitionAgain(t *testing.T) {
	const temporal, twice = "Finished checking temporal properties in 00s\n", "\"1 transition\"\n\"2 transition\"\n" +
		"No error has been found.\n"
	for log, whole := range map[string]bool{
		temporal + twice + "2 states generated, 2 distinct states found": true,
		temporal + twice + "4 states generated, 2 distinct states found": false,
		twice + "2 states generated, 2 distinct states found":            false,
	} {
		if _, err := read(strings.NewReader(log), nil); (err == nil) != whole {
			t.Errorf("%q: %v", log, err)
		}
	}
}

func TestAnActionThatWasNeverTakenIsNamed(t *testing.T) {
	missing, err := Uncovered([]Search{{Actions: []string{"AgentCalls"}}})
	if err != nil || slices.Contains(missing, "AgentCalls") || !slices.Contains(missing, "StrayCommand") {
		t.Fatalf("got %v, %v", missing, err)
	}
}
