package tlc

import (
	"context"
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/tlaplus"
)

// commitInvariants are the promises of tlaplus/Commit.tla.
var commitInvariants = []string{
	"RecordedBeforeSent", "DurableBeforeSent", "DecidedOnPresentFacts", "NoneClearedAfterHalt", "HaltKnowsOfAll",
}

// CommitMistake leaves one step out of the commit protocol, by a constant of its module.
type CommitMistake struct{ Constant, Breaks string }

// CommitMistakes returns each step that can be left out, with the promise that must then fail. The last is no
// mistake: it shows that calls are sent at all.
func CommitMistakes() []CommitMistake {
	return []CommitMistake{
		{"commit", "RecordedBeforeSent"},
		{"sync", "DurableBeforeSent"},
		{"compare", "DecidedOnPresentFacts"},
		{"last look", "NoneClearedAfterHalt"},
		{"look at requests", "NoneClearedAfterHalt"},
		{"record requests", "NoneClearedAfterHalt"},
		{"", "NothingIsSent"},
	}
}

func runCommit(ctx context.Context, runner *tlaplus.Runner, without string, invariants ...string) (Outcome, error) {
	config := fmt.Sprintf("CONSTANT Without = %q\nSPECIFICATION Spec\nCHECK_DEADLOCK FALSE\nINVARIANTS %s\n",
		without, strings.Join(invariants, " "))
	return Run(ctx, runner, tlaplus.Job{Module: "Commit", Config: config, Limit: timeLimit, Brief: true}, nil)
}

// CheckCommit exhausts the commit protocol, and fails if one of its promises does.
func CheckCommit(ctx context.Context, runner *tlaplus.Runner) (Outcome, error) {
	o, err := runCommit(ctx, runner, "", commitInvariants...)
	if err == nil && o.Violated != "" {
		err = fmt.Errorf("the commit protocol breaks %s:\n%s", o.Violated, o.Log)
	}
	return o, err
}

// Refute fails unless TLC finds that the promise fails under the mistake.
func (m CommitMistake) Refute(ctx context.Context, runner *tlaplus.Runner) error {
	o, err := runCommit(ctx, runner, m.Constant, m.Breaks)
	if err == nil && o.Violated != m.Breaks {
		err = fmt.Errorf("the commit protocol keeps %s without %q", m.Breaks, m.Constant)
	}
	return err
}
