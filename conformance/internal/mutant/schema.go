// Package mutant checks the checks: it breaks the code on purpose, one small
// change at a time, and expects a test to fail.
//
// All mutants of a schema are compiled into one binary, each behind a test of a
// variable, so that trying one costs a process and not a build.
package mutant

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// Mutant is one change.
type Mutant struct {
	// Name says where and what, without line numbers, so that it outlasts edits.
	Name     string `json:"name"`
	Function string `json:"function,omitzero"`
	id       int
}

// Schema is a package's source with all its mutants in it.
type Schema struct {
	Mutants []Mutant
	// Files holds the new source, by absolute path.
	Files map[string]string
}

const (
	selector = "INTERLOCK_MUTANT"
	// tracer names a file, in which a run with no mutant notes those that could have changed it.
	tracer      = "INTERLOCK_MUTANTS_REACHED"
	supportFile = "mutant_support.go"
)

const support = `package %s

import ("os"; "strconv"; "sync")

var mutant, _ = strconv.Atoi(os.Getenv("` + selector + `"))
var mutantTrace, _ = os.OpenFile(os.Getenv("` + tracer + `"), os.O_WRONLY|os.O_APPEND, 0)
var mutantsReached sync.Map

func mutantIs(id int) bool {
	if mutantTrace != nil {
		if _, noted := mutantsReached.LoadOrStore(id, true); !noted { mutantTrace.WriteString(strconv.Itoa(id) + "\n") }
	}
	return mutant == id
}

func mutantUnlike(id int, changed, original bool) bool { if changed != original { mutantIs(id) }; return original }
func mutantOr[T any](id int, changed, original T) T { if mutantIs(id) { return changed }; return original }
func mutantZero[T any](id int, original T) (zero T) { return mutantOr(id, zero, original) }
`

var swaps = map[token.Token]token.Token{
	token.LAND: token.LOR, token.LOR: token.LAND, token.EQL: token.NEQ, token.NEQ: token.EQL,
	token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR,
	token.ADD: token.SUB, token.SUB: token.ADD, token.MUL: token.ADD,
}

// Generate mutates every function of the package in dir.
func Generate(dir string) (*Schema, error) {
	s := &Schema{}
	return s, s.Add(dir, "")
}

// Add mutates the named files of the package in dir, or all of them if none is
// named. The label goes before the names of the new mutants.
func (s *Schema) Add(dir, label string, only ...string) error {
	p, err := load(dir)
	if err != nil {
		return err
	}
	for _, name := range only {
		if !slices.ContainsFunc(p.files, func(f sourceFile) bool { return f.name == name }) {
			return fmt.Errorf("the package in %s has no file %s", dir, name)
		}
	}
	if s.Files == nil {
		s.Files = map[string]string{}
	}
	s.Files[filepath.Join(p.dir, supportFile)] = fmt.Sprintf(support, p.name)
	for _, file := range p.files {
		if len(only) > 0 && !slices.Contains(only, file.name) {
			continue
		}
		r := rewriter{Schema: s, info: p.info, source: file.text, base: file.syntax.FileStart, seen: map[string]int{}}
		for _, decl := range file.syntax.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
				r.function = label + file.name + " " + f.Name.Name
				r.results = f.Type.Results != nil
				ast.PreorderStack(f.Body, nil, r.visit)
			}
		}
		s.Files[filepath.Join(p.dir, file.name)] = r.result()
	}
	return nil
}

// A rewriter puts text before and after nodes, and never changes what is there.
type rewriter struct {
	*Schema
	info     *types.Info
	source   string
	base     token.Pos
	function string
	results  bool // the function has some
	seen     map[string]int
	inserts  []insert
}

type insert struct {
	at    token.Pos
	order int // at one place, inner wrappers close first and outer ones open first
	text  string
}

func (r *rewriter) text(n ast.Node) string { return r.source[n.Pos()-r.base : n.End()-r.base] }

