package proxy

import (
	"cmp"
	"errors"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// callTool takes a tool call through the engine.
func (s *Session) callTool(r *request) wire.Message {
	if err := flawOf(r.Params); err != nil && r.fault == "" {
		r.fault, r.flaw = core.ReasonBadArguments, err.Error()
	}
	run := s.runOf(r)
	if s.sharesRun(r) && s.hub.Engine.Policy().Runs == policy.NamedRuns && r.fault == "" {
		r.fault = core.ReasonBadArguments
		r.flaw = `this policy takes a call only with a session or a run's name. ` +
			`The client must send the header Interlock-Run, or _meta["interlock/run"], with a name for each chat`
	}
	req := engine.Request{Trace: s.traceOf(r), Forwards: true, Request: facts.Request{
		Origin: core.Origin{
			Run: run, Principal: s.who.Principal, Person: s.who.Person,
			Tool: core.ToolID(r.Params.String("name")), Invocation: engine.Invocation(r.ID()),
		},
		Args: r.Params.Get("arguments"), Claims: r.claims, Fault: r.fault, Flaw: r.flaw, SharedRun: s.sharesRun(r),
	}}
	asking := s.offerConfirmation(r, &req)
	req.Retry = r.Params.Get("inputResponses") != nil || r.Params.Get("requestState") != nil
	req.Input, req.Waiting = inputsOf(r.Params.Get("inputResponses")), r.tellOfWait
	req.Target = &target{session: s, request: r, call: &req}
	result := s.hub.Engine.Call(r.ctx, req)
	r.delivered = result.Delivered
	if m, asks := asking(result); asks {
		return m
	}
	return complete(r, present(result))
}

// sharesRun reports whether a request has neither a session nor a run's name, and so may be any chat's.
func (s *Session) sharesRun(r *request) bool { return s.shared() && runName(r) == "" }

func (s *Session) traceOf(r *request) engine.Trace {
	meta := r.Meta()
	s.mu.Lock()
	defer s.mu.Unlock()
	revision := cmp.Or(r.Revision(), s.initialize.Params.String("protocolVersion"))
	return engine.Trace{Parent: meta.String("traceparent"), State: meta.String("tracestate"), MCP: true, Revision: revision}
}

func flawOf(params value.Object) error {
	if err := wire.Misreadable(params, "name", "arguments", "_meta", "task", "inputResponses", "requestState"); err != nil {
		return err
	}
	if params.String("name") == "" {
		return errors.New(`"params" must be an object whose "name" is the tool's`)
	}
	return nil
}

func textBlock(text string) value.Raw {
	return value.Object{}.With("type", value.Raw(`"text"`)).With("text", value.Quote(text)).Raw()
}

// present makes the answer to the client: the server's with the gate's report
// added, or the gate's own.
func present(result engine.Result) wire.Message {
	report := value.Of(result.Report)
	if kept, is := result.Answer.(*engine.Kept); is {
		result.Answer = revive(kept)
	}
	a, answered := result.Answer.(*wire.ToolAnswer)
	if !answered {
		return wire.Success(wire.Null, value.Object{}.With("content", value.List(textBlock(result.Refusal))).
			With("isError", value.Raw("true")).With("_meta", value.Object{}.With(wire.MetaCall, report).Raw()))
	}
	if a.Result == nil {
		return presentError(a.Message, result, report)
	}
	out := a.Result.With("_meta", a.Result.Object("_meta").With(wire.MetaCall, report).Raw())
	if result.Notice != "" && !result.Paused {
		out = out.With("content", value.List(append(value.Items(out.Get("content")), textBlock(result.Notice))...))
		if structured := out.Object("structuredContent"); structured != nil && structured.Get(wire.StructuredKey) == nil && result.Extends {
			shown := value.Of(struct {
				Evidence   []engine.Evidence `json:"evidence,omitempty"`
				Matched    []engine.Evidence `json:"matched,omitempty"`
				Difference string            `json:"difference,omitzero"`
				Warning    string            `json:"warning,omitzero"`
			}{result.Evidence, result.Matched, result.Difference, result.Warning})
			out = out.With("structuredContent", structured.With(wire.StructuredKey, shown).Raw())
		}
	}
	return a.Message.WithResult(out)
}

// revive returns the answer that the gate has kept for an identical call. That call may have come by another transport.
func revive(kept *engine.Kept) *wire.ToolAnswer {
	m, err := wire.Parse(kept.Verbatim)
	if err != nil {
		m = wire.Success(wire.Null, value.Object{}.With("content", value.List(textBlock(kept.Text))).With("isError", value.Of(kept.Failed)))
	}
	return wire.NewToolAnswer(m)
}

// presentError returns a server's protocol error as a protocol error. That has no _meta, so the gate's report goes
// in its data, and only if the gate has something to add.
func presentError(m wire.Message, result engine.Result, report value.Raw) wire.Message {
	if result.Evidence == nil && result.Matched == nil && result.Warning == "" {
		return m
	}
	failure := m.Failure()
	if data := failure.Get("data"); data == nil || data.Kind() == '{' {
		failure = failure.With("data", value.Members(data).With(wire.MetaCall, report).Raw())
	}
	if result.Notice != "" {
		failure = failure.With("message", value.Quote(cmp.Or(failure.String("message"), "error")+"\n"+result.Notice))
	}
	m.Object = m.With("error", failure.Raw())
	return m
}
