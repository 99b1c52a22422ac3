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

// switchedOff reports whether an operator has disabled the call's tool, or just its case.
func (s *State) switchedOff(o Origin) bool { return s.disabled[o.Tool] || s.disabled[o.operation()] }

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

// checkAccess is the first entry check: may this caller use this tool at all? It comes first so that a caller who
// may not learns nothing about records from the refusal.
func (s *State) checkAccess(c *call, f *Facts) Reason {
	switch {
	case s.halted:
		return ReasonHalted
	case f.Unlisted:
		return ReasonToolUnlisted
	case s.switchedOff(c.Origin):
		return ReasonToolDisabled
	case s.Masked(c.Origin.Run, c.Origin.Tool):
		return ReasonToolMasked
	case f.Irreversible:
		return ReasonIrreversible
	case s.lacking(c.Origin, &f.Terms, func(Role) bool { return true }):
		return ReasonRoleMissing
	default:
		return ""
	}
}

// checkOperators is the part of the checks that refuses in shadow mode too. Shadow mode suspends the policy, and
// not the operators: a halt or a revocation must stop a call in any mode. A call with a fault cannot be sent
// either.
func (s *State) checkOperators(c *call, f *Facts) Reason {
	overridden := func(r Role) bool {
		_, decided := s.overrides[Grant{c.Origin.Principal, r}]
		return decided
	}
	switch {
	case s.halted:
		return ReasonHalted
	case s.switchedOff(c.Origin):
		return ReasonToolDisabled
	case s.lacking(c.Origin, &f.Terms, overridden):
		return ReasonRoleMissing
	default:
		return f.Fault
	}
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
		s.streaks.set(run, tool, Streak{run, tool, count, count >= c.Terms.MaskAfter})
		if s.Masked(run, tool) {
			s.emitFor(c, Event{Kind: Masked})
		}
	case cmd.Reply == ReplyExecuted:
		s.streaks.unset(run, tool)
	}
}
