package fuzz

import "github.com/interlock-gate/interlock/core"

func (g *Generator) respond(id core.CallID) core.Command {
	cmd := oneOf(g, core.Command{Op: core.OpConfirm, By: "user"}, core.Command{Op: core.OpApprove, By: "boss"})
	cmd.Call = id
	if g.oneIn(8) {
		cmd.Op = core.OpReject
	}
	if g.oneIn(10) {
		cmd.Op = core.OpReconsider
	}
	if g.oneIn(4) {
		cmd.By = oneOf(g, people...)
	}
	if second := cmd; cmd.Op == core.OpReject && g.oneIn(2) {
		second.Op = core.OpReconsider
		g.undo = append(g.undo, second)
	}
	return cmd
}

// followUp does what can be done about a call that has ended.
func (g *Generator) followUp(c *call) core.Command {
	if first, ok := recent(g, g.calls, func(c *call) bool { return c.claims }); ok && !g.oneIn(3) {
		return g.claim(first)
	}
	switch n := g.pick(3); {
	case c.news == core.Refused:
		return g.respond(c.id)
	case c.untold && g.oneIn(2):
		return core.Command{Op: core.OpTell, Call: c.id}
	case n == 0:
		return g.answer(c)
	case c.news == core.Settled && g.oneIn(3):
		return core.Command{Op: core.OpAcknowledge, Call: c.id, By: "boss"}
	case c.facts.Terms.Compensable && c.target == core.TargetExecuted, g.oneIn(8):
		return core.Command{Op: core.OpCompensate, Call: c.id, By: "boss", Force: g.oneIn(2), Wait: oneOf[core.Span](g, 6, 1, 15)}
	}
	return core.Command{
		Op: core.OpSettle, Call: c.id, By: "boss",
		Target: oneOf(g, core.TargetExecuted, core.TargetStopped, core.TargetExecuted, core.TargetStopped, core.TargetUnknown),
	}
}

// claim has a gate send a compensation.
func (g *Generator) claim(first *call) core.Command {
	cmd := core.Command{Op: core.OpClaim, Call: g.newID(), Of: first.id, Origin: first.origin}
	cmd.Origin.Tool, cmd.Origin.Principal = "undo", "boss"
	cmd.Facts = core.Facts{
		Terms:      core.Terms{Fingerprint: "undo", Effect: true, Ceiling: 5, HandleTTL: 5, Keep: oneOf[core.Span](g, 20, 3)},
		ActsWithin: oneOf[core.Span](g, 0, 3), Shadow: g.oneIn(8),
	}
	if g.oneIn(10) {
		cmd.Facts.Fault = core.ReasonUpstream
	}
	return cmd
}

// operate draws an operator's act, and plans the act that undoes it.
func (g *Generator) operate() core.Command {
	cmd := core.Command{By: "boss"}
	restore := func(op core.Op) {
		if undo := cmd; !g.oneIn(10) || op != core.OpGrant {
			undo.Op = op
			g.undo = append(g.undo, undo)
		}
	}
	switch g.pick(10) {
	case 0:
		cmd.Op = oneOf(g, core.OpHalt, core.OpHalt, core.OpRestore)
		restore(core.OpResume)
	case 1:
		cmd.Op = core.OpDisable
		cmd.Origin.Tool = oneOf(g, oneOf(g, g.scene.reads, g.scene.writes)...).name + oneOf[core.ToolID](g, "", "", ".a", ".")
		if g.oneIn(6) {
			cmd.Origin.Tool = "undo"
		}
		restore(core.OpEnable)
	case 2, 3, 4:
		grant := oneOf(g, firstGrants[0], oneOf(g, firstGrants...))
		cmd.Op = core.OpRevoke
		cmd.Origin.Principal = grant.Principal
		cmd.Role = grant.Role
		cmd.LetFinish = g.oneIn(3)
		restore(oneOf(g, core.OpGrant, core.OpGrant, core.OpReset))
	case 5:
		cmd.Op = oneOf(g, core.OpGrant, core.OpRevoke, core.OpReset)
		cmd.Origin.Principal = oneOf(g, people...)
		cmd.Role = oneOf(g, "other", "", roles[g.pick(3)])
	case 6:
		cmd.Op = core.OpStart
		cmd.Origin.Policy = oneOf(g, policies...)
		cmd.Grants = firstGrants
		cmd.Edition = oneOf(g, editions...)
		restore(core.OpStart)
		cmd.Replaces = oneOf(g, editions...)
		cmd.Grants = []core.Grant{oneOf(g, firstGrants...), oneOf(g, firstGrants...)}
	case 7, 8:
		cmd.Op = core.OpClose
		if !g.oneIn(10) {
			cmd.Origin.Run = origins[g.pick(g.scene.runs)].Run
		}
	default:
		cmd.Op = oneOf(g, core.OpRotate, core.OpArchive, core.OpErase, core.OpCreateToken, core.OpRevokeToken)
		if g.oneIn(2) {
			cmd = core.Command{Op: oneOf(g, core.OpTick, core.OpMigrate)}
		}
	}
	return cmd
}

// stray aims any command at any call, whatever its phase.
func (g *Generator) stray() core.Command {
	c, ok := recent(g, g.calls, func(*call) bool { return true })
	switch n := g.pick(8); {
	case !ok || n == 0:
		return core.Command{Op: "unheard_of", By: "boss"}
	case n == 1:
		return g.claim(c)
	case n == 2 && c.live() && c.deadline > g.now+longestLeap: // or it might be gone, and its id reused
		return core.Command{Op: oneOf(g, core.OpAttempt, core.OpClaim), Call: c.id, Origin: c.origin, Facts: c.facts}
	}
	cmd := g.answer(c)
	cmd.Op = oneOf(g, core.OpProceed, core.OpAnswer, core.OpTell, core.OpCancel, core.OpCompensate, core.OpSettle, core.OpApprove)
	cmd.Facts = c.facts
	cmd.Target = core.TargetStopped
	cmd.By = oneOf(g, people...)
	return cmd
}
