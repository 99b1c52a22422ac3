package differential

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/conformance/internal/script"
	"github.com/interlock-gate/interlock/core"
)

var (
	seed       = flag.Uint64("seed", 1, "the seed of TestCoreAgreesWithModel")
	operations = flag.Int("operations", 40_000, "how many operations it compares")
)

func TestCoreAgreesWithModel(t *testing.T) {
	tally, err := Run(t.Context(), *seed, *operations, func(int) {})
	if failure, ok := errors.AsType[*Failure](err); ok {
		text, _ := script.Format(failure.Script)
		t.Log("\n" + text)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := tally.Shortfall("../../.."); err != nil {
		t.Fatal(err)
	}
	t.Logf("%d runs, %d of %d writes admitted\n%v\n%v\n%v",
		tally.Runs, tally.Admitted, tally.Writes, tally.Kinds, tally.Reasons, tally.Cases)
}

func TestADifferenceIsFoundAndShrunk(t *testing.T) {
	_, err := run(t.Context(), 1, 100_000, func(int) {}, func() *pair.Pair {
		p := pair.New()
		p.Core.Step(core.Command{Op: core.OpDisable, Origin: core.Origin{Tool: "put0"}})
		return p
	})
	if failure, ok := errors.AsType[*Failure](err); !ok || len(failure.Script) > 1 || !strings.Contains(err.Error(), "put0") {
		t.Fatalf("got %v, want a failure of at most one command", err)
	}
}

func TestShallowRunsFallShort(t *testing.T) {
	tally := newTally()
	tally.Writes = 11
	err := tally.Shortfall("../../..")
	for _, want := range []string{"Kind masked", "Reason stale", "case of SameRun", "0 of 11"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the shortfall does not mention %q: %v", want, err)
		}
	}
}
