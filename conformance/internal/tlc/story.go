package tlc

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/conformance/internal/script"
	"github.com/interlock-gate/interlock/conformance/internal/tla"
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/spec"
)

// Story is a counterexample in plain steps.
type Story []moment

// A moment is a value of World's variable `last`, with a sentence for it.
type moment struct {
	Action string
	Call   core.CallID
	Cmd    core.Command
	Out    []core.Event

	sentence string
}

// truth is the part of an entry of World's variable `real` that a story needs.
type truth struct {
	Record, Reply string
	Took          bool
	Peek          int
	Saw           []struct {
		Record  string
		Version int
	}
}

var stateHeader = regexp.MustCompile(`(?m)^(State \d+: |Back to state)`)

// retell turns the counterexample in TLC's log into a story.
func retell(log string) (Story, error) {
	var story Story
	for _, state := range stateHeader.Split(log, -1)[1:] {
		_, last, ok := strings.Cut(state, `/\ last =`)
		if !ok {
			story = append(story, moment{sentence: "Nothing has to happen after this, however much time passes."})
			continue
		}
		_, ghost, _ := strings.Cut(state, `/\ real =`)
		m, err := tla.Decode[moment](last)
		calls, pickErr := tla.Pick[[]truth](ghost)
		err = cmp.Or(err, pickErr)
		if err != nil {
			return nil, err
		}
		var c truth
		if m.Call > 0 && int(m.Call) <= len(calls) {
			c = calls[m.Call-1]
		}
		m.sentence = m.tell(c)
		story = append(story, m)
	}
	if len(story) == 0 {
		return nil, errors.New("TLC printed no counterexample")
	}
	return story, nil
}

// tell returns the sentence for one step. c is what is really so of the step's call.
func (m moment) tell(c truth) string {
	id, cmd := m.Call.String(), m.Cmd
	switch m.Action {
	case "GateStarts":
		return "The gate starts."
	case "AgentCalls":
		return wish(cmd) + "."
	case "GateCrashes":
		return wish(cmd) + ". The gate crashes with only one of appending and sending done."
	case "TargetReads":
		var rows []string
		for _, x := range c.Saw {
			if x.Version > 0 {
				rows = append(rows, fmt.Sprintf("%s at version %d", x.Record, x.Version))
			}
		}
		if len(rows) == 0 {
			return "The target finds nothing for " + id + "."
		}
		return "The target reads " + strings.Join(rows, " and ") + " for " + id + "."
	case "TargetRechecks":
		return fmt.Sprintf("The recheck for %s sees %s at version %d.", id, c.Record, c.Peek)
	case "TargetActs":
		switch {
		case !c.Took:
			return "The target drops " + id + " as a duplicate."
		case c.Reply == "error":
			return "The target carries out " + id + ", but will answer with an error."
		}
		return "The target carries out " + id + "."
	case "TargetDeclines":
		return "The target does not carry out " + id + ", and will answer " + c.Reply + "."
	case "AnswerArrives":
		return "The answer to " + id + " reaches the gate."
	case "CallerHears":
		return "The result of " + id + " reaches its caller."
	case "LineBreaks":
		return "The connection of " + id + " breaks."
	case "CallProceeds":
		return id + " comes before the gate again."
	case "OutsiderWrites":
		return "Someone changes a record without going through the gate."
	case "PolicyChanges":
		return "A new policy is loaded: it changes the destination, or a requirement no longer holds."
	case "TimePasses":
		return fmt.Sprintf("The clock moves to %d.", cmd.Time)
	case "GateClaims":
		return fmt.Sprintf("A gate claims the compensation of %s, as %s.", cmd.Of, id)
	}
	if m.Call == 0 {
		id = ""
	}
	act := fmt.Sprint(cmd.Op, " ", id, " ", cmd.Origin.Principal, " ", cmd.Origin.Run, " ", cmd.Origin.Tool, " ", cmd.Role, " ", cmd.Target)
	return fmt.Sprintf("The %s says: %s.", cmd.By, strings.Join(strings.Fields(act), " "))
}

// wish returns the sentence for an agent's attempt.
func wish(cmd core.Command) string {
	text := fmt.Sprintf("In run %s the agent calls %s as %s", cmd.Origin.Run, cmd.Origin.Tool, cmd.Call)
	for _, n := range cmd.Facts.Needs {
		text += ", on " + string(n.Record.ID)
		if n.From.Call == 0 {
			text += ", with no handle"
		} else {
			text += ", citing " + n.From.Call.String()
		}
	}
	return text
}

// Lines gives each step its sentence, and what the gate recorded.
func (s Story) Lines() (lines []string) {
	for _, m := range s[1:] {
		news := slices.DeleteFunc(slices.Clone(m.Out), func(e core.Event) bool { return e.Kind == core.Attempted || e.Kind == core.Ticked })
		line := m.sentence
		if len(news) > 0 {
			line += " Ledger: " + strings.Join(script.Describe(news), "; ") + "."
		} else if m.Cmd.Op != "" && len(m.Out) == 0 {
			line += " The ledger says nothing."
		}
		lines = append(lines, line)
	}
	return lines
}

// Script puts the counterexample's commands to the real rules, up to the first
// that they answer differently.
func (r Refutation) Script() []script.Step {
	var steps []script.Step
	comment := []string{
		r.Name + ", against " + r.Invariant + ". " + r.About,
		"The steps are TLC's counterexample, and the events those of the real rules. Written by `make graph`.", "",
	}
	model := spec.New()
	for _, m := range r.Story {
		comment = append(comment, m.sentence)
		if m.Cmd.Op == "" {
			continue
		}
		right := script.Describe(model.Step(m.Cmd))
		wrong := script.Describe(m.Out)
		parted := !slices.Equal(right, wrong)
		if parted {
			comment = append(comment, "The wrong design records: "+cmp.Or(strings.Join(wrong, "; "), "nothing")+".")
		}
		steps = append(steps, script.Step{Comment: comment, Command: m.Cmd, Events: right})
		comment = nil
		if parted {
			break
		}
	}
	return steps
}
