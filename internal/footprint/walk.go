package footprint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock-gate/interlock/internal/shell"
)

// verdict is whether a command succeeds.
type verdict int

const (
	either verdict = iota
	succeeds
	fails
)

func verdictOf(holds bool) verdict {
	if holds {
		return succeeds
	}
	return fails
}

func (v verdict) opposite() verdict {
	if v == either {
		return either
	}
	return verdictOf(v == fails)
}

// result is what a command prints, and how it ends.
type result struct {
	output  string
	verdict verdict
}

// opaque is the result of a program of which nothing is known.
var opaque = result{output: unknown}

// Following a script stops at these limits, and a person is then asked.
const (
	mostSteps = 50_000
	mostDepth = 16
)

// script follows a script, which may itself be an argument or the input of a command.
func (w *walker) script(outer *scope, text, input string) result {
	file, err := shell.Parse(text)
	if err != nil {
		w.Changes = true
		w.risk("`%.200s` runs a script that cannot be parsed, so what it would destroy is unknown", w.source)
		return opaque
	}
	for node := range syntax.Preorder(file) {
		if p, is := node.(*syntax.ParamExp); is && p.Param != nil && p.Exp != nil && slices.Contains(defaulting, p.Exp.Op) {
			outer.optional[p.Param.Value] = true
		}
	}
	defer func(text string) { outer.text = text }(outer.text)
	outer.text = text
	return w.statements(outer, file.Stmts, input)
}

var defaulting = []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull}

func (w *walker) statements(s *scope, all []*syntax.Stmt, input string) (last result) {
	var output strings.Builder
	for _, statement := range all {
		before := s.dir
		last = w.statement(s, statement, input)
		if s.isCaptured && output.Len() <= mostText {
			output.WriteString(last.output)
		}
		// After a cd that fails, the next line runs where the shell was.
		either, isBinary := statement.Cmd.(*syntax.BinaryCmd)
		isChecked := s.stopsOnError || isBinary && either.Op == syntax.OrStmt
		if s.dir != before && !isChecked && w.exists(s.dir) == fails {
			s.dir = before
		}
	}
	last.output = output.String()
	return last
}

func (w *walker) statement(s *scope, statement *syntax.Stmt, input string) result {
	w.steps++
	if w.steps > mostSteps || s.depth > mostDepth || w.site.Context().Err() != nil {
		w.Changes = true
		w.risk("the script is too long or too deeply nested to work out what it would destroy")
		return opaque
	}
	s.quote(w, statement)
	isDiverted := false
	for _, r := range statement.Redirs {
		input = w.redirect(s, r, input)
		isDiverted = isDiverted || divertsOutput(r)
	}
	r := w.compound(s, statement.Cmd, input)
	if isDiverted {
		w.noteText(s, statement.Redirs, r.output)
		r.output = ""
	}
	if statement.Negated {
		r.verdict = r.verdict.opposite()
	}
	return r
}

// quote notes the first line of a statement, for messages.
func (s *scope) quote(w *walker, statement *syntax.Stmt) {
	if from, to := int(statement.Pos().Offset()), int(statement.End().Offset()); from <= to && to <= len(s.text) {
		line, _, _ := strings.Cut(s.text[from:min(to, from+300)], "\n")
		w.source = strings.TrimSuffix(line, ";")
	}
}

func (w *walker) compound(s *scope, command syntax.Command, input string) result {
	switch c := command.(type) {
	case nil:
		return result{}
	case *syntax.CallExpr:
		return w.call(s, c, input)
	case *syntax.BinaryCmd:
		return w.binary(s, c, input)
	case *syntax.Block:
		return w.statements(s, c.Stmts, input)
	case *syntax.Subshell:
		return w.statements(s.child(), c.Stmts, input)
	case *syntax.IfClause:
		return w.choice(s, c, input)
	case *syntax.ForClause:
		return w.forLoop(s, c, input)
	case *syntax.WhileClause:
		return w.whileLoop(s, c, input)
	case *syntax.DeclClause:
		w.assignAll(s, c.Args)
		return result{}
	case *syntax.TestClause:
		return result{verdict: w.condition(s, c.X)}
	case *syntax.FuncDecl:
		if c.Name != nil {
			s.functions[c.Name.Value] = c.Body
			return result{}
		}
	}
	// Of any other form, such as case or time, each statement may run.
	syntax.Walk(command, func(node syntax.Node) bool {
		statement, is := node.(*syntax.Stmt)
		if is {
			w.perhaps(s, []*syntax.Stmt{statement}, input)
		}
		return !is
	})
	return opaque
}

// perhaps follows statements that may not run.
func (w *walker) perhaps(s *scope, all []*syntax.Stmt, input string) {
	branch := s.child()
	w.statements(branch, all, input)
	s.forgetDifferences(branch)
}

