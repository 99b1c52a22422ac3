// Package spec is the gate's rules written to be read: a transcription of the
// TLA+ modules in tlaplus/, a file for each module and a function for each
// operator. It keeps no index and searches the whole state for everything.
//
// It shares its types with package core and none of its logic, so that the two
// can be compared (package conformance) and a ledger can be replayed by code
// that did not write it.
package spec

import (
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Model is the state of the rules. It is not safe for concurrent use.
type Model struct {
	// s.Calls is kept in order of id. Slices inside a call or a request are
	// replaced, never changed, so a copy of either is a value.
	s   core.View
	out []core.Event
	// earlier says that the command in hand follows the rules in earlier.go.
	earlier bool
}

// New returns the model of a gate that has seen no command.
func New() *Model { return &Model{} }

// Step applies a command and returns its events, of which there is at least
// one. The model keeps the command's slices: do not change them afterwards.
func (m *Model) Step(cmd core.Command) []core.Event {
	m.out = nil
	m.earlier = cmd.Earlier
	m.advance(cmd.Time)
	m.apply(cmd)
	if m.earlier {
		m.keepEarlierState()
	}
	return m.out
}

// View returns the state. Later steps leave it alone. The slices inside its
// calls and requests are shared with the model: do not change them.
func (m *Model) View() core.View {
	v := m.s
	v.Disabled = filter(v.Disabled, always)
	v.Seeds = filter(v.Seeds, always)
	v.Overrides = filter(v.Overrides, always)
	v.Handles = filter(v.Handles, always)
	v.Calls = filter(v.Calls, always)
	v.Requests = filter(v.Requests, always)
	v.Rejections = filter(v.Rejections, always)
	v.Charges = filter(v.Charges, always)
	v.Walks = filter(v.Walks, always)
	v.Precedents = filter(v.Precedents, always)
	v.Streaks = filter(v.Streaks, always)
	return v
}

// Clone returns a model that goes on from the same state, apart from this one.
func (m *Model) Clone() *Model { return &Model{s: m.View()} }

// advance lets time pass before every command, so an answer that comes at or
// past the ceiling is late, whoever notices first.
func (m *Model) advance(time core.Time) {
	m.s.Now = max(m.s.Now, time)
	now := m.s.Now
	for _, id := range m.where(always) {
		m.age(id)
	}
	remove(&m.s.Calls, func(c core.Call) bool { return forgettable(c) && now >= c.Deadline })
	remove(&m.s.Handles, func(h core.HandleState) bool { return now >= h.Forget })
	remove(&m.s.Requests, func(r core.Request) bool { return now >= r.Expires })
	remove(&m.s.Charges, func(x core.Charge) bool { return x.Expires != 0 && now >= x.Expires })
}

// forgettable spares a call in doubt while it holds records or a workflow step.
func forgettable(c core.Call) bool {
	pending := inDoubt(c) && len(c.Terms.Steps) > 0
	return !live(c) && !blocks(c) && !pending && c.Undo != core.UndoRequested
}

// age gives one call the event that the passing of time has in store for it, if there is one.
func (m *Model) age(id core.CallID) {
	c, _ := m.call(id)
	switch {
	case live(c):
		m.overdue(c)
	case c.Undo == core.UndoRequested && m.s.Now >= c.Patience:
		m.unsent(c, core.ReasonUnclaimed)
	default:
		m.lift(id)
	}
}

// overdue ends a live call whose deadline has come.
func (m *Model) overdue(c core.Call) {
	switch {
	case m.s.Now < c.Deadline:
	case c.Phase == core.PhaseWaiting:
		m.giveUp(c)
	case c.Phase == core.PhaseChecking:
		m.stop(c, core.OutcomeFailed, core.Event{Reason: core.ReasonRecheckFailed})
	default:
		m.stop(c, core.OutcomeTimedOut, core.Event{Reason: core.ReasonCeiling})
	}
}

// recordedAs gives the events of the acts that change nothing.
var recordedAs = map[core.Op]core.Kind{
	core.OpRotate: core.Rotated, core.OpArchive: core.Archived, core.OpErase: core.Erased,
	core.OpCreateToken: core.TokenCreated, core.OpRevokeToken: core.TokenRevoked,
}

func (m *Model) apply(cmd core.Command) {
	switch cmd.Op {
	case core.OpAttempt:
		m.onNewCall(cmd, m.attempt)
	case core.OpClaim:
		m.onNewCall(cmd, m.claim)
	case core.OpProceed:
		m.onCall(cmd, m.proceed)
	case core.OpAnswer:
		m.onCall(cmd, m.answer)
	case core.OpTell:
		m.onCall(cmd, m.tell)
	case core.OpCancel:
		m.onCall(cmd, m.cancel)
	case core.OpSettle:
		m.onCall(cmd, m.settle)
	case core.OpAcknowledge:
		m.onCall(cmd, m.acknowledge)
	case core.OpCompensate:
		m.onCall(cmd, m.compensate)
	case core.OpConfirm, core.OpApprove, core.OpReject:
		m.respond(cmd)
	case core.OpReconsider:
		m.reconsider(cmd)
	case core.OpStart:
		m.start(cmd)
	case core.OpGrant:
		m.override(cmd, true)
		m.emit(act(core.Granted, cmd))
	case core.OpRevoke:
		m.revoke(cmd)
	case core.OpReset:
		m.reset(cmd)
	case core.OpDisable:
		m.disable(cmd)
	case core.OpEnable:
		remove(&m.s.Disabled, func(t core.ToolID) bool { return t == cmd.Origin.Tool })
		m.emit(act(core.Enabled, cmd))
	case core.OpHalt:
		m.halt(cmd)
	case core.OpRestore:
		m.restore(cmd)
	case core.OpResume:
		m.s.Halted = false
		m.emit(act(core.Resumed, cmd))
	case core.OpClose:
		m.closeRun(cmd)
	case core.OpTick:
		m.emit(core.Event{Kind: core.Ticked})
	case core.OpMigrate:
		m.emit(core.Event{Kind: core.Migrated})
	case core.OpRotate, core.OpArchive, core.OpErase, core.OpCreateToken, core.OpRevokeToken:
		m.emit(act(recordedAs[cmd.Op], cmd))
	default:
		m.deny(cmd, core.ReasonUnknownOp)
	}
}

func (m *Model) onNewCall(cmd core.Command, rule func(core.Command)) {
	if _, known := m.call(cmd.Call); known {
		m.deny(cmd, core.ReasonCallExists)
		return
	}
	rule(cmd)
}

func (m *Model) onCall(cmd core.Command, rule func(core.Call, core.Command)) {
	c, known := m.call(cmd.Call)
	if !known {
		m.deny(cmd, core.ReasonUnknownCall)
		return
	}
	rule(c, cmd)
}

// start takes a policy's first grants. A reload moves live calls and open requests to the new edition.
func (m *Model) start(cmd core.Command) {
	names := []core.PolicyName{cmd.Origin.Policy}
	if cmd.Edition != "" {
		names = append(names, cmd.Edition)
	}
	remove(&m.s.Seeds, func(x core.Seed) bool { return slices.Contains(names, x.Policy) })
	for _, name := range names {
		for _, g := range cmd.Grants {
			m.s.Seeds = union(m.s.Seeds, core.Seed{Policy: name, Grant: g})
		}
	}
	replaced := func(edition core.PolicyName) bool { return edition != "" && edition == cmd.Replaces }
	for i, c := range m.s.Calls {
		if live(c) && replaced(c.Terms.Edition) {
			m.s.Calls[i].Terms.Edition = cmd.Edition
		}
	}
	for i, r := range m.s.Requests {
		if replaced(r.Edition) {
			m.s.Requests[i].Edition = cmd.Edition
		}
	}
	m.emit(act(core.Started, cmd))
}
