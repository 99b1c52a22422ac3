package proxy

import (
	"strconv"

	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// question is a request to the client, under an id of the session's own.
type question struct {
	id value.Raw
	// from and theirs are the server that asked, if any, and its id.
	from   *upstream.Server
	theirs string
	reply  func(wire.Message)
}

// changeNotices maps the notices of a changed list to a subscription's word for them.
var changeNotices = map[string]string{
	wire.ToolsChanged:                      "toolsListChanged",
	"notifications/prompts/list_changed":   "promptsListChanged",
	"notifications/resources/list_changed": "resourcesListChanged",
}

// receive takes a server's request or notification to the client.
func (s *Session) receive(in upstream.Incoming) {
	switch {
	case in.Related != nil && in.Related.Method == wire.Listen && !in.IsRequest():
		if in.Related.For != nil {
			in.Related.For.Relay(in.Message)
		}
	case in.Method == wire.Cancelled:
		s.withdrawn(in)
	case in.Meta().Get(wire.MetaSubscription) != nil: // of a subscription that has ended
	case in.IsRequest():
		s.pose(in)
	case changeNotices[in.Method] != "" && s.shared():
		s.announce(in.Message)
	case changeNotices[in.Method] != "":
		s.client.Send(in.Message)
	case in.Method == wire.Progress && in.Related == nil && s.shared():
	default:
		s.tell(in, in.Message)
	}
}

// tell sends a server's message on the stream of the request that it belongs to. Over stdio a server does not say
// which request that is, so the latest is taken.
func (s *Session) tell(in upstream.Incoming, m wire.Message) bool {
	candidates := []*upstream.Call{in.Related}
	if in.Related == nil && in.From.Spec.URL == "" && in.Method != "notifications/resources/updated" {
		candidates = in.From.Calls()
	}
	for _, c := range candidates {
		if c == nil {
			break
		}
		r, forClient := c.For.(*request)
		if forClient && s.shared() && in.Method == "notifications/message" && r.Meta().Get(wire.MetaLogLevel) == nil {
			continue
		}
		if forClient && r.Relay(m) {
			return true
		}
	}
	return s.client != nil && s.client.Send(m) != nil
}

// pose passes on a server's request.
func (s *Session) pose(in upstream.Incoming) {
	if s.shared() && in.Method == "ping" {
		in.Reply(wire.Success(wire.Null, nil))
		return
	}
	if why := s.stopped(in.Method); why != "" {
		in.Reply(wire.Error(wire.Null, wire.CodeInternal, why))
		return
	}
	q := &question{from: in.From, theirs: wire.Key(in.ID()), reply: func(m wire.Message) { s.passInput(in, m) }}
	if !s.register(q) || !s.tell(in, in.WithID(q.id)) {
		s.drop(q)
		in.Reply(wire.Error(wire.Null, wire.CodeInternal, "the client cannot be asked"))
	}
}

func (s *Session) register(q *question) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shared() || len(s.questions) >= maxRequests {
		return false
	}
	s.serial++
	q.id = value.Raw(strconv.FormatInt(s.serial, 10))
	s.questions[string(q.id)] = q
	return true
}

// drop reports whether the question was still open.
func (s *Session) drop(q *question) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.questions[string(q.id)] == q
	delete(s.questions, string(q.id))
	return open
}

func (s *Session) answered(m wire.Message) {
	s.mu.Lock()
	q := s.questions[wire.Key(m.ID())]
	s.mu.Unlock()
	if q != nil && s.drop(q) {
		s.noteRoots(m.Result())
		q.reply(m)
	}
}

// withdrawn passes on a server's cancellation: of its own question, or of a subscription.
func (s *Session) withdrawn(in upstream.Incoming) {
	id := in.Params.Get("requestId")
	var found *question
	s.mu.Lock()
	for _, q := range s.questions {
		if q.from == in.From && q.theirs == wire.Key(id) {
			found = q
		}
	}
	s.mu.Unlock()
	if found != nil && s.drop(found) {
		s.tell(in, in.WithParams(in.Params.With("requestId", found.id)))
	} else if c := in.From.Called(id); c != nil && c.Method == wire.Listen && c.For != nil {
		c.For.Relay(in.Message)
	}
}

func (s *Session) toolsChanged() { s.announce(wire.New(wire.ToolsChanged, nil)) }

// announce sends the notice of a changed list to a client with a session, and
// to each subscription that asked for it.
func (s *Session) announce(m wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.initialized {
		s.client.Send(m)
	}
	for r := range s.listens {
		if r.Params.Object("notifications").Get(changeNotices[m.Method]).Kind() == 't' {
			r.Relay(m.WithMeta(wire.MetaSubscription, r.ID()))
		}
	}
}
