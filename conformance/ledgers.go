package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/interlock-gate/interlock/conformance/internal/broken"
	"github.com/interlock-gate/interlock/conformance/internal/linear"
	"github.com/interlock-gate/interlock/conformance/internal/tour"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/trace"
)

// A ledger is one that the real gate wrote, in dir.
type ledger struct {
	name, dir string
	export    []byte
}

// writeLedgers has the real gate write the ledgers that two links check. The first is that of processes which race,
// and of which one is killed.
func (s *session) writeLedgers(ctx context.Context) (ledgers []ledger, err error) {
	err = s.work(ctx, func() (err error) {
		l := ledger{name: "racing processes", dir: filepath.Join(s.scratch, "traced")}
		race := linear.Race{At: trace.Location{Dir: l.dir}, Seed: s.Seed, Histories: 4, Processes: 2, KillEvery: 3}
		if _, err := race.Run(ctx); err != nil {
			return err
		}
		l.export, err = tour.Export(l.dir)
		ledgers = append(ledgers, l)
		for _, scene := range tour.Scenes() {
			if err == nil {
				l = ledger{name: "the scene on " + scene.Name, dir: filepath.Join(s.scratch, "scenes", scene.Name)}
				l.export, err = scene.Play(ctx, l.dir)
				ledgers = append(ledgers, l)
			}
		}
		return err
	})
	return ledgers, err
}

// monitors is the link that runs the monitors on real ledgers, which they must accept, and on those of broken
// gates, which they must reject.
func (s *session) monitors(ctx context.Context) (string, error) {
	ledgers, err := s.ledgers()
	if err != nil {
		return "", err
	}
	cases, total := map[string]int{}, 0
	for _, l := range ledgers {
		key, err := os.ReadFile(filepath.Join(l.dir, "key.pub"))
		if err != nil {
			return "", err
		}
		summary, err := audit.Export(bytes.NewReader(l.export), audit.Options{Key: string(key)})
		if err != nil {
			return "", fmt.Errorf("the ledger of %s: %w", l.name, err)
		}
		for _, c := range summary.Invariants {
			cases[c.Invariant] += c.Cases
			total += c.Cases
		}
	}
	for invariant, n := range cases {
		if n == 0 {
			err = errors.Join(err, errors.New("no real ledger has a case of "+invariant))
		}
	}
	s.report.Monitored = cases
	err = errors.Join(err, s.work(ctx, func() (err error) {
		s.report.Broken, err = broken.Check(ctx, s.Root, filepath.Join(s.scratch, "broken"))
		return err
	}))
	return fmt.Sprintf("%d cases of %d invariants in %d real ledgers; %d broken gates rejected",
		total, len(cases), len(ledgers), len(s.report.Broken)), err
}
