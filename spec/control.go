package spec

import (
	"slices"

	"github.com/interlock-gate/interlock/core"
)

func act(kind core.Kind, cmd core.Command) core.Event {
	return core.Event{Kind: kind, Origin: cmd.Origin, By: cmd.By, Role: cmd.Role}
}

// sweep records an act, then stops the calls that it reaches. One that was sent
// is aborted; one that was not is refused as its entry check now would.
func (m *Model) sweep(e core.Event, reaches func(core.Call) bool, aborted, refused core.Reason) {
	e.Calls = m.where(func(c core.Call) bool { return live(c) && reaches(c) })
	m.emit(e)
	for _, id := range e.Calls {
		c, _ := m.call(id)
		reason := refused
		if c.Sent {
			reason = aborted
		}
		m.stop(c, core.OutcomeAborted, core.Event{Reason: reason, By: e.By})
	}
}

// override records an operator's word on a grant, in place of any earlier one.
func (m *Model) override(cmd core.Command, held bool) {
	g := core.Grant{Principal: cmd.Origin.Principal, Role: cmd.Role}
	remove(&m.s.Overrides, func(o core.Override) bool { return o.Grant == g })
	m.s.Overrides = append(m.s.Overrides, core.Override{Grant: g, Held: held})
}

// revoke takes a role away, and stops the calls that have no other to stand on.
func (m *Model) revoke(cmd core.Command) {
	m.override(cmd, false)
	m.stopDependants(core.Revoked, cmd)
}

// reset takes an operator's word on a role away, so that each policy's counts again.
func (m *Model) reset(cmd core.Command) {
	remove(&m.s.Overrides, func(o core.Override) bool {
		return o.Grant == core.Grant{Principal: cmd.Origin.Principal, Role: cmd.Role}
	})
	m.stopDependants(core.Reset, cmd)
}

func (m *Model) stopDependants(kind core.Kind, cmd core.Command) {
	m.sweep(act(kind, cmd), func(c core.Call) bool {
		spared := cmd.LetFinish && c.Phase == core.PhaseRunning
		return c.Origin.Principal == cmd.Origin.Principal && slices.Contains(m.missingRoles(c.Origin, c.Terms), cmd.Role) && !spared
	}, core.ReasonRevoked, core.ReasonRoleMissing)
}

// disable switches a tool off. It stops the tool's calls, and those whose rechecks are calling it.
func (m *Model) disable(cmd core.Command) {
	tool := cmd.Origin.Tool
	m.s.Disabled = union(m.s.Disabled, tool)
	m.sweep(act(core.Disabled, cmd), func(c core.Call) bool {
		return slices.Contains(toolNames(c.Origin), tool) || rechecked(c) && slices.Contains(c.Terms.Readers, tool)
	}, core.ReasonDisabled, core.ReasonToolDisabled)
}

func (m *Model) halt(cmd core.Command) {
	m.s.Halted = true
	m.sweep(act(core.Halted, cmd), always, core.ReasonHalted, core.ReasonHalted)
}

// restore halts, and takes away all that a lost event may have used up or outdated.
func (m *Model) restore(cmd core.Command) {
	m.emit(act(core.Restored, cmd))
	m.halt(cmd)
	for i, c := range m.s.Calls {
		if blocks(c) {
			m.s.Calls[i].Outdated = true
		}
		if c.Terms.Compensable {
			m.s.Calls[i].Rewritten = true
		}
	}
	m.void(always)
	m.s.Requests = nil
}

func (m *Model) cancel(c core.Call, cmd core.Command) {
	switch {
	case !live(c):
		m.deny(cmd, core.ReasonWrongPhase)
	case cmd.Left:
		m.stop(c, core.OutcomeAborted, core.Event{Reason: core.ReasonCallerLeft, By: cmd.By})
	default:
		m.withdraw(c, cmd)
		m.stop(c, core.OutcomeAborted, core.Event{Reason: core.ReasonCancelled, By: cmd.By})
	}
}

// closeRun stops a run's calls and drops its state. Only its ended calls and its requests stay.
func (m *Model) closeRun(cmd core.Command) {
	run := cmd.Origin.Run
	m.sweep(act(core.Closed, cmd), func(c core.Call) bool { return c.Origin.Run == run },
		core.ReasonCallerLeft, core.ReasonCallerLeft)
	for i, c := range m.s.Calls {
		if c.Origin.Run == run && inDoubt(c) {
			m.s.Calls[i].Terms.Steps = nil
		}
	}
	remove(&m.s.Handles, func(h core.HandleState) bool { return h.Run == run })
	remove(&m.s.Rejections, func(x core.Rejection) bool { return x.Run == run })
	remove(&m.s.Walks, func(w core.Walk) bool { return w.Run == run })
	remove(&m.s.Precedents, func(p core.Precedent) bool { return p.Run == run })
	remove(&m.s.Streaks, func(k core.Streak) bool { return k.Run == run })
	remove(&m.s.Charges, func(x core.Charge) bool { return x.Run != "" && x.Run == run })
}
