package proxy

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// sessionMethods belong to a session, so on a shared connection one client's
// would change what the others get.
var sessionMethods = []string{wire.Initialize, "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}

// dispatch sends what it can at once, and returns the wait for the answer.
func (s *Session) dispatch(r *request) func() wire.Message {
	switch {
	case r.Method == wire.CallTool:
		return func() wire.Message { return s.callTool(r) }
	case s.shared() && slices.Contains(sessionMethods, r.Method):
		return func() wire.Message {
			return wire.Error(wire.Null, wire.CodeNoMethod, "the revision "+wire.Stateless+" has no "+r.Method)
		}
	case s.shared():
		return func() wire.Message { return complete(r, s.relay(r, s.ready(r.ctx))()) }
	}
	servers := s.upstreams()
	if r.Method == wire.Initialize {
		s.mu.Lock()
		s.initialize = r.Message
		s.mu.Unlock()
	}
	wait := s.relay(r, servers)
	if only(servers) == nil {
		return func() wire.Message { return complete(r, wait()) }
	}
	return wait
}

// relay passes on a request that is no tool call, and returns a function that waits for its answer.
func (s *Session) relay(r *request, servers []*upstream.Server) func() wire.Message {
	var wait func() wire.Message
	switch why := cmp.Or(s.stopped(r.Method), s.trespass(r, servers)); {
	case why != "":
		return func() wire.Message { return wire.Error(wire.Null, wire.CodeInternal, why) }
	case r.Method == wire.Initialize || r.Method == wire.Discover:
		return s.introduce(r, servers)
	case r.Method == wire.Listen:
		return func() wire.Message { return s.listen(r, servers) }
	case only(servers) == nil:
		wait = func() wire.Message { return s.askServers(r, servers) }
	default:
		pending := servers[0].Begin(r.Message, r)
		wait = func() wire.Message { return pending.Wait(r.ctx).Message }
	}
	if r.Method == wire.ListTools {
		return func() wire.Message { return s.offer(r, wait()) }
	}
	return wait
}

var cacheable = []string{wire.Discover, wire.ListTools, "prompts/list", "resources/list", "resources/templates/list", "resources/read"}

// complete adds what the stateless revision requires of a result that the gate
// made, or that came from a server of an earlier revision.
func complete(r *request, m wire.Message) wire.Message {
	if r.Revision() == "" {
		return m
	}
	result := m.Result()
	if result == nil || result.Get("resultType") != nil {
		return m
	}
	result = result.With("resultType", value.Quote("complete"))
	if slices.Contains(cacheable, r.Method) {
		result = uncached(result)
	}
	return m.WithResult(result)
}

func uncached(result value.Object) value.Object {
	return result.With("ttlMs", value.Raw("0")).With("cacheScope", value.Quote("private"))
}
