package conformance

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/interlock-gate/interlock/conformance/internal/derivation"
	"github.com/interlock-gate/interlock/conformance/internal/mutant"
)

const factsPackage = "internal/facts"

var derivationKiller = mutant.Killer{Name: "random policies", Package: "conformance/internal/derivation"}

var factsKillers = []mutant.Killer{{Name: "the package's tests", Package: factsPackage}, derivationKiller}

// releasedFaults are three that a released version had. The random policies must
// find each by themselves when it is put back.
var releasedFaults = []struct{ name, file, right, wrong string }{
	{"an answer that holds nothing is evidence", "observe.go", "!o.answer.Failed && o.answer.holdsNothing(o.result())", "false"},
	{"a waived need waives the write", "bind.go", "follows := !n.Write && ", "follows := "},
	{"a write may name no record", "bind.go", "n.Write && len(ids) == 0", "false"},
}

// facts is the link that checks package facts: against a naive derivation, then with known faults put back, then with mutants.
func (s *session) facts(ctx context.Context) (string, error) {
	var tally derivation.Tally
	if err := s.work(ctx, func() (err error) {
		tally, err = derivation.Check(ctx, s.Seed, s.effort(1500))
		return err
	}); err != nil {
		return "", err
	}
	for i, fault := range releasedFaults {
		if err := s.work(ctx, func() error { return s.findFault(ctx, i) }); err != nil {
			return "", fmt.Errorf("%s: %w", fault.name, err)
		}
	}
	mutants, err := s.factsMutants(ctx)
	return fmt.Sprintf("%d policies, %d answers, %d calls of which %d were admitted; %d known faults found; %s",
		tally.Policies, tally.Answers, tally.Calls, tally.Admitted, len(releasedFaults), mutants), err
}

// findFault puts a known fault back into package facts, and fails unless the derivation's tests notice it.
func (s *session) findFault(ctx context.Context, i int) error {
	fault := releasedFaults[i]
	file := filepath.Join(factsPackage, fault.file)
	source, err := s.planted(file, fault.right, fault.wrong)
	if err != nil {
		return err
	}
	planted := map[string]string{filepath.Join(s.Root, file): source}
	bench, err := mutant.NewBench(ctx, s.Root, filepath.Join(s.scratch, fmt.Sprint("fault", i)), planted, []mutant.Killer{derivationKiller})
	if err != nil {
		return err
	}
	r, err := bench.Try(ctx, mutant.Mutant{Name: fault.name}, "")
	return errors.Join(err, r.Fault())
}

// factsMutants tries a sample of the mutants of package facts.
func (s *session) factsMutants(ctx context.Context) (string, error) {
	schema, err := mutant.Generate(filepath.Join(s.Root, factsPackage))
	if err != nil {
		return "", err
	}
	reasons, err := explanations(s.Root, schema, "equivalent-facts.txt")
	if err != nil {
		return "", err
	}
	results, err := s.try(ctx, "facts", schema, 1, factsKillers, reasons)
	s.report.FactsMutants = results
	var killed, explained int
	for _, r := range results {
		err = errors.Join(err, r.Fault())
		if r.KilledBy != "" {
			killed++
		} else if r.Equivalent != "" {
			explained++
		}
	}
	return fmt.Sprintf("%d of its %d mutants tried: %d killed, %d explained", len(results), len(schema.Mutants), killed, explained), err
}
