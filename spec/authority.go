package spec

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// revoked reports whether an operator has taken the role from the principal.
func (m *Model) revoked(who core.Principal, role core.Role) bool {
	return slices.Contains(m.s.Overrides, core.Override{Grant: core.Grant{Principal: who, Role: role}})
}

// holds reports whether the principal has the role: from an operator, or from the policy and not revoked since.
func (m *Model) holds(policy core.PolicyName, who core.Principal, role core.Role) bool {
	g := core.Grant{Principal: who, Role: role}
	return slices.Contains(m.s.Overrides, core.Override{Grant: g, Held: true}) ||
		slices.Contains(m.s.Seeds, core.Seed{Policy: policy, Grant: g}) && !m.revoked(who, role)
}

// missingRoles looks at a call's two lists of roles, the tool's and the case's. It returns the roles of each list
// of which the caller holds none.
func (m *Model) missingRoles(o core.Origin, t core.Terms) (missing []core.Role) {
	for _, roles := range [][]core.Role{t.Roles, t.CaseRoles} {
		if len(filter(roles, func(r core.Role) bool { return m.holds(cmp.Or(t.Edition, o.Policy), o.Principal, r) })) == 0 {
			missing = append(missing, roles...)
		}
	}
	return missing
}

// toolNames returns the names by which an operator can disable a call.
func toolNames(o core.Origin) []core.ToolID {
	if o.Case != "" {
		return []core.ToolID{o.Tool, core.ToolID(string(o.Tool) + "." + o.Case)}
	}
	return []core.ToolID{o.Tool}
}

// checkAccess is the first entry check: the gate, the tool and the caller.
func (m *Model) checkAccess(c core.Call, f core.Facts) check {
	streak, _ := find(m.s.Streaks, streakOf(c.Origin))
	return cmp.Or(
		unless(m.s.Halted, core.ReasonHalted),
		unless(f.Unlisted, core.ReasonToolUnlisted),
		unless(overlap(m.s.Disabled, toolNames(c.Origin)), core.ReasonToolDisabled),
		unless(streak.Masked, core.ReasonToolMasked),
		unless(f.Irreversible, core.ReasonIrreversible),
		unless(len(m.missingRoles(c.Origin, f.Terms)) > 0, core.ReasonRoleMissing),
	)
}

// checkOperators is what refuses a call in shadow mode too.
func (m *Model) checkOperators(c core.Call, f core.Facts) check {
	revoked := slices.ContainsFunc(m.missingRoles(c.Origin, f.Terms), func(r core.Role) bool { return m.revoked(c.Origin.Principal, r) })
	return cmp.Or(
		unless(m.s.Halted, core.ReasonHalted),
		unless(overlap(m.s.Disabled, toolNames(c.Origin)), core.ReasonToolDisabled),
		unless(revoked, core.ReasonRoleMissing),
		check{reason: f.Fault},
	)
}

func streakOf(o core.Origin) func(core.Streak) bool {
	return func(k core.Streak) bool { return k.Run == o.Run && k.Tool == o.Tool }
}

// tally counts an answer towards masking. A failure that is not empty counts for nothing.
func (m *Model) tally(c core.Call, cmd core.Command) {
	old, _ := find(m.s.Streaks, streakOf(c.Origin))
	switch {
	case c.Terms.MaskAfter == 0 || old.Masked:
	case cmd.Empty:
		count := old.Count + 1
		masked := count >= c.Terms.MaskAfter
		remove(&m.s.Streaks, streakOf(c.Origin))
		m.s.Streaks = append(m.s.Streaks, core.Streak{Run: c.Origin.Run, Tool: c.Origin.Tool, Count: count, Masked: masked})
		if masked {
			m.emitFor(c, core.Event{Kind: core.Masked})
		}
	case cmd.Reply == core.ReplyExecuted:
		remove(&m.s.Streaks, streakOf(c.Origin))
	}
}

