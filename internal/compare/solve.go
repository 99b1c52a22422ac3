package compare

import (
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
)

// The solver looks for a call of which a goal holds. A value matters only by how the tests on it come out, so a few
// values stand for all (values.go). CEL itself evaluates each test on them. An opaque part may come out any way,
// so the solver can find a call where there is none, and never misses one.

// outcomes is a set of the ways in which a condition can come out.
type outcomes uint8

const (
	fails outcomes = 1 << iota
	holds
	errs
	anyway = fails | holds | errs
)

// A goal is a condition that must come out in some ways, or several goals together.
type goal struct {
	formula *expr.Formula
	wanted  outcomes

	// With any set, one of the parts is enough. The zero goal is always met.
	parts []goal
	any   bool
}

func allOf(parts ...goal) goal { return goal{parts: parts} }
func anyOf(parts ...goal) goal { return goal{parts: parts, any: true} }

func not(g goal) goal {
	if g.formula != nil {
		return goal{formula: g.formula, wanted: anyway &^ g.wanted}
	}
	opposite := goal{any: !g.any}
	for _, part := range g.parts {
		opposite.parts = append(opposite.parts, not(part))
	}
	return opposite
}

// solver keeps each condition once it has been taken apart.
type solver struct {
	formulas map[string]*expr.Formula
}

func newSolver() *solver { return &solver{formulas: map[string]*expr.Formula{}} }

func (s *solver) formula(e *expr.Expr) *expr.Formula {
	if s.formulas[e.Source] == nil {
		s.formulas[e.Source] = e.Formula()
	}
	return s.formulas[e.Source]
}

// alike reports whether two expressions are the same but for their layout. Either may be left out.
func (s *solver) alike(a, b *expr.Expr) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Source == b.Source || s.formula(a).Key == s.formula(b).Key
}

func (s *solver) comesOut(e *expr.Expr, wanted outcomes) goal {
	return goal{formula: s.formula(e), wanted: wanted}
}

// chosen is met by the calls that fall in a tool's case number i.
func (s *solver) chosen(t *policy.Tool, i int) (g goal) {
	for _, earlier := range t.Cases[:min(i, len(t.Cases))] {
		g.parts = append(g.parts, s.comesOut(earlier.When, fails))
	}
	if t.Cases != nil {
		g.parts = append(g.parts, s.comesOut(t.Cases[i].When, holds))
	}
	return g
}

func (s *solver) anyChosen(t *policy.Tool) goal {
	g := anyOf()
	for i := range t.Cases {
		g.parts = append(g.parts, s.chosen(t, i))
	}
	return g
}

// required is met by the calls that pass an operation's requirements.
func (s *solver) required(t *policy.Tool) (g goal) {
	for _, r := range t.Require {
		g.parts = append(g.parts, s.comesOut(r.Rule, holds))
	}
	return g
}

// A solution is a value for each path that a goal tests.
type solution struct {
	settings []setting
	// gaveUp says that the search was too long, so that there may be no such call.
	gaveUp bool
}

// mostTries bounds one search.
const mostTries = 100_000

// A variable is a tested path or an opaque part, with the ways that it can be.
type variable struct {
	leaves  []*expr.Formula
	choices []choice
}

// A choice is one way for a variable to be: a value, and how each of its leaves then comes out.
type choice struct {
	setting setting
	results []outcomes
}

type search struct {
	goal      goal
	variables []*variable
	known     map[string]outcomes // by a leaf's key
	settings  []setting
	tries     int
}

// solve returns a call that meets the goal, or nil if there is none. It tries the variables in the order in which the
// goal has them, so the part that is likeliest to be impossible should come first.
func solve(g goal) *solution {
	s := &search{goal: g, known: map[string]outcomes{}}
	byName := map[string]*variable{}
	g.eachLeaf(func(leaf *expr.Formula) {
		name := "opaque " + leaf.Key
		if leaf.Is != expr.Opaque {
			name = strings.Join(leaf.Path, "\x00")
		}
		v := byName[name]
		if v == nil {
			v = new(variable)
			byName[name], s.variables = v, append(s.variables, v)
		}
		if !slices.ContainsFunc(v.leaves, func(other *expr.Formula) bool { return other.Key == leaf.Key }) {
			v.leaves = append(v.leaves, leaf)
		}
	})
	for _, v := range s.variables {
		v.choices = choicesFor(v.leaves)
	}
	if !s.from(0) {
		return nil
	}
	return &solution{settings: s.settings, gaveUp: s.tries > mostTries}
}

// from tries the choices of each variable from the i-th on.
func (s *search) from(i int) (found bool) {
	s.tries++
	can := s.goal.can(s.known)
	if can&holds == 0 {
		return false
	}
	if i == len(s.variables) || s.tries > mostTries {
		return true
	}
	v := s.variables[i]
	for _, c := range v.choices {
		for n, leaf := range v.leaves {
			s.known[leaf.Key] = c.results[n]
		}
		if s.from(i + 1) {
			s.settings = append(s.settings, c.setting)
			return true
		}
	}
	for _, leaf := range v.leaves {
		delete(s.known, leaf.Key)
	}
	return false
}

func (g goal) eachLeaf(visit func(*expr.Formula)) {
	var walk func(*expr.Formula)
	walk = func(f *expr.Formula) {
		if f.Operands == nil {
			visit(f)
		}
		for _, operand := range f.Operands {
			walk(operand)
		}
	}
	if g.formula != nil {
		walk(g.formula)
	}
	for _, part := range g.parts {
		part.eachLeaf(visit)
	}
}

// can returns whether the goal can still hold, and whether it can still fail.
func (g goal) can(known map[string]outcomes) (can outcomes) {
	if g.formula != nil {
		possible := evaluate(g.formula, known)
		return only(possible&g.wanted != 0, holds) | only(possible&^g.wanted != 0, fails)
	}
	decisive, other := fails, holds
	if g.any {
		decisive, other = holds, fails
	}
	can = other
	for _, part := range g.parts {
		can = join(can, part.can(known), decisive, other)
	}
	return can
}

func only(applies bool, o outcomes) outcomes {
	if applies {
		return o
	}
	return 0
}

// evaluate returns the ways in which a formula can come out, given some of its leaves.
func evaluate(f *expr.Formula, known map[string]outcomes) outcomes {
	operand := func(i int) outcomes { return evaluate(f.Operands[i], known) }
	switch f.Is {
	case expr.And:
		return join(operand(0), operand(1), fails, holds)
	case expr.Or:
		return join(operand(0), operand(1), holds, fails)
	case expr.Not:
		o := operand(0)
		return o&errs | only(o&holds != 0, fails) | only(o&fails != 0, holds)
	case expr.If:
		o := operand(0)
		return o&errs | only(o&holds != 0, operand(1)) | only(o&fails != 0, operand(2))
	}
	if o, is := known[f.Key]; is {
		return o
	}
	return anyway
}

// join is CEL's && or ||. One decisive operand decides, even if the other is an error.
func join(a, b, decisive, other outcomes) outcomes {
	isError := a&errs != 0 && b&^decisive != 0 || b&errs != 0 && a&^decisive != 0
	return (a|b)&decisive | a&b&other | only(isError, errs)
}
