package proxy

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// maxRequests is how many requests one session may have under way.
const maxRequests = 1024

// Delivery is how a frame arrived.
type Delivery struct {
	// Stream takes the answer, and the messages that lead up to it.
	Stream *wire.Queue
	// Run is the run that the transport names, if any.
	Run string
	// Claims are those of the caller's token, if it had any.
	Claims value.Raw
	// Present, if set, ends when the caller leaves.
	Present context.Context
	// Done, if set, is called once every request in the frame has ended.
	Done func()
}

// request is a client's request that is under way.
type request struct {
	wire.Message
	stream *wire.Queue
	run    string
	claims value.Raw
	ctx    context.Context
	cancel context.CancelCauseFunc
	// fault and flaw say why it must not be passed on.
	fault core.Reason
	flaw  string
	// answer ends it. A message without members is no answer.
	answer answerer
	// delivered, if set, is called once its answer has been sent.
	delivered func()
	// progressSent counts the gate's own notices of progress.
	progressSent atomic.Int64
	// consented is set once the call has been sent on people's consent.
	consented atomic.Pointer[sentCall]
}

// An answerer takes the answer to one message of a frame. delivered may be nil.
type answerer func(m wire.Message, delivered func())

// none ends a message that gets no answer.
func (a answerer) none() { a(wire.Message{}, nil) }

// Relay implements upstream.Client.
func (r *request) Relay(m wire.Message) bool { return r.stream.Send(r.afterWait(m)) != nil }

// Handle takes a frame from the client, and reports whether an answer may follow.
// It does not wait for one.
func (s *Session) Handle(messages []wire.Parsed, batch bool, d Delivery) (answers bool) {
	var mu sync.Mutex
	var collected []value.Raw
	var receipts []func()
	delivered := func() {
		for _, receipt := range receipts {
			receipt()
		}
	}
	open := len(messages)
	answer := func(m wire.Message, receipt func()) {
		mu.Lock()
		defer mu.Unlock()
		if m.Object != nil {
			collected = append(collected, m.Raw())
		}
		if receipt != nil {
			receipts = append(receipts, receipt)
		}
		open--
		if open > 0 {
			return
		}
		if batch && len(collected) > 0 {
			d.Stream.Answer(wire.Null, value.List(collected...), delivered)
		} else if len(collected) > 0 {
			d.Stream.Answer(m.ID(), collected[0], delivered)
		}
		if d.Done != nil {
			d.Done()
		}
	}
	for _, p := range messages {
		answers = s.take(p, d, answer) || answers
	}
	return answers
}

// take handles one message of the client's, and reports whether an answer will follow. Anything that might be a
// tool call is recorded, even if it is malformed.
func (s *Session) take(p wire.Parsed, d Delivery, answer answerer) (answers bool) {
	r := &request{Message: p.Message, stream: d.Stream, run: d.Run, claims: d.Claims, answer: answer}
	switch flaw := p.Flaw(); {
	case errors.Is(p.Err, wire.ErrTooLarge):
		r.fault, r.flaw = core.ReasonTooLarge, p.Err.Error()
	case p.Err != nil:
		r.fault = core.ReasonBadArguments
		r.flaw = p.Err.Error()
	case flaw != nil:
		r.fault, r.flaw = core.ReasonBadArguments, flaw.Error()
	case p.IsRequest():
	case p.MayCall():
		r.fault = core.ReasonBadArguments
		r.flaw = `a tool call needs an "id"`
		r.answer = func(wire.Message, func()) { answer.none() }
		s.start(r, d)
		return false
	default:
		s.oneWay(p.Message)
		answer.none()
		return false
	}
	if p.IsResponse() && !p.MayCall() { // an answer gets no answer, but the server that asked must not wait for ever
		s.oneWay(wire.Error(p.ID(), wire.CodeInternal, "the client's answer was not passed on: "+r.flaw))
		answer.none()
		return false
	}
	if p.Err != nil && p.Object == nil {
		code := int64(wire.CodeParse)
		if r.fault == core.ReasonTooLarge {
			code = wire.CodeInvalidRequest
		}
		answer(wire.Error(wire.Null, code, r.flaw), nil)
		return true
	}
	s.start(r, d)
	return true
}

// start registers a request and sets it going. What can be relayed leaves in the
// order in which it came.
func (s *Session) start(r *request, d Delivery) {
	id := r.ID()
	if !wire.ValidID(id) {
		id = wire.Null
	}
	key := wire.Key(id)
	r.ctx, r.cancel = context.WithCancelCause(s.life)
	s.mu.Lock()
	if s.shared() { // many clients, whose ids may coincide
		s.serial++
		key = strconv.FormatInt(s.serial, 10)
	}
	switch {
	case r.fault != "":
	case s.requests[key] != nil:
		r.fault = core.ReasonBadArguments
		r.flaw = "its id is that of a request that is still under way"
	case s.closed:
		r.fault = core.ReasonUpstream
		r.flaw = "the gate is shutting down"
	case len(s.requests) >= maxRequests:
		r.fault = core.ReasonOverloaded
		r.flaw = "this connection has too many requests under way"
	default:
		s.requests[key] = r
		s.work.Add(1)
	}
	s.mu.Unlock()
	if r.fault != "" { // answered in turn, which slows a client that floods
		r.answer(s.refuse(r).WithID(id), nil)
		r.cancel(nil)
		return
	}
	wait := s.dispatch(r)
	s.hub.workers.run(func() {
		defer s.work.Done()
		defer r.cancel(nil)
		if d.Present != nil {
			defer context.AfterFunc(d.Present, func() { r.cancel(nil) })()
		}
		m := wait()
		s.mu.Lock()
		delete(s.requests, key)
		s.mu.Unlock()
		if errors.Is(context.Cause(r.ctx), engine.ErrCancelled) {
			r.answer.none()
		} else {
			r.answer(m.WithID(id), r.delivered)
		}
	})
}

// refuse answers a request that is unfit to pass on. A tool call is recorded.
func (s *Session) refuse(r *request) wire.Message {
	invalid := wire.Error(wire.Null, wire.CodeInvalidRequest, r.flaw)
	if !r.MayCall() {
		return invalid
	}
	if refusal := s.callTool(r); wire.ValidID(r.ID()) {
		return refusal
	}
	return invalid
}

// oneWay takes a notification, or the answer to a question.
func (s *Session) oneWay(m wire.Message) {
	switch {
	case m.IsResponse():
		s.answered(m)
		return
	case s.shared(): // no request or server is one client's alone
		return
	case m.Method == wire.Cancelled:
		s.mu.Lock()
		defer s.mu.Unlock()
		if r := s.requests[wire.Key(m.Params.Get("requestId"))]; r != nil {
			r.cancel(engine.ErrCancelled)
		}
		return
	case m.Method == wire.Initialized:
		s.mu.Lock()
		s.initialized = true
		s.mu.Unlock()
	case s.stopped(m.Method) != "":
		return
	}
	for _, u := range s.upstreams() {
		u.Notify(m)
	}
}

func (s *Session) runOf(r *request) core.RunID {
	text := runName(r)
	if text == "" {
		return s.run
	}
	s.named.Store(true)
	return s.hub.Engine.Run(s.who.Principal, text)
}

func runName(r *request) string {
	name, _ := value.Parse(r.Meta().Get(wire.MetaRun))
	text, _ := value.Text(name)
	return cmp.Or(text, r.run)
}
