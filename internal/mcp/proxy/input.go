package proxy

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// A sentCall is a tool call that is at its server on people's consent.
type sentCall struct {
	id  core.CallID
	req engine.Request
}

// inputOf returns what a client's answer to a server's question adds to a call, or nil. A bare yes or no adds nothing.
func inputOf(answer value.Object) value.Raw {
	content := answer.Get("content")
	if content == nil || content.Kind() == 'n' || content.Kind() == '{' && len(value.Members(content)) == 0 {
		return nil
	}
	return content
}

// inputsOf is inputOf for all the answers in a retry.
func inputsOf(responses value.Raw) value.Raw {
	var inputs value.Object
	for _, m := range value.Members(responses) {
		if input := inputOf(value.Members(m.Value)); input != nil {
			inputs = inputs.With(m.Name, input)
		}
	}
	if inputs == nil {
		return nil
	}
	return inputs.Raw()
}

// consentedAt returns the calls on people's consent that a server's question may belong to. Over stdio it does not say which.
func consentedAt(in upstream.Incoming) (requests []*request) {
	calls := []*upstream.Call{in.Related}
	if in.Related == nil {
		calls = in.From.Calls()
	}
	for _, c := range calls {
		if r, forClient := c.For.(*request); forClient && r.consented.Load() != nil {
			requests = append(requests, r)
		}
	}
	return requests
}

// passInput gives a server the client's answer to its question, once whoever agreed to its calls has agreed to that too.
func (s *Session) passInput(in upstream.Incoming, answer wire.Message) {
	input, requests := inputOf(answer.Result()), consentedAt(in)
	if input == nil || requests == nil {
		s.replyUnlessStopped(in, answer)
		return
	}
	go func() {
		for _, r := range requests {
			call := r.consented.Load()
			req := call.req
			req.Input = input
			asking := s.offerConfirmation(r, &req)
			refused := s.hub.Engine.AdmitInput(r.ctx, req, call.id)
			asking(engine.Result{})
			if refused != nil {
				in.Reply(wire.Error(wire.Null, wire.CodeInternal, refused.Refusal))
				return
			}
		}
		s.replyUnlessStopped(in, answer)
	}()
}

func (s *Session) replyUnlessStopped(in upstream.Incoming, answer wire.Message) {
	if why := s.stopped(in.Method); why != "" { // the halt came while the client was being asked
		answer = wire.Error(wire.Null, wire.CodeInternal, why)
	}
	in.Reply(answer)
}
