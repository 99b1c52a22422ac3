package proxy

import (
	"slices"

	"github.com/interlock-gate/interlock/gate/internal/rpc"
	"github.com/interlock-gate/interlock/gate/internal/upstream"
	"github.com/interlock-gate/interlock/gate/internal/value"
)

// sessionMethods belong to a session, so on a shared connection one client's
// would change what the others get.
var sessionMethods = []string{rpc.Initialize, "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}

// dispatch sends what it can at once, and returns the wait for the answer.
func (s *Session) dispatch(r *request) func() rpc.Message {
	switch {
	case r.Method == rpc.CallTool:
		return func() rpc.Message { return s.callTool(r) }
	case s.shared() && slices.Contains(sessionMethods, r.Method):
		return func() rpc.Message {
			return rpc.Error(rpc.Null, rpc.CodeNoMethod, "the revision "+rpc.Stateless+" has no "+r.Method)
		}
	case s.shared():
		return func() rpc.Message { return complete(r, s.relay(r, s.ready(r.ctx))()) }
	}
	servers := s.upstreams()
	if r.Method == rpc.Initialize {
		s.mu.Lock()
		s.initialize = r.Message
		s.mu.Unlock()
	}
	wait := s.relay(r, servers)
	if only(servers) == nil {
		return func() rpc.Message { return complete(r, wait()) }
	}
	return wait
}

func (s *Session) relay(r *request, servers []*upstream.Server) func() rpc.Message {
	var wait func() rpc.Message
	switch {
	case r.Method == rpc.Initialize || r.Method == rpc.Discover:
		return s.introduce(r, servers)
	case r.Method == rpc.Listen:
		return func() rpc.Message { return s.listen(r, servers) }
	case only(servers) == nil:
		wait = func() rpc.Message { return s.spread(r, servers) }
	default:
		pending := servers[0].Begin(r.Message, r)
		wait = func() rpc.Message { return pending.Wait(r.ctx).Message }
	}
	if r.Method == rpc.ListTools {
		return func() rpc.Message { return s.offer(r, wait()) }
	}
	return wait
}

var cacheable = []string{rpc.Discover, rpc.ListTools, "prompts/list", "resources/list", "resources/templates/list", "resources/read"}

// complete adds what the stateless revision requires of a result that the gate
// made, or that came from a server of an earlier revision.
func complete(r *request, m rpc.Message) rpc.Message {
	if r.Revision() == "" {
		return m
	}
	result := m.Result()
	if result == nil || result.Get("resultType") != nil {
		return m
	}
	if result = result.With("resultType", value.Quote("complete")); slices.Contains(cacheable, r.Method) {
		result = uncached(result)
	}
	return m.WithResult(result)
}

func uncached(result value.Object) value.Object {
	return result.With("ttlMs", value.Raw("0")).With("cacheScope", value.Quote("private"))
}
