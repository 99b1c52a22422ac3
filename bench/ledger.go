package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/gate"
)

const clients = 64

type charge struct {
	ID      string `json:"id,omitempty"`
	Version int    `json:"version,omitempty"`
	Amount  int    `json:"amount,omitempty"`
	Status  string `json:"status,omitempty"`
}

type order struct {
	ChargeID string `json:"charge_id"`
	Amount   int    `json:"amount"`
	To       string `json:"to"`
}

func (b bench) open(state string) *gate.Gate {
	return must(gate.Open(gate.Config{Policy: []byte(refundPolicy), StateDir: b.path(state)}))
}

// share has the clients do a number of jobs between them.
func share(jobs int, do func(n int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for n := next.Add(1); n <= int64(jobs); n = next.Add(1) {
				do(int(n))
			}
		})
	}
	all.Wait()
}

// durableWrites compares writes through the gate, which share their syncs, with one fsync for each call.
func (b bench) durableWrites() {
	const ours, theirs = 20_000, 3000
	g := b.open("durable")
	journal := must(os.Create(b.path("journal")))
	defer g.Close()
	ping := gate.Wrap(g, "ping", func(context.Context, order) (string, error) { return "done", nil })
	run := g.Run(gate.Caller{})
	took := inTurn(timed(func() {
		share(ours, func(n int) {
			_, _, err := ping(context.Background(), run, order{Amount: n})
			check(err)
		})
	}), timed(func() {
		for range theirs {
			appendAndSync(journal)
		}
	}))
	rate := ours / took[0].Seconds()
	plain := theirs / took[1].Seconds()
	row("durable writes, 64 clients", fmt.Sprintf("%.0f/s", rate), fmt.Sprintf("one fsync a call: %.0f/s", plain), plain/rate, noTarget)
}

// fill writes a ledger of runs that each read and refund 16 charges. It is quick,
// so no handle expires. With closed, the runs end.
func (b bench) fill(state string, events int, closed bool) {
	g := b.open(state)
	defer g.Close()
	read := gate.Wrap(g, "get_charge", func(_ context.Context, o order) (charge, error) {
		return charge{o.ChargeID, 1, 50, "settled"}, nil
	})
	write := gate.Wrap(g, "refund", func(context.Context, order) (string, error) { return "refunded", nil })
	const charges, eventsOfARun = 16, 16 * 6
	share(events/eventsOfARun+1, func(n int) {
		ctx, run := context.Background(), g.Run(gate.Caller{})
		for i := range charges {
			o := order{strconv.Itoa(n*charges + i), 20, "store_credit"}
			_, seen, err := read(ctx, run, o)
			check(err)
			_, _, err = write(ctx, run, o, seen.Handles()...)
			check(err)
		}
		if closed {
			check(run.Close())
		}
	})
}

// run returns a command's time, and its peak memory as last seen while it ran.
func (b bench) run(out io.Writer, args ...string) (took time.Duration, peak float64) {
	cmd := exec.Command(b.interlock, args...)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	start, done := time.Now(), make(chan error)
	check(cmd.Start())
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			check(err)
			return time.Since(start), peak
		case <-time.After(5 * time.Millisecond):
			if now := memory(cmd.Process.Pid, "VmHWM"); now > peak {
				peak = now
			}
		}
	}
}

// longLedgers measures what should not depend on a ledger's length: starting, the console, the hooks and a verifier's memory.
func (b bench) longLedgers() {
	b.fill("10k", 10_000, true)
	b.fill("100k", 100_000, true)
	b.fill("1m", 1_000_000, true)
	start := func(state string) func() time.Duration {
		return func() time.Duration {
			began := time.Now()
			c := b.proxy(state)
			defer c.close()
			c.call("get_charge", `{"charge_id":"C1","size":0}`)
			return time.Since(began)
		}
	}
	took := inTurn(start("1m"), start("10k"))
	compare("start to first answer, 1 million events", took[0], "10,000 events", took[1], 2)
	b.firstScreens()
	b.hooks()

	large := b.verifier("1m", "--signatures-only")
	peak := 0.0
	took = inTurn(func() (took time.Duration) {
		took, peak = large()
		return took
	}, timed(func() {
		file := must(os.Open(b.path("1m.jsonl")))
		defer file.Close()
		must(io.Copy(sha256.New(), file))
	}))
	compare("`ledger verify --signatures-only`, 1 million events", took[0], "SHA-256 of the file", took[1], 10)
	_, smallPeak := b.verifier("100k", "--signatures-only")()
	row("its peak memory", fmt.Sprintf("%.0f MiB", peak/(1<<20)),
		fmt.Sprintf("100,000 events: %.0f MiB", smallPeak/(1<<20)), peak/smallPeak, 1.5)
}

// verifier exports a ledger, and returns a function that verifies the export.
func (b bench) verifier(state string, flags ...string) func() (took time.Duration, peak float64) {
	export := must(os.Create(b.path(state + ".jsonl")))
	defer export.Close()
	b.run(export, "ledger", "export", "--state", b.path(state))
	return func() (time.Duration, float64) {
		return b.run(io.Discard,
			append([]string{"ledger", "verify", "--file", export.Name(), "--key", b.path(state + "/key.pub")}, flags...)...)
	}
}

// leaveInDoubt has 16 principals leave 250 writes each in doubt.
func (b bench) leaveInDoubt(state string) {
	g := must(gate.Open(gate.Config{
		Policy:   []byte("version: 1\nname: lossy\ncut_off_after: 0\ntools: {ping: {writes: []}}"),
		StateDir: b.path(state),
	}))
	defer g.Close()
	ping := gate.Wrap(g, "ping", func(context.Context, order) (string, error) { return "", context.DeadlineExceeded })
	share(4000, func(n int) {
		_, report, _ := ping(context.Background(), g.Run(gate.Caller{Principal: strconv.Itoa(n % 16)}), order{Amount: n})
		if report.Target != "unknown" {
			log.Panicf("a write was not left in doubt: %+v", report)
		}
	})
}

// replays compares a full `ledger verify` with a check of the signatures alone.
func (b bench) replays() {
	const events = 200_000
	b.leaveInDoubt("doubts")
	for _, c := range []struct {
		state, words string
		closed       bool
	}{{"closed", "runs closed", true}, {"open", "no run closed", false}, {"doubts", "4,000 writes in doubt", true}} {
		b.fill(c.state, events, c.closed)
		only := func(verify func() (time.Duration, float64)) func() time.Duration {
			return func() time.Duration {
				took, _ := verify()
				return took / events
			}
		}
		replay, signatures := only(b.verifier(c.state))(), inTurn(only(b.verifier(c.state, "--signatures-only")))[0]
		compareRates("`ledger verify`, events a second, "+c.words, replay, "`--signatures-only`", signatures, 0.1)
	}
}
