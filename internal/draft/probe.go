package draft

import (
	"fmt"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/probe"
	"github.com/interlock-gate/interlock/internal/value"
)

// Caller calls one of the server's tools.
type Caller func(tool string, args value.Raw) facts.Answer

// madeUp returns a value for an argument that no record is likely to have.
func madeUp(a *argument) any {
	switch hints := strings.ToLower(a.schema.String("format") + a.schema.String("description") + a.top); {
	case a.choices() != nil:
		return a.choices()[0]
	case a.kind() == "integer" || a.kind() == "number":
		return int64(987654321)
	case a.kind() == "boolean":
		return false
	case strings.Contains(hints, "uuid"):
		return "7e57ab1e-0000-4000-8000-000000000001"
	case a.isID():
		return "987654321"
	}
	return "interlock-probe"
}

// preview asks now what a running gate will ask, and says what the gate will make of it. It changes no rule.
func (r *record) preview(call Caller) (note string) {
	t, args := r.reader.tool, map[string]any{}
	for _, a := range r.reader.arguments {
		if a.plain() && (a.required || a == r.own) {
			args[a.top] = madeUp(a)
		}
	}
	if t.selector != nil {
		args[t.selector.top] = r.reader.choice
	}
	var said string
	ask := func(args map[string]any, _ time.Duration) (probe.Reply, bool) {
		answer := call(t.name, value.Append(nil, args))
		said = answer.Text
		return probe.Reply{Failed: answer.Failed, Tree: answer.Tree()}, !answer.Lost
	}
	sense := facts.Unsure
	if first, answered := ask(args, 0); answered {
		sense = new(probe.Memory).Reader("").Sense(probe.NewQuestion(t.name, args, [][]string{{r.own.top}}), first, ask)
	}
	meaning := "which does not show whether a record exists; give the read an \"empty_if\""
	switch sense {
	case facts.Absent:
		meaning = "which shows that there is none"
	case facts.SeemsAbsent:
		meaning = "which lets one be created, but could also be a record's content"
	}
	return fmt.Sprintf("of a made-up %s, %s says %.80q, %s", r.kind, value.Word(r.reader.id()), said, meaning)
}
