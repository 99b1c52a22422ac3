package policy

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
)

// workflow reads the workflow, and gives each tool its edges.
func (l *loader) workflow(f fields) {
	w := &Workflow{Start: l.text(f["start"])}
	l.policy.Workflow = w
	for _, n := range l.list(f["steps"]) {
		form := l.fields(n, "step")
		to := l.text(form["to"])
		for _, t := range l.listed(form["tool"]) {
			for _, from := range texts[string](&l.walker, form["from"]) {
				if slices.ContainsFunc(t.Steps, func(e core.Edge) bool { return e.From == w.stage(from) }) {
					l.fault(placeOf(n), "%s already has a step from %q; a tool leads from a state to one state", t.ID(), from)
				}
				w.Steps = append(w.Steps, Step{from, t.ID(), to})
				t.Steps = append(t.Steps, core.Edge{From: w.stage(from), To: w.stage(to)})
			}
		}
	}
	if len(w.Steps) > 0 && !slices.ContainsFunc(w.Steps, func(s Step) bool { return s.From == w.Start }) {
		l.fault(placeOf(f["steps"]), "no step leaves the start, %q; %s", w.Start, suggest(w.Start, w.states()[1:]))
	}
	for _, n := range l.list(f["never"]) {
		l.never(n, l.fields(n, "never"))
	}
}

func (l *loader) listed(n *yaml.Node) []*Tool {
	if n == nil {
		return nil
	}
	name := core.ToolID(l.text(n))
	found := l.named(name)
	if len(found) == 0 {
		l.fault(placeOf(n), `%q is not under "tools"; %s`, name, suggest(name, ids(l.policy.Operations())))
	}
	return found
}

// never proves one claim about the workflow, or reports the walk that breaks it.
func (l *loader) never(n *yaml.Node, f fields) {
	if (f["before"] == nil) == (f["after"] == nil) {
		l.fault(placeOf(n), `a "never" has either "before" or "after"`)
		return
	}
	relation := "before"
	if f["after"] != nil {
		relation = "after"
	}
	tool := l.listed(f["tool"])
	other := l.listed(f[relation])
	if len(tool) == 0 || len(other) == 0 {
		return
	}
	w := l.policy.Workflow
	claim := fmt.Sprintf("never %s %s %s", f["tool"].Value, relation, f[relation].Value)
	if path := w.breach(tool, other, relation == "after"); path != "" {
		l.problems = append(l.problems, Problem{l.file, n.Line, n.Column, fmt.Sprintf("%q is broken by: %s", claim, path), true})
		return
	}
	w.Proved = append(w.Proved, claim)
	if relation == "after" {
		bar(tool, other)
	}
}

// bar has core keep a claim that tools never come after others. The proof takes each call for a step. But a call
// that fails, finds nothing or overlaps another takes none, and may have had its effect all the same.
func bar(tools, others []*Tool) {
	for _, other := range others {
		other.Precedent = true
		for _, t := range tools {
			if !slices.Contains(t.NotAfter, other.ID()) {
				t.NotAfter = append(t.NotAfter, other.ID())
			}
		}
	}
}
