package proxy

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// straggler is how long a handshake waits for the first of several servers.
const straggler = 30 * time.Second

// withoutTasks takes background tasks, whose end the gate would not see, out of
// a peer's capabilities, and reports whether they were in.
func withoutTasks(capabilities value.Object) (value.Object, bool) {
	const tasks = "io.modelcontextprotocol/tasks"
	extensions := capabilities.Object("extensions")
	if extensions.Get(tasks) == nil {
		return capabilities, false
	}
	return capabilities.With("extensions", extensions.Without(tasks).Raw()), true
}

// introduce answers "initialize" or "server/discover" for all the servers.
func (s *Session) introduce(r *request, servers []*upstream.Server) (wait func() wire.Message) {
	var replies []func(context.Context) wire.Message
	for _, u := range servers {
		if r.Method == wire.Initialize && len(servers) > 1 {
			u.Adopt(r.Message, false)
			replies = append(replies, func(ctx context.Context) wire.Message {
				if !u.AwaitStart(ctx) {
					s.hub.Engine.Log.Warn("a server has not made its handshake; its tools are announced once it has", "server", u.Spec.Name)
					return wire.Message{}
				}
				hello, _ := u.Hello()
				return wire.Success(wire.Null, hello)
			})
			continue
		}
		if hello, own := u.Hello(); own && hello != nil {
			replies = append(replies, func(context.Context) wire.Message { return standIn(r, hello) })
			continue
		}
		pending := u.Begin(r.Message, r)
		replies = append(replies, func(ctx context.Context) wire.Message {
			reply := pending.Wait(ctx)
			if reply.Loss != 0 && len(servers) > 1 {
				return wire.Message{}
			}
			return reply.Message
		})
	}
	return func() wire.Message {
		if only(servers) != nil {
			return advertise(replies[0](r.ctx))
		}
		ctx, cancel := context.WithTimeout(r.ctx, straggler)
		defer cancel()
		var results []value.Object
		failure := wire.Error(wire.Null, wire.CodeInternal, "no server is up; the gate's log says why")
		answers := make([]wire.Message, len(servers))
		each(servers, func(i int, _ *upstream.Server) {
			answers[i] = replies[i](ctx)
			if answers[i].Result() != nil {
				time.AfterFunc(upstream.Prompt, cancel) // the others have a little longer
			}
		})
		for _, m := range answers {
			if m.Result() != nil {
				results = append(results, m.Result())
			} else if m.Object != nil {
				failure = m
				if r.Method == wire.Discover {
					return failure // so that the client falls back on a revision that all speak
				}
			}
		}
		if results == nil {
			return failure
		}
		return advertise(wire.Success(wire.Null, combine(r.Method, results)))
	}
}

// standIn answers "server/discover" for a server that needs a session. Such a server can ask nothing of a stateless
// client. So a client that could be asked is told what the server itself would say, and falls back on a session.
func standIn(r *request, hello value.Object) wire.Message {
	offers := r.Meta().Object(wire.MetaCapabilities)
	if offers.Get("roots") != nil || offers.Get("sampling") != nil || offers.Get("elicitation") != nil {
		return wire.Error(wire.Null, wire.CodeNoMethod,
			`the server needs a session to use this client's roots, sampling or elicitation; send "initialize"`)
	}
	capabilities := hello.Object("capabilities")
	if resources := capabilities.Object("resources"); resources != nil {
		capabilities = capabilities.With("resources", resources.Without("subscribe").Raw())
	}
	result := value.Object{}.With("supportedVersions", value.Of([]string{wire.Stateless})).With("capabilities", capabilities.Raw())
	if info := hello.Get("serverInfo"); info != nil {
		result = result.With("_meta", value.Object{}.With(wire.MetaServer, info).Raw())
	}
	if instructions := hello.Get("instructions"); instructions != nil {
		result = result.With("instructions", instructions)
	}
	return wire.Success(wire.Null, result)
}

// advertise promises notices of a changed list, and withholds background tasks.
func advertise(m wire.Message) wire.Message {
	result := m.Result()
	if result == nil {
		return m
	}
	capabilities, _ := withoutTasks(result.Object("capabilities").Without("tasks"))
	if tools := capabilities.Object("tools"); tools != nil {
		capabilities = capabilities.With("tools", tools.With("listChanged", value.Raw("true")).Raw())
	}
	return m.WithResult(result.With("capabilities", capabilities.Raw()))
}

// combine offers what any server can do, in a revision that all speak.
func combine(method string, results []value.Object) value.Object {
	capabilities := value.Raw(`{"tools":{}}`)
	revision := results[0].String("protocolVersion")
	revisions := value.Items(results[0].Get("supportedVersions"))
	var instructions []string
	for _, result := range results {
		capabilities = unite(capabilities, result.Get("capabilities"))
		revision = min(revision, result.String("protocolVersion"))
		revisions = slices.DeleteFunc(revisions, func(v value.Raw) bool {
			return !slices.ContainsFunc(value.Items(result.Get("supportedVersions")), func(w value.Raw) bool {
				return wire.Key(v) == wire.Key(w)
			})
		})
		if text := result.String("instructions"); text != "" {
			instructions = append(instructions, text)
		}
	}
	out := value.Object{}.With("capabilities", capabilities)
	if instructions != nil {
		out = out.With("instructions", value.Quote(strings.Join(instructions, "\n\n")))
	}
	if method == wire.Discover {
		return out.With("supportedVersions", value.List(revisions...)).With("_meta",
			value.Object{}.With(wire.MetaServer, upstream.Self).Raw())
	}
	return out.With("protocolVersion", value.Quote(revision)).With("serverInfo", upstream.Self)
}

// unite merges two servers' capabilities into what either can do.
func unite(a, b value.Raw) value.Raw {
	ours := value.Members(a)
	if a == nil || a.Kind() == 'f' && b != nil {
		return b
	}
	if ours == nil {
		return a
	}
	for _, m := range value.Members(b) {
		ours = ours.With(m.Name, unite(ours.Get(m.Name), m.Value))
	}
	return ours.Raw()
}
