package hook

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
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
	beforeTurn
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
		// There is no Stop after an interrupt, so the next prompt stands in for it.
		{"UserPromptSubmit", beforeTurn}, {"StopFailure", afterTurn}, {"Stop", afterTurn},
		{"SubagentStop", afterRun}, {"SessionEnd", afterRun},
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
	Mode     string      `json:"permission_mode"`

	Response    value.Raw `json:"tool_response"`
	Error       string    `json:"error"`
	Interrupted bool      `json:"is_interrupt"`
	Batch       []struct {
		ID       string    `json:"tool_use_id"`
		Response value.Raw `json:"tool_response"`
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

// Agent returns who sent the event.
func (e *Event) Agent() agent.Name { return e.agent }

// Blocks reports whether the agent waits for the hook's word before it runs a tool.
func (e *Event) Blocks() bool { return e.moment == beforeCall }

// EndsTurn reports whether the agent has finished a turn, so that no tool waits for the hook.
func (e *Event) EndsTurn() bool { return e.moment == afterTurn }
