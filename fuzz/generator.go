// Package fuzz generates command sequences for the gate's rules, and runs the repository's fuzz targets.
//
// Commands that are drawn blindly are nearly all refused. So the [Generator] watches the events, and mostly does
// what a real agent, target or operator would do next. The differential runs and the traces of `make verify` use
// it.
package fuzz

import (
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Generator plays the agents, targets and operators around one gate. It learns
// from the gate's events which calls are out and which handles exist, so that
// most commands make sense and runs go deep. The rest are wrong on purpose.
//
// It keeps to what the runtime guarantees: a call id is used once, a write has
// Effect, and a call's limits have different keys.
type Generator struct {
	pick  func(n int) int
	scene scene
	now   core.Time
	last  core.CallID

	calls    []*call // the latest that got past entry
	handles  []handle
	versions map[core.Record]int
	undo     []core.Command // what would restore the service that operators took away
	pending  core.Command
	earlier  int // how many more commands are of an earlier format
}

// longestLeap is the most that the clock moves between two commands.
const longestLeap = 15

type call struct {
	id       core.CallID
	origin   core.Origin
	facts    core.Facts
	news     core.Kind // its latest event
	deadline core.Time
	target   core.Target
	claims   bool // its compensation waits for a gate
	untold   bool // its caller may not have heard its result
}

func (c *call) live() bool { return c.target == "" }

// unfinished reports whether an ended call may still be answered, settled or compensated.
func (c *call) unfinished() bool {
	return c.target == core.TargetUnknown && (c.facts.Terms.Effect || c.news == core.Ended) ||
		c.target == core.TargetExecuted && c.facts.Terms.Compensable || c.news == core.Settled || c.untold
}

type handle struct {
	core.Evidence
	run     core.RunID
	expires core.Time // zero once it is known to be void
}

func (g *Generator) fresh(h handle, run core.RunID) bool { return h.run == run && g.now <= h.expires }

// NewGenerator returns a generator that makes each choice by calling pick,
// which returns a number from 0 to n-1.
func NewGenerator(pick func(n int) int) *Generator {
	g := &Generator{pick: pick, now: 1, versions: map[core.Record]int{}}
	g.scene = g.newScene()
	for i, policy := range policies {
		g.undo = append(g.undo, core.Command{
			Op: core.OpStart, Origin: core.Origin{Policy: policy}, Grants: firstGrants, Edition: editions[i+1],
		})
	}
	return g
}

// StartEarlier makes the next n commands those of format 2, as at the start of a ledger that was migrated.
func (g *Generator) StartEarlier(n int) { g.earlier = n }

// asEarlier takes from a command what format 2 did not have.
func asEarlier(cmd core.Command) core.Command {
	f := &cmd.Facts
	f.Terms.Readers, f.Terms.Once, f.Terms.Precedent, f.NotAfter = nil, false, "", nil
	f.Limits = slices.Clone(f.Limits)
	for i := range f.Limits {
		f.Limits[i].Former = nil
	}
	if cmd.Op == core.OpTell {
		cmd.Op = core.OpTick
	}
	if cmd.Op == core.OpRestore {
		cmd.Op = core.OpHalt
	}
	cmd.Unheard, cmd.Earlier = false, true
	return cmd
}

func (g *Generator) oneIn(n int) bool { return g.pick(n) == n-1 }

func oneOf[T any](g *Generator, all ...T) T { return all[g.pick(len(all))] }

// recent favours the end of the list. It reports false if nothing matches.
func recent[T any](g *Generator, all []T, match func(T) bool) (chosen T, ok bool) {
	for _, x := range slices.Backward(all) {
		if match(x) {
			chosen, ok = x, true
			if g.pick(2) == 0 {
				break
			}
		}
	}
	return chosen, ok
}

func latest[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }

// Next returns a command. Pass its events to Observe before asking for another.
func (g *Generator) Next() core.Command {
	cmd := g.choose()
	if g.oneIn(g.scene.calm) {
		g.now += core.Time(oneOf(g, 1, 1, 1, 1, 2, 2, 3, 5, longestLeap))
	}
	cmd.Time = g.now
	if g.oneIn(50) {
		cmd.Time = max(1, g.now-3)
	}
	if g.earlier > 0 {
		g.earlier--
		cmd = asEarlier(cmd)
	}
	g.pending = cmd
	return cmd
}

// choose draws the next command. An act that took something away is soon undone, so that the run does not stall.
func (g *Generator) choose() core.Command {
	if len(g.undo) > 0 && (g.last == 0 || g.oneIn(5)) {
		cmd := g.undo[0]
		g.undo = g.undo[1:]
		return cmd
	}
	switch n := g.pick(100); {
	case n < 46:
		if c, ok := recent(g, g.calls, (*call).live); ok {
			return g.advance(c)
		}
	case n < 62:
		if c, ok := recent(g, g.calls, func(c *call) bool { return c.unfinished() || !c.live() && g.oneIn(20) }); ok {
			return g.followUp(c)
		}
	case n < 62+g.scene.meddling:
		return g.operate()
	case n >= 98:
		return g.stray()
	}
	return g.attempt()
}

// Observe takes note of the events of the last command.
func (g *Generator) Observe(events []core.Event) {
	for _, e := range events {
		c := &call{id: e.Call, origin: e.Origin, facts: g.pending.Facts}
		if i := slices.IndexFunc(g.calls, func(c *call) bool { return c.id == e.Call }); i >= 0 {
			c = g.calls[i]
		} else if e.Kind == core.Dispatched || e.Kind == core.Held || e.Kind == core.Rechecking {
			g.calls = append(latest(g.calls, 24), c)
		}
		switch e.Kind {
		case core.Dispatched, core.Held, core.Rechecking, core.Paused, core.Ended, core.Refused, core.Settled:
			c.news = e.Kind
			c.deadline = e.Deadline
			c.target = e.Target
			c.untold = c.facts.Terms.Once && (e.Kind == core.Ended || e.Kind == core.Settled)
		case core.Told:
			c.untold = false
		case core.Compensation:
			c.claims = e.Result == core.ResultRequested
		case core.Denied:
			if e.Reason == core.ReasonUnknownCall {
				g.calls = slices.DeleteFunc(g.calls, func(c *call) bool { return c.id == e.Related })
			}
		default:
		}
		g.noteHandles(e, c.facts.Terms.HandleTTL)
	}
}

// noteHandles keeps the handles that an event issues, and marks those that it makes useless.
func (g *Generator) noteHandles(e core.Event, ttl core.Span) {
	for i, h := range g.handles {
		written := func(n core.Need) bool { return n.Write && n.Record == h.Sighting.Record }
		changed := func(x core.Sighting) bool { return x.Record == h.Sighting.Record && x != h.Sighting }
		if e.Kind == core.Dispatched && slices.ContainsFunc(g.pending.Facts.Needs, written) ||
			e.Kind == core.Ended && slices.ContainsFunc(g.pending.Found, changed) ||
			e.Kind == core.Closed && e.Origin.Run == h.run {
			g.handles[i].expires = 0
		}
	}
	if e.Kind == core.Ended {
		for _, x := range e.Withheld {
			g.handles = append(latest(g.handles, 16), handle{x, e.Origin.Run, 0})
		}
		for _, x := range e.Evidence {
			g.handles = append(latest(g.handles, 16), handle{x, e.Origin.Run, g.now + core.Time(ttl)})
		}
	}
}

func (g *Generator) newID() core.CallID {
	g.last++
	return g.last
}
