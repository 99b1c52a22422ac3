package core

// Step applies one command and returns its events, of which there is at least
// one. The state keeps the command's slices, so the caller must not change them.
func (s *State) Step(cmd Command) []Event {
	s.out = make([]Event, 0, 2) // an attempt has two
	s.advance(cmd.Time)
	s.apply(&cmd)
	return s.out
}

func (s *State) apply(cmd *Command) {
	switch cmd.Op {
	case OpAttempt:
		s.onNewCall(cmd, s.attempt)
	case OpClaim:
		s.onNewCall(cmd, s.claim)
	case OpProceed:
		s.onCall(cmd, s.proceed)
	case OpAnswer:
		s.onCall(cmd, s.answer)
	case OpCancel:
		s.onCall(cmd, s.cancel)
	case OpSettle:
		s.onCall(cmd, s.settle)
	case OpCompensate:
		s.onCall(cmd, s.compensate)
	case OpConfirm, OpApprove, OpReject:
		s.respond(cmd)
	case OpStart:
		s.seeds[cmd.Origin.Policy] = cmd.Grants
		s.emit(act(Started, cmd))
	case OpGrant:
		s.overrides[Grant{cmd.Origin.Principal, cmd.Role}] = true
		s.emit(act(Granted, cmd))
	case OpRevoke:
		s.revoke(cmd)
	case OpDisable:
		s.disable(cmd)
	case OpEnable:
		delete(s.disabled, cmd.Origin.Tool)
		s.emit(act(Enabled, cmd))
	case OpHalt:
		s.halt(cmd)
	case OpResume:
		s.halted = false
		s.emit(act(Resumed, cmd))
	case OpClose:
		s.close(cmd)
	case OpTick:
		s.emit(Event{Kind: Ticked})
	default:
		s.deny(cmd, ReasonUnknownOp)
	}
}

func (s *State) onNewCall(cmd *Command, rule func(*call, *Command)) {
	if s.calls[cmd.Call] != nil {
		s.deny(cmd, ReasonCallExists)
		return
	}
	rule(&call{Call: Call{ID: cmd.Call, Origin: cmd.Origin, Terms: cmd.Facts.Terms}}, cmd)
}

func (s *State) onCall(cmd *Command, rule func(*call, *Command)) {
	if s.calls[cmd.Call] == nil {
		s.deny(cmd, ReasonUnknownCall)
		return
	}
	rule(s.calls[cmd.Call], cmd)
}

func act(kind Kind, cmd *Command) Event {
	return Event{Kind: kind, Origin: cmd.Origin, By: cmd.By, Role: cmd.Role}
}
