package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Words says in plain language what a condition asks for, as in "amount must be at most the charge's amount".
// Of a condition that is more than comparisons, it names what the condition looks at.
func (e *Expr) Words() string {
	tree, issues := baseEnv().Parse(e.Source)
	if issues.Err() != nil {
		return ""
	}
	if words := demand(tree.NativeRep().Expr()); words != "" {
		return words
	}
	var subjects []string
	for _, name := range e.Arguments {
		if !slices.Contains(subjects, name) {
			subjects = append(subjects, name)
		}
	}
	if subjects == nil {
		return ""
	}
	return "it depends on " + strings.Join(subjects, ", ")
}

// Condition returns a condition in words if it has any that say all of it, and otherwise its source.
func (e *Expr) Condition() string {
	if tree, issues := baseEnv().Parse(e.Source); issues.Err() == nil {
		if words := demand(tree.NativeRep().Expr()); words != "" {
			return "where " + words
		}
	}
	return "with `" + e.Source + "`"
}

var comparisons = map[string]string{
	operators.Equals: "be", operators.NotEquals: "not be", operators.In: "be one of",
	operators.Less: "be less than", operators.LessEquals: "be at most",
	operators.Greater: "be more than", operators.GreaterEquals: "be at least",
	"startsWith": "start with", "endsWith": "end with", "contains": "contain",
}

var conjunctions = map[string]string{operators.LogicalAnd: ", and ", operators.LogicalOr: ", or "}

// demand puts a condition into words, or returns "" if it cannot.
func demand(node ast.Expr) string {
	call := node.AsCall()
	name, operands := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	join := func(left, between, right string) string {
		if left == "" || right == "" {
			return ""
		}
		return left + between + right
	}
	switch {
	case node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly():
		return join(member(node.AsSelect()), " must be ", "given")
	case node.Kind() == ast.SelectKind:
		return join(term(node), " must be ", "true")
	case name == operators.LogicalNot && operands[0].AsSelect().IsTestOnly():
		return join(member(operands[0].AsSelect()), " must be ", "left out")
	case name == operators.LogicalNot:
		return join(term(operands[0]), " must be ", "false")
	case comparisons[name] != "" && len(operands) == 2:
		return join(term(operands[0]), " must "+comparisons[name]+" ", term(operands[1]))
	case conjunctions[name] != "":
		mixed := func(operand ast.Expr) bool {
			inner := operand.AsCall().FunctionName()
			return conjunctions[inner] != "" && inner != name
		}
		if !slices.ContainsFunc(operands, mixed) { // words have no brackets
			return join(demand(operands[0]), conjunctions[name], demand(operands[1]))
		}
	}
	return ""
}

// term returns the words for a constant, a variable or a member of one, and "" for anything else.
func term(node ast.Expr) string {
	switch node.Kind() {
	case ast.LiteralKind:
		if text, isText := node.AsLiteral().(types.String); isText {
			return fmt.Sprintf("%q", string(text))
		}
		if node.AsLiteral() == types.NullValue {
			return "null"
		}
		return fmt.Sprint(node.AsLiteral().Value())
	case ast.IdentKind:
		return "the " + node.AsIdent()
	case ast.SelectKind:
		if !node.AsSelect().IsTestOnly() {
			return member(node.AsSelect())
		}
	case ast.ListKind:
		var items []string
		for _, item := range node.AsList().Elements() {
			items = append(items, term(item))
		}
		if !slices.Contains(items, "") {
			return cmp.Or(strings.Join(items, ", "), "nothing")
		}
	}
	return ""
}

func member(of ast.SelectExpr) string {
	if of.Operand().AsIdent() == "args" {
		return of.FieldName()
	}
	if holder := term(of.Operand()); holder != "" {
		return holder + "'s " + of.FieldName()
	}
	return ""
}
