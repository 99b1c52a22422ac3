package compare

import (
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Warning is a guard that can never apply, or can never be met.
type Warning struct {
	Line int
	Text string
}

// Dead finds the guards that cannot do what their author meant. It is sure of each, and may miss some.
func Dead(p *policy.Policy) (all []Warning) {
	s := newSolver()
	for _, t := range p.Operations() {
		if t.Irreversible {
			continue
		}
		tool, _ := p.Tool(t.Name)
		applies := s.chosen(tool, max(0, slices.Index(tool.Cases, t)))
		for _, text := range slices.Concat(s.deadConditions(t, applies), deadRoles(p, t), deadOrder(p, t)) {
			all = append(all, Warning{t.Line, value.Word(t.ID()) + " " + text})
		}
	}
	slices.SortStableFunc(all, func(a, b Warning) int { return a.Line - b.Line })
	return all
}

func (s *solver) deadConditions(t *policy.Tool, applies goal) (all []string) {
	isMeant := func(e *expr.Expr) bool { return e.Source == "false" }
	passes := allOf(s.required(t), applies, s.bounded(t))
	switch {
	case solve(applies) == nil:
		return []string{"is a case that no call can fall in, so its rules never apply; an earlier case may take its calls"}
	case canRunDry(t) || slices.ContainsFunc(rulesOf(t), isMeant):
		return nil
	case solve(passes) == nil:
		return []string{"has requirements that no call can meet together"}
	}
	for _, person := range []struct {
		what string
		when *expr.Expr
	}{{"a confirmation", t.Confirm}, {"an approval", t.ApproveWhen}} {
		if person.when != nil && !isMeant(person.when) && solve(allOf(s.comesOut(person.when, holds), passes)) == nil {
			all = append(all, fmt.Sprintf("never asks for %s: no call that meets its rules has %s", person.what, quoted(person.when)))
		}
	}
	return all
}

// bounded is met by the calls that keep to an operation's "fields" and "destination".
func (s *solver) bounded(t *policy.Tool) (g goal) {
	var sources []string
	for _, name := range missing(t.Arguments, t.Fields) {
		if t.Fields != nil {
			sources = append(sources, fmt.Sprintf("!has(args.%s)", name))
		}
	}
	if t.Allow != nil && !slices.ContainsFunc(t.Allow, func(text string) bool { return value.Raw(text).IsValid() }) { // "1" allows 1 too
		sources = append(sources, fmt.Sprintf("(%s\n) in %s", t.Destination.Source, value.Of(t.Allow)))
	}
	for _, source := range sources {
		if e, fault := new(expr.Compiler).Compile(source, true, []string{"args"}); fault == nil {
			g.parts = append(g.parts, s.comesOut(e, holds))
		}
	}
	return g
}

// deadRoles goes by the file's own grants. A policy that has no "roles" leaves them all to operators.
func deadRoles(p *policy.Policy, t *policy.Tool) (all []string) {
	for _, role := range slices.Concat(t.Roles, t.CaseRoles, []core.Role{t.ApproveBy}) {
		if role != "" && p.Roles != nil && !slices.Contains(p.Roles, role) {
			const lacking = `names the role %s, which "roles" lacks; if only operators grant it, list it with []`
			all = append(all, fmt.Sprintf(lacking, value.Word(role)))
		}
	}
	if approvers := holders(p, t.ApproveBy); len(approvers) == 1 && slices.Equal(approvers, callers(p, t)) {
		all = append(all, fmt.Sprintf("can never be approved: only %s may call it, and nobody else holds %s",
			value.Word(approvers[0]), value.Word(t.ApproveBy)))
	}
	return all
}

// deadOrder finds a record that the workflow lets no run read before the operation that needs it.
func deadOrder(p *policy.Policy, t *policy.Tool) (all []string) {
	for _, n := range t.Needs {
		if t.Steps != nil && n.When == nil && !n.MayCreate && !canReadFirst(p, t, n.Kind) {
			all = append(all, fmt.Sprintf("can never run: the workflow allows no read of a %s before it", n.Kind))
		}
	}
	return all
}

// canReadFirst searches the workflow's states, each paired with whether such a record has been read.
func canReadFirst(p *policy.Policy, t *policy.Tool, kind core.RecordKind) bool {
	type node struct {
		stage   core.Stage
		hasRead bool
	}
	isFreeRead := func(op *policy.Tool) bool { return op.Steps == nil && !op.Irreversible && op.ReadOf(kind) != nil }
	reached := []node{{"", slices.ContainsFunc(p.Operations(), isFreeRead)}}
	for i := 0; i < len(reached); i++ {
		at := reached[i]
		for _, op := range p.Operations() {
			for _, e := range op.Steps {
				next := node{e.To, at.hasRead || op.ReadOf(kind) != nil}
				switch {
				case e.From != at.stage:
				case op == t && at.hasRead:
					return true
				case op != t && !slices.Contains(reached, next):
					reached = append(reached, next)
				}
			}
		}
	}
	return false
}
