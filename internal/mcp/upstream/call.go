package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// Loss says how a request came to have no usable answer.
type Loss int

// The losses.
const (
	Unsent   Loss = iota + 1 // none of the request left the gate
	Broken                   // the server may have it, and may still act
	TooLarge                 // the server answered, past the limit
)

// Reply is a request's end. With a Loss, the message is an error that explains it.
type Reply struct {
	wire.Message
	Loss Loss
	// Doubtful marks an error that came under an HTTP status which says that the work may be going on.
	Doubtful bool
}

// Client is the party for whom a request is made.
type Client interface {
	// Relay passes on a message that belongs to the request, and reports whether it could.
	Relay(m wire.Message) bool
}

// Call is a request to a server.
type Call struct {
	Method string
	// For is nil for the gate's own requests.
	For Client
	// Header is added to the request where the transport is HTTP.
	Header http.Header
	// Deliver gets at most one Reply, and must not block.
	Deliver func(Reply)

	server   *Server
	serial   int64
	id       string
	token    value.Raw // the client's progress token
	tokenKey string
	link     link // guarded, with ticket, by server.mu
	ticket   ticket
	// closed is closed once the call awaits no answer.
	closed chan struct{}
}

// Send starts a request under an id of its own. It does not block.
func (s *Server) Send(m wire.Message, c *Call) *Call {
	s.mu.Lock()
	s.session.remember(m)
	l := s.link
	m = s.register(m, c)
	s.mu.Unlock()
	if l != nil {
		c.transmit(l, m)
		return c
	}
	go func() {
		l, down := s.await(s.life, patience)
		s.mu.Lock()
		hello := s.session.hello
		s.mu.Unlock()
		switch {
		case l == nil:
			c.finish(Reply{Message: wire.Error(wire.Null, wire.CodeInternal, down), Loss: Unsent})
		case m.Method == wire.Initialize && hello.Object != nil: // the restart has sent it
			c.finish(Reply{Message: hello})
		default:
			c.transmit(l, m)
		}
	}()
	return c
}

// register files a call under a new id, and returns its message with that id. The caller holds mu.
func (s *Server) register(m wire.Message, c *Call) wire.Message {
	s.serial++
	c.Method = m.Method
	c.server = s
	c.serial = s.serial
	c.id = strconv.FormatInt(s.serial, 10)
	c.closed = make(chan struct{})
	s.calls[c.id] = c
	c.token = m.Meta().Get("progressToken")
	if c.token != nil {
		c.tokenKey = wire.Key(c.token)
		if s.tokens[c.tokenKey] != nil { // two clients share the connection
			c.tokenKey = `"interlock-` + c.id + `"`
			m = m.WithMeta("progressToken", value.Raw(c.tokenKey))
		}
		s.tokens[c.tokenKey] = c
	}
	return m.WithID(value.Raw(c.id))
}

// transmit hands a call to a link, unless it has been withheld meanwhile.
func (c *Call) transmit(l link, m wire.Message) {
	s := c.server
	s.mu.Lock()
	if s.calls[c.id] == c {
		c.link, c.ticket = l, l.send(m, c)
	}
	taken := c.ticket != nil
	s.mu.Unlock()
	if !taken {
		c.lose(Unsent, "it is not reading its input")
	}
}

// take closes the call, and reports whether it was open.
func (c *Call) take() bool {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.close()
}

// close takes the call off the server's list, and reports whether it was on it. The caller holds the server's mu.
func (c *Call) close() bool {
	s := c.server
	open := s.calls[c.id] == c
	if open {
		delete(s.calls, c.id)
		close(c.closed)
	}
	if s.tokens[c.tokenKey] == c {
		delete(s.tokens, c.tokenKey)
	}
	return open
}

func (c *Call) open() bool { return c.server.Called(value.Raw(c.id)) == c }

func (c *Call) finish(r Reply) {
	if c.take() {
		c.Deliver(r)
	}
}

