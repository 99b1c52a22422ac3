package runs

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/interlock-gate/interlock/internal/value"
)

// A span is what a tracer's export says of one operation.
type span struct {
	trace, id string
	// start and end are nanoseconds since 1970.
	start, end int64
	failed     bool
	attributes value.Object
}

// A spanLog takes spans as OTLP, Tempo, Jaeger and Phoenix export them. They come
// in no order, so those of tools are held until the file ends.
type spanLog struct {
	*reader
	tools []toolSpan
	// asked holds the tools that a model called, and ran those that have a span.
	asked []askedTool
	ran   map[[2]string]bool
	seen  map[[2]string]bool
}

// isSpans reports whether an object holds spans, in any of the forms that tracers export.
func isSpans(o value.Object) bool {
	return first(o, "resourceSpans", "resource_spans", "batches") != nil || isJaeger(o) || isFlatSpan(o) ||
		slices.ContainsFunc(objects(o.Get("data")), func(item value.Object) bool { return isJaeger(item) || isFlatSpan(item) })
}

func isJaeger(o value.Object) bool { return o.Get("traceID") != nil && o.Get("spans") != nil }

func isFlatSpan(o value.Object) bool {
	return o.Get("attributes") != nil && o.Object("context").Get("trace_id") != nil
}

func (*spanLog) owns(o value.Object) bool { return isSpans(o) }

func (l *spanLog) take(o value.Object, at Position) error {
	for _, s := range spansOf(o) {
		if err := l.span(s, at); err != nil {
			l.problem(at, err)
		}
	}
	return nil
}

// spansOf returns the spans in an object, whichever of those forms it has.
func spansOf(o value.Object) (spans []span) {
	switch {
	case isFlatSpan(o):
		return []span{flatSpan(o)}
	case isJaeger(o):
		for _, s := range objects(o.Get("spans")) {
			spans = append(spans, jaegerSpan(s))
		}
	}
	for _, item := range objects(o.Get("data")) {
		spans = append(spans, spansOf(item)...)
	}
	for _, resource := range objects(first(o, "resourceSpans", "resource_spans", "batches")) {
		for _, scope := range objects(first(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")) {
			for _, s := range objects(scope.Get("spans")) {
				spans = append(spans, otlpSpan(s))
			}
		}
	}
	return spans
}

func whole(o value.Object, keys ...string) int64 {
	n, _ := strconv.ParseInt(nameOf(o, keys...), 10, 64)
	return n
}

func otlpSpan(o value.Object) span {
	code := nameOf(o.Object("status"), "code")
	s := span{
		trace: nameOf(o, "traceId", "trace_id"), id: nameOf(o, "spanId", "span_id"), failed: code == "2" || code == "STATUS_CODE_ERROR",
		start: whole(o, "startTimeUnixNano", "start_time_unix_nano"), end: whole(o, "endTimeUnixNano", "end_time_unix_nano"),
	}
	s.attributes = otlpMembers(o.Get("attributes"))
	return s
}

func otlpMembers(list value.Raw) (o value.Object) {
	for _, pair := range objects(list) {
		o = append(o, value.Member{Name: pair.String("key"), Value: otlpValue(pair.Object("value"))})
	}
	return o
}

// otlpValue takes a value out of the member that names its type.
func otlpValue(typed value.Object) value.Raw {
	if len(typed) == 0 {
		return value.Raw("null")
	}
	switch inner := typed[0].Value; typed[0].Name {
	case "kvlistValue", "kvlist_value":
		return otlpMembers(value.Members(inner).Get("values")).Raw()
	case "arrayValue", "array_value":
		var items []value.Raw
		for _, item := range objects(value.Members(inner).Get("values")) {
			items = append(items, otlpValue(item))
		}
		return value.List(items...)
	case "intValue", "int_value":
		return strconv.AppendInt(nil, whole(typed, typed[0].Name), 10)
	default:
		return inner
	}
}

func jaegerSpan(o value.Object) span {
	s := span{trace: o.String("traceID"), id: o.String("spanID"), start: 1000 * whole(o, "startTime")}
	for _, tag := range objects(o.Get("tags")) {
		s.attributes = append(s.attributes, value.Member{Name: tag.String("key"), Value: tag.Get("value")})
	}
	s.end = s.start + 1000*whole(o, "duration")
	s.failed = s.attributes.Get("error").Kind() == 't'
	return s
}

// flatSpan reads a span of Phoenix, or of the console exporter in OpenTelemetry's Python SDK.
func flatSpan(o value.Object) span {
	nanoseconds := func(key string) int64 {
		if t, err := time.Parse(time.RFC3339, o.String(key)); err == nil {
			return t.UnixNano()
		}
		return 0
	}
	context := o.Object("context")
	s := span{
		trace: context.String("trace_id"), id: context.String("span_id"), start: nanoseconds("start_time"), end: nanoseconds("end_time"),
		failed:     cmp.Or(o.String("status_code"), o.Object("status").String("status_code")) == "ERROR",
		attributes: flatten("", o.Object("attributes")),
	}
	if kind := o.Get("span_kind"); kind != nil {
		s.attributes = s.attributes.With(openInferenceKind, kind)
	}
	return s
}

// flatten gives nested attributes their dotted names too.
func flatten(prefix string, o value.Object) (flat value.Object) {
	const longest = 100
	for _, m := range o {
		flat = append(flat, value.Member{Name: prefix + m.Name, Value: m.Value})
		if m.Value.Kind() == '{' && len(prefix) < longest {
			flat = append(flat, flatten(prefix+m.Name+".", value.Members(m.Value))...)
		}
	}
	return flat
}
