package expr

import (
	"math"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/debug"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"
)

// Connective says what a Formula is.
type Connective int

// The connectives. The last three have no operands.
const (
	And Connective = iota
	Or
	Not
	// If has a condition and two branches.
	If
	// Test compares one value with constants, or asks whether it is there.
	Test
	// Fixed looks at no variable.
	Fixed
	// Opaque is any other condition. Nothing is known of it, but that the same text gives the same result.
	Opaque
)

// Formula is a condition taken apart, for reasoning about it without a call.
type Formula struct {
	Is       Connective
	Operands []*Formula
	// Key is the same for two parts that are written alike, whatever their spaces and brackets.
	Key string

	// Path is the value that a Test looks at, from its variable down, and Constants are what it compares that with.
	// An Opaque part has its constants too.
	Path      []string
	Constants []any
	// Leaf evaluates a Test or a Fixed part by itself.
	Leaf *Expr
}

// Formula takes a condition apart.
func (e *Expr) Formula() *Formula {
	tree, issues := baseEnv().Parse(e.Source)
	if issues.Err() != nil {
		return &Formula{Is: Opaque, Key: e.Source}
	}
	return formulaOf(tree.NativeRep().Expr(), tree.NativeRep().SourceInfo(), new(Compiler))
}

var connectives = map[string]Connective{
	operators.LogicalAnd: And, operators.LogicalOr: Or, operators.LogicalNot: Not, operators.Conditional: If,
}

func formulaOf(node ast.Expr, info *ast.SourceInfo, compiler *Compiler) *Formula {
	f := &Formula{Is: Opaque, Key: debug.ToDebugString(node), Constants: constantsIn(node)}
	if connective, is := connectives[node.AsCall().FunctionName()]; is {
		f.Is = connective
		for _, operand := range node.AsCall().Args() {
			f.Operands = append(f.Operands, formulaOf(operand, info, compiler))
		}
		return f
	}
	path := testedPath(node)
	if path == nil && len(readsOf(node)) > 0 {
		return f
	}
	source, err := parser.Unparse(node, info)
	if err != nil {
		return f
	}
	if leaf, fault := compiler.Compile(source, true, path[:min(1, len(path))]); fault == nil {
		f.Is, f.Path, f.Leaf = Test, path, leaf
	}
	if f.Is == Test && path == nil {
		f.Is = Fixed
	}
	return f
}

// testedPath returns the one value that a test looks at, or nil if the node is no such test.
func testedPath(node ast.Expr) []string {
	args := node.AsCall().Args()
	switch node.AsCall().FunctionName() {
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		if isScalar(args[0]) {
			return valuePath(args[1])
		}
		if isScalar(args[1]) {
			return valuePath(args[0])
		}
		return nil
	case operators.In:
		if args[1].Kind() != ast.ListKind || len(args[1].AsList().OptionalIndices()) > 0 {
			return nil
		}
		for _, item := range args[1].AsList().Elements() {
			if !isScalar(item) {
				return nil
			}
		}
		return valuePath(args[0])
	}
	if node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly() {
		return below(fieldPath(node.AsSelect().Operand()), node.AsSelect().FieldName())
	}
	return valuePath(node)
}

// valuePath is fieldPath that also sees through a default, as in args.?force.orValue(false).
func valuePath(node ast.Expr) []string {
	if call := node.AsCall(); call.FunctionName() == "orValue" && len(call.Args()) == 1 && isScalar(call.Args()[0]) {
		return fieldPath(call.Target())
	}
	return fieldPath(node)
}

func fieldPath(node ast.Expr) []string {
	if node.Kind() == ast.IdentKind && node.AsIdent() != "now" {
		return []string{node.AsIdent()}
	}
	asksForIt := node.AsCall().FunctionName() == operators.In || node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly()
	if of, field, ok := access(node); ok && !asksForIt {
		return below(fieldPath(of), field)
	}
	return nil
}

func below(path []string, field string) []string {
	if path == nil {
		return nil
	}
	return append(path, field)
}

func isScalar(node ast.Expr) bool {
	_, ok := scalarOf(node)
	return ok
}

// scalarOf returns a constant in the form of package value. It leaves out a number so large that its neighbours cannot be told apart.
func scalarOf(node ast.Expr) (v any, ok bool) {
	const largest = 1 << 50
	switch literal := node.AsLiteral().(type) {
	case types.String:
		return string(literal), true
	case types.Bool:
		return bool(literal), true
	case types.Int:
		return int64(literal), -largest < literal && literal < largest
	case types.Double:
		return float64(literal), math.Abs(float64(literal)) < largest
	case types.Null:
		return nil, true
	default:
		return nil, false
	}
}

func constantsIn(root ast.Expr) (all []any) {
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) {
		if v, ok := scalarOf(node); ok {
			all = append(all, v)
		}
	}))
	return all
}
