package core

import (
	"cmp"
	"slices"
)

// Holds reports whether the principal holds the role now, under a policy or an edition of one. An operator's word
// outranks the policy's first grants, or a restart would undo a revocation.
func (s *State) Holds(policy PolicyName, who Principal, role Role) bool {
	if held, decided := s.overrides[Grant{who, role}]; decided {
		return held
	}
	return slices.Contains(s.seeds[policy], Grant{who, role})
}

// lacking reports whether the caller holds none of the roles of the tool, or none of those of its case. It looks
// only at a list that has a role for which match holds, so that a revocation can ask about just its own role.
func (s *State) lacking(o Origin, t *Terms, match func(Role) bool) bool {
	held := func(r Role) bool { return s.Holds(cmp.Or(t.Edition, o.Policy), o.Principal, r) }
	return slices.ContainsFunc([][]Role{t.Roles, t.CaseRoles}, func(roles []Role) bool {
		return slices.ContainsFunc(roles, match) && !slices.ContainsFunc(roles, held)
	})
}

// operation is the name by which an operator disables one case of a tool.
func (o Origin) operation() ToolID {
	if o.Case == "" {
		return o.Tool
	}
	return o.Tool + "." + ToolID(o.Case)
}

// start takes a policy's first grants. On a reload, live calls and open requests move to the new edition, so that a
// role which the reload takes away stops them too.
func (s *State) start(cmd *Command) {
	s.seeds[cmd.Origin.Policy] = cmd.Grants
	if cmd.Edition != "" {
		s.seeds[cmd.Edition] = cmd.Grants
	}
	if cmd.Replaces != "" {
		for _, c := range s.all(func(c *call) bool { return c.Live() && c.Terms.Edition == cmd.Replaces }) {
			c.Terms.Edition = cmd.Edition
		}
		for _, r := range s.requests {
			if r.Edition == cmd.Replaces {
				r.Edition = cmd.Edition
			}
		}
	}
	s.emit(act(Started, cmd))
}

// checkSwitches lets an operator stop whatever would reach a target: the call itself, and the reads that the gate
// makes for it.
func (s *State) checkSwitches(c *call, f *Facts) verdict {
	off := s.disabled[c.Origin.Tool] || s.disabled[c.Origin.operation()] || slices.ContainsFunc(f.Terms.Readers, s.Disabled)
	return cmp.Or(unless(s.halted, ReasonHalted), unless(off, ReasonToolDisabled))
}

// checkAccess asks whether the policy lets this caller use this tool.
func (s *State) checkAccess(c *call, f *Facts) verdict {
	return cmp.Or(
		unless(f.Unlisted, ReasonToolUnlisted),
		unless(s.Masked(c.Origin.Run, c.Origin.Tool), ReasonToolMasked),
		unless(f.Irreversible, ReasonIrreversible),
		unless(s.lacking(c.Origin, &f.Terms, func(Role) bool { return true }), ReasonRoleMissing),
	)
}

// checkOperators is the part of the checks that refuses in shadow mode too. Shadow mode suspends the policy, and
// not the operators: a halt or a revocation must stop a call in any mode. A call with a fault cannot be sent
// either.
func (s *State) checkOperators(c *call, f *Facts) verdict {
	overridden := func(r Role) bool {
		_, decided := s.overrides[Grant{c.Origin.Principal, r}]
		return decided
	}
	return cmp.Or(
		s.checkSwitches(c, f),
		unless(s.lacking(c.Origin, &f.Terms, overridden), ReasonRoleMissing),
		verdict{reason: f.Fault},
	)
}

// Masked reports whether the tool has been taken from the run.
func (s *State) Masked(run RunID, tool ToolID) bool { return s.streaks[run][tool].Masked }

// tally counts an answer towards masking. An agent that keeps finding nothing is guessing at ids, so the tool is
// taken from its run. A failure that is not empty says nothing either way.
func (s *State) tally(c *call, cmd *Command) {
	run, tool := c.Origin.Run, c.Origin.Tool
	switch {
	case c.Terms.MaskAfter == 0 || s.Masked(run, tool):
	case cmd.Empty:
		count := s.streaks[run][tool].Count + 1
		s.streaks.Set(run, tool, Streak{run, tool, count, count >= c.Terms.MaskAfter})
		if s.Masked(run, tool) {
			s.emitFor(c, Event{Kind: Masked})
		}
	case cmd.Reply == ReplyExecuted:
		s.streaks.Unset(run, tool)
	}
}
