package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/conformance/internal/claims"
	"github.com/interlock-gate/interlock/conformance/internal/differential"
	"github.com/interlock-gate/interlock/fuzz"
)

// differential is the link that compares core with the model on random commands. A failure is saved as a test.
func (s *session) differential(ctx context.Context) (string, error) {
	var tally *differential.Tally
	err := s.work(ctx, func() (err error) {
		tally, err = differential.Run(ctx, s.Seed, s.effort(1_000_000), func(done int) { s.say("differential: %d operations", done) })
		return err
	})
	if failure, ok := errors.AsType[*differential.Failure](err); ok {
		name := filepath.Join(s.Root, "conformance", "testdata", "scenarios", fmt.Sprintf("seed_%d.txt", s.Seed))
		return "", errors.Join(fmt.Errorf("%w\nthe case is now a test: %s", err, name), writeScript(name, failure.Script))
	}
	if err != nil {
		return "", err
	}
	s.report.Differential = tally
	s.say("event kinds: %s", counts(tally.Kinds))
	s.say("reasons: %s", counts(tally.Reasons))
	return fmt.Sprintf("%d operations in %d runs; %d of %d writes admitted", tally.Operations, tally.Runs, tally.Admitted, tally.Writes),
		tally.Shortfall(s.Root)
}

func counts[K ~string](of map[K]int) (text string) {
	for _, key := range slices.Sorted(maps.Keys(of)) {
		text += fmt.Sprintf("%s=%d ", key, of[key])
	}
	return text
}

// fuzz shares out what is left of the budget, and gives no target less than ten seconds.
func (s *session) fuzz(ctx context.Context) (string, error) {
	targets, err := fuzz.Targets(ctx, s.Root)
	if err != nil || len(targets) == 0 {
		return "", errors.Join(err, errors.New("found no fuzz target"))
	}
	share := max((s.Budget-time.Since(s.start))/time.Duration(len(targets)), 10*time.Second).Round(time.Second)
	for _, target := range targets {
		s.say("fuzzing %s in %s for %v", target.Name, target.Package, share)
		err = errors.Join(err, target.Run(ctx, s.Root, share))
	}
	return fmt.Sprintf("%d targets, %v each", len(targets), share), err
}

// workflows is the link that draws workflows, has the policy's loader prove their claims, and tries to break those in core.
func (s *session) workflows(ctx context.Context) (string, error) {
	var tally claims.Tally
	err := s.work(ctx, func() (err error) {
		tally, err = claims.Check(ctx, s.Seed, s.effort(1000))
		return err
	})
	return fmt.Sprintf("%d workflows with %d proved claims; %d calls sent, %d of them beside another; by steps alone, %d claims break",
		tally.Workflows, tally.Claims, tally.Sent, tally.Overlapping, tally.BrokenBySteps), err
}
