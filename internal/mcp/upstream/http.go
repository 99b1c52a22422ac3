package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// remote is a link over streamable HTTP. Each request has a stream of its own,
// and may still be answered after the link has been given up.
type remote struct {
	server *Server
	spec   policy.Server
	client *http.Client
	life   context.Context
	end    context.CancelCauseFunc
	// credentials is nil if the policy itself gives the Authorization header.
	credentials Credentials
	posts       atomic.Pointer[url.URL]

	mu                      sync.Mutex
	session, version, token string
	// turn closes when the handshake so far is through.
	turn chan struct{}
}

// dialHTTP returns a link to a server at a URL. It sends nothing yet.
func dialHTTP(s *Server, spec policy.Server) link {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	jar, _ := cookiejar.New(nil) // for a load balancer's cookie. Each link has its own, so none crosses servers or persons
	r := &remote{server: s, spec: spec, turn: make(chan struct{}), client: &http.Client{
		Transport: transport, Jar: jar,
		// A redirect would send a write twice, and the policy's headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	close(r.turn)
	if s.Login != nil && !spec.Authorized() {
		r.credentials = s.Login(spec)
	}
	r.life, r.end = context.WithCancelCause(context.Background())
	return r
}

// posted is a request on its way.
type posted struct {
	cancel    context.CancelFunc
	claimed   atomic.Bool // by the sender or by withdraw, whichever is first
	stateless bool
}

func (p *posted) withdraw() bool { return p.claimed.CompareAndSwap(false, true) }

func (p *posted) hangUp(onlyIfThatCancels bool) bool {
	if p.stateless || !onlyIfThatCancels {
		p.cancel()
	}
	return p.stateless
}

// send posts a message in the background. Whatever follows a handshake waits until that is through.
func (r *remote) send(m wire.Message, c *Call) ticket {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &posted{stateless: r.version == "" && m.Revision() != ""}
	turn := r.turn
	done := make(chan struct{})
	var ctx context.Context
	if c == nil {
		ctx, p.cancel = context.WithTimeout(r.server.life, patience)
	} else {
		ctx, p.cancel = context.WithCancel(r.server.life)
	}
	if m.Method == wire.Initialize || m.Method == wire.Initialized {
		r.turn = done
	}
	go func() {
		defer close(done)
		defer p.cancel()
		<-turn
		// A renewal may take a while, and until it is through the request can still be withdrawn.
		switch err := r.authorize(ctx); {
		case !p.claimed.CompareAndSwap(false, true):
		case err == nil:
			r.post(ctx, m, c, m.Method != wire.CallTool)
		case c != nil:
			c.lose(Unsent, err.Error())
		}
	}()
	return p
}

// request returns a request with the policy's headers, the token and the session.
func (r *remote) request(ctx context.Context, method string, body []byte) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, method, r.spec.URL, bytes.NewReader(body)) // Resolve parsed the URL
	if to := r.endpoint(); to != nil {
		req.URL = to
	}
	for name, text := range r.spec.Headers {
		req.Header.Set(name, text)
	}
	req.Header.Set("Accept", "application/json, text/event-stream")
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.token != "" {
		req.Header.Set("Authorization", "Bearer "+r.token)
	}
	if r.session != "" {
		req.Header.Set(wire.HeaderSession, r.session)
	}
	if r.version != "" {
		req.Header.Set(wire.HeaderVersion, r.version)
	}
	return req
}

