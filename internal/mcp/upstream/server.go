// Package upstream is the gate's side of a connection to one MCP server, over stdio or streamable HTTP. Package
// proxy sends its requests here. It numbers them, matches the answers, and restarts a server that dies.
//
// It never sends a tool call twice. Of each request that gets no answer, it says whether any of it left the gate.
package upstream

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

const (
	firstPause = 100 * time.Millisecond
	// Up to shortPause, callers wait for a restart. Past it they are refused at once.
	shortPause   = 400 * time.Millisecond
	longestPause = 15 * time.Second
	// patience bounds the wait for a server that is starting.
	patience = 10 * time.Second
)

// Options is what a Server needs of its owner.
type Options struct {
	Log    *slog.Logger
	Stderr io.Writer
	// Receive gets the server's requests and notifications. It must not block.
	Receive func(Incoming)
	// Login, if set, gives the credentials for a server with a URL, as Resolve returns it.
	Login func(policy.Server) Credentials
}

// Incoming is a request or a notification from a server.
type Incoming struct {
	wire.Message
	From *Server
	// Related is the request that it belongs to, where the protocol says so.
	Related *Call
	link    link
}

// Reply answers a request.
func (in Incoming) Reply(m wire.Message) { in.link.send(m.WithID(in.ID()), nil) }

// A link is one life of a connection.
type link interface {
	// send does not block. For a request, c is its call, and the returned
	// ticket is nil if the link cannot take it.
	send(m wire.Message, c *Call) ticket
	// wait returns when the link takes nothing more. severed says that no
	// answer can come any longer.
	wait() (why string, severed bool)
	close()
}

// A ticket is a request that a link has taken.
type ticket interface {
	// withdraw reports whether the request was held back whole.
	withdraw() bool
	// hangUp stops listening, and reports whether that tells the server to stop.
	hangUp(onlyIfThatCancels bool) bool
}

// Server is a connection to one MCP server. It is safe for concurrent use.
type Server struct {
	Spec policy.Server
	// Identity differs between servers that are reached in different ways.
	Identity string
	// Remote says that it is on another machine. Folders are those that its command or its variables name.
	Remote  bool
	Folders []string
	Options

	toldOfVariables atomic.Bool

	life context.Context
	end  context.CancelFunc
	done chan struct{}

	mu      sync.Mutex
	link    link   // nil unless the server is up
	down    string // why not; empty while it is starting
	changed chan struct{}
	serial  int64
	calls   map[string]*Call
	tokens  map[string]*Call
	session session
	catalog catalog
}

// Start connects to a server, and keeps connecting until Close.
func Start(spec policy.Server, options Options) *Server {
	s := &Server{Spec: spec, Options: options, done: make(chan struct{}), changed: make(chan struct{}),
		calls: map[string]*Call{}, tokens: map[string]*Call{}}
	s.Identity = identityOf(spec)
	s.Remote, s.Folders = isRemote(spec), foldersOf(spec)
	s.Log = s.Log.With("server", spec.Name)
	s.life, s.end = context.WithCancel(context.Background())
	l, err := s.dial()
	s.link = l
	go s.supervise(l, err)
	return s
}

func (s *Server) dial() (link, error) {
	spec, err := Resolve(s.Spec)
	if err != nil {
		return nil, err
	}
	if spec.URL != "" {
		return dialHTTP(s, spec), nil
	}
	return spawn(s, spec)
}

// supervise keeps a link to the server open until Close, with a pause between attempts that doubles.
func (s *Server) supervise(l link, err error) {
	defer close(s.done)
	for pause, first := firstPause, true; ; pause, first = min(2*pause, longestPause), false {
		started, why := time.Now(), fmt.Sprint(err)
		if err == nil {
			why = s.run(l, first)
		}
		if s.life.Err() != nil {
			s.set(nil, "the gate has closed its connection")
			return
		}
		if time.Since(started) > 2*longestPause {
			pause = firstPause
		}
		s.Log.Warn("the server is down, and will be tried again", "why", why, "in", pause)
		if pause > shortPause {
			s.set(nil, why)
		}
		select {
		case <-time.After(pause):
			s.set(nil, "")
			l, err = s.dial()
		case <-s.life.Done():
			err = s.life.Err()
		}
	}
}

