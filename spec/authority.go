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

// checkSwitches stops whatever would reach a target: the call itself, and the reads that the gate makes for it.
func (m *Model) checkSwitches(c core.Call, f core.Facts) check {
	return cmp.Or(
		unless(m.s.Halted, core.ReasonHalted),
		unless(overlap(m.s.Disabled, toolNames(c.Origin)), core.ReasonToolDisabled),
		unless(overlap(m.s.Disabled, f.Terms.Readers), core.ReasonToolDisabled),
	)
}

// checkAccess asks whether this caller may use this tool at all.
func (m *Model) checkAccess(c core.Call, f core.Facts) check {
	streak, _ := find(m.s.Streaks, streakOf(c.Origin))
	return cmp.Or(
		unless(f.Unlisted, core.ReasonToolUnlisted),
		unless(streak.Masked, core.ReasonToolMasked),
		unless(f.Irreversible, core.ReasonIrreversible),
		unless(len(m.missingRoles(c.Origin, f.Terms)) > 0, core.ReasonRoleMissing),
	)
}

func checkFault(f core.Facts) check { return check{reason: f.Fault} }

// checkOperators is what refuses a call in shadow mode too.
func (m *Model) checkOperators(c core.Call, f core.Facts) check {
	revoked := slices.ContainsFunc(m.missingRoles(c.Origin, f.Terms), func(r core.Role) bool { return m.revoked(c.Origin.Principal, r) })
	return cmp.Or(m.checkSwitches(c, f), unless(revoked, core.ReasonRoleMissing), checkFault(f))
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

// room is what is left of a limit, after the charges under its key and its former keys. It stops counting below
// zero, so no sum overflows.
func (m *Model) room(c core.Call, l core.Limit) core.Amount {
	left := l.Max
	for _, x := range m.s.Charges {
		counts := x.Key == l.Key || slices.Contains(l.Former, x.Key)
		if left >= 0 && counts && x.Run == scope(c, l) && !x.Released {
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
		if l.Amount > 0 {
			m.s.Charges = append(m.s.Charges, core.Charge{Call: c.ID, Key: l.Key, Run: scope(c, l), Amount: l.Amount, Window: l.Window})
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

// payer returns the call under which c's charges are filed: itself, or the first that it continues.
func payer(c core.Call) core.CallID { return cmp.Or(c.Root, c.ID) }

// startWindows lets a charge count while any call that it covers may still act, and for a window after that.
func (m *Model) startWindows(c core.Call) {
	if slices.ContainsFunc(m.s.Calls, func(w core.Call) bool { return payer(w) == payer(c) && (live(w) || blocks(w)) }) {
		return
	}
	for i, x := range m.s.Charges {
		if x.Call == payer(c) && x.Window != 0 {
			m.s.Charges[i].Expires = m.after(x.Window)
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
	if len(f.Terms.Steps) == 0 {
		return pass
	}
	pending := m.stepping(c.Origin.Run)
	return cmp.Or(
		unless(len(m.onward(c.Origin.Run, f.Terms.Steps)) == 0, core.ReasonWorkflow),
		blaming(pending, unless(f.Terms.Effect && len(pending) > 0, core.ReasonWorkflow)),
	)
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

func precedentOf(c core.Call, id core.CallID) core.Precedent {
	return core.Precedent{Run: c.Origin.Run, Tool: c.Terms.Precedent, Call: id}
}

// setPrecedent counts a call from its dispatch on, since one that takes no step may have its effect all the same.
func (m *Model) setPrecedent(c core.Call) {
	if c.Terms.Precedent != "" {
		m.s.Precedents = union(m.s.Precedents, precedentOf(c, c.ID))
	}
}

// reviewPrecedent lifts the precedent of a call that is known to have stopped. Any other keeps its call's id only
// while a settlement may still lift it.
func (m *Model) reviewPrecedent(c core.Call) {
	if c.Terms.Precedent == "" {
		return
	}
	own := precedentOf(c, c.ID)
	stays := c.Target != core.TargetStopped && (slices.Contains(m.s.Precedents, own) || c.Contradicted)
	kept := precedentOf(c, 0)
	if c.Terms.Effect && c.Target == core.TargetUnknown {
		kept = own
	}
	remove(&m.s.Precedents, func(p core.Precedent) bool { return p == own })
	if stays {
		m.s.Precedents = union(m.s.Precedents, kept)
	}
}

// checkClaims enforces "never T after O". A call that is sent again is not barred by its own first sending.
func (m *Model) checkClaims(c core.Call, f core.Facts, again bool) check {
	barring := filter(f.NotAfter, func(tool core.ToolID) bool { return !again || tool != f.Terms.Precedent })
	bars := func(p core.Precedent) bool { return p.Run == c.Origin.Run && slices.Contains(barring, p.Tool) }
	return unless(slices.ContainsFunc(m.s.Precedents, bars), core.ReasonWorkflow)
}