// post sends a message. With mayRepeat it sends it once more after a 401. A tool call is never repeated, since a
// gateway may give that status after the server has acted.
func (r *remote) post(ctx context.Context, m wire.Message, c *Call, mayRepeat bool) {
	var connected atomic.Bool
	req := r.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}),
		http.MethodPost, m.Raw())
	req.Header.Set("Content-Type", "application/json")
	if m.Method == wire.CallTool {
		// Given a way to get the body again, Go's client resends it: over HTTP/2 after a stream
		// is reset, and over HTTP/1 if a header such as Idempotency-Key is set. The server may have acted by then.
		req.GetBody = nil
	}
	if revision := m.Revision(); revision != "" && req.Header.Get(wire.HeaderVersion) == "" {
		req.Header.Set(wire.HeaderVersion, wire.EncodeHeader(revision))
		req.Header.Set(wire.HeaderMethod, m.Method)
		if name, has := m.Subject(); has {
			req.Header.Set(wire.HeaderName, wire.EncodeHeader(name))
		}
	}
	if c != nil {
		maps.Copy(req.Header, c.Header)
	}
	response, err := r.client.Do(req)
	if err != nil {
		loss := Broken
		if !connected.Load() {
			loss = Unsent
		}
		if ctx.Err() == nil && loss == Unsent {
			r.end(errors.New(describe(err)))
		}
		if c != nil {
			c.lose(loss, describe(err))
		}
		return
	}
	defer response.Body.Close()
	if r.unauthorized(response) && mayRepeat && r.authorize(ctx) == nil || r.fallBack(ctx, m, response) {
		r.post(ctx, m, c, false)
		return
	}
	if r.endpoint() != nil && response.StatusCode < 300 { // the answer comes on the stream
		return
	}
	if m.Method == wire.Initialized && response.StatusCode < 300 {
		go r.listen()
	}
	if c != nil {
		r.await(ctx, response, c)
	}
}

// describe puts a failure into words. It leaves out the URL and the headers, which may hold secrets.
func describe(err error) string {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Err != nil {
		if _, dns := errors.AsType[*net.DNSError](err); !dns {
			return op.Err.Error()
		}
		return "its host's name does not resolve"
	}
	if cause := errors.Unwrap(err); cause != nil {
		return cause.Error()
	}
	return "the connection failed"
}

// await reads the response to a request, and resumes its stream until the call has its answer or is lost.
func (r *remote) await(ctx context.Context, response *http.Response, c *Call) {
	if c.Method == wire.Initialize {
		r.mu.Lock()
		r.session = response.Header.Get(wire.HeaderSession)
		r.mu.Unlock()
	}
	var cursor wire.Cursor
	status := response.StatusCode
	if status >= 300 {
		r.rejected(response, c)
	} else {
		r.read(response, &cursor, c)
	}
	// A stream with event ids may be closed by the server, and resumed.
	for status < 300 && c.open() && cursor.LastID != "" && r.pause(ctx, cursor) {
		status = r.get(ctx, &cursor, c)
	}
	if c.Method == wire.Initialize {
		hello, _ := r.server.Hello()
		r.mu.Lock()
		r.version = hello.String("protocolVersion")
		r.mu.Unlock()
	}
	c.lose(Broken, "its stream ended first")
}

// unproven lists the statuses under 500 with which a gateway says that it, or
// the server behind it, gave up waiting. 499 is nginx's.
var unproven = []int{http.StatusRequestTimeout, http.StatusFailedDependency, 499}

// noSession matches how servers word a 400 for a session that they do not know.
var noSession = regexp.MustCompile(`(?i)session|not initiali[sz]ed`)

