package proxy

import (
	"crypto/hmac"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/value"
)

const (
	elicit      = "elicitation/create"
	confirmKey  = "interlock_confirm"
	statePrefix = "interlock:"
	// mostShown bounds a question. Nobody can confirm what was cut, so a longer
	// one is left to the command line and the console.
	mostShown = 64 << 10
)

// offerConfirmation arranges for the client to ask its user, if the call turns out to need a confirmation and the
// client can ask. The function that it returns takes the call's result, and may replace that with the question.
func (s *Session) offerConfirmation(r *request, req *engine.Request) func(engine.Result) (wire.Message, bool) {
	stateless, tool := r.Revision() != "", req.Origin.Tool
	s.mu.Lock()
	offers := s.initialize.Params.Get("capabilities")
	s.stateless = s.stateless || stateless
	s.mu.Unlock()
	t, _ := s.hub.Engine.Policy().Tool(tool)
	if stateless {
		offers = r.Meta().Get(wire.MetaCapabilities)
	}
	var ask wire.Message
	var open *question
	var pending core.CallID
	switch {
	case r.fault != "" || !t.MayConfirm() || s.who.Person == "":
	case s.takeAnswer(r):
		req.Impatient = true // a person who closed the question is not asked again at once
	case !showsForms(value.Members(offers)):
	case stateless:
		req.Impatient = true
		req.Confirm = func(request core.CallID, basis value.Raw) { pending, ask = request, form(tool, basis) }
	default:
		req.Confirm = func(request core.CallID, basis value.Raw) {
			open = &question{reply: func(m wire.Message) { s.decide(request, m.Result()) }}
			if m := form(tool, basis); m.Object != nil && s.register(open) {
				r.Relay(m.WithID(open.id))
			}
		}
	}
	return func(result engine.Result) (wire.Message, bool) {
		if open != nil && s.drop(open) {
			r.Relay(wire.New(wire.Cancelled, value.Object{}.With("requestId", open.id)))
		}
		if ask.Object == nil || result.Reason != core.ReasonConfirmation {
			return wire.Message{}, false
		}
		return wire.Success(wire.Null, value.Object{}.With("resultType", value.Quote("input_required")).
			With("inputRequests", value.Object{}.With(confirmKey, ask.Without("jsonrpc").Raw()).Raw()).
			With("requestState", value.Quote(s.state(pending))).
			With("_meta", value.Object{}.With(wire.MetaCall, value.Of(result.Report)).Raw())), true
	}
}

func showsForms(capabilities value.Object) bool {
	modes := capabilities.Object("elicitation")
	return modes != nil && (modes.Get("form") != nil || modes.Get("url") == nil)
}

// form shows the tool, its arguments, its destination and the records as they
// were read. They stand as JSON, so that an agent's text cannot pose as the gate's.
func form(tool core.ToolID, basis value.Raw) wire.Message {
	if len(basis) > mostShown {
		return wire.Message{}
	}
	text := fmt.Sprintf("Confirm this call of %s?", value.Word(tool))
	parts := value.Members(basis)
	for _, part := range [][2]string{
		{"why", "Why you are asked"}, {"args", "Arguments"}, {"destination", "Destination"}, {"records", "Records as they were read"},
	} {
		shown := parts.Get(part[0]).Clone()
		if len(shown) > 0 && shown.Kind() != 'n' && string(shown) != "{}" && shown.Indent(jsontext.WithIndent("  ")) == nil {
			text += fmt.Sprintf("\n\n%s: %s", part[1], value.Visible(string(shown)))
		}
	}
	return wire.New(elicit,
		value.Object{}.With("message", value.Quote(text)).With("requestedSchema", value.Raw(`{"type":"object","properties":{}}`)))
}

// state ties a stateless client's answer to the request that it was asked about.
func (s *Session) state(request core.CallID) string {
	tag := s.hub.Engine.Ledger.MAC("confirm", value.Of([]string{request.String(), string(s.who.Principal), string(s.who.Person)}))
	return statePrefix + request.String() + ":" + hex.EncodeToString(tag[:16])
}

// takeAnswer records a stateless client's answer, and takes it out of the retry.
func (s *Session) takeAnswer(r *request) bool {
	state := r.Params.String("requestState")
	rest, ours := strings.CutPrefix(state, statePrefix)
	if !ours {
		return false
	}
	var request core.CallID
	id, _, _ := strings.Cut(rest, ":")
	if request.UnmarshalText([]byte(id)) == nil && hmac.Equal([]byte(state), []byte(s.state(request))) {
		s.decide(request, r.Params.Object("inputResponses").Object(confirmKey))
	}
	r.Message = r.WithParams(r.Params.Without("requestState").Without("inputResponses"))
	return true
}

// decide records what the person said. Closing the question leaves the request open.
func (s *Session) decide(request core.CallID, answer value.Object) {
	op, decided := map[string]core.Op{"accept": core.OpConfirm, "decline": core.OpReject}[answer.String("action")]
	if !decided {
		return
	}
	_, err := operator.Act(s.hub.Engine.Ledger, core.Command{Op: op, Call: request, By: s.who.Person}, "through the client")
	if err != nil {
		s.hub.Engine.Log.Warn("a person's answer did not apply", "request", request, "error", err)
	}
}
