package proxy

import (
	"crypto/hmac"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

const (
	elicit      = "elicitation/create"
	confirmKey  = "interlock_confirm"
	statePrefix = "interlock:"
	// mostShown bounds a question. Nobody can confirm what was cut, so a longer
	// one is left to the command line and the console.
	mostShown = 64 << 10
	// timeToRead is the least that a person takes. A quicker answer is the client's own.
	timeToRead = time.Second
)

// formSchema has a field without a default, so that a client which accepts an empty form confirms nothing.
const formSchema = `{"type":"object","required":["confirm"],"properties":{` +
	`"confirm":{"type":"boolean","title":"Run this call","description":"Send the form with this off to reject the call."},` +
	`"reason":{"type":"string","title":"If not, why not (the agent is told)"}}}`

// An asking is the gate's question about a request. A stateless client holds it meanwhile, as its requestState.
type asking struct {
	Request core.CallID `json:"request"`
	At      time.Time   `json:"at"`
	// State and Responses are the server's own, where the question is about those.
	State     value.Raw `json:"state,omitzero"`
	Responses value.Raw `json:"responses,omitzero"`
}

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
	var asked asking
	switch {
	case r.fault != "" || !t.MayConfirm() || s.who.Person == "":
	case s.takeAnswer(r):
		req.Impatient = true // a person who closed the question is not asked again at once
	case !showsForms(value.Members(offers)):
	case stateless:
		req.Impatient = true
		req.Confirm = func(request core.CallID, basis value.Raw) {
			ask, asked = form(tool, basis), asking{request, time.Now(), r.Params.Get("requestState"), r.Params.Get("inputResponses")}
		}
	default:
		req.Confirm = func(request core.CallID, basis value.Raw) {
			asked := asking{Request: request, At: time.Now()}
			open = &question{reply: func(m wire.Message) { s.decide(asked, m.Result()) }}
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
			With("requestState", value.Quote(s.state(value.Of(asked)))).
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
		{"why", "Why you are asked"}, {"rules", "Why it waits"},
		{"args", "Arguments"}, {"destination", "Destination"}, {"records", "Records as they were read"},
	} {
		shown := parts.Get(part[0]).Clone()
		if len(shown) > 0 && shown.Kind() != 'n' && string(shown) != "{}" && shown.Indent(jsontext.WithIndent("  ")) == nil {
			text += fmt.Sprintf("\n\n%s: %s", part[1], value.Visible(string(shown)))
		}
	}
	return wire.New(elicit, value.Object{}.With("message", value.Quote(text)).With("requestedSchema", value.Raw(formSchema)))
}

// state ties a stateless client's answer to the question that it was asked.
func (s *Session) state(asked value.Raw) string {
	tag := s.hub.Engine.Ledger.MAC("confirm", value.Of([]string{string(asked), string(s.who.Principal), string(s.who.Person)}))
	return statePrefix + base64.RawURLEncoding.EncodeToString(asked) + ":" + base64.RawURLEncoding.EncodeToString(tag[:16])
}

// takeAnswer records a stateless client's answer, and leaves the retry as it was before the question.
func (s *Session) takeAnswer(r *request) bool {
	state := r.Params.String("requestState")
	rest, ours := strings.CutPrefix(state, statePrefix)
	if !ours {
		return false
	}
	params := r.Params.Without("requestState").Without("inputResponses")
	encoded, _, _ := strings.Cut(rest, ":")
	text, _ := base64.RawURLEncoding.DecodeString(encoded) // what does not decode has no valid tag
	var asked asking
	if hmac.Equal([]byte(state), []byte(s.state(text))) && json.Unmarshal(text, &asked) == nil {
		s.decide(asked, r.Params.Object("inputResponses").Object(confirmKey))
		if asked.State != nil {
			params = params.With("requestState", asked.State)
		}
		if asked.Responses != nil {
			params = params.With("inputResponses", asked.Responses)
		}
	}
	r.Message = r.WithParams(params)
	return true
}

// decide records what a person said. Any answer that a client could have made by itself leaves the request open.
func (s *Session) decide(asked asking, answer value.Object) {
	content := answer.Object("content")
	cmd, note := core.Command{Call: asked.Request, By: s.who.Person}, "through the client"
	switch said := content.Get("confirm").Kind(); {
	case answer.String("action") != "accept" || time.Since(asked.At) < timeToRead:
		return
	case said == 't':
		cmd.Op = core.OpConfirm
	case said == 'f':
		cmd.Op, note = core.OpReject, content.String("reason")
	default:
		return
	}
	if len(note) > trace.MaxNote {
		note = "The reason is too long to keep."
	}
	if _, err := operator.Act(s.hub.Engine.Ledger, cmd, note); err != nil {
		s.hub.Engine.Log.Warn("a person's answer did not apply", "request", asked.Request, "error", err)
	}
}
