// Package grade says, for each write in a recorded run, which read supported
// it, or why none did. The decisions are core's, on the facts of the same
// policy as a live gate's. This package supplies what a recording lacks, and
// tells apart the ways in which evidence can be missing.
package grade

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
)

// Options say how to grade, and where the results go. They come as they are made.
type Options struct {
	// Now is the time of runs that give none.
	Now      core.Time
	Baseline Baseline
	// Timelines has each Run keep its Steps.
	Timelines bool
	// AgentsOnly says that the policy is the coding agents' preset, and that nobody chose it for any other log.
	AgentsOnly bool

	OnWrite   func(*Write)
	OnRun     func(*Run)
	OnProblem func(runs.Problem)
	// OnNoCall, if set, hears of a file in which no tool call was found.
	OnNoCall func(file string)
}

// Grader grades files one after another.
type Grader struct {
	Summary Summary

	policy  *policy.Policy
	creates bool // the policy has a "may_create"
	options Options
	file    string
	count   int // of the file's runs
	// The present world: runs that share records.
	replay *replay
	ledger *ledger
	open   map[*Run]bool
	// clockless says that the file was reported for lacking a time, and foreign for lacking a policy.
	clockless, foreign bool
}

// New returns a grader that applies the policy in receipts mode.
func New(p *policy.Policy, options Options) *Grader {
	recorded := *p
	recorded.Receipts, recorded.Shadow = true, true
	return &Grader{policy: &recorded, creates: p.MayCreate(), options: options, Summary: newSummary(), open: map[*Run]bool{}}
}

// Read grades one stream.
func (g *Grader) Read(ctx context.Context, name string, source io.Reader) {
	g.file = name
	g.count = 0
	g.clockless = false
	g.foreign = false
	before := g.Summary.Calls + g.Summary.Problems
	runs.Read(ctx, name, source, sink{g}, g.policy.Tools[agent.HashFile] != nil)
	if g.Summary.Calls+g.Summary.Problems == before && g.options.OnNoCall != nil {
		g.options.OnNoCall(name)
	}
}

// Path grades a file, or the recordings below a folder, except those for which skip holds.
func (g *Grader) Path(ctx context.Context, root string, skip func(path string) bool) {
	runs.Walk(ctx, root, skip, g.problem, func(path string, f io.Reader) { g.Read(ctx, path, f) })
}

func (g *Grader) problem(p runs.Problem) {
	g.Summary.Problems++
	g.options.OnProblem(p)
}

// begin starts a run, and names it if the recording does not.
func (g *Grader) begin(from runs.Run) *Run {
	g.count++
	r := &Run{
		Name:     from.Name,
		File:     g.file,
		Line:     from.At.Line,
		Success:  from.Success,
		number:   g.count,
		identity: from.Name,
		timeline: g.options.Timelines,
	}
	if r.Name == "" {
		r.Name = fmt.Sprintf("%s#%d", filepath.Base(g.file), g.count)
	}
	g.open[r] = true
	return r
}

// conclude publishes a write whose end is known, or never will be.
func (g *Grader) conclude(r *Run, w *Write) {
	w.Violation = w.Verdict.violation()
	if w.Violation {
		w.Fingerprint = fingerprint(r.identity, w)
		w.Known = g.options.Baseline.take(w.Fingerprint)
	}
	r.count(w)
	g.Summary.addWrite(r, w)
	g.options.OnWrite(w)
}

func (g *Grader) end(r *Run) {
	delete(g.open, r)
	g.Summary.Calls += r.calls
	g.Summary.addRun(r)
	g.options.OnRun(r)
	r.memory, r.Steps = memory{}, nil
}

// sink keeps the reader's interface out of the Grader's.
type sink struct{ *Grader }

func (s sink) Problem(p runs.Problem) { s.problem(p) }

func (s sink) Skipped() { s.Summary.Skipped++ }

// Reset ends all that is open, since what follows shares no records with it.
func (s sink) Reset() {
	if s.replay != nil {
		s.replay.abandon(func(*pendingCall) bool { return true })
	}
	if s.ledger != nil {
		s.ledger.abandon()
	}
	for _, r := range slices.SortedFunc(maps.Keys(s.open), func(a, b *Run) int { return a.number - b.number }) {
		s.end(r)
	}
	s.replay, s.ledger = nil, nil
}