func (c *Call) lose(how Loss, why string) {
	what := "gave no answer"
	if how == Unsent {
		what = "was not sent the request"
	}
	c.finish(Reply{
		Message: wire.Error(wire.Null, wire.CodeInternal, fmt.Sprintf("The server %s %s: %s.", value.Word(c.server.Spec.Name), what, why)),
		Loss:    how,
	})
}

func (c *Call) route() (link, ticket) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.link, c.ticket
}

// sever ends the call if it was on a link that has died.
func (c *Call) sever(dead link, why string) {
	switch l, t := c.route(); {
	case l != dead || t == nil:
	case t.withdraw():
		c.lose(Unsent, why)
	default:
		c.lose(Broken, why)
	}
}

// answered gives an answer to the call that it names, if that call went out on the same link.
func (s *Server) answered(l link, p wire.Parsed) {
	c := s.Called(p.ID())
	if c != nil {
		if on, _ := c.route(); on != l {
			c = nil
		}
	}
	switch {
	case c == nil:
		s.Log.Debug("the server answered a request that is not open")
	case errors.Is(p.Err, wire.ErrTooLarge):
		c.lose(TooLarge, p.Err.Error())
	case p.Err != nil:
		c.lose(Broken, "what it wrote is not valid JSON")
	default:
		c.accept(Reply{Message: p.Message})
	}
}

// accept ends the call with the server's own answer. A first handshake that the
// server turns down opens no session, and is not repeated.
func (c *Call) accept(r Reply) {
	if s := c.server; c.Method == wire.Initialize {
		s.mu.Lock()
		if r.Result() != nil {
			s.session.hello = r.Message
		} else if s.session.hello.Object == nil && !s.session.adopted {
			s.session = session{}
		}
		s.mu.Unlock()
	} else if c.Method == wire.ListTools || r.Failure() != nil {
		s.mu.Lock()
		s.catalog.heed(c, r.Message)
		s.mu.Unlock()
	}
	c.finish(r)
}

// Withhold keeps back a request that has not left yet.
func (c *Call) Withhold() {
	s := c.server
	s.mu.Lock()
	// Under the lock, so that transmit cannot come between.
	held := s.calls[c.id] == c && (c.ticket == nil || c.ticket.withdraw()) && c.close()
	s.mu.Unlock()
	if held {
		c.Deliver(Reply{Message: wire.Error(wire.Null, wire.CodeInternal, "The call was never sent."), Loss: Unsent})
	}
}

// Signal asks the server to stop, and goes on listening.
func (c *Call) Signal() {
	c.Withhold()
	if l, t := c.route(); c.open() && !t.hangUp(true) {
		l.send(wire.New(wire.Cancelled, value.Object{}.With("requestId", value.Raw(c.id))), nil)
	}
}

// Forget gives up on an answer.
func (c *Call) Forget() {
	if _, t := c.route(); c.take() && t != nil {
		t.withdraw()
		t.hangUp(false)
	}
}

// Pending is a request whose caller waits for it.
type Pending struct {
	call    *Call
	replies chan Reply
}

// Begin is Send for a caller that will wait.
func (s *Server) Begin(m wire.Message, client Client) Pending {
	replies := make(chan Reply, 1)
	return Pending{s.Send(m, &Call{For: client, Deliver: func(r Reply) { replies <- r }}), replies}
}

// Wait returns the answer. If ctx ends first, the server is told to stop.
func (p Pending) Wait(ctx context.Context) Reply {
	select {
	case r := <-p.replies:
		return r
	case <-ctx.Done():
	}
	if p.call.Method != wire.Initialize { // which the protocol does not let a client cancel
		p.call.Signal()
		p.call.Forget()
	}
	return Reply{
		Message: wire.Error(wire.Null, wire.CodeInternal,
			fmt.Sprintf("The server %s did not answer in time.", value.Word(p.call.server.Spec.Name))),
		Loss: Broken,
	}
}
