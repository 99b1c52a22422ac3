package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// maxEvent is the size of the largest event.
const maxEvent = 64 << 20

// moment is what an event says has come.
type moment int

const (
	beforeCall moment = iota + 1
	afterCall
	afterFailure
	afterBatch
	afterTurn
	afterRun
)

type subscription struct {
	event  string
	moment moment
}

// subscriptions lists the events that the hook takes from each agent.
var subscriptions = map[agent.Name][]subscription{
	agent.Claude: {
		{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"PostToolUseFailure", afterFailure}, {"PostToolBatch", afterBatch},
		{"Stop", afterTurn}, {"SubagentStop", afterRun}, {"SessionEnd", afterRun},
	},
	agent.Codex: {
		{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"Stop", afterTurn},
		{"Interrupt", afterTurn}, {"SubagentStop", afterRun}, {"SessionEnd", afterRun},
	},
	agent.Gemini: {{"BeforeTool", beforeCall}, {"AfterTool", afterCall}, {"AfterAgent", afterTurn}, {"SessionEnd", afterRun}},
}

// Event is what an agent sends to its hook.
type Event struct {
	Name     string      `json:"hook_event_name"`
	Session  string      `json:"session_id"`
	Subagent string      `json:"agent_id"`
	Dir      string      `json:"cwd"`
	Tool     core.ToolID `json:"tool_name"`
	Input    value.Raw   `json:"tool_input"`
	ID       string      `json:"tool_use_id"`

	Response    value.Raw `json:"tool_response"`
	Error       string    `json:"error"`
	Interrupted bool      `json:"is_interrupt"`
	Batch       []struct {
		ID string `json:"tool_use_id"`
	} `json:"tool_calls"`

	agent  agent.Name
	moment moment
}

// ReadEvent reads one event of an agent.
func ReadEvent(from agent.Name, source io.Reader) (*Event, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxEvent+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxEvent {
		return nil, errors.New("a hook's input may be at most 64 MiB")
	}
	if value.TooManyParts(data) {
		return nil, fmt.Errorf("the hook's input is too large: %w", value.ErrTooMany)
	}
	e := &Event{agent: from}
	// A tool's output may be cut in the middle of a character. Its arguments are checked later.
	if err := json.Unmarshal(data, e, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("the hook's input is not an event of %s: %w", from, err)
	}
	for _, s := range subscriptions[from] {
		if s.event == e.Name {
			e.moment = s.moment
		}
	}
	switch {
	case value.TooMany(e.Input):
		return nil, fmt.Errorf("the tool's arguments are too large: %w", value.ErrTooMany)
	case e.moment == 0:
		return nil, fmt.Errorf("the hook for %s takes no event %.40q; run `interlock hook install` for the agent that sent it",
			from, e.Name)
	case e.Session == "":
		return nil, errors.New(`the hook's input has no "session_id"`)
	case e.moment <= afterFailure && (e.Tool == "" || e.Dir == ""):
		return nil, errors.New(`the hook's input needs "tool_name" and "cwd"`)
	}
	return e, nil
}

// Blocks reports whether the agent waits for the hook's word before it runs a tool.
func (e *Event) Blocks() bool { return e.moment == beforeCall }

// EndsTurn reports whether the agent has finished a turn, so that no tool waits for the hook.
func (e *Event) EndsTurn() bool { return e.moment == afterTurn }

// refusal returns the answer that stops a call. Nothing is printed for a call that may run, since "allow" would
// skip the user's own permission prompt.
func (e *Event) refusal(why string) value.Raw {
	if e.agent == agent.Gemini {
		return value.Of(map[string]string{"decision": "deny", "reason": why})
	}
	return value.Of(map[string]map[string]string{
		"hookSpecificOutput": {"hookEventName": e.Name, "permissionDecision": "deny", "permissionDecisionReason": why},
	})
}

// answer reads the tool's response, which is text, a list of parts, an MCP result or any other object.
func (e *Event) answer() facts.Answer {
	if e.moment == afterFailure {
		return facts.Answer{Failed: true, Text: e.Error}
	}
	o := value.Members(e.Response)
	content, failure := e.Response, o.Object("error")
	switch {
	case e.agent == agent.Gemini && failure != nil:
		return facts.Answer{Failed: true, Text: failure.String("message")}
	case e.agent == agent.Gemini:
		content = o.Get("llmContent")
	case o.Get("content").Kind() == '[':
		content = o.Get("content")
	}
	if content.Kind() != '[' {
		return facts.JSONAnswer(content)
	}
	a := facts.Answer{Failed: o.Get("isError").Kind() == 't', Structured: o.Get("structuredContent")}
	var texts []string
	for _, part := range value.Items(content) {
		if text := value.Members(part).Get("text"); text.Kind() == '"' || part.Kind() == '"' {
			texts = append(texts, cmp.Or(value.String(text), value.String(part)))
		} else {
			a.Other = append(a.Other, part)
		}
	}
	a.Text = strings.Join(texts, "\n")
	return a
}
