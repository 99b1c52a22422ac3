package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/interlock-gate/interlock/conformance/internal/mutant"
)

// The sample has so many mutants of each function of core, so that the code of
// every invariant is in it. The runtime counts as one function.
const (
	sampleOfCore    = 1
	sampleOfRuntime = 12
)

// The killers of core's mutants are tests that `go test ./...` runs, the quickest first.
var coreKillers = []mutant.Killer{
	{Name: "scenarios", Package: "conformance/internal/script"},
	{Name: "differential", Package: "conformance/internal/differential", Args: []string{"-test.run=Agrees", "-rapid.shrinktime=0"}},
	{Name: "core's tests", Package: "core"},
	{Name: "graph replay", Package: "conformance/internal/graph", Slow: true},
}

var runtimeKillers = []mutant.Killer{
	{Name: "scenes", Package: "conformance/internal/tour"},
	{Name: "linearizability", Package: "conformance/internal/linear", Args: []string{"-test.run=TheGateIsLinearizable"}},
}

// choose returns the mutants that were asked for, or else a seeded sample.
func (s *session) choose(all []mutant.Mutant, sample int) ([]mutant.Mutant, error) {
	all = slices.Clone(all)
	if s.Mutants == "" && s.Budget == 0 {
		rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		taken := map[string]int{}
		return slices.DeleteFunc(all, func(m mutant.Mutant) bool {
			taken[m.Function]++
			return taken[m.Function] > sample
		}), nil
	}
	pattern, err := regexp.Compile(s.Mutants)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(m mutant.Mutant) bool { return !pattern.MatchString(m.Name) }), nil
}

func (s *session) mutants(ctx context.Context) (string, error) {
	ofCore, coreErr := s.coreMutants(ctx)
	ofRuntime, runtimeErr := s.runtimeMutants(ctx)
	s.report.Mutants = slices.Concat(ofCore, ofRuntime)
	faults := []error{coreErr, runtimeErr}
	var killed, equivalent int
	for _, r := range s.report.Mutants {
		switch fault := r.Fault(); {
		case fault != nil:
			faults = append(faults, fault)
		case r.KilledBy != "":
			killed++
		default:
			equivalent++
		}
	}
	if len(s.report.Mutants) == 0 {
		faults = append(faults, errors.New("no mutant was tried"))
	}
	return fmt.Sprintf("%d of core's %d and %d of the runtime's %d tried: %d killed, %d equivalent",
		len(ofCore), s.report.CoreMutants, len(ofRuntime), s.report.RuntimeMutants, killed, equivalent), errors.Join(faults...)
}

func (s *session) coreMutants(ctx context.Context) ([]mutant.Result, error) {
	schema, err := mutant.Generate(filepath.Join(s.Root, "core"))
	if err != nil {
		return nil, err
	}
	s.report.CoreMutants = len(schema.Mutants)
	list, err := os.ReadFile(filepath.Join(s.Root, "conformance", "testdata", "equivalent.txt"))
	if err != nil {
		return nil, err
	}
	reasons, err := schema.Equivalents(string(list))
	if err != nil {
		return nil, err
	}
	return s.try(ctx, "core", schema, sampleOfCore, coreKillers, reasons)
}

func (s *session) runtimeMutants(ctx context.Context) ([]mutant.Result, error) {
	schema, err := mutant.Runtime(s.Root)
	if err != nil {
		return nil, err
	}
	s.report.RuntimeMutants = len(schema.Mutants)
	return s.try(ctx, "runtime", schema, sampleOfRuntime, runtimeKillers, nil)
}

func (s *session) try(ctx context.Context, part string, schema *mutant.Schema, sample int, killers []mutant.Killer, reasons map[string]string) ([]mutant.Result, error) {
	chosen, err := s.choose(schema.Mutants, sample)
	if err != nil || len(chosen) == 0 {
		return nil, err
	}
	var bench *mutant.Bench
	if err := s.work(ctx, func() (err error) {
		if bench, err = mutant.NewBench(ctx, s.Root, filepath.Join(s.scratch, part), schema.Files, killers); err != nil {
			return err
		}
		return bench.Calibrate(ctx)
	}); err != nil {
		return nil, err
	}
	var tried atomic.Int64
	return each(ctx, s, chosen, func(m mutant.Mutant) (mutant.Result, error) {
		r, err := bench.Try(ctx, m, reasons[m.Name])
		if fault := r.Fault(); err == nil && fault != nil {
			s.say("%v", fault)
		}
		if n := tried.Add(1); n%100 == 0 {
			s.say("mutants of %s: %d of %d", part, n, len(chosen))
		}
		return r, err
	})
}
