// Package broken builds gates in which core and the model have the same mistake.
// Such a gate signs its ledger and passes the replay, so only a monitor can catch it.
package broken

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/interlock-gate/interlock/conformance/internal/mutant"
)

// Gate is one mistake, and what came of it.
type Gate struct {
	Invariant string `json:"invariant"`
	Mistake   string `json:"mistake"`
	// Rejection is what verifying the gate's ledger said.
	Rejection string `json:"rejection"`

	edits []mutant.Edit
}

// writer is this package's test, which has the gate write ledgers and verifies them.
var writer = mutant.Killer{
	Name:    "ledgers",
	Package: "conformance/internal/broken",
	Args:    []string{"-test.run=LedgersVerify", "-ledgers=400"},
}

func schema(root string) (*mutant.Schema, error) {
	s := &mutant.Schema{}
	var faults []error
	for _, g := range gates {
		faults = append(faults, s.Choose(root, g.Mistake, g.edits...))
	}
	return s, errors.Join(faults...)
}

var rejection = regexp.MustCompile(`event \d+ breaks (\w+): .*`)

// Check builds the gates in dir. It fails unless the ledger of each passes the
// signatures and the replay, and is rejected for the invariant that the gate breaks.
func Check(ctx context.Context, root, dir string) (rejected []Gate, err error) {
	s, err := schema(root)
	if err != nil {
		return nil, err
	}
	bench, err := mutant.NewBench(ctx, root, dir, s.Files, []mutant.Killer{writer})
	if err != nil {
		return nil, err
	}
	var faults []error
	for i, g := range gates {
		_, out, err := bench.Fails(ctx, writer, s.Mutants[i])
		if err != nil {
			return rejected, err
		}
		m := rejection.FindSubmatch(out)
		if m != nil && string(m[1]) == g.Invariant && !strings.Contains(string(out), "not what the rules allow") {
			g.Rejection = string(m[0])
			rejected = append(rejected, g)
		} else {
			faults = append(faults, fmt.Errorf("the monitor of %s alone must reject this gate: %s\n%.2000s", g.Invariant, g.Mistake, out))
		}
	}
	return rejected, errors.Join(faults...)
}
