package promise_test

import (
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/spec"
	"github.com/interlock-gate/interlock/trace"
)

// lines returns the values of a fixture, which has one on each line. Never regenerate one: add files for each format.
func lines[T any](t *testing.T, name string) (values []T) {
	file, err := os.Open(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for in := jsontext.NewDecoder(unpacked); in.PeekKind() != 0; {
		var value T
		if err := json.UnmarshalDecode(in, &value, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true)); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

// rules are core or the model.
type rules interface {
	Step(core.Command) []core.Event
	View() core.View
}

var implementations = map[string]func() rules{
	"core":  func() rules { return core.New() },
	"model": func() rules { return spec.New() },
}

// replay puts a run of format 1 or 2 to the rules, as a ledger's reader would.
func replay(t *testing.T, r rules, run []trace.Step) {
	for i, step := range run {
		step.Command.Earlier = true
		if err := step.Check(r.Step(step.Command)); err != nil {
			t.Fatalf("step %d: %v", i+1, err)
		}
	}
}

// The fixtures hold random runs, with the events that a released core gave.
func TestARecordedCommandKeepsItsMeaning(t *testing.T) {
	names, _ := fs.Glob(os.DirFS("testdata"), "steps*.jsonl.gz")
	steps := 0
	for _, name := range names {
		for _, run := range lines[[]trace.Step](t, name) {
			steps += len(run)
			for _, empty := range implementations {
				replay(t, empty(), run)
			}
		}
	}
	if steps < 40_000 {
		t.Errorf("only %d steps were replayed", steps)
	}
}

// A gate starts from a snapshot and an audit from the first event, and the two must go on alike.
func TestEarlierCommandsLeadToTheStateThatTheirReleaseStored(t *testing.T) {
	runs, states := lines[[]trace.Step](t, "steps2.jsonl.gz"), lines[core.View](t, "states2.jsonl.gz")
	if len(runs) == 0 || len(runs) != len(states) {
		t.Fatalf("%d runs, and %d states", len(runs), len(states))
	}
	asSets := cmp.Options{cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })}
	for name, empty := range implementations {
		for i, run := range runs {
			r := empty()
			replay(t, r, run)
			if diff := cmp.Diff(states[i], r.View(), asSets); diff != "" {
				t.Fatalf("run %d (-stored +%s):\n%s", i+1, name, diff)
			}
		}
	}
}
