// Package differential drives core and the model with the same random commands, and fails where they differ or a
// monitor objects. It is the link "differential" of `make verify`, and reaches states far larger than TLC can.
package differential

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/conformance/internal/script"
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/monitor"
	"github.com/interlock-gate/interlock/spec"
	"github.com/interlock-gate/interlock/trace"
)

const (
	meanLength   = 250 // commands in a run
	runsInABatch = 20
	auditEvery   = 48  // commands between comparisons of the whole state and the queries
	restoreEvery = 150 // commands between snapshots of core
)

// Failure is a shrunk run on which core and the model differ, or break an invariant.
type Failure struct {
	Seed   uint64
	Script []script.Step
	Cause  error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d, shrunk to %d commands: %v", f.Seed, len(f.Script), f.Cause)
}

// Run compares at least the given number of operations. It sets rapid's flags,
// so only one may run at a time. Its error may be a *Failure.
func Run(ctx context.Context, seed uint64, operations int, progress func(done int)) (*Tally, error) {
	return run(ctx, seed, operations, progress, pair.New)
}

func run(ctx context.Context, seed uint64, operations int, progress func(int), newPair func() *pair.Pair) (*Tally, error) {
	if !testing.Testing() { // rapid consults the flags of package testing
		testing.Init()
		if err := flag.CommandLine.Parse(nil); err != nil {
			return nil, err
		}
	}
	tally := newTally()
	seeds := rand.New(rand.NewPCG(seed, 0))
	for fifths := 1; tally.Operations < operations; {
		if tally.Operations*5 >= fifths*operations {
			progress(tally.Operations)
			fifths++
		}
		err := errors.Join(ctx.Err(), flag.Set("rapid.seed", strconv.FormatUint(seeds.Uint64()|1, 10)),
			flag.Set("rapid.nofailfile", "true"),
			flag.Set("rapid.checks", strconv.Itoa(runsInABatch)), flag.Set("rapid.steps", strconv.Itoa(meanLength)))
		if err != nil {
			return nil, err
		}
		var last *trial
		var verdict quiet
		rapid.Check(&verdict, func(t *rapid.T) {
			last = newTrial(newPair)
			last.play(t, tally)
		})
		if verdict.failed { // rapid has just played the shrunk run once more
			return tally, shrink(seed, last, newPair)
		}
	}
	return tally, nil
}

type trial struct {
	*pair.Pair
	monitors *monitor.Monitor
	events   int64
	cmds     []core.Command
	err      error
}

func newTrial(newPair func() *pair.Pair) *trial {
	return &trial{Pair: newPair(), monitors: monitor.New()}
}

// play draws one number for each command, from which its choices follow, so
// that rapid can drop a command without upsetting the others.
func (r *trial) play(t *rapid.T, tally *Tally) {
	numbers := rapid.Uint64()
	scene := numbers.Draw(t, "scene")*31 + numbers.Draw(t, "scene")*1_000_003 + numbers.Draw(t, "scene")<<32
	dice := rand.NewPCG(scene, 0)
	g := fuzz.NewGenerator(rand.New(dice).IntN)
	if scene%5 == 0 {
		g.StartEarlier(meanLength / 3)
	}
	t.Repeat(map[string]func(*rapid.T){"command": func(t *rapid.T) {
		dice.Seed(scene, numbers.Draw(t, "choices")*1_000_003+numbers.Draw(t, "choices"))
		cmd := g.Next()
		events := r.step(cmd, len(r.cmds)%auditEvery == auditEvery-1)
		if r.err != nil {
			t.Fatal("the run fails")
		}
		g.Observe(events)
		tally.count(cmd, events)
	}})
	r.finish()
	if r.err != nil {
		t.Fatal("the run fails")
	}
	tally.finish(r.monitors.Counts())
}

func (r *trial) catch() {
	if cause := recover(); cause != nil {
		r.err = fmt.Errorf("panic: %v", cause)
	}
}

// step applies one command. Now and then it first restores core from a snapshot, so that snapshots are checked too.
func (r *trial) step(cmd core.Command, compare bool) (events []core.Event) {
	defer r.catch()
	r.cmds = append(r.cmds, cmd)
	if len(r.cmds)%restoreEvery == 0 {
		r.Restore()
	}
	if compare {
		r.err = r.Audit(cmd)
	}
	if r.err == nil {
		events, r.err = r.Step(cmd)
	}
	if r.err == nil {
		r.err = r.monitors.Step(audit.Observed(trace.Step{Seq: r.events + 1, Command: cmd, Events: events}))
		r.events += int64(len(events))
	}
	return events
}

func (r *trial) finish() {
	defer r.catch()
	want := pair.Canonical(r.Model.View())
	if diff := cmp.Diff(want, pair.Canonical(r.Core.View())); diff != "" {
		r.err = fmt.Errorf("state (-model +core):\n%s", diff)
		return
	}
	r.err = errors.Join(pair.Differ("state (-model +restored)", want, pair.Canonical(core.Restore(r.Core.View()).View())), r.Drain())
}

// shrink goes on where rapid stops. Rapid shrinks choices, whose meaning
// depends on the commands before them; this drops the commands themselves.
func shrink(seed uint64, failed *trial, newPair func() *pair.Pair) *Failure {
	wanted := flag.Lookup("rapid.shrinktime").Value.String() != "0s"
	for before := 0; wanted && len(failed.cmds) != before; { // a drop can make an earlier one possible
		before = len(failed.cmds)
		for i := before - 1; i >= 0; i = min(i, len(failed.cmds)) - 1 {
			if shorter := replay(slices.Delete(slices.Clone(failed.cmds), i, i+1), newPair); shorter.err != nil {
				failed = shorter
			}
		}
	}
	f := &Failure{Seed: seed, Cause: failed.err}
	model := spec.New()
	for _, cmd := range failed.cmds {
		f.Script = append(f.Script, script.Step{Command: cmd, Events: script.Describe(model.Step(cmd))})
	}
	return f
}

func replay(cmds []core.Command, newPair func() *pair.Pair) *trial {
	r := newTrial(newPair)
	for i, cmd := range cmds {
		r.step(cmd, i == len(cmds)-1)
		if r.err != nil {
			return r
		}
	}
	r.finish()
	return r
}

// quiet is the rapid.TB of a run that reports for itself.
type quiet struct{ failed bool }

func (*quiet) Helper()                 {}
func (*quiet) Name() string            { return "differential" }
func (*quiet) Log(...any)              {}
func (*quiet) Logf(string, ...any)     {}
func (q *quiet) Skip(...any)           { q.Fail() }
func (q *quiet) Skipf(string, ...any)  { q.Fail() }
func (q *quiet) SkipNow()              { q.Fail() }
func (q *quiet) Error(...any)          { q.Fail() }
func (q *quiet) Errorf(string, ...any) { q.Fail() }
func (q *quiet) Fatal(...any)          { q.Fail() }
func (q *quiet) Fatalf(string, ...any) { q.Fail() }
func (q *quiet) FailNow()              { q.Fail() }
func (q *quiet) Fail()                 { q.failed = true }
func (q *quiet) Failed() bool          { return q.failed }
