package core

// Step applies one command and returns its events, of which there is at least
// one. The state keeps the command's slices, so the caller must not change them.
func (s *State) Step(cmd Command) []Event {
	s.out = nil
	s.earlier = cmd.Earlier
	s.advance(cmd.Time)
	s.apply(&cmd)
	if s.earlier {
		s.leaveAsEarlier()
	}
	s.news.seen.Trim(s.oldestNews)
	s.news.crossed.Trim(s.oldestNews)
	return s.out
}

func (s *State) apply(cmd *Command) {
	switch cmd.Op {
	case OpAttempt, OpClaim:
		s.begin(cmd)
	case OpProceed, OpAnswer, OpTell, OpCancel, OpSettle, OpAcknowledge, OpCompensate:
		s.follow(cmd)
	case OpConfirm, OpApprove, OpReject:
		s.respond(cmd)
	case OpReconsider:
		s.reconsider(cmd)
	case OpStart:
		s.start(cmd)
	case OpGrant:
		s.overrides[Grant{cmd.Origin.Principal, cmd.Role}] = true
		s.emit(act(Granted, cmd))
	case OpRevoke:
		s.revoke(cmd)
	case OpReset:
		s.reset(cmd)
	case OpDisable:
		s.disable(cmd)
	case OpEnable:
		delete(s.disabled, cmd.Origin.Tool)
		s.emit(act(Enabled, cmd))
	case OpHalt:
		s.halt(cmd)
	case OpRestore:
		s.restore(cmd)
	case OpResume:
		s.halted = false
		s.emit(act(Resumed, cmd))
	case OpClose:
		s.close(cmd)
	case OpTick:
		s.emit(Event{Kind: Ticked})
	case OpMigrate:
		s.emit(Event{Kind: Migrated})
	case OpRotate, OpArchive, OpErase, OpCreateToken, OpRevokeToken:
		s.emit(act(noted[cmd.Op], cmd))
	default:
		s.deny(cmd, ReasonUnknownOp)
	}
}

// noted holds the acts that change nothing here, and are only put on record.
var noted = map[Op]Kind{OpRotate: Rotated, OpArchive: Archived, OpErase: Erased, OpCreateToken: TokenCreated, OpRevokeToken: TokenRevoked}

// begin applies a command that makes a call.
func (s *State) begin(cmd *Command) {
	c := &call{Call: Call{ID: cmd.Call, Origin: cmd.Origin, Terms: cmd.Facts.Terms}, since: s.news.count}
	switch {
	case s.calls[c.ID] != nil:
		s.deny(cmd, ReasonCallExists)
	case cmd.Op == OpClaim:
		s.claim(c, cmd)
	default:
		s.attempt(c, cmd)
	}
}

// follow applies a command about a call that exists.
func (s *State) follow(cmd *Command) {
	switch c := s.calls[cmd.Call]; {
	case c == nil:
		s.deny(cmd, ReasonUnknownCall)
	case cmd.Op == OpProceed:
		s.proceed(c, cmd)
	case cmd.Op == OpAnswer:
		s.answer(c, cmd)
	case cmd.Op == OpTell:
		s.tell(c, cmd)
	case cmd.Op == OpCancel:
		s.cancel(c, cmd)
	case cmd.Op == OpSettle:
		s.settle(c, cmd)
	case cmd.Op == OpAcknowledge:
		s.acknowledge(c, cmd)
	default:
		s.compensate(c, cmd)
	}
}

// act returns the event for an operator's act.
func act(kind Kind, cmd *Command) Event {
	return Event{Kind: kind, Origin: cmd.Origin, By: cmd.By, Role: cmd.Role}
}
