package proxy

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate/internal/engine"
	"github.com/interlock-gate/interlock/gate/internal/rpc"
	"github.com/interlock-gate/interlock/gate/internal/value"
)

// maxRequests is how many requests one session may have under way.
const maxRequests = 1024

// Delivery is how a frame arrived.
type Delivery struct {
	// Stream takes the answer, and the messages that lead up to it.
	Stream *rpc.Queue
	// Run is the run that the transport names, if any.
	Run string
	// Present, if set, ends when the caller leaves.
	Present context.Context
	// Done, if set, is called once every request in the frame has ended.
	Done func()
}

// request is a client's request that is under way.
type request struct {
	rpc.Message
	stream *rpc.Queue
	run    string
	ctx    context.Context
	cancel context.CancelCauseFunc
	// fault and flaw say why it must not be passed on.
	fault core.Reason
	flaw  string
	// answer ends it. A message without members is no answer.
	answer func(rpc.Message)
}

// Relay implements upstream.Client.
func (r *request) Relay(m rpc.Message) bool { return r.stream.Send(m) != nil }

// Handle takes a frame from the client, and reports whether an answer may follow.
// It does not wait for one.
func (s *Session) Handle(messages []rpc.Parsed, batch bool, d Delivery) (answers bool) {
	var mu sync.Mutex
	var collected []value.Raw
	open := len(messages)
	answer := func(m rpc.Message) {
		mu.Lock()
		defer mu.Unlock()
		if m.Object != nil {
			collected = append(collected, m.Raw())
		}
		if open--; open > 0 {
			return
		}
		if batch && len(collected) > 0 {
			d.Stream.Answer(rpc.Null, value.List(collected...))
		} else if len(collected) > 0 {
			d.Stream.Answer(m.ID(), collected[0])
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

func (s *Session) take(p rpc.Parsed, d Delivery, answer func(rpc.Message)) (answers bool) {
	r := &request{Message: p.Message, stream: d.Stream, run: d.Run, answer: answer}
	switch flaw := p.Flaw(); {
	case errors.Is(p.Err, rpc.ErrTooLarge):
		r.fault, r.flaw = core.ReasonTooLarge, p.Err.Error()
	case p.Err != nil:
		r.fault, r.flaw = core.ReasonBadArguments, p.Err.Error()
	case flaw != nil:
		r.fault, r.flaw = core.ReasonBadArguments, flaw.Error()
	case p.IsRequest():
	case p.MayCall():
		r.fault, r.flaw = core.ReasonBadArguments, `a tool call needs an "id"`
		r.answer = func(rpc.Message) { answer(rpc.Message{}) }
		s.start(r, d)
		return false
	default:
		s.oneWay(p.Message)
		answer(rpc.Message{})
		return false
	}
	if p.IsResponse() && !p.MayCall() { // an answer gets no answer, but the server that asked must not wait for ever
		s.oneWay(rpc.Error(p.ID(), rpc.CodeInternal, "the client's answer was not passed on: "+r.flaw))
		answer(rpc.Message{})
		return false
	}
	if p.Err != nil && p.Object == nil {
		code := int64(rpc.CodeParse)
		if r.fault == core.ReasonTooLarge {
			code = rpc.CodeInvalidRequest
		}
		answer(rpc.Error(rpc.Null, code, r.flaw))
		return true
	}
	s.start(r, d)
	return true
}

// start registers a request and sets it going. What can be relayed leaves in the
// order in which it came.
func (s *Session) start(r *request, d Delivery) {
	id := r.ID()
	if !rpc.ValidID(id) {
		id = rpc.Null
	}
	key := rpc.Key(id)
	r.ctx, r.cancel = context.WithCancelCause(s.life)
	s.mu.Lock()
	if s.shared() { // many clients, whose ids may coincide
		s.serial++
		key = strconv.FormatInt(s.serial, 10)
	}
	switch {
	case r.fault != "":
	case s.requests[key] != nil:
		r.fault, r.flaw = core.ReasonBadArguments, "its id is that of a request that is still under way"
	case s.closed:
		r.fault, r.flaw = core.ReasonUpstream, "the gate is shutting down"
	case len(s.requests) >= maxRequests:
		r.fault, r.flaw = core.ReasonOverloaded, "this connection has too many requests under way"
	default:
		s.requests[key] = r
		s.work.Add(1)
	}
	s.mu.Unlock()
	if r.fault != "" { // answered in turn, which slows a client that floods
		r.answer(s.refuse(r).WithID(id))
		r.cancel(nil)
		return
	}
	wait := s.dispatch(r)
	go func() {
		growStack(0)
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
			r.answer(rpc.Message{})
		} else {
			r.answer(m.WithID(id))
		}
	}()
}

// growStack has a new goroutine's stack grow once, while it is empty. A call's way
// down to SQLite would otherwise copy it several times.
//
//go:noinline
func growStack(i int) byte {
	var frame [24 << 10]byte
	return frame[i]
}

// refuse answers a request that is unfit to pass on. A tool call is recorded.
func (s *Session) refuse(r *request) rpc.Message {
	invalid := rpc.Error(rpc.Null, rpc.CodeInvalidRequest, r.flaw)
	if !r.MayCall() {
		return invalid
	}
	if refusal := s.callTool(r); rpc.ValidID(r.ID()) {
		return refusal
	}
	return invalid
}

// oneWay takes a notification, or the answer to a question.
func (s *Session) oneWay(m rpc.Message) {
	switch {
	case m.IsResponse():
		s.answered(m)
		return
	case s.shared(): // no request or server is one client's alone
		return
	case m.Method == rpc.Cancelled:
		s.mu.Lock()
		defer s.mu.Unlock()
		if r := s.requests[rpc.Key(m.Params.Get("requestId"))]; r != nil {
			r.cancel(engine.ErrCancelled)
		}
		return
	case m.Method == rpc.Initialized:
		s.mu.Lock()
		s.initialized = true
		s.mu.Unlock()
	}
	for _, u := range s.upstreams() {
		u.Notify(m)
	}
}

func (s *Session) runOf(r *request) core.RunID {
	name, _ := value.Parse(r.Meta().Get(rpc.MetaRun))
	text, _ := value.Text(name)
	if text == "" {
		text = r.run
	}
	if text == "" {
		return s.run
	}
	s.named.Store(true)
	return s.hub.Engine.Run(s.who.Principal, text)
}
