package gate_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/gate"
)

var full = flag.Bool("full", false, "run the torture tests at full size")

// A bubble's clock starts in the year 2000, so a ledger that goes from the real
// clock into one, and out again, meets a jump of decades each way.
func TestTortureTheClockJumps(t *testing.T) {
	dir, quick := t.TempDir(), rules{top: "ceiling: 1s\nhandle_ttl: 1h"}
	enter := func(t *testing.T) *world {
		w := newWorld(t, dir)
		w.open(quick)
		return w
	}
	var evidence []string
	synctest.Test(t, func(t *testing.T) {
		w := enter(t)
		defer w.close()
		evidence = w.read("C1")
	})

	w := enter(t)
	w.refused(w.call("refund", args{ID: "C1"}, evidence...), "expired")
	evidence = w.read("C1")
	w.close()

	synctest.Test(t, func(t *testing.T) {
		w := enter(t)
		defer w.close()
		w.executed(w.call("refund", args{ID: "C1"}, evidence...))
		w.is(<-w.hold("C2"), "timed_out unknown ceiling") // the ledger's time runs on
	})
}

func TestTortureSoak(t *testing.T) {
	const stages, callsOfARun = 5, 100
	runs, workers := 50, 10
	if *full {
		runs, workers = 10_000, 50
	}
	g, err := gate.Open(gate.Config{
		StateDir: t.TempDir(),
		Policy:   rules{top: "handle_ttl: 500ms\nlate: 100ms\nkeep: 100ms", refund: "limits: {max: 100, per: run}"}.text(),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	read := gate.Wrap(g, "get_charge", func(_ context.Context, a args) (row, error) { return row{ID: a.ID}, nil })
	write := gate.Wrap(g, "refund", func(context.Context, args) (row, error) { return row{}, nil })
	abandon := gate.Wrap(g, "ping", func(ctx context.Context, _ args) (row, error) { <-ctx.Done(); return row{}, ctx.Err() })
	work := func(name string) {
		run := g.Run(gate.Caller{})
		for n := range callsOfARun / 3 {
			a := args{ID: fmt.Sprint(name, "/", n)}
			_, seen, _ := read(t.Context(), run, a)
			_, first, _ := write(t.Context(), run, a, seen.Handles()...)
			_, second, _ := write(t.Context(), run, a, seen.Handles()...)
			if first.Outcome != "executed" && first.Reason != "expired" || second.Outcome != "refused" {
				t.Errorf("%+v, then %+v", first, second)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, report, _ := abandon(ctx, run, args{}); report.Outcome != "aborted" || run.Close() != nil {
			t.Errorf("%+v", report)
		}
	}
	type level struct{ kibibytes, goroutines, descriptors int }
	var levels []level
	for stage := range stages {
		var all sync.WaitGroup
		for worker := range workers {
			all.Go(func() {
				for n := range runs / stages / workers {
					work(fmt.Sprint(stage, worker, n))
				}
			})
		}
		all.Wait()
		time.Sleep(1100 * time.Millisecond) // past every deadline above
		if err := g.Operator("operator").Resume(); err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		open, _ := os.ReadDir("/dev/fd")
		levels = append(levels, level{int(memory.HeapAlloc >> 10), runtime.NumGoroutine(), len(open)})
	}
	t.Logf("%d calls over %d runs; after each fifth: %+v", runs*callsOfARun, runs, levels)
	if first, last := levels[1], levels[stages-1]; last.kibibytes > first.kibibytes*3/2 ||
		last.goroutines > first.goroutines+2 || last.descriptors > first.descriptors {
		t.Error("it does not level off")
	}
}
