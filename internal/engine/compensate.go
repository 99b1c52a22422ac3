package engine

import (
	"context"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// compensationInvocation stands in the ledger where a compensation has no client's id.
const compensationInvocation = `{"gate":"compensation"}`

// CompensateThrough lets the engine claim compensations for the target's tools.
func (e *Engine) CompensateThrough(target Target) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.undoer = target
}

// claim tries to be the one gate that sends a requested compensation.
func (e *Engine) claim(first core.Call) {
	p := e.Policy()
	t := p.Operation(first.Origin)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.undoer == nil || e.claiming[first.ID] || first.Origin.Policy != p.Name || t == nil || t.Undo == nil {
		return
	}
	e.claiming[first.ID] = true
	origin := core.Origin{
		Run:        e.Run(first.UndoBy, "compensation"),
		Principal:  first.UndoBy,
		Tool:       t.Undo.Tool,
		Invocation: compensationInvocation,
	}
	c := e.newCall(Request{Request: facts.Request{Origin: origin}, Target: e.undoer, own: true})
	e.work.Go(func() {
		claimed := c.parsed.Policy == p && c.claim(first.ID, facts.Executed{Origin: first.Origin, Tool: t})
		e.mu.Lock()
		delete(e.claiming, first.ID)
		e.mu.Unlock()
		if !claimed {
			c.unsubscribe()
		} else if err := c.wait(context.Background()); err != nil {
			c.finish(err)
		} else {
			c.finish(c.run(context.Background()))
			c.leaveListener()
		}
	})
}

// claim derives the compensation of a call and commits it, unless another gate is first.
func (c *activeCall) claim(of core.CallID, first facts.Executed) (claimed bool) {
	e := c.engine
	in := facts.Input{Route: c.req.Target.Route(e.closing, c.req.Origin.Tool, c.parsed.Tool.Pin != "")}
	if in.Route.Down != "" {
		return false // another gate may have the tool
	}
	if e.Ledger.View(func(tx *trace.Tx) {
		in.Now = tx.Wall()
		first.Basis, first.Answer = Executed(tx, of)
	}) != nil {
		return false
	}
	c.decided = facts.Compensation(c.parsed.Policy, first, c.req.Origin, in, e.mac)
	detail := trace.Detail{Contents: trace.Contents{Args: c.decided.Call.Logged(), Note: c.decided.Note}, Under: c.parsed.Policy.Under}
	err := e.Ledger.Update(func(tx *trace.Tx) {
		if now, _ := tx.State().Call(of); now.Undo != core.UndoRequested || e.Policy() != c.parsed.Policy {
			return
		}
		cmd := c.decided.Command(core.OpClaim, tx.NewCall())
		cmd.Of = of
		c.subscribe(cmd.Call)
		events := tx.Step(cmd, detail)
		claimed = events[len(events)-1].Kind == core.Dispatched
	})
	return err == nil && claimed
}
