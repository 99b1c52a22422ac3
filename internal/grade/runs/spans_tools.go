package runs

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

// This file finds the calls in spans, by the attributes of OpenTelemetry's GenAI conventions and of OpenInference.

const openInferenceKind = "openinference.span.kind"

type toolSpan struct {
	span
	at           Position
	run, tool    string
	args, result value.Raw
}

type askedTool struct {
	trace, tool string
	at          Position
}

// askedKey matches an attribute that names a tool which a model called.
var askedKey = regexp.MustCompile(`^(llm\.output_messages|gen_ai\.completion)\..*tool_calls\..*name$`)

// span keeps a span that is a tool call. Of any other it only notes which tools the model asked for, so that a
// missing span can be reported.
func (l *spanLog) span(s span, at Position) error {
	a := s.attributes
	tool := nameOf(a, "gen_ai.tool.name", "tool.name")
	isTool := strings.EqualFold(a.String(openInferenceKind), "tool") || a.String("gen_ai.operation.name") == "execute_tool"
	if !isTool || l.seen[[2]string{s.trace, s.id}] || tool == "(merged tools)" { // Google's ADK sums up parallel calls under that name
		l.sink.Skipped()
		for _, name := range askedFor(a) {
			l.asked = append(l.asked, askedTool{s.trace, name, at})
		}
		return nil
	}
	l.seen[[2]string{s.trace, s.id}] = s.id != ""
	l.ran[[2]string{s.trace, tool}] = true
	t := toolSpan{
		span: s, at: at, run: cmp.Or(nameOf(a, "gen_ai.conversation.id", "session.id"), s.trace), tool: tool,
		args:   first(a, "gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value"),
		result: first(a, "gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value"),
	}
	if tool == "" || t.args == nil {
		return fmt.Errorf("the span %.40q does not hold its tool's name and arguments; have the tracer record content", s.id)
	}
	t.failed = t.failed || a.Get("error.type") != nil
	t.attributes = nil
	t.args = slices.Clone(spanArguments(t.args))
	t.result = slices.Clone(t.result)
	l.tools = append(l.tools, t)
	return nil
}

// askedFor returns the tools that a model's span asks to call.
func askedFor(attributes value.Object) (tools []string) {
	for _, a := range attributes {
		if askedKey.MatchString(a.Name) {
			tools = append(tools, value.String(a.Value))
		}
	}
	messages := attributes.Get("gen_ai.output.messages")
	if messages.Kind() == '"' {
		messages = value.Raw(value.String(messages))
	}
	for _, m := range value.Items(messages) {
		for _, part := range objects(value.Members(m).Get("parts")) {
			if part.String("type") == "tool_call" {
				tools = append(tools, part.String("name"))
			}
		}
	}
	return tools
}

// spanArguments returns a span's arguments as JSON. Some tracers print a Python dict, which is YAML but for None,
// as long as it has no backslash.
func spanArguments(args value.Raw) value.Raw {
	text := value.String(args)
	if args.Kind() != '"' {
		return args
	}
	var root yaml.Node
	if !strings.HasPrefix(text, "{'") || strings.Contains(text, `\`) || yaml.Unmarshal([]byte(text), &root) != nil {
		return freeText(text)
	}
	for rest := root.Content; len(rest) > 0; rest = append(rest[1:], rest[0].Content...) {
		if n := rest[0]; n.Style == 0 && n.Value == "None" {
			n.Tag, n.Value = "!!null", "null"
		}
	}
	var dict map[string]any
	if root.Decode(&dict) != nil {
		return freeText(text)
	}
	if raw, err := json.Marshal(dict, json.Deterministic(true)); err == nil {
		return raw
	}
	return freeText(text)
}

// end grades each conversation, or else each trace, in the order of its spans' starts and ends.
func (l *spanLog) end() {
	for _, a := range l.asked {
		if key := [2]string{a.trace, a.tool}; !l.ran[key] {
			l.ran[key] = true
			l.problem(a.at, fmt.Errorf("a model called %.60q, but the trace has no span of that tool, so the call was not graded", a.tool))
		}
	}
	slices.SortStableFunc(l.tools, func(a, b toolSpan) int { return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.start, b.start)) })
	for rest := l.tools; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(s toolSpan) bool { return s.run != rest[0].run })
		if n < 0 {
			n = len(rest)
		}
		l.run(rest[:n])
		rest = rest[n:]
	}
}

// run replays one run's spans as calls and results, in the order of their times.
func (l *spanLog) run(spans []toolSpan) {
	defer l.endWorld()
	t := l.transcript(&Run{Name: spans[0].run, At: spans[0].at})
	var running []int
	endBefore := func(now int64) {
		slices.SortStableFunc(running, func(a, b int) int { return cmp.Compare(spans[a].end, spans[b].end) })
		for ; len(running) > 0 && spans[running[0]].end <= now; running = running[1:] {
			s := spans[running[0]]
			t.time = core.Time(s.end / 1e6)
			if mcp := value.Members(value.Raw(value.String(s.result))); mcp.Get("content").Kind() == '[' {
				s.result = mcp.Get("content")
				s.failed = s.failed || mcp.Get("isError").Kind() == 't'
			}
			_ = t.result(strconv.Itoa(running[0]), "", s.result, s.failed) // it has an id
		}
	}
	for i, s := range spans {
		endBefore(s.start)
		t.line = s.at.Line
		t.time = core.Time(s.start / 1e6)
		t.over = false
		_ = t.call(strconv.Itoa(i), s.tool, s.args) // it has a name
		running = append(running, i)
	}
	endBefore(math.MaxInt64)
}
