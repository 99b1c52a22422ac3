package runs

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// isRPC reports whether an object is a message of JSON-RPC. Some loggers leave out its "jsonrpc".
func isRPC(o value.Object) bool {
	if o.Get("jsonrpc") != nil || o.String("method") == wire.CallTool {
		return true
	}
	isResponse := o.Get("id") != nil && o.Get("result").Kind() == '{'
	return isResponse && o.Get("role") == nil && o.Get("type") == nil && !isRun(o)
}

// envelope is what a logger wrote around a message.
type envelope struct {
	time core.Time
	// direction is the logger's word, which is only compared with its other words.
	direction, session string
	principal, person  core.Principal
}

func envelopeOf(o value.Object) envelope {
	return envelope{
		timeOf(o), nameOf(o, "direction", "dir", "from"), nameOf(o, sessionKeys...),
		core.Principal(o.String("principal")), core.Principal(o.String("person")),
	}
}

// An mcpLog reads both directions of MCP connections. Their runs share records,
// as they do behind a live gate.
type mcpLog struct {
	queue
	sessions map[string]*session
	named    map[string]*Run
}

type session struct {
	run *Run // nil until a call names no other
	// open holds requests by id. The two sides number theirs independently.
	open map[string][]request
	// paused is the calls whose server asked for input, and that go on in a retry.
	paused []*Call
}

type request struct {
	direction string
	call      *Call // nil unless it is a tool call
}

func newLog() *mcpLog { return &mcpLog{sessions: map[string]*session{}, named: map[string]*Run{}} }

// message reads one message of MCP. A handshake starts a new session.
func (l *mcpLog) message(o value.Object, e envelope, at Position) {
	m := wire.Message{Object: o, Method: o.String("method"), Params: o.Object("params")}
	s := l.sessions[e.session]
	if s == nil || m.Method == wire.Initialize {
		l.end(s, e.time)
		s = &session{open: map[string][]request{}}
		l.sessions[e.session] = s
	}
	switch {
	case m.Method == wire.Cancelled:
		requests := s.open[wire.Key(m.Params.Get("requestId"))]
		for _, r := range slices.Backward(requests) {
			if r.direction == e.direction {
				if r.call != nil {
					l.lose(r.call, e.time)
				}
				break
			}
		}
	case m.IsRequest():
		r := request{direction: e.direction}
		id := wire.Key(m.ID())
		if m.Method == wire.CallTool {
			r.call = l.call(s, m, e, at)
			s.open[id] = slices.DeleteFunc(s.open[id], func(old request) bool { return old.call != nil && old.call.decided })
		}
		s.open[id] = append(s.open[id], r)
	case m.IsResponse():
		l.response(s, m, e)
	}
}

func (l *mcpLog) end(s *session, at core.Time) {
	if s != nil && s.run != nil {
		l.add(Event{Kind: Ended, Run: s.run, Time: at})
	}
}

// call starts a tool call, or goes on with the paused one of which this is the retry.
func (l *mcpLog) call(s *session, m wire.Message, e envelope, at Position) *Call {
	c := &Call{
		Tool:      core.ToolID(m.Params.String("name")),
		Args:      m.Params.Get("arguments"),
		Line:      at.Line,
		Principal: e.principal,
		Person:    e.person,
	}
	if name := nameOf(m.Meta(), wire.MetaRun); name != "" {
		if l.named[name] == nil {
			l.named[name] = &Run{Name: name, At: at}
		}
		c.run = l.named[name]
	} else {
		if s.run == nil {
			s.run = &Run{At: at}
		}
		c.run = s.run
	}
	if first(m.Params, "inputResponses", "requestState") != nil {
		for i, p := range s.paused {
			if p.run == c.run && p.Tool == c.Tool && wire.Key(p.Args) == wire.Key(c.Args) {
				s.paused = slices.Delete(s.paused, i, i+1)
				return p
			}
		}
	}
	l.add(Event{Kind: Called, Run: c.run, Time: e.time, Call: c})
	return c
}

// response gives a response to the call that it answers.
func (l *mcpLog) response(s *session, m wire.Message, e envelope) {
	id, a := wire.Key(m.ID()), wire.NewToolAnswer(m)
	requests := s.open[id]
	i := answered(requests, a.Result, e.direction)
	if i < 0 {
		return
	}
	c := requests[i].call
	s.open[id] = slices.Delete(requests, i, i+1)
	if len(s.open[id]) == 0 {
		delete(s.open, id)
	}
	switch {
	case c == nil:
	case a.AsksForInput():
		s.paused = append(s.paused, c)
	case a.Unfinished():
		l.lose(c, e.time)
	default:
		c.Gate = reportOf(a)
		content := a.Result.Get("content")
		if content.Kind() != '[' { // an error's message
			content = value.Quote(a.Read(true).Text)
		}
		l.answer(c, &Answer{Content: Text(content), Data: a.Result.Get("structuredContent"), live: a}, e.time)
	}
}

// answered picks the request that a response belongs to, or -1. Of several
// with one id it goes by direction, then by shape, then takes the latest.
func answered(requests []request, result value.Object, direction string) int {
	if i := slices.IndexFunc(requests, func(r request) bool { return r.direction != direction }); i >= 0 {
		return i
	}
	if len(requests) > 1 && result != nil {
		ofTool := result.Get("role") == nil && result.Get("action") == nil &&
			first(result, "content", "structuredContent", "isError", "task", "inputRequests", "requestState") != nil
		if i := slices.IndexFunc(requests, func(r request) bool { return (r.call != nil) == ofTool }); i >= 0 {
			return i
		}
	}
	return len(requests) - 1
}

func reportOf(a *wire.ToolAnswer) *engine.Report {
	holder := a.Result.Object("_meta")
	if a.Result == nil {
		holder = a.Message.Failure().Object("data")
	}
	var report engine.Report
	if raw := holder.Get(wire.MetaCall); raw == nil || json.Unmarshal(raw, &report) != nil {
		return nil
	}
	if report.Duplicate != 0 { // the answer is an earlier call's
		return &engine.Report{
			Call: report.Duplicate, Outcome: core.OutcomeRefused, Target: core.TargetNotSent, Reason: core.ReasonDuplicate,
		}
	}
	return &report
}
