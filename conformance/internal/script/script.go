// Package script reads, writes and runs scenarios. A scenario is a text file:
//
//	# What happens, in words.
//	{"op":"halt","time":1,"by":"boss"}
//	  halted by=boss
//
// A command is the JSON that the ledger holds, and the events that core and
// the model must answer with follow it, indented.
package script

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/core"
)

// Step is a command with what the script says before and after it.
type Step struct {
	Comment []string
	Command core.Command
	Events  []string
}

// Parse reads a script.
func Parse(text string) ([]Step, error) {
	var steps []Step
	var comment []string
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.TrimSpace(line) == "":
		case line[0] == '#':
			comment = append(comment, strings.TrimSpace(line[1:]))
		case line[0] == ' ' && len(steps) > 0:
			last := &steps[len(steps)-1]
			last.Events = append(last.Events, strings.TrimSpace(line))
		default:
			step := Step{Comment: comment}
			if err := json.Unmarshal([]byte(line), &step.Command, json.RejectUnknownMembers(true)); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			steps, comment = append(steps, step), nil
		}
	}
	return steps, nil
}

// Format writes a script.
func Format(steps []Step) (string, error) {
	var blocks []string
	for _, step := range steps {
		var b strings.Builder
		for _, line := range step.Comment {
			b.WriteString(strings.TrimSpace("# "+line) + "\n")
		}
		if err := json.MarshalWrite(&b, step.Command); err != nil {
			return "", err
		}
		for _, line := range step.Events {
			b.WriteString("\n  " + line)
		}
		blocks = append(blocks, b.String()+"\n")
	}
	return strings.Join(blocks, "\n"), nil
}

// Run plays a script on core and on the model, and then again with core
// restored from a snapshot before every command.
func Run(steps []Step) error {
	if err := play(steps, func(*pair.Pair) {}); err != nil {
		return err
	}
	if err := play(steps, (*pair.Pair).Restore); err != nil {
		return fmt.Errorf("with snapshots: %w", err)
	}
	return nil
}

// play runs a script on a new pair, and calls between before each command and at the end.
func play(steps []Step, between func(*pair.Pair)) error {
	p := pair.New()
	for i, step := range steps {
		between(p)
		err := p.Audit(step.Command)
		if err == nil {
			var events []core.Event
			events, err = p.Step(step.Command)
			if err == nil {
				err = pair.Differ("events (-script +got)", step.Events, Describe(events))
			}
		}
		if err != nil {
			return fmt.Errorf("command %d (%s): %w", i+1, step.Command.Op, err)
		}
	}
	between(p)
	if _, err := p.View(); err != nil {
		return fmt.Errorf("at the end: %w", err)
	}
	return p.Drain()
}

// Describe gives each event one line. It leaves out the origin and the
// deadline, which repeat the command.
func Describe(events []core.Event) (lines []string) {
	for _, e := range events {
		line := string(e.Kind)
		add := func(present bool, format string, args ...any) {
			if present {
				line += " " + fmt.Sprintf(format, args...)
			}
		}
		add(e.Call != 0, "%s", e.Call)
		add(e.Outcome != "" && e.Kind != core.Refused, "outcome=%s", e.Outcome)
		add(e.Target != "", "target=%s", e.Target)
		add(e.Reason != "", "reason=%s", e.Reason)
		add(e.Record.ID != "", "record=%s", e.Record.ID)
		add(e.Related != 0, "related=%s", e.Related)
		for _, x := range e.Evidence {
			add(true, "evidence=%s@%s", x.Sighting.Record.ID, x.Sighting.Version.Value)
		}
		for _, x := range e.Withheld {
			add(true, "withheld=%s@%s", x.Sighting.Record.ID, x.Sighting.Version.Value)
		}
		add(e.Result != "", "result=%s", e.Result)
		add(e.Role != "", "role=%s", e.Role)
		add(e.By != "", "by=%s", e.By)
		add(len(e.Calls) > 0, "calls=%v", e.Calls)
		add(e.Contradicts, "contradicts")
		lines = append(lines, line)
	}
	return lines
}