func (w *walker) call(s *scope, c *syntax.CallExpr, input string) result {
	if len(c.Args) == 0 {
		w.assignAll(s, c.Assigns)
		return result{}
	}
	source := w.source
	words := w.fields(s, c.Args...)
	if c.Assigns != nil {
		s = s.child()
		w.assignAll(s, c.Assigns)
	}
	w.source = source
	return w.command(s, words, input)
}

func (w *walker) binary(s *scope, c *syntax.BinaryCmd, input string) result {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		return w.statement(s.child(), c.Y, w.statement(s.captured(), c.X, input).output)
	}
	first := w.statement(s, c.X, input)
	skipsAt := verdictOf(c.Op == syntax.OrStmt)
	switch {
	case first.verdict == skipsAt:
		return first
	case first.verdict == either && c.Op == syntax.OrStmt:
		w.perhaps(s, []*syntax.Stmt{c.Y}, input)
		return result{output: first.output}
	}
	second := w.statement(s, c.Y, input)
	if first.verdict == either && second.verdict == succeeds {
		second.verdict = either
	}
	second.output = first.output + second.output
	return second
}

func (w *walker) choice(s *scope, c *syntax.IfClause, input string) result {
	if c == nil {
		return result{}
	}
	holds := succeeds // as an else does
	if c.Cond != nil {
		holds = w.statements(s, c.Cond, input).verdict
	}
	switch holds {
	case succeeds:
		return w.statements(s, c.Then, input)
	case fails:
		return w.choice(s, c.Else, input)
	}
	then, otherwise := s.child(), s.child()
	w.statements(then, c.Then, input)
	w.choice(otherwise, c.Else, input)
	s.forgetDifferences(then)
	s.forgetDifferences(otherwise)
	return opaque
}

// mostRounds is the length past which a loop is followed once, with an unknown value.
const mostRounds = 2000

func (w *walker) forLoop(s *scope, c *syntax.ForClause, input string) result {
	over, isList := c.Loop.(*syntax.WordIter)
	if !isList {
		w.perhaps(s, c.Do, input)
		return opaque
	}
	items := s.Get("@").List
	if over.InPos.IsValid() {
		items = w.fields(s, over.Items...)
	}
	return w.rounds(s, over.Name.Value, items, c.Do)
}

func (w *walker) rounds(s *scope, variable string, items []string, body []*syntax.Stmt) (all result) {
	if len(items) > mostRounds {
		items = []string{unknown}
	}
	for _, item := range items {
		s.assign(variable, item)
		all.output += w.statements(s, body, unknown).output
	}
	return all
}

// whileLoop follows `while read NAME` once for each line of its input, and any other loop once.
func (w *walker) whileLoop(s *scope, c *syntax.WhileClause, input string) result {
	if len(c.Cond) == 1 {
		if call, is := c.Cond[0].Cmd.(*syntax.CallExpr); is && len(call.Args) > 1 && call.Args[0].Lit() == "read" {
			if names := parse(w.fields(s, call.Args[1:]...), "-d -n -p -t -u").operands; len(names) == 1 {
				return w.rounds(s, names[0], strings.FieldsFunc(input, endsItem), c.Do)
			}
		}
	}
	w.perhaps(s, slices.Concat(c.Cond, c.Do), input)
	return opaque
}

func endsItem(c rune) bool { return c == '\n' || c == 0 }

// condition follows what stands between [[ and ]].
func (w *walker) condition(s *scope, test syntax.TestExpr) verdict {
	if unary, is := test.(*syntax.UnaryTest); is {
		if unary.Op == syntax.TsNot {
			return w.condition(s, unary.X).opposite()
		}
		if word, is := unary.X.(*syntax.Word); is {
			return w.test(s, []string{unary.Op.String(), w.text(s, word, expand.Literal)})
		}
	}
	for node := range syntax.Preorder(test) {
		if substitution, is := node.(*syntax.CmdSubst); is {
			w.statements(s.child(), substitution.Stmts, unknown)
		}
	}
	return either
}

// test decides whether a file exists, as in `[ -f .env ] || cp .env.example .env`.
func (w *walker) test(s *scope, words []string) verdict {
	switch {
	case len(words) > 0 && words[0] == "!":
		return w.test(s, words[1:]).opposite()
	case len(words) != 2 || s.isRemote || !slices.Contains([]string{"-e", "-f", "-d"}, words[0]):
		return either
	}
	path := s.path(words[1])
	if found := w.exists(path); found != succeeds || words[0] == "-e" {
		return found
	}
	return verdictOf(w.disk.isFolder(path) == (words[0] == "-d"))
}

// exists says whether there will be something at a path, when the script has got this far.
func (w *walker) exists(path string) verdict {
	switch {
	case !isKnown(path):
		return either
	case w.disk.has(path):
		return succeeds
	case w.ranOpaque:
		return either
	}
	return fails
}
