package runs

import (
	"bytes"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// Answer is a recorded result, as a policy reads it.
type Answer struct {
	Content Text

	// Data is the structured result, if there is one.
	Data value.Raw

	failed bool
	hooked agent.Call
	live   *wire.ToolAnswer // an MCP response, which is read as a live gate would
}

// LoggedVersion is that of every file in a coding agent's log, which shows no change but the agents' own writes.
const LoggedVersion = "logged"

// Plain returns the answer without what a gate added to show a model its handles.
func (a *Answer) Plain() facts.Answer {
	const mark = "\ninterlock: "
	plain := facts.Answer{Failed: a.failed}
	if a.live == nil {
		plain.Text = a.Content.String()
	} else {
		plain = a.live.Read(true)
	}
	if a.hooked.BuiltIn {
		var shown []agent.File
		for _, path := range a.hooked.Files {
			shown = append(shown, agent.File{Path: path, Version: LoggedVersion})
		}
		plain.Structured = agent.Result(shown)
		if a.failed && a.hooked.Writes { // these tools check all before they write
			plain.Known = core.ReplyStopped
		}
	}
	if at := strings.Index(plain.Text, mark); at >= 0 && strings.Count(plain.Text[at:], "\n") == strings.Count(plain.Text[at:], mark) {
		plain.Text = plain.Text[:at]
		if members := value.Members(plain.Structured); members != nil {
			plain.Structured = members.Without(wire.StructuredKey).Raw()
		}
	}
	return plain
}

// refusal recognises a gate's refusal by its text, for recordings that drop _meta.
func (a *Answer) refusal() *engine.Report {
	for _, code := range [...]string{"policy_rejection: ", "handle_unresolved: ", "invalid_state: ", "approval_pending: "} {
		// The first test spares most answers from being decoded.
		if bytes.Contains(a.Content[:min(len(a.Content), 128)], []byte(code)) && strings.HasPrefix(a.Plain().Text, code) {
			return &engine.Report{Outcome: core.OutcomeRefused, Target: core.TargetNotSent, Code: strings.TrimSuffix(code, ": ")}
		}
	}
	return nil
}