// scope returns the run that a limit counts in, or "" for a limit on all of a principal's runs.
func scope(c core.Call, l core.Limit) core.RunID {
	if l.PerRun {
		return c.Origin.Run
	}
	return ""
}

// room is what is left of a limit. It stops counting below zero, so no sum overflows.
func (m *Model) room(c core.Call, l core.Limit) core.Amount {
	left := l.Max
	for _, x := range m.s.Charges {
		if left >= 0 && x.Key == l.Key && x.Run == scope(c, l) && !x.Released {
			left -= x.Amount
		}
	}
	return left
}

// checkLimits passes a call that was sent before: it has been charged.
func (m *Model) checkLimits(c core.Call, f core.Facts) check {
	if c.Sent {
		return pass
	}
	return firstOf(f.Limits, func(l core.Limit) check {
		return cmp.Or(unless(l.Amount < 0, core.ReasonBadArguments), unless(l.Amount > m.room(c, l), core.ReasonLimitReached))
	})
}

// charge does not count a call that shadow mode lets past a limit.
func (m *Model) charge(c core.Call, f core.Facts) {
	if c.Sent || m.checkLimits(c, f) != pass {
		return
	}
	for _, l := range f.Limits {
		x := core.Charge{Call: c.ID, Key: l.Key, Run: scope(c, l), Amount: l.Amount}
		if l.Window != 0 {
			x.Expires = m.after(l.Window)
		}
		if l.Amount > 0 {
			m.s.Charges = append(m.s.Charges, x)
		}
	}
}

// recount brings a call's charges in line with what is known of its target. A
// call that was continued stays charged: its continuation may have acted.
func (m *Model) recount(c core.Call) {
	stopped := c.Target == core.TargetStopped && !c.Continued
	remove(&m.s.Charges, func(x core.Charge) bool { return x.Call == c.ID && stopped && c.Answered })
	for i, x := range m.s.Charges {
		if x.Call == c.ID {
			m.s.Charges[i].Released = stopped
		}
	}
}

// onward returns the steps that leave the run's present stage.
func (m *Model) onward(run core.RunID, steps []core.Edge) []core.Edge {
	walk, _ := find(m.s.Walks, func(w core.Walk) bool { return w.Run == run })
	return filter(steps, func(e core.Edge) bool { return e.From == walk.Stage })
}

// stepping lists the writes whose step is pending. The passing of acts_within
// frees records but not the workflow: it does not tell which stage the run is in.
func (m *Model) stepping(run core.RunID) []core.CallID {
	return m.where(func(w core.Call) bool {
		return w.Origin.Run == run && w.Terms.Effect && len(w.Terms.Steps) > 0 &&
			(w.Phase == core.PhaseRunning || inDoubt(w))
	})
}

// checkWorkflow requires a step from the run's stage, and for a write that no other write's step is pending.
func (m *Model) checkWorkflow(c core.Call, f core.Facts) check {
	pending := m.stepping(c.Origin.Run)
	switch {
	case len(f.Terms.Steps) == 0:
		return pass
	case len(m.onward(c.Origin.Run, f.Terms.Steps)) == 0:
		return check{reason: core.ReasonWorkflow}
	case f.Terms.Effect && len(pending) > 0:
		return check{reason: core.ReasonWorkflow, related: pending[0]}
	}
	return pass
}

// takeStep moves the run along the call's edge. A read takes no step while a write's is pending.
func (m *Model) takeStep(c core.Call) {
	run := c.Origin.Run
	edges := m.onward(run, c.Terms.Steps)
	if len(edges) == 0 || !c.Terms.Effect && len(m.stepping(run)) > 0 {
		return
	}
	remove(&m.s.Walks, func(w core.Walk) bool { return w.Run == run })
	if edges[0].To != "" {
		m.s.Walks = append(m.s.Walks, core.Walk{Run: run, Stage: edges[0].To})
	}
}
