package fuzz

import (
	"slices"
	"strconv"

	"github.com/interlock-gate/interlock/core"
)

// attempt makes a new call: a repeat of an earlier one, a write if the run has a handle, or a read.
func (g *Generator) attempt() core.Command {
	cmd := core.Command{Op: core.OpAttempt, Call: g.newID(), Origin: origins[g.pick(g.scene.runs)]}
	earlier, repeatable := recent(g, g.calls, func(c *call) bool {
		return c.facts.Terms.Effect && c.origin.Tool != "undo" &&
			(c.target == core.TargetUnknown || c.news == core.Refused || c.facts.Terms.Once && g.oneIn(2) || g.oneIn(6))
	})
	informed := slices.ContainsFunc(g.handles, func(h handle) bool { return g.fresh(h, cmd.Origin.Run) })
	switch {
	case repeatable && g.oneIn(6):
		cmd.Origin.Tool = earlier.origin.Tool
		cmd.Facts = earlier.facts
		if !g.oneIn(4) {
			cmd.Origin = earlier.origin
		}
		if g.oneIn(3) {
			cmd.Facts = g.cite(cmd.Facts, cmd.Origin)
		}
	case informed && !g.oneIn(4), g.oneIn(8):
		g.use(oneOf(g, g.scene.writes...), &cmd)
	default:
		g.use(oneOf(g, g.scene.reads...), &cmd)
	}
	cmd.Origin.Invocation = cmd.Call.String()
	if g.oneIn(8) {
		g.spoil(&cmd.Facts)
	}
	return cmd
}

func (g *Generator) use(t tool, cmd *core.Command) {
	f := g.cite(t.facts, cmd.Origin)
	f.Terms.Fingerprint = core.Digest(string(t.name) + strconv.Itoa(g.pick(2)))
	f.Limits = slices.Clone(f.Limits)
	for i := range f.Limits {
		f.Limits[i].Amount = oneOf[core.Amount](g, 1, 1, 1, 1, 2, 2, 3, 3, 0, 0, 5, -1)
	}
	cmd.Origin.Tool = t.name
	cmd.Origin.Case = t.operation
	cmd.Facts = f
}

// cite gives each need a record and a handle, most often a good one.
func (g *Generator) cite(f core.Facts, o core.Origin) core.Facts {
	f.Needs, f.Offered = slices.Clone(f.Needs), nil
	for i := range f.Needs {
		n, careless := &f.Needs[i], g.oneIn(8)
		h, ok := recent(g, g.handles, func(h handle) bool { return careless || g.fresh(h, o.Run) })
		n.Record, n.From = h.Sighting.Record, h.Handle
		if !ok || g.oneIn(12) {
			n.Record = g.record(o.Policy)
		}
		if g.oneIn(20) {
			n.From = core.Handle{}
		}
		if ok && !f.Receipts && !g.oneIn(20) {
			f.Offered = append(f.Offered, h.Handle)
		}
	}
	if len(g.handles) > 0 && g.oneIn(8) {
		f.Offered = append(f.Offered, oneOf(g, g.handles...).Handle)
	}
	return f
}

// spoil changes the facts as bad arguments or a reloaded policy would.
func (g *Generator) spoil(f *core.Facts) {
	switch g.pick(21) {
	case 0:
		f.Unlisted = true
	case 1:
		f.Irreversible = true
	case 2:
		f.Fault = oneOf(g, core.ReasonBadArguments, core.ReasonDefinitionChanged, core.ReasonLedger,
			core.ReasonUpstream, core.ReasonTooLarge, core.ReasonOverloaded, core.ReasonGateFiles)
	case 3:
		f.Objection = oneOf(g, core.ReasonFieldNotWritable, core.ReasonDestinationNotAllowed, core.ReasonOperationUnlisted)
	case 4:
		f.Unmet = true
	case 5:
		f.Forged, f.Offered = true, nil
	case 6, 7:
		f.Terms.Destination = "elsewhere"
	case 8:
		f.Confirm = !f.Confirm
	case 9:
		f.Approve = oneOf[core.Role](g, "", "approver", "other")
	case 10:
		f.Shadow = !f.Shadow
	case 11:
		f.Terms.Roles = []core.Role{oneOf(g, roles...)}
	case 12:
		f.Terms.Ceiling = core.Span(g.pick(4))
		f.Terms.Keep = core.Span(g.pick(4))
	case 13:
		f.Idempotent = !f.Idempotent
	case 14:
		f.Terms.Steps = []core.Edge{{From: oneOf(g, stages...), To: oneOf(g, stages...)}}
	case 15:
		f.Terms.Compensable = !f.Terms.Compensable
	case 16:
		f.Terms.MaskAfter = g.pick(3)
	case 17:
		f.Terms.Reported = !f.Terms.Reported
	case 18:
		f.Terms.Edition = oneOf(g, editions...)
	case 19:
		f.Terms.Once = f.Terms.Effect && !f.Terms.Once
	default:
		f.Receipts = !f.Receipts
	}
	if g.oneIn(4) {
		g.spoil(f)
	}
}

// advance does what a live call is waiting for.
func (g *Generator) advance(c *call) core.Command {
	switch {
	case g.oneIn(5 * g.scene.trouble):
		return core.Command{Op: core.OpCancel, Call: c.id, By: "boss", Left: g.oneIn(3)}
	case c.news == core.Dispatched:
		return g.answer(c)
	case c.news == core.Held && !g.oneIn(3):
		return g.respond(c.id)
	}
	cmd := core.Command{Op: core.OpProceed, Call: c.id, Facts: c.facts, Origin: core.Origin{Invocation: "again"}}
	if g.oneIn(8) {
		cmd.Facts = g.cite(cmd.Facts, c.origin)
	}
	if g.oneIn(5) {
		g.spoil(&cmd.Facts)
	}
	if g.oneIn(40) {
		cmd.Facts.Terms.Fingerprint = "other"
	}
	for _, n := range cmd.Facts.Needs {
		x := g.sighting(n.Record)
		if n.MayCreate && g.oneIn(2) {
			x.Version.Value = ""
		}
		if !g.oneIn(12) {
			cmd.Found = append(cmd.Found, x)
		}
	}
	return cmd
}

// answer has a call's target answer, mostly with success.
func (g *Generator) answer(c *call) core.Command {
	cmd := core.Command{Op: core.OpAnswer, Call: c.id, Reply: core.ReplyExecuted, Unheard: !g.oneIn(3)}
	effect := c.facts.Terms.Effect
	if g.oneIn(g.scene.trouble) && (effect || g.oneIn(3)) {
		cmd.Reply = oneOf(g, core.ReplyStopped, core.ReplyError, core.ReplyDoubt, core.ReplyInput)
	}
	if !effect || g.oneIn(3) {
		for range oneOf(g, 1, 1, 1, 2, 0) {
			cmd.Found = append(cmd.Found, g.sighting(g.record(c.origin.Policy)))
		}
		cmd.Empty = len(cmd.Found) == 0
	}
	return cmd
}
