package conformance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/interlock-gate/interlock/conformance/internal/mutant"
)

// The sample has so many mutants of each function of core, so that the code of
// every invariant is in it, and so many of each file of the runtime.
const (
	sampleOfCore    = 1
	sampleOfRuntime = 3
)

// The killers of core's mutants are tests that `go test ./...` runs, the quickest first.
var coreKillers = []mutant.Killer{
	{Name: "scenarios", Package: "conformance/internal/script"},
	{Name: "differential", Package: "conformance/internal/differential", Args: []string{"-test.run=Agrees", "-rapid.shrinktime=0"}},
	{Name: "core's tests", Package: "core"},
	{Name: "earlier formats", Package: "internal/promise", Args: []string{"-test.run=Recorded|Earlier"}},
	{Name: "graph replay", Package: "conformance/internal/graph", Slow: true},
}

// runtimeParts are the packages whose mutants are the runtime's, with their files if not all.
var runtimeParts = []struct {
	dir   string
	files []string
}{
	{"internal/engine", nil}, {"internal/handle", nil}, {"internal/auth", nil}, {"internal/login", nil},
	{"trace", []string{"commit.go", "follow.go", "verify.go"}},
}

// Each test of these packages runs alone, and only under the mutants that it
// reaches. The one that is skipped is slow, and watches stacks and not results.
func runtimeKillers() (killers []mutant.Killer) {
	for _, name := range []string{"internal/handle", "internal/auth", "internal/login", "internal/engine", "trace"} {
		killers = append(killers, mutant.Killer{Package: name, Apart: true, Skip: "NoExpressionRuns"})
	}
	return killers
}

func runtimeSchema(root string) (*mutant.Schema, error) {
	schema := &mutant.Schema{}
	for _, part := range runtimeParts {
		if err := schema.Add(filepath.Join(root, part.dir), filepath.Base(part.dir)+"/", part.files...); err != nil {
			return nil, err
		}
	}
	return schema, nil
}

// choose returns the mutants that were asked for, or else a seeded sample of each
// function. It draws by their names, so that an edit elsewhere leaves it as it was.
func (s *session) choose(all []mutant.Mutant, sample int) ([]mutant.Mutant, error) {
	all = slices.Clone(all)
	if s.Mutants == "" && s.Budget == 0 {
		lot := func(m mutant.Mutant) []byte {
			sum := sha256.Sum256(fmt.Append(nil, s.Seed, m.Name))
			return sum[:]
		}
		slices.SortFunc(all, func(a, b mutant.Mutant) int { return bytes.Compare(lot(a), lot(b)) })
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

// mutants is the link that breaks core and the runtime on purpose, and expects a test to fail each time.
func (s *session) mutants(ctx context.Context) (string, error) {
	ofRuntime, runtimeErr := s.runtimeMutants(ctx)
	ofCore, coreErr := s.coreMutants(ctx)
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
	return fmt.Sprintf("%d of core's %d and %d of the runtime's %d tried: %d killed, %d explained",
		len(ofCore), s.report.CoreMutants, len(ofRuntime), s.report.RuntimeMutants, killed, equivalent), errors.Join(faults...)
}

func (s *session) coreMutants(ctx context.Context) ([]mutant.Result, error) {
	schema, err := mutant.Generate(filepath.Join(s.Root, "core"))
	if err != nil {
		return nil, err
	}
	s.report.CoreMutants = len(schema.Mutants)
	reasons, err := explanations(s.Root, schema, "equivalent.txt")
	if err != nil {
		return nil, err
	}
	return s.try(ctx, "core", schema, sampleOfCore, coreKillers, reasons)
}

func explanations(root string, schema *mutant.Schema, file string) (map[string]string, error) {
	list, err := os.ReadFile(filepath.Join(root, "conformance", "testdata", file))
	if err != nil {
		return nil, err
	}
	return schema.Equivalents(string(list))
}

func (s *session) runtimeMutants(ctx context.Context) ([]mutant.Result, error) {
	schema, err := runtimeSchema(s.Root)
	if err != nil {
		return nil, err
	}
	s.report.RuntimeMutants = len(schema.Mutants)
	reasons, err := explanations(s.Root, schema, "survivors.txt")
	if err != nil {
		return nil, err
	}
	for i, m := range schema.Mutants { // the sample is drawn from each file
		schema.Mutants[i].Function, _, _ = strings.Cut(m.Function, " ")
	}
	results, err := s.try(ctx, "runtime", schema, sampleOfRuntime, runtimeKillers(), reasons)
	for i, r := range results {
		if r.KilledBy != "" { // the scheduler may expose one that mostly survives
			results[i].Equivalent = ""
		}
	}
	return results, err
}

// try runs the killers on a sample of a schema's mutants. reasons explains those that are known to survive.
func (s *session) try(
	ctx context.Context, part string, schema *mutant.Schema, sample int, killers []mutant.Killer, reasons map[string]string,
) ([]mutant.Result, error) {
	chosen, err := s.choose(schema.Mutants, sample)
	if err != nil || len(chosen) == 0 {
		return nil, err
	}
	var bench *mutant.Bench
	if err := s.work(ctx, func() (err error) {
		bench, err = mutant.NewBench(ctx, s.Root, filepath.Join(s.scratch, part), schema.Files, killers)
		if err != nil {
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
		} else if r.Hung {
			s.say("hangs %s: %s", r.KilledBy, r.Name)
		}
		if n := tried.Add(1); n%100 == 0 {
			s.say("mutants of %s: %d of %d", part, n, len(chosen))
		}
		return r, err
	})
}