// run uses a link until it ends, and says why it did.
func (s *Server) run(l link, first bool) string {
	defer context.AfterFunc(s.life, l.close)()
	var greeter sync.WaitGroup
	if !first {
		greeter.Go(func() { s.resume(l) })
	}
	why, severed := l.wait()
	s.set(nil, "")
	if severed {
		for _, c := range s.Calls() {
			c.sever(l, why)
		}
	}
	greeter.Wait()
	s.set(nil, "") // the greeting may have finished just as the link ended
	return why
}

func (s *Server) set(l link, down string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setLocked(l, down)
}

func (s *Server) setLocked(l link, down string) {
	s.link, s.down = l, down
	s.catalog.forget()
	close(s.changed)
	s.changed = make(chan struct{})
}

// release stops using a link that is about to end.
func (s *Server) release(l link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == l {
		s.link = nil
	}
}

// Await waits briefly for a server that is starting. It says why the server
// cannot be used, or returns "".
func (s *Server) Await(ctx context.Context) (down string) {
	_, down = s.await(ctx, patience)
	return down
}

// AwaitStart waits, for as long as a handshake may take, until the server is up or is known to be down.
func (s *Server) AwaitStart(ctx context.Context) (up bool) {
	l, _ := s.await(ctx, greeting)
	return l != nil
}

// await returns the link once the server is up, or else says why it cannot be used.
func (s *Server) await(ctx context.Context, patience time.Duration) (link, string) {
	var timeout <-chan time.Time
	for {
		s.mu.Lock()
		l, down, changed := s.link, s.down, s.changed
		s.mu.Unlock()
		if l != nil {
			return l, ""
		}
		if timeout == nil {
			timeout = time.After(patience)
		}
		if down == "" {
			select {
			case <-changed:
				continue
			case <-ctx.Done():
			case <-timeout:
			}
			down = "it is starting"
		}
		return nil, fmt.Sprintf("The server %s is down: %s.", value.Word(s.Spec.Name), down)
	}
}

// Notify sends a notification. A server that is down misses it.
func (s *Server) Notify(m wire.Message) {
	s.mu.Lock()
	l := s.link
	s.session.remember(m)
	s.mu.Unlock()
	if l != nil {
		l.send(m, nil)
	}
}

// receive takes a frame from a link. on is the request on whose stream it came.
func (s *Server) receive(l link, frame wire.Frame, on *Call) {
	messages, _ := frame.Messages()
	for _, p := range messages {
		switch {
		case p.IsResponse():
			s.answered(l, p)
		case p.Err == nil && p.Method != "" && p.Get("jsonrpc") != nil:
			s.Receive(s.relate(Incoming{p.Message, s, on, l}))
		default:
			s.Log.Warn("the server wrote something that is no message", "text", fmt.Sprintf("%.1000s", frame.Data))
			return
		}
	}
}

// relate finds the request that a notification names, and restores the
// client's own progress token.
func (s *Server) relate(in Incoming) Incoming {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in.Method == wire.ToolsChanged {
		s.catalog.forget()
	}
	if id := in.Meta().Get(wire.MetaSubscription); id != nil {
		in.Related = s.calls[wire.Key(id)]
	} else if in.Method == wire.Progress {
		in.Related = s.tokens[wire.Key(in.Params.Get("progressToken"))]
		if in.Related != nil {
			in.Message = in.WithParams(in.Params.With("progressToken", in.Related.token))
		}
	}
	return in
}

// Called returns the open request that the server knows by this id, or nil.
func (s *Server) Called(id value.Raw) *Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[wire.Key(id)]
}

// Calls returns the requests that await an answer, the latest first.
func (s *Server) Calls() []*Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.calls), func(a, b *Call) int { return int(b.serial - a.serial) })
}

// Retire closes the server once no tool call awaits an answer, or when ctx ends.
func (s *Server) Retire(ctx context.Context) {
	defer s.Close()
	for {
		calls := s.Calls()
		i := slices.IndexFunc(calls, func(c *Call) bool { return c.Method == wire.CallTool })
		if i < 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-calls[i].closed:
		}
	}
}

// Close ends the connection, and any process behind it.
func (s *Server) Close() {
	s.end()
	<-s.done
}
