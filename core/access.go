package core

import "slices"

// Holds reports whether the principal holds the role now, under the policy.
func (s *State) Holds(policy PolicyName, who Principal, role Role) bool {
	if held, decided := s.overrides[Grant{who, role}]; decided {
		return held
	}
	return slices.Contains(s.seeds[policy], Grant{who, role})
}

func (s *State) entitled(o Origin, roles []Role) bool {
	return len(roles) == 0 || slices.ContainsFunc(roles, func(r Role) bool { return s.Holds(o.Policy, o.Principal, r) })
}

func (s *State) checkAccess(c *call, f *Facts) Reason {
	switch {
	case s.halted:
		return ReasonHalted
	case f.Unlisted:
		return ReasonToolUnlisted
	case s.disabled[c.Origin.Tool]:
		return ReasonToolDisabled
	case s.Masked(c.Origin.Run, c.Origin.Tool):
		return ReasonToolMasked
	case f.Irreversible:
		return ReasonIrreversible
	case !s.entitled(c.Origin, f.Terms.Roles):
		return ReasonRoleMissing
	default:
		return ""
	}
}

// checkOperators is what refuses a call in shadow mode too.
func (s *State) checkOperators(c *call, f *Facts) Reason {
	overridden := func(r Role) bool {
		_, decided := s.overrides[Grant{c.Origin.Principal, r}]
		return decided
	}
	switch {
	case s.halted:
		return ReasonHalted
	case s.disabled[c.Origin.Tool]:
		return ReasonToolDisabled
	case slices.ContainsFunc(f.Terms.Roles, overridden) && !s.entitled(c.Origin, f.Terms.Roles):
		return ReasonRoleMissing
	default:
		return f.Fault
	}
}

// Masked reports whether the tool has been taken from the run.
func (s *State) Masked(run RunID, tool ToolID) bool { return s.streaks[run][tool].Masked }

// tally counts an answer towards masking. A failure that is not empty counts
// for nothing.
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
