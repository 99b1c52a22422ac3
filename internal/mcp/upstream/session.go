package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// lastWithSessions is the revision that the gate asks for on its own account.
const lastWithSessions = "2025-11-25"

// greeting bounds a handshake. A server started through npx may first be downloaded.
const greeting = 60 * time.Second

// session is what a restarted server must be told again.
type session struct {
	initialize, hello wire.Message // the request and its answer
	initialized       bool
	settings          map[string]wire.Message // the log level, and subscriptions
	// own says that the gate made the handshake.
	own bool
	// adopted says that the handshake is repeated until the server takes it, since no client will.
	adopted bool
}

// remember keeps what must be said again to a server that restarts: the handshake, the log level and the subscriptions.
func (s *session) remember(m wire.Message) {
	const most = 1000
	switch m.Method {
	case wire.Initialize:
		*s = session{initialize: m, settings: map[string]wire.Message{}, own: s.own, adopted: s.adopted}
	case wire.Initialized:
		s.initialized = true
	case "logging/setLevel", "resources/subscribe":
		if s.settings != nil && len(s.settings) < most {
			s.settings[m.Params.String("uri")] = m
		}
	case "resources/unsubscribe":
		delete(s.settings, m.Params.String("uri"))
	}
}

// resume repeats the handshake on a new link, and only then opens it to requests.
func (s *Server) resume(l link) {
	ask := func(m wire.Message) Pending {
		replies := make(chan Reply, 1)
		c := &Call{Deliver: func(r Reply) { replies <- r }}
		s.mu.Lock()
		m = s.register(m, c)
		s.mu.Unlock()
		c.transmit(l, m)
		return Pending{c, replies}
	}
	s.mu.Lock()
	initialize := s.session.initialize
	s.mu.Unlock()
	if initialize.Object != nil {
		ctx, cancel := context.WithTimeout(s.life, greeting)
		defer cancel()
		if ask(initialize).Wait(ctx).Result() == nil {
			l.close()
			return
		}
	}
	s.mu.Lock()
	initialized := s.session.initialized
	settings := slices.Collect(maps.Values(s.session.settings))
	if initialized { // and if it is not yet, Notify will find the link
		l.send(wire.New(wire.Initialized, nil), nil)
	}
	s.setLocked(l, "")
	s.mu.Unlock()
	for _, m := range settings {
		ask(m)
	}
	if initialized {
		s.Log.Info("the server is up again")
		s.Receive(Incoming{Message: wire.New(wire.ToolsChanged, nil), From: s, link: l})
	}
}

// OwnMeta is the _meta of the gate's own requests to a server without sessions.
func OwnMeta() value.Object {
	return value.Object{}.With(wire.MetaVersion, value.Quote(wire.Stateless)).With(wire.MetaCapabilities,
		value.Raw("{}")).With(wire.MetaClient, Self)
}

// Self is how the gate names itself to a peer.
var Self = value.Raw(`{"name":"interlock","version":"1"}`)

// Greet opens the connection on the gate's own account, for requests that come
// with no handshake: it asks whether the server is stateless, and else initializes it.
// It returns the name that the server gives itself.
func (s *Server) Greet(ctx context.Context) (name string, err error) {
	ctx, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	probing, stop := context.WithTimeout(ctx, patience) // an older server may never answer
	defer stop()
	probe := s.Begin(wire.New(wire.Discover, value.Object{}.With("_meta", OwnMeta().Raw())), nil).Wait(probing)
	stateless := slices.ContainsFunc(value.Items(probe.Result().Get("supportedVersions")), func(v value.Raw) bool {
		return value.String(v) == wire.Stateless
	})
	s.mu.Lock()
	s.session.own = !stateless
	s.mu.Unlock()
	if stateless {
		return probe.Result().Object("_meta").Object(wire.MetaServer).String("name"), nil
	}
	params := value.Object{}.With("protocolVersion", value.Quote(lastWithSessions)).With("capabilities", value.Raw("{}")).With("clientInfo",
		Self)
	r := s.Begin(wire.New(wire.Initialize, params), nil).Wait(ctx)
	s.Notify(wire.New(wire.Initialized, nil))
	if r.Result() == nil {
		return "", errors.New(r.Failure().String("message"))
	}
	return r.Result().Object("serverInfo").String("name"), nil
}

// Adopt gives one of several servers a client's handshake. The server is down
// until it has answered, so it holds up no other. initialized says that the
// client has already completed its side.
func (s *Server) Adopt(initialize wire.Message, initialized bool) {
	s.mu.Lock()
	s.session.remember(initialize)
	s.session.initialized = initialized
	s.session.adopted = true
	l := s.link
	s.link = nil
	s.mu.Unlock()
	if l != nil {
		go s.resume(l)
	}
}

// Hello returns the server's answer to a handshake, if it had one, and whether
// the gate made that on its own account.
func (s *Server) Hello() (result value.Object, own bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.session.hello.Result(), s.session.own
}

// Own returns a request of the gate's own, in the form that the server takes.
func (s *Server) Own(method string, params value.Object) wire.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session.initialize.Object == nil {
		params = params.With("_meta", OwnMeta().Raw())
	}
	return wire.New(method, params)
}
