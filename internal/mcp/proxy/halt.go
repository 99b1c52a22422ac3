package proxy

import (
	"slices"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

// duringHalt is all that is relayed to a server while the gate is halted, besides the lists. It keeps a client
// connected, so that its calls work again after a resume. Roots are here since a client may be narrowing them.
var duringHalt = []string{wire.Initialize, wire.Discover, wire.Initialized, "ping", "roots/list", "notifications/roots/list_changed"}

// stopped says why a message that is no tool call must not be relayed now, or returns "" if it may be.
func (s *Session) stopped(method string) string {
	if _, isList := listings[method]; isList || slices.Contains(duringHalt, method) {
		return ""
	}
	switch halted, err := s.hub.Engine.Halted(); {
	case err != nil:
		return "unavailable: the gate cannot read its ledger"
	case halted:
		return "policy_rejection: An operator has halted the gate. Stop, and tell the user."
	default:
		return ""
	}
}
