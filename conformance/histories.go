package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/interlock-gate/interlock/conformance/internal/linear"
	"github.com/interlock-gate/interlock/conformance/internal/timed"
	"github.com/interlock-gate/interlock/trace"
)

// linearizability is the link that races clients against the real gate, and looks for an order that the model explains.
func (s *session) linearizability(ctx context.Context) (string, error) {
	var races []linear.Race
	for _, seed := range seeds(s.Seed, s.effort(2)) {
		race := linear.Race{At: trace.Location{Dir: filepath.Join(s.scratch, fmt.Sprint("race", seed))}, Seed: seed, Histories: 100}
		if len(races)%5 == 0 {
			race.Processes, race.KillEvery = 3, 10
		}
		races = append(races, race)
	}
	var err, timedErr error
	s.report.Histories, err = each(ctx, s, races, func(race linear.Race) (linear.Counts, error) {
		counts, err := race.Run(ctx)
		if v, ok := errors.AsType[*linear.Violation](err); ok {
			name := fmt.Sprintf("violation-%d.html", race.Seed)
			return counts, errors.Join(fmt.Errorf("%w: see %s", err, name), s.draw(v, name))
		}
		s.say("linearizability: %d histories of seed %d", counts.Histories, race.Seed)
		return counts, err
	})
	var sum linear.Counts
	var across int
	for _, c := range s.report.Histories {
		sum.Histories += c.Histories
		sum.Operations += c.Operations
		sum.Kills += c.Kills
		sum.Writes += c.Writes
		sum.Aborts += c.Aborts
		if c.Processes > 0 {
			across += c.Histories
		}
	}
	if err == nil && (sum.Writes == 0 || sum.Aborts == 0) {
		err = errors.New("the histories hold no write, or no abort")
	}
	summary := fmt.Sprintf("%d histories of %d operations, with %d writes and %d aborts; %d across processes, with %d killed",
		sum.Histories, sum.Operations, sum.Writes, sum.Aborts, across, sum.Kills)
	s.report.Timed, timedErr = s.timedHistories(ctx)
	summary += fmt.Sprintf("; %d more, of %d operations, under a controlled clock", s.report.Timed.Histories, s.report.Timed.Operations)
	err = errors.Join(err, timedErr)
	if racy := s.work(ctx, func() error { return s.catchRacyGate(ctx) }); racy != nil {
		return summary, errors.Join(err, racy)
	}
	return summary + "; the racy gate is caught", err
}

// timedHistories runs a test, since only a test can have a clock of its own.
func (s *session) timedHistories(ctx context.Context) (counts timed.Counts, err error) {
	name := filepath.Join(s.scratch, "timed.json")
	err = s.work(ctx, func() error {
		test := exec.CommandContext(ctx, "go", "test", "-count=1", "-timeout=1h", "./conformance/internal/timed", "-args",
			fmt.Sprint("-seed=", s.Seed), fmt.Sprint("-histories=", s.effort(200)), "-counts="+name)
		test.Dir = s.Root
		if out, err := test.CombinedOutput(); err != nil {
			return fmt.Errorf("under a controlled clock: %w\n%s", err, out)
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &counts)
	})
	return counts, err
}

func (s *session) catchRacyGate(ctx context.Context) error {
	_, err := linear.Race{At: trace.Location{Dir: filepath.Join(s.scratch, "racy")}, Seed: s.Seed, Histories: 500, Racy: true}.Run(ctx)
	v, caught := errors.AsType[*linear.Violation](err)
	if !caught {
		return errors.Join(errors.New("the racy gate was not caught"), err)
	}
	s.say("the racy gate is caught: %v", v)
	s.report.Picture = "racy-gate.html"
	return s.draw(v, s.report.Picture)
}

func (s *session) draw(v *linear.Violation, name string) error {
	var page bytes.Buffer
	if err := v.Draw(&page); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.Out, name), page.Bytes(), 0o644)
}
