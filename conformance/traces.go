package conformance

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock-gate/interlock/conformance/internal/behaviour"
	"github.com/interlock-gate/interlock/conformance/internal/linear"
	"github.com/interlock-gate/interlock/conformance/internal/tour"
	"github.com/interlock-gate/interlock/trace"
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
	all = slices.Concat(all, behaviour.Doctor(ledgers[0]), behaviour.Doctor(all[len(all)-1]))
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

// realLedgers has the real gate write ledgers, and reads their exports. The
// first is that of processes that race, and of which one is killed.
func (s *session) realLedgers(ctx context.Context) (ledgers []behaviour.Trace, err error) {
	add := func(name string, export []byte, err error) error {
		if err != nil {
			return err
		}
		t, err := behaviour.Exported("ledger of "+name, bytes.NewReader(export))
		ledgers = append(ledgers, t)
		return err
	}
	race := linear.Race{At: trace.Location{Dir: filepath.Join(s.scratch, "traced")}, Seed: s.Seed, Histories: 4, Processes: 2, KillEvery: 3}
	if _, err := race.Run(ctx); err != nil {
		return nil, err
	}
	export, err := tour.Export(race.At.Dir)
	if err := add("racing processes", export, err); err != nil {
		return nil, err
	}
	for _, scene := range tour.Scenes() {
		export, err := scene.Play(ctx, filepath.Join(s.scratch, "scenes", scene.Name))
		if err := add("the scene on "+scene.Name, export, err); err != nil {
			return nil, err
		}
	}
	if s.Export != "" {
		export, err = os.ReadFile(s.Export)
		err = add(filepath.Base(s.Export), export, err)
	}
	return ledgers, err
}
