package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Row says what guards one tool, or one case of it.
type Row struct {
	Tool, Guard string
	// Bounds are its roles, its rules and its limits, a line each.
	Bounds []string
	// Guesses are the policy's own comments that start with "GUESS:".
	Guesses []string
	// Warning is set if it looks like a write and nothing guards it.
	Warning string
	// Line is 0 for a tool that the policy does not name.
	Line int
}

// Coverage has a row for each operation that an agent can call. Without the
// server's definitions, only its name says whether a tool looks like a write.
func Coverage(p *policy.Policy, definitions []value.Object) (rows []Row) {
	operations := p.Operations()
	slices.SortStableFunc(operations, func(a, b *policy.Tool) int { return a.Line - b.Line })
	listed := definitions != nil
	if !listed {
		for _, t := range operations {
			definitions = append(definitions, value.Object{}.With("name", value.Of(t.Name)))
		}
	}
	c := study(definitions)
	for i, op := range operations {
		t := c.tool(string(op.Name))
		if t == nil && op.Preset != "" {
			continue
		}
		row := Row{Tool: string(op.ID()), Guard: guardOf(op), Bounds: boundsOf(op), Line: op.Line}
		if end := len(p.Lines); op.Preset == "" {
			if next := slices.IndexFunc(operations[i:], func(other *policy.Tool) bool { return other.Line > op.Line }); next >= 0 {
				end = operations[i+next].Line - 1
			}
			row.Guesses = guessesIn(p.Lines[min(op.Line, end):end])
		}
		if op.SQL != "" {
			row.Guard = sqlGuard(op)
		} else if t != nil && op.Preset == "" && len(op.Needs) == 0 && !op.AsksPeople() && !op.Irreversible {
			row.Warning = unguarded(op, t.harm(op.Case), listed)
		}
		rows = append(rows, row)
	}
	for _, t := range c.tools {
		if op, passes := p.Tool(core.ToolID(t.name)); passes && op.Name == "" {
			rows = append(rows, Row{Tool: t.name, Guard: `nothing: "unlisted: pass"`, Warning: unguarded(op, t.harm(""), listed)})
		}
	}
	return append(rows, tablesOf(p)...)
}

func guessesIn(lines []string) (guesses []string) {
	for _, line := range lines {
		if guess, found := strings.CutPrefix(strings.TrimSpace(line), guessMark); found {
			guesses = append(guesses, strings.TrimSuffix(guess, "."))
		}
	}
	return guesses
}

// harm returns the most that a tool, or the case of that name, looks able to do.
func (t *tool) harm(name string) (most effect) {
	if i := slices.IndexFunc(t.operations, func(o *operation) bool { return name != "" && o.choice == name }); i >= 0 {
		return t.operations[i].effect
	}
	if name != "" { // the policy's author has divided the tool, and may have said by which name
		o := new(operation)
		new(catalog).parse(o, words(name))
		return o.effect
	}
	for _, o := range t.operations {
		most = max(most, o.effect)
	}
	return most
}

// unguarded returns the warning for an operation that needs no evidence and no person, or "" if it looks harmless.
// listed says that harm was judged by the server's definition, and not by the name alone.
func unguarded(op *policy.Tool, harm effect, listed bool) string {
	const remedy = `; name its record under "writes", or add "confirm: true" ("confirm: false" says that this is meant)`
	switch {
	case harm == unclear && listed && op.Reads == nil:
		return "is not known to only read, and nothing guards it" + remedy
	case harm >= changes && harm != unclear:
		return "looks as if it changes or deletes something, and nothing guards it" + remedy
	case (harm == creates || harm == adds) && !op.Effect:
		return `looks like a write, and is taken for a read; add "writes: []"`
	}
	return ""
}

func oneLine(e *expr.Expr) string { return strings.Join(strings.Fields(e.Source), " ") }

// guardOf says in words what guards an operation.
func guardOf(op *policy.Tool) string {
	var guards, gives []string
	for _, n := range op.Needs {
		guards = append(guards, fmt.Sprintf("evidence for the %s `%s`", n.Kind, oneLine(n.ID)))
	}
	ask := func(who string, when *expr.Expr) {
		if when == nil || when.Source == always {
			guards = append(guards, who)
		} else if when.Source != "false" {
			guards = append(guards, fmt.Sprintf("%s if `%s`", who, oneLine(when)))
		}
	}
	if op.Confirm != nil {
		ask("a person", op.Confirm)
	}
	if op.ApproveBy != "" {
		ask("approval by "+string(op.ApproveBy), op.ApproveWhen)
	}
	for _, r := range op.Reads {
		gives = append(gives, string(r.Kind))
	}
	switch {
	case op.Irreversible:
		return "no agent may call it"
	case guards == nil && !op.Effect && gives != nil:
		return "nothing: a read, which is evidence for " + strings.Join(slices.Compact(gives), ", ")
	case guards == nil && !op.Effect:
		return "nothing: a read"
	case guards == nil && boundsOf(op) != nil:
		return "only these:"
	}
	return cmp.Or(strings.Join(guards, ", and "), "nothing")
}

func boundsOf(op *policy.Tool) (lines []string) {
	if op.Irreversible {
		return nil
	}
	for _, roles := range [][]core.Role{op.Roles, op.CaseRoles} {
		if roles != nil {
			lines = append(lines, fmt.Sprintf("role: one of %v", roles))
		}
	}
	if op.Fields != nil {
		lines = append(lines, "fields: "+strings.Join(op.Fields, ", "))
	}
	if op.Allow != nil {
		lines = append(lines, fmt.Sprintf("destination: `%s` is one of %s", oneLine(op.Destination), strings.Join(op.Allow, ", ")))
	}
	for _, r := range op.Require {
		lines = append(lines, fmt.Sprintf("rule: `%s`", oneLine(r.Rule)))
	}
	for _, l := range op.Limits {
		lines = append(lines, "limit: "+l.Words)
	}
	return lines
}