func (r *rewriter) result() string {
	slices.SortFunc(r.inserts, func(a, b insert) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
	var out strings.Builder
	done := 0
	for _, in := range r.inserts {
		out.WriteString(r.source[done:in.at-r.base] + in.text)
		done = int(in.at - r.base)
	}
	return out.String() + r.source[done:]
}

// add wraps n. In the format of the opening text, %[1]d is the id and %[2]s the changed code.
func (r *rewriter) add(n ast.Node, change, open, changed, end string) {
	name := fmt.Sprintf("%s: `%.70s` %s", r.function, strings.Join(strings.Fields(r.text(n)), " "), change)
	r.seen[name]++
	if r.seen[name] > 1 {
		name += fmt.Sprintf(" (%d)", r.seen[name])
	}
	id := len(r.Mutants) + 1
	r.Mutants = append(r.Mutants, Mutant{name, r.function, id})
	r.inserts = append(r.inserts, insert{n.Pos(), id, fmt.Sprintf(open, id, changed)}, insert{n.End(), -id, end})
}

// condition counts a change as reached only where it gives another value, if
// that can be told with no effect and no risk of a panic.
func (r *rewriter) condition(n ast.Expr, change, changed string) {
	plain := types.Identical(types.Default(r.info.Types[n].Type), types.Typ[types.Bool])
	for part := range ast.Preorder(n) {
		switch part := part.(type) {
		case *ast.CallExpr:
			plain = plain && r.text(part.Fun) == "len"
		case *ast.UnaryExpr:
			plain = plain && part.Op != token.ARROW
		case *ast.BinaryExpr:
			plain = plain && part.Op.Precedence() > token.LAND.Precedence()
		}
	}
	if plain {
		r.add(n, change, "(mutant == %[1]d && (%[2]s) || mutant != %[1]d && mutantUnlike(%[1]d, %[2]s, ", changed, "))")
	} else {
		r.add(n, change, "(mutantIs(%[1]d) && (%[2]s) || mutant != %[1]d && (", changed, "))")
	}
}

func (r *rewriter) statement(n ast.Stmt, change, changed string) {
	r.add(n, change, "if mutantIs(%[1]d) { %[2]s } else { ", changed, " }")
}

func (r *rewriter) visit(n ast.Node, stack []ast.Node) bool {
	if len(stack) == 0 {
		return true
	}
	switch n := n.(type) {
	case *ast.GenDecl:
		return n.Tok == token.VAR
	case *ast.ArrayType:
		return false
	case ast.Stmt:
		r.mutateStatement(n, stack)
	case ast.Expr:
		if tv := r.info.Types[n]; tv.IsValue() && !tv.IsNil() {
			r.mutateExpression(n, tv, stack[len(stack)-1])
		}
	}
	return true
}

// mutateStatement adds the mutants that drop a statement, or leave out one of its assignments.
func (r *rewriter) mutateStatement(n ast.Stmt, stack []ast.Node) {
	switch stack[len(stack)-1].(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		if clause, ok := stack[len(stack)-1].(*ast.CommClause); ok && clause.Comm == n {
			return
		}
	default:
		return
	}
	switch n := n.(type) {
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.BranchStmt:
		if !r.panics(n) {
			r.statement(n, "dropped", "")
		}
	case *ast.ReturnStmt:
		if len(n.Results) == 0 && !r.yields(stack) {
			r.statement(n, "dropped", "")
		}
	case *ast.AssignStmt:
		switch {
		case n.Tok == token.DEFINE:
		case len(n.Rhs) == 1:
			r.statement(n, "dropped", "")
		default:
			for i, target := range n.Lhs {
				changed := r.source[n.Pos()-r.base:n.Rhs[i].Pos()-r.base] + r.text(target) + r.source[n.Rhs[i].End()-r.base:n.End()-r.base]
				r.statement(n, "leaves "+r.text(target), changed)
			}
		}
	}
}

// panics reports whether a statement is a panic, which a function may need as its last in order to compile.
func (r *rewriter) panics(n ast.Stmt) bool {
	return strings.HasPrefix(r.text(n), "panic(") || r.text(n) == "fallthrough"
}

func (r *rewriter) yields(stack []ast.Node) bool {
	for _, n := range slices.Backward(stack) {
		if literal, ok := n.(*ast.FuncLit); ok {
			return literal.Type.Results != nil
		}
	}
	return r.results
}

// mutateExpression adds the mutants that swap an operator, force a condition or zero a value.
func (r *rewriter) mutateExpression(n ast.Expr, tv types.TypeAndValue, parent ast.Node) {
	basic, _ := tv.Type.Underlying().(*types.Basic)
	is := func(kind types.BasicInfo) bool { return basic != nil && basic.Info()&kind != 0 }
	binary, _ := n.(*ast.BinaryExpr)
	if binary != nil && swaps[binary.Op] != 0 && !is(types.IsString) && (tv.Value == nil || is(types.IsBoolean)) {
		change := "with " + swaps[binary.Op].String()
		changed := "(" + r.text(binary.X) + ") " + swaps[binary.Op].String() + " (" + r.text(binary.Y) + ")"
		if is(types.IsBoolean) {
			r.condition(n, change, changed)
		} else {
			r.add(n, change, "mutantOr(%[1]d, %[2]s, ", changed, ")")
		}
	}
	_, bracketed := n.(*ast.ParenExpr)
	switch {
	case bracketed || !isRead(n, parent):
	case is(types.IsBoolean):
		for _, forced := range []string{"true", "false"} {
			if compound := binary != nil && binary.Op.Precedence() <= token.LAND.Precedence(); !compound && r.text(n) != forced {
				r.condition(n, "made "+forced, forced)
			}
		}
	case isZeroed(n, tv, parent):
		if instance, ok := r.instance(n, tv); ok {
			r.add(n, "made zero", "mutantZero%[2]s(%[1]d, ", instance, ")")
		}
	}
}

// instance names the type that an untyped constant takes where it stands, which
// a generic function could not infer. Only a predeclared type is sure to have a name there.
func (r *rewriter) instance(n ast.Expr, tv types.TypeAndValue) (text string, ok bool) {
	name, _ := n.(*ast.Ident)
	if tv.Value == nil || types.Identical(types.Default(r.info.Uses[name].Type()), tv.Type) {
		return "", true
	}
	basic, ok := tv.Type.(*types.Basic)
	if !ok {
		return "", false
	}
	return "[" + types.Default(basic).String() + "]", true
}

// isRead leaves out what is assigned to, and operands whose operator is mutated whole.
func isRead(n ast.Expr, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		return len(parent.Lhs) == len(parent.Rhs) && slices.Contains(parent.Rhs, n)
	case *ast.KeyValueExpr:
		return parent.Value == n
	case *ast.ValueSpec:
		return len(parent.Names) == len(parent.Values)
	case *ast.UnaryExpr, *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		return false
	}
	return true
}

// isZeroed picks the fields of struct literals, and named constants that are passed or returned.
func isZeroed(n ast.Expr, tv types.TypeAndValue, parent ast.Node) bool {
	_, named := n.(*ast.Ident)
	switch parent.(type) {
	case *ast.KeyValueExpr:
		literal, _ := n.(*ast.CompositeLit)
		return (named || tv.Value == nil) && (literal == nil || literal.Type != nil)
	case *ast.CallExpr, *ast.ReturnStmt:
		return named && tv.Value != nil
	}
	return false
}
