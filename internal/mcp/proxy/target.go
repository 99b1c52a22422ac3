package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// target is a session's servers as an engine.Target, for one request or for the
// gate's own calls.
type target struct {
	session *Session
	request *request
	call    *engine.Request
	mu      sync.Mutex
	routes  map[core.ToolID]holding
}

// holding is a tool at a server. The definition is nil unless it was looked up.
type holding struct {
	server     *upstream.Server
	definition value.Object
}

// Target returns the session's servers, for compensations.
func (s *Session) Target() engine.Target { return &target{session: s} }

func clash(name string, a, b *upstream.Server) string {
	return fmt.Sprintf(`the servers %s and %s both have %s; give one a "prefix" in the policy`,
		value.Word(a.Spec.Name), value.Word(b.Spec.Name), value.Word(name))
}

// Route implements engine.Target. A pinned definition is listed anew each time,
// since a server that swaps a tool need not say so.
func (t *target) Route(ctx context.Context, tool core.ToolID, pinned bool) facts.Route {
	if t.request == nil && !t.session.opened() {
		return facts.Route{Down: "The client has yet to make its handshake."}
	}
	h, err := find(ctx, t.session.ready(ctx), string(tool), pinned)
	if err != nil {
		return facts.Route{Down: err.Error() + "."}
	}
	t.mu.Lock()
	if t.routes == nil {
		t.routes = map[core.ToolID]holding{}
	}
	t.routes[tool] = h
	t.mu.Unlock()
	route := facts.Route{Server: h.server.Identity, Down: h.server.Await(ctx)}
	if fault := upstream.HeaderFault(h.definition); fault != "" && h.server.MirrorsArguments() {
		route.Down = "It cannot be called: " + fault + "."
	}
	route.Remote, route.Folders = h.server.Remote, t.session.foldersOf(h.server)
	if pinned && h.definition != nil {
		route.Pin = upstream.Pin(h.definition.With("name", value.Quote(string(tool))))
	}
	return route
}

// Patient implements engine.Target: most MCP servers never answer a call that was cancelled.
func (t *target) Patient() bool { return true }

// opened reports whether the servers take requests that the client did not make.
func (s *Session) opened() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shared() || s.initialized || s.stateless
}

// A lister is Tools or PromptTools.
type lister func(u *upstream.Server, ctx context.Context, fresh bool) ([]value.Object, error)

// lookUp returns a server's definition of the tool that agents know by this name,
// or nil. With an error, it is the last one known.
func lookUp(ctx context.Context, u *upstream.Server, tool string, list lister, fresh bool) (value.Object, error) {
	name, may := strings.CutPrefix(tool, u.Spec.Prefix)
	if !may {
		return nil, nil
	}
	tools, err := list(u, ctx, fresh)
	if i := slices.IndexFunc(tools, func(d value.Object) bool { return d.String("name") == name }); i >= 0 {
		return tools[i], err
	}
	return nil, err
}

// find returns the one server that has a tool. With fresh, that server is asked for the tool's definition anew.
func find(ctx context.Context, servers []*upstream.Server, tool string, fresh bool) (holding, error) {
	sole := only(servers)
	if sole != nil && !fresh && !sole.MirrorsArguments() {
		return holding{server: sole}, nil
	}
	found := make([]holding, len(servers))
	faults := make([]error, len(servers))
	each(servers, func(i int, u *upstream.Server) {
		found[i].server = u
		if len(servers) > 1 {
			found[i].definition, faults[i] = lookUp(ctx, u, tool, (*upstream.Server).PromptTools, false)
		}
	})
	// Only the server that has the tool is waited for, or all of them if none is known to.
	unknown := !slices.ContainsFunc(found, func(h holding) bool { return h.definition != nil })
	each(servers, func(i int, u *upstream.Server) {
		if h := &found[i]; unknown && (len(servers) == 1 || u.Up()) || fresh && h.definition != nil {
			h.definition, faults[i] = lookUp(ctx, u, tool, (*upstream.Server).Tools, fresh)
			if fresh && faults[i] != nil {
				h.definition = nil
			}
		}
	})
	found = slices.DeleteFunc(found, func(h holding) bool { return h.definition == nil })
	switch err := errors.Join(faults...); {
	case len(found) > 1:
		return holding{}, errors.New(clash(tool, found[0].server, found[1].server))
	case len(found) == 1:
		return found[0], nil
	case sole != nil && (err == nil || !fresh):
		return holding{server: sole}, nil
	case err != nil:
		return holding{}, fmt.Errorf("no server that is up has it (%w)", err)
	default:
		return holding{}, errors.New("no server has it")
	}
}

// Send implements engine.Target.
func (t *target) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	t.mu.Lock()
	h := t.routes[out.Tool]
	t.mu.Unlock()
	name := value.Quote(strings.TrimPrefix(string(out.Tool), h.server.Spec.Prefix))
	c := &upstream.Call{Deliver: func(reply upstream.Reply) { deliver(respond(reply, out.Own)) }}
	if h.definition != nil && h.server.MirrorsArguments() {
		c.Header = upstream.Mirrored(h.definition, out.Args)
	}
	if out.Own {
		return h.server.Send(h.server.Own(wire.CallTool, value.Object{}.With("name", name).With("arguments", out.Args)), c)
	}
	r := t.request
	params := r.Params.Without("task").With("name", name)
	if params.Get("arguments").Kind() == '{' || len(out.Args) > len("{}") {
		params = params.With("arguments", out.Args)
	}
	if out.Consented {
		r.consented.Store(&sentCall{out.Call, *t.call})
	}
	if out.Consented && !out.Resumed { // nobody was shown these, and a server that needs them asks again
		params = params.Without("inputResponses").Without("requestState")
	}
	m := r.WithParams(params)
	if offers, had := withoutTasks(m.Meta().Object(wire.MetaCapabilities)); had {
		m = m.WithMeta(wire.MetaCapabilities, offers.Raw())
	}
	c.For = r
	return h.server.Send(m, c)
}

// respond turns a server's reply into the engine's response. A reply that does not say how the call ended leaves it
// in doubt. own says that the gate made the call itself.
func respond(reply upstream.Reply, own bool) engine.Response {
	a := wire.NewToolAnswer(reply.Message)
	a.Doubtful = reply.Doubtful
	switch {
	case reply.Loss == upstream.Unsent:
		return engine.Lost(core.ReplyStopped, a.Read(true).Text)
	case reply.Loss == upstream.TooLarge:
		response := engine.Lost(core.ReplyError, a.Read(true).Text)
		response.Reason = core.ReasonTooLarge
		return response
	case reply.Loss != 0:
		return engine.Lost(core.ReplyDoubt, a.Read(true).Text)
	case a.AsksForInput() && own:
		return engine.Lost(core.ReplyError, "The server asked for input, which the gate cannot give.")
	case a.Unfinished() && !a.AsksForInput():
		return engine.Lost(core.ReplyDoubt,
			"The server's answer does not say how the call ended; it may have made a background task of it.")
	}
	return engine.Response{Answer: a}
}
