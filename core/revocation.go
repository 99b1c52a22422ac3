package core

import "slices"

// sweep records an operator's act, then stops the live calls that it reaches. Both happen in one step, so no such
// call is sent after the act. A call that was sent is aborted. One that was not is refused, as its entry check now
// would.
func (s *State) sweep(e Event, aborted, refused Reason, reaches func(*call) bool) {
	calls := s.all(func(c *call) bool { return c.Live() && reaches(c) })
	for _, c := range calls {
		e.Calls = append(e.Calls, c.ID)
	}
	s.emit(e)
	for _, c := range calls {
		reason := refused
		if c.Sent {
			reason = aborted
		}
		s.stop(c, OutcomeAborted, Event{Reason: reason, By: e.By})
	}
}

// revoke takes a role away, and stops the calls that have no other role to stand on. LetFinish spares those that
// are already running, since to abort them would leave their targets unknown.
func (s *State) revoke(cmd *Command) {
	s.overrides[Grant{cmd.Origin.Principal, cmd.Role}] = false
	s.sweepRole(Revoked, cmd)
}

// reset hands a role back to the policies' say. Where one does not grant it, that is a revocation.
func (s *State) reset(cmd *Command) {
	delete(s.overrides, Grant{cmd.Origin.Principal, cmd.Role})
	s.sweepRole(Reset, cmd)
}

func (s *State) sweepRole(kind Kind, cmd *Command) {
	s.sweep(act(kind, cmd), ReasonRevoked, ReasonRoleMissing, func(c *call) bool {
		return c.Origin.Principal == cmd.Origin.Principal && (!cmd.LetFinish || c.Phase != PhaseRunning) &&
			s.lacking(c.Origin, &c.Terms, func(r Role) bool { return r == cmd.Role })
	})
}

// disable takes a tool, or one case of it, from everyone. It also stops a call whose rechecks are using the tool.
func (s *State) disable(cmd *Command) {
	s.disabled[cmd.Origin.Tool] = true
	s.sweep(act(Disabled, cmd), ReasonDisabled, ReasonToolDisabled, func(c *call) bool {
		return c.Origin.Tool == cmd.Origin.Tool || c.Origin.operation() == cmd.Origin.Tool ||
			c.Phase == PhaseChecking && slices.Contains(c.Terms.Readers, cmd.Origin.Tool)
	})
}

// halt stops every call, and admits none until a resume.
func (s *State) halt(cmd *Command) {
	s.halted = true
	s.sweep(act(Halted, cmd), ReasonHalted, ReasonHalted, func(*call) bool { return true })
}

// restore goes on after events were lost. Any of them may have spent a handle, used a consent or changed a record, so
// nothing that the state still holds of those can be trusted. It halts, since acts may have been lost too.
func (s *State) restore(cmd *Command) {
	s.emit(act(Restored, cmd))
	s.halt(cmd)
	s.voidRecords(keys(s.cohorts))
	clear(s.requests)
	for _, c := range s.calls {
		c.Outdated = c.Outdated || c.Blocks()
		c.Rewritten = c.Rewritten || c.Terms.Compensable
	}
}

// cancel aborts one call. It undoes nothing: that is what a compensation is for.
func (s *State) cancel(c *call, cmd *Command) {
	switch {
	case !c.Live():
		s.deny(cmd, ReasonWrongPhase)
	case cmd.Left:
		s.stop(c, OutcomeAborted, Event{Reason: ReasonCallerLeft, By: cmd.By})
	default:
		s.withdraw(c, cmd.By)
		s.stop(c, OutcomeAborted, Event{Reason: ReasonCancelled, By: cmd.By})
	}
}

// close ends a run, and drops its handles, workflow, streaks, rejections and limits. Its ended calls stay, since a write
// in doubt must go on blocking its records. Its requests stay too, since they belong to the principal.
func (s *State) close(cmd *Command) {
	run := cmd.Origin.Run
	s.sweep(act(Closed, cmd), ReasonCallerLeft, ReasonCallerLeft, func(c *call) bool { return c.Origin.Run == run })
	for _, c := range s.all(func(c *call) bool { return c.Origin.Run == run && c.InDoubt() }) {
		c.Terms.Steps = nil
		s.put(c)
	}
	for _, handles := range s.held[run] {
		for _, h := range slices.Clone(handles) {
			s.forgetHandle(h.Evidence.Handle)
		}
	}
	for _, id := range keys(s.charged[run]) {
		s.dropCharges(id, func(x Charge) bool { return x.Run != "" && x.Run == run })
	}
	delete(s.stages, run)
	delete(s.precedents, run)
	delete(s.streaks, run)
	delete(s.rejections, run)
}
