package proxy

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/login"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// Session is one client's connections to the servers. Each session has its own,
// since a server's roots, log level and sampling belong to one client. A shared
// session serves all of a principal's stateless requests. It is safe for
// concurrent use.
type Session struct {
	hub *Hub
	who Identity
	run core.RunID
	// client takes the messages that belong to no request. It is nil if shared.
	client *wire.Queue

	life     context.Context
	end      context.CancelCauseFunc
	work     sync.WaitGroup
	unlisten func()
	greeted  sync.Map // *upstream.Server to a context that ends with its first greeting
	// greetedOne is called when a greeting has worked, and a while later stragglers ends.
	greetedOne func()
	stragglers context.Context
	// named is set once a request has named its run.
	named atomic.Bool

	serversMu sync.Mutex
	policy    *policy.Policy // the one that servers follows
	servers   []*upstream.Server

	mu          sync.Mutex
	closed      bool
	requests    map[string]*request
	listens     map[*request]bool
	questions   map[string]*question
	serial      int64
	initialize  wire.Message
	initialized bool
	stateless   bool     // a call has come with no handshake
	roots       []string // the folders that the client has offered its servers
	owners      map[item]*upstream.Server
}

// Open starts the session of one connection, which is one run.
// With no client, it starts the shared one for a principal's stateless requests.
func (h *Hub) Open(who Identity, client *wire.Queue) *Session {
	s := &Session{
		hub: h, who: who, client: client, requests: map[string]*request{},
		listens: map[*request]bool{}, questions: map[string]*question{}, owners: map[item]*upstream.Server{},
	}
	s.run = h.Engine.Run(who.Principal, "")
	if s.shared() {
		s.run = h.Engine.Run(who.Principal, "default")
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	var giveUp func()
	s.stragglers, giveUp = context.WithCancel(s.life)
	s.greetedOne = sync.OnceFunc(func() { time.AfterFunc(upstream.Prompt, giveUp) })
	s.upstreams()
	known := h.Engine.Policy()
	s.unlisten = h.Engine.Listen(func(step trace.Step) {
		if now := h.Engine.Policy(); now != known || slices.ContainsFunc(step.Events, s.changesTools) {
			known = now
			s.toolsChanged()
		}
	})
	return s
}

func (s *Session) shared() bool { return s.client == nil }

func (s *Session) changesTools(e core.Event) bool {
	switch e.Kind {
	case core.Disabled, core.Enabled:
		return true
	case core.Granted, core.Revoked, core.Reset:
		return e.Origin.Principal == s.who.Principal
	case core.Masked:
		return e.Origin.Run == s.run || s.named.Load() && e.Origin.Principal == s.who.Principal
	}
	return false
}

// upstreams returns the servers of the policy in force. After a reload, those
// that changed are replaced, and the old ones finish what they have.
func (s *Session) upstreams() []*upstream.Server {
	s.serversMu.Lock()
	defer s.serversMu.Unlock()
	p := s.hub.Engine.Policy()
	if p == s.policy || s.life.Err() != nil {
		return s.servers
	}
	s.mu.Lock()
	initialize := s.initialize
	s.mu.Unlock()
	old := slices.Clone(s.servers)
	s.policy, s.servers = p, nil
	for _, spec := range Servers(p, s.hub.Command) {
		if i := slices.IndexFunc(old, func(u *upstream.Server) bool { return reflect.DeepEqual(u.Spec, spec) }); i >= 0 {
			s.servers = append(s.servers, old[i])
			old = slices.Delete(old, i, i+1)
			continue
		}
		u := upstream.Start(spec, upstream.Options{Log: s.hub.Engine.Log, Stderr: s.hub.Stderr, Receive: s.receive, Login: s.login})
		if initialize.Object != nil {
			u.Adopt(initialize, true)
		}
		s.servers = append(s.servers, u)
	}
	for _, u := range old {
		s.greeted.Delete(u)
		s.hub.retire(u)
	}
	return s.servers
}

func (s *Session) login(spec policy.Server) upstream.Credentials {
	return login.For(login.Account{Ledger: s.hub.Engine.Ledger, Server: spec, Person: s.who.Person}, s.who.gate)
}

// only returns the server that the session can relay to as it is, or nil.
func only(servers []*upstream.Server) *upstream.Server {
	if len(servers) == 1 && servers[0].Spec.Prefix == "" {
		return servers[0]
	}
	return nil
}

// ready returns the servers. In a shared session no client makes a handshake,
// so the gate does, and waits a while for it.
func (s *Session) ready(ctx context.Context) []*upstream.Server {
	servers := s.upstreams()
	if !s.shared() {
		return servers
	}
	var greetings []context.Context
	for _, u := range servers {
		greeting, started := s.greeted.Load(u)
		if !started {
			mine, done := context.WithTimeout(s.life, 30*time.Second)
			greeting, started = s.greeted.LoadOrStore(u, mine)
			if started {
				done()
			} else {
				go s.greet(u, done)
			}
		}
		greetings = append(greetings, greeting.(context.Context))
	}
	var others <-chan struct{}
	if len(servers) > 1 {
		others = s.stragglers.Done()
	}
	for _, greeting := range greetings {
		select {
		case <-greeting.Done():
		case <-others:
		case <-ctx.Done():
		}
	}
	return servers
}

// greet makes the gate's own handshake with a server, until it works. It calls tried after the first attempt.
func (s *Session) greet(u *upstream.Server, tried func()) {
	for {
		_, err := u.Greet(s.life)
		if err == nil {
			s.greetedOne()
		}
		tried()
		if err == nil || !slices.Contains(s.upstreams(), u) {
			return
		}
		select {
		case <-s.life.Done():
			return
		case <-time.After(time.Second):
		}
		if hello, _ := u.Hello(); hello != nil {
			return // a restart has made the handshake
		}
	}
}

// Busy reports whether a request is under way.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests) > 0
}

// Close takes no more requests, gives those under way a while to finish, aborts
// the rest and closes the run. The cause is engine.ErrShutdown, or nil if the client has left.
func (s *Session) Close(grace time.Duration, cause error) {
	s.mu.Lock()
	closed := s.closed
	s.closed = true
	for _, r := range s.requests {
		if r.Method == wire.Listen {
			r.cancel(nil)
		}
	}
	s.mu.Unlock()
	if closed {
		return
	}
	await(&s.work, grace)
	s.end(cause)
	s.work.Wait()
	s.unlisten()
	if !s.shared() {
		if err := s.hub.Engine.CloseRun(s.who.Principal, s.run); err != nil {
			s.hub.Engine.Log.Warn("the run could not be closed, so its handles last until they expire", "run", s.run, "error", err)
		}
		s.client.Close()
	}
	for _, u := range s.upstreams() {
		s.hub.retire(u)
	}
}
