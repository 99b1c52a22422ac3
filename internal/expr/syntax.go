package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// study notes what the expression reads, and swaps in the exact arithmetic.
func (e *Expr) study(tree *ast.AST, variables []string) {
	factory := ast.NewExprFactory()
	root := tree.Expr()
	next := ast.MaxID(tree)
	e.reads = readsOf(root)
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) {
		if of, field, ok := access(node); ok {
			e.noteInput(node)
			if of.AsIdent() == "args" {
				e.Arguments = append(e.Arguments, field)
			} else if base := baseOf(of); base == "args" || !slices.Contains(variables, base) {
				e.Nested = append(e.Nested, field)
			}
		}
		switch call := node.AsCall(); {
		case node.Kind() == ast.IdentKind:
			e.names = append(e.names, node.AsIdent())
		case node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly():
			e.tested = append(e.tested, node.AsSelect().Operand().AsIdent())
		case slices.Contains([]string{
			operators.Equals, operators.NotEquals, operators.OptSelect, operators.OptIndex, "type",
		}, call.FunctionName()):
			for _, operand := range call.Args() {
				e.tested = append(e.tested, operand.AsIdent())
			}
		case call.FunctionName() == "orValue" && len(call.Args()) == 1 && call.Args()[0].AsLiteral() == types.NullValue:
			// CEL's checker takes null for no string, but here it is how an id is said to be missing.
			next++
			node.SetKindCase(factory.NewMemberCall(node.ID(), "orValue", factory.NewCall(next, "dyn", call.Target()), call.Args()...))
		// A macro's accumulator keeps CEL's own operator, which appends in place.
		case arithmetic[call.FunctionName()] != nil && !strings.HasPrefix(call.Args()[0].AsIdent(), "@"):
			node.SetKindCase(factory.NewCall(node.ID(), exactName(call.FunctionName()), call.Args()...))
		}
	}))
	e.path = pathOf(root)
}

// readsOf lists the longest paths that an expression has, as charge.customer.id and not charge.customer.
func readsOf(root ast.Expr) (paths [][]string) {
	inner := map[int64]bool{}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) {
		if inner[node.ID()] {
			return
		}
		var path []string
		var chain []int64
		for of, field, ok := access(node); ok; of, field, ok = access(node) {
			node, path = of, slices.Insert(path, 0, field)
			chain = append(chain, of.ID())
		}
		if node.Kind() != ast.IdentKind {
			return
		}
		for _, id := range chain {
			inner[id] = true
		}
		paths = append(paths, slices.Insert(path, 0, node.AsIdent()))
	}))
	return paths
}

// noteInput adds the path of an argument. It takes the place of the object that holds it, which was visited just before.
func (e *Expr) noteInput(node ast.Expr) {
	var path []string
	for {
		of, field, ok := access(node)
		if !ok {
			break
		}
		node, path = of, slices.Insert(path, 0, field)
	}
	if node.AsIdent() != "args" {
		return
	}
	if len(path) > 1 {
		e.Inputs = e.Inputs[:len(e.Inputs)-1]
	}
	e.Inputs = append(e.Inputs, path)
}

// access recognises x.field, x.?field, x["field"] and "field" in x.
func access(node ast.Expr) (of ast.Expr, field string, ok bool) {
	if node.Kind() == ast.SelectKind {
		return node.AsSelect().Operand(), node.AsSelect().FieldName(), true
	}
	if node.Kind() != ast.CallKind || len(node.AsCall().Args()) != 2 {
		return nil, "", false
	}
	of, key := node.AsCall().Args()[0], node.AsCall().Args()[1]
	switch node.AsCall().FunctionName() {
	case operators.In:
		of, key = key, of
	case operators.Index, operators.OptIndex, operators.OptSelect:
	default:
		return nil, "", false
	}
	name, ok := key.AsLiteral().(types.String)
	return of, string(name), ok
}

func pathOf(node ast.Expr) []string {
	if node.Kind() == ast.IdentKind {
		return []string{node.AsIdent()}
	}
	if node.Kind() == ast.SelectKind && !node.AsSelect().IsTestOnly() {
		if path := pathOf(node.AsSelect().Operand()); path != nil {
			return append(path, node.AsSelect().FieldName())
		}
	}
	return nil
}

// baseOf returns the variable at the start of a path, as "args" is of args.a[0].
func baseOf(node ast.Expr) string {
	for {
		switch {
		case node.Kind() == ast.SelectKind:
			node = node.AsSelect().Operand()
		case node.Kind() == ast.CallKind && node.AsCall().FunctionName() == operators.Index:
			node = node.AsCall().Args()[0]
		default:
			return node.AsIdent()
		}
	}
}
