package telemetry

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

// startSpan follows OpenTelemetry's conventions for an MCP server's span. It leaves
// out mcp.session.id, with which a reader of the traces could aim at a session; the run stands for it.
func (t *Telemetry) startSpan(o core.Origin, tool string, from engine.Trace) (end func(engine.Report)) {
	if t.spans == nil {
		return func(engine.Report) {}
	}
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{
		"traceparent": from.Parent, "tracestate": from.State,
	})
	_, span := t.spans.Tracer("interlock").Start(parent, "tools/call "+tool, oteltrace.WithSpanKind(oteltrace.SpanKindServer))
	set := func(key, text string) {
		if text != "" {
			span.SetAttributes(attribute.String(key, text))
		}
	}
	set("gen_ai.operation.name", "execute_tool")
	set("gen_ai.tool.name", string(o.Tool))
	set("interlock.run", string(o.Run))
	if from.MCP {
		set("mcp.method.name", "tools/call")
		set("mcp.protocol.version", handle.Label(from.Revision))
		set("jsonrpc.request.id", cmp.Or(value.String(value.Raw(o.Invocation)), o.Invocation))
	}
	return func(r engine.Report) {
		span.SetAttributes(
			attribute.String("interlock.call", r.Call.String()), attribute.String("interlock.outcome", string(r.Outcome)),
			attribute.String("interlock.target", string(r.Target)), attribute.String("interlock.reason", string(r.Reason)))
		if r.Outcome != core.OutcomeExecuted && r.Outcome != "" {
			set("error.type", "tool_error") // a refusal, too, is a result with isError
			span.SetStatus(codes.Error, string(r.Outcome))
		}
		span.End()
	}
}
