package broken

import (
	"errors"
	"flag"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/monitor"
	"github.com/interlock-gate/interlock/trace"
)

var ledgers = flag.Uint64("ledgers", 10, "how many ledgers TestLedgersVerify writes")

// write puts random commands to a real ledger, whose clock follows the generator's.
func write(at trace.Location, seed uint64) error {
	ledger, err := trace.Open(at, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	g, start := fuzz.NewGenerator(rand.New(rand.NewPCG(seed, 0)).IntN), time.Now()
	for i := 0; i < 300 && err == nil; i++ {
		cmd := g.Next()
		if cmd.Op == core.OpRotate || cmd.Op == core.OpArchive { // a ledger takes these only with a new key or a base
			cmd = core.Command{Op: core.OpTick, Time: cmd.Time}
		}
		if cmd.Origin.Invocation != "" { // a ledger holds it as JSON
			cmd.Origin.Invocation = strconv.Quote(cmd.Origin.Invocation)
		}
		time.Sleep(time.Until(start.Add(time.Duration(cmd.Time) * time.Millisecond)))
		var events []core.Event
		err = ledger.Update(func(tx *trace.Tx) { events = slices.Clone(tx.Step(cmd, trace.Detail{})) })
		for i := range events {
			events[i].Deadline -= core.Time(start.UnixMilli())
		}
		g.Observe(events)
	}
	return errors.Join(err, ledger.Close())
}

// Built with a broken gate this test fails, and Check reads why.
func TestLedgersVerify(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range *ledgers {
			at := trace.Location{Dir: t.TempDir()}
			if err := write(at, seed); err != nil {
				t.Fatal(err)
			}
			r, err := trace.OpenReader(at)
			if err != nil {
				t.Fatal(err)
			}
			_, signatures := audit.Stored(r, audit.Options{SignaturesOnly: true})
			if signatures == nil {
				_, err = audit.Stored(r, audit.Options{})
			}
			err = errors.Join(signatures, err, r.Close())
			if err != nil {
				t.Fatalf("the ledger of seed %d: %v", seed, err)
			}
		}
	})
}

func TestEachMonitorHasABrokenGate(t *testing.T) {
	for _, c := range monitor.New().Counts() {
		if !slices.ContainsFunc(gates, func(g Gate) bool { return g.Invariant == c.Invariant }) {
			t.Errorf("no gate breaks %s", c.Invariant)
		}
	}
}

func TestTheRulesHaveTheCodeThatTheGatesChange(t *testing.T) {
	if _, err := schema("../../.."); err != nil {
		t.Error(err)
	}
}
