package conformance

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock-gate/interlock/conformance/internal/behaviour"
)

// SANY reads all of a module before TLC starts, so traces go to it in batches.
const tracesInABatch = 24

// traces is the link that has TLC accept real ledgers and random runs, and reject doctored ones.
func (s *session) traces(ctx context.Context) (string, error) {
	runner, err := s.tlc()
	if err != nil {
		return "", err
	}
	written, err := s.ledgers()
	if err != nil {
		return "", err
	}
	if s.Export != "" {
		export, err := os.ReadFile(s.Export)
		if err != nil {
			return "", err
		}
		written = append(slices.Clip(written), ledger{name: filepath.Base(s.Export), export: export})
	}
	var ledgers []behaviour.Trace
	for _, l := range written {
		t, err := behaviour.Exported("ledger of "+l.name, bytes.NewReader(l.export))
		if err != nil {
			return "", err
		}
		ledgers = append(ledgers, t)
	}
	all := slices.Clone(ledgers)
	for _, seed := range seeds(s.Seed, s.effort(10)) {
		all = append(all, behaviour.Random(seed, 250))
	}
	all = slices.Concat(all, behaviour.Doctor(ledgers[0]), behaviour.Doctor(all[len(all)-1]))
	batches, err := each(ctx, s, slices.Collect(slices.Chunk(all, tracesInABatch)),
		func(batch []behaviour.Trace) ([]behaviour.Verdict, error) {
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