// rejected ends a request on which the server put an HTTP error. Most 4xx are an
// answer. After anything else the work may be going on behind a gateway.
func (r *remote) rejected(response *http.Response, c *Call) {
	code := response.StatusCode
	status := fmt.Sprintf("HTTP status %d", response.StatusCode)
	if to, err := response.Location(); err == nil && code/100 == 3 {
		to.User, to.RawQuery, to.Fragment = nil, "", "" // which may be secret
		status += fmt.Sprintf(", a redirect to %.200s, which is not followed; if the server is there, put that in its url", to.String())
	} else if r.credentials != nil &&
		(code == http.StatusUnauthorized || code == http.StatusForbidden && response.Header.Get("WWW-Authenticate") != "") {
		status += ", and the request was not sent again. If that goes on, " + r.credentials.Advice()
	}
	hints := hintsOf(response)
	status += hints
	frame, _ := wire.ReadBody(io.LimitReader(response.Body, 1<<20))
	m, _ := wire.Parse(frame.Data)
	addressed := m.Failure() != nil && wire.Key(m.ID()) == c.id
	doubtful := code/100 != 4 || slices.Contains(unproven, code)
	// Servers say that a session is gone with 404, as the protocol has it, or with 400.
	gone := code == http.StatusNotFound ||
		code == http.StatusBadRequest && (!addressed || noSession.MatchString(m.Failure().String("message")))
	switch {
	case gone && response.Request.Header.Get(wire.HeaderSession) != "":
		r.server.release(r) // so that no later request takes this link
		r.end(errors.New("it has lost its session"))
		c.lose(Unsent, "it had lost its session, which the gate now makes anew; try again")
	case addressed && hints != "":
		m.Object = m.With("error", m.Failure().With("message", value.Quote(m.Failure().String("message")+" ("+status+")")).Raw())
		fallthrough
	case addressed:
		c.accept(Reply{Message: m, Doubtful: doubtful})
	case doubtful:
		c.lose(Broken, status)
	default:
		c.finish(Reply{
			Message: wire.Error(value.Raw(c.id), wire.CodeInternal,
				fmt.Sprintf("The server %s answered with %s.", value.Word(r.spec.Name), status)),
		})
	}
}

func (r *remote) read(response *http.Response, cursor *wire.Cursor, on *Call) {
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind == "text/event-stream" {
		cursor.ReadEvents(response.Body, func(f wire.Frame) bool {
			r.server.receive(r, f, on)
			return on == nil || on.open()
		})
	} else if frame, err := wire.ReadBody(response.Body); err == nil && !frame.Blank() {
		r.server.receive(r, frame, on)
	}
}

// get reads an event stream to its end, and returns the HTTP status.
func (r *remote) get(ctx context.Context, cursor *wire.Cursor, on *Call) int {
	if r.authorize(ctx) != nil {
		return http.StatusUnauthorized
	}
	req := r.request(ctx, http.MethodGet, nil)
	if cursor.LastID != "" {
		req.Header.Set("Last-Event-ID", cursor.LastID)
	}
	response, err := r.client.Do(req)
	if err != nil {
		return http.StatusBadGateway
	}
	defer response.Body.Close()
	r.unauthorized(response)
	if response.StatusCode < 300 {
		r.read(response, cursor, on)
	}
	return response.StatusCode
}

func (r *remote) pause(ctx context.Context, cursor wire.Cursor) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(max(cursor.Retry, 250*time.Millisecond)):
		return true
	}
}

// listen keeps open the stream for messages that belong to no request, if the
// server has one. Losing it for good means that the session is gone.
func (r *remote) listen() {
	var cursor wire.Cursor
	if r.get(r.life, &cursor, nil) >= 300 {
		return
	}
	for r.pause(r.life, cursor) {
		status := r.get(r.life, &cursor, nil)
		if status == http.StatusConflict || status == http.StatusUnauthorized && r.credentials != nil {
			cursor.Retry = max(cursor.Retry, patience) // it has yet to notice that the last one closed, or the login must be renewed
		} else if status >= 300 {
			r.end(errors.New("its event stream cannot be opened again"))
		}
	}
}

// wait returns when the link has ended. If the gate is closing, it first ends the session at the server.
func (r *remote) wait() (string, bool) {
	<-r.life.Done()
	if r.server.life.Err() != nil {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		if req := r.request(ctx, http.MethodDelete, nil); req.Header.Get(wire.HeaderSession) != "" {
			if response, err := r.client.Do(req); err == nil {
				response.Body.Close()
			}
		}
	}
	r.client.CloseIdleConnections()
	return context.Cause(r.life).Error(), r.endpoint() != nil
}

func (r *remote) close() { r.end(errors.New("it did not complete the handshake")) }
