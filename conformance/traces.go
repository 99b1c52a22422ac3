package conformance

import (
	"context"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/conformance/internal/behaviour"
)

// SANY reads all of a module before TLC starts, so traces go to it in batches.
const tracesInABatch = 24

func (s *session) traces(ctx context.Context) (string, error) {
	runner, err := s.tlc()
	if err != nil {
		return "", err
	}
	var ledgers []behaviour.Trace
	if err := s.work(ctx, func() (err error) {
		ledgers, err = s.realLedgers(ctx)
		return err
	}); err != nil {
		return "", err
	}
	all := slices.Clone(ledgers)
	for _, seed := range seeds(s.Seed, s.effort(30)) {
		all = append(all, behaviour.Random(seed, 250))
	}
	all = slices.Concat(all, behaviour.Doctor(all[0]), behaviour.Doctor(all[len(all)-1]))
	batches, err := each(ctx, s, slices.Collect(slices.Chunk(all, tracesInABatch)), func(batch []behaviour.Trace) ([]behaviour.Verdict, error) {
		return behaviour.Validate(ctx, runner, batch)
	})
	s.report.Traces = slices.Concat(batches...)
	var accepted, steps int
	for _, v := range s.report.Traces {
		if v.Accepted {
			accepted, steps = accepted+1, steps+v.Followed
		}
	}
	return fmt.Sprintf("%d traces of %d steps accepted, %d of them real ledgers; %d doctored ones rejected",
		accepted, steps, len(ledgers), len(s.report.Traces)-accepted), err
}
