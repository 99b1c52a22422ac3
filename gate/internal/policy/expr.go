package policy

import (
	"errors"
	"fmt"
	"math/big"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/gate/internal/value"
)

// costLimit bounds an expression that loops, in CEL's units of about one operation.
const costLimit = 1_000_000

// expr is a compiled expression.
type expr struct {
	at      place
	source  string
	program cel.Program
	// names holds the variables that it uses; arguments and nested the fields
	// that it reads of args itself, and of anything that may lie below.
	names, arguments, nested []string
}

func (e *expr) uses(name string) bool { return e != nil && slices.Contains(e.names, name) }

// touches reports whether the expression may read the argument at a dotted path.
func (e *expr) touches(path string) bool {
	names := strings.Split(path, ".")
	return slices.Contains(e.arguments, names[0]) && (len(names) == 1 || len(e.nested) == 0 || slices.Contains(e.nested, names[len(names)-1]))
}

func (e *expr) value(s cel.Activation) (any, error) {
	out, _, err := e.program.Eval(s)
	if err != nil {
		return nil, err
	}
	return value.FromCEL(out)
}

// holds returns otherwise for an expression that the policy left out.
func (e *expr) holds(s cel.Activation, otherwise bool) (bool, error) {
	if e == nil {
		return otherwise, nil
	}
	out, _, err := e.program.Eval(s)
	if result, ok := out.(types.Bool); ok || err != nil {
		return bool(result), err
	}
	return false, errors.New("it gives neither true nor false")
}

var baseEnv = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		ext.Strings(), ext.Lists(), ext.Math(), ext.Sets(), ext.Bindings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		cel.Function("cleanPath", cel.Overload("cleanPath", []*cel.Type{cel.StringType}, cel.StringType,
			cel.UnaryBinding(func(p ref.Val) ref.Val { return types.String(path.Clean(string(p.(types.String)))) }))),
		cel.Function("sum", cel.Overload("sum", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(sum))),
	}
	for name, op := range arithmetic {
		options = append(options, cel.Function(exactName(name), cel.Overload(exactName(name),
			[]*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(op))))
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		panic(err)
	}
	return env
})

// CEL's own arithmetic refuses to mix integers with decimals, which JSON does
// not tell apart, and makes 0.1 + 0.2 exceed 0.3. These take its place.
var arithmetic = map[string]func(a, b ref.Val) ref.Val{
	operators.Add:      exactly((*big.Rat).Add, traits.Adder.Add),
	operators.Subtract: exactly((*big.Rat).Sub, traits.Subtractor.Subtract),
	operators.Multiply: exactly((*big.Rat).Mul, traits.Multiplier.Multiply),
	operators.Divide: exactly(func(z, a, b *big.Rat) *big.Rat {
		if b.Sign() == 0 {
			return nil
		}
		return z.Quo(a, b)
	}, traits.Divider.Divide),
}

func exactName(operator string) string { return "@exact" + operator }

func exactly[T any](op func(z, a, b *big.Rat) *big.Rat, other func(T, ref.Val) ref.Val) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		if x, ok := number(a); ok {
			if y, ok := number(b); ok {
				if op(x, x, y) == nil {
					return types.NewErr("division by zero")
				}
				return types.DefaultTypeAdapter.NativeToValue(value.FromRat(x))
			}
		}
		if receiver, ok := a.(T); ok {
			return other(receiver, b)
		}
		return types.MaybeNoSuchOverloadErr(a)
	}
}

func number(v ref.Val) (*big.Rat, bool) {
	switch v.(type) {
	case types.Int, types.Uint, types.Double:
		return value.Rat(v.Value())
	default:
		return nil, false
	}
}

func sum(list ref.Val) ref.Val {
	total := new(big.Rat)
	for it := list.(traits.Lister).Iterator(); it.HasNext() == types.True; {
		n, ok := number(it.Next())
		if !ok {
			return types.NewErr("sum takes a list of numbers")
		}
		total.Add(total, n)
	}
	return types.DefaultTypeAdapter.NativeToValue(value.FromRat(total))
}

// celSource turns YAML into CEL: a list or a mapping holds expressions.
func (w *walker) celSource(n *yaml.Node, depth int) string {
	var parts []string
	switch {
	case depth > value.MaxDepth:
		w.fault(placeOf(n), "the value nests too deeply")
		return "null"
	case n.Kind == yaml.SequenceNode:
		for _, item := range w.list(n) {
			parts = append(parts, w.celSource(item, depth+1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Kind == yaml.MappingNode:
		for _, p := range w.pairs(n) {
			parts = append(parts, strconv.Quote(p.key.Value)+": "+w.celSource(p.value, depth+1))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.ShortTag() == "!!bool":
		return strings.ToLower(n.Value)
	case strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!"):
		w.fault(placeOf(n), "YAML reads a leading ! as a tag; put the expression in quotes")
		return "true"
	default:
		return n.Value
	}
}

var undeclared = regexp.MustCompile(`^undeclared reference to '([^']*)'`)

// compile returns nil for an absent node and for a faulty expression.
func (l *loader) compile(n *yaml.Node, condition bool, variables []string) *expr {
	if n == nil {
		return nil
	}
	e := &expr{at: placeOf(n), source: strings.TrimSpace(l.celSource(n, 0))}
	env := l.env(variables)
	tree, issues := env.Parse(e.source)
	loops := false
	if issues.Err() == nil {
		loops = e.prepare(tree.NativeRep().Expr(), variables)
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		at, message := e.at, first.Message
		if n.Kind == yaml.ScalarNode && n.Style == 0 && n.Anchor == "" {
			at.column += max(first.Location.Column(), 0)
		}
		if m := undeclared.FindStringSubmatch(message); m != nil {
			message = fmt.Sprintf("%q is not known here; %s", m[1], suggest(m[1], variables))
		}
		l.fault(at, "in `%.80s`: %s", e.source, message)
		return nil
	}
	if out := tree.OutputType(); condition && !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		l.fault(e.at, "`%.80s` gives %s, where true or false is needed", e.source, out)
	}
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	if loops { // without a loop, the work is bounded by the sizes of the expression and its inputs
		options = append(options, cel.CostLimit(costLimit))
	}
	var err error
	if e.program, err = env.Program(tree, options...); err != nil {
		l.fault(e.at, "in `%.80s`: %v", e.source, err)
		return nil
	}
	return e
}

func (l *loader) env(variables []string) *cel.Env {
	key := strings.Join(variables, " ")
	if l.envs[key] == nil {
		var options []cel.EnvOption
		for _, name := range variables {
			kind := map[string]*cel.Type{"now": cel.TimestampType, "text": cel.StringType, "failed": cel.BoolType}[name]
			if kind == nil {
				kind = cel.DynType
			}
			options = append(options, cel.Variable(name, kind))
		}
		env, err := baseEnv().Extend(options...)
		if err != nil {
			l.fault(place{1, 1}, "%v", err)
			env = baseEnv()
		}
		l.envs[key] = env
	}
	return l.envs[key]
}

// prepare notes what the expression reads, swaps in the exact arithmetic, and
// reports whether it loops.
func (e *expr) prepare(root ast.Expr, variables []string) (loops bool) {
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) {
		if of, field, ok := access(node); ok {
			if of.AsIdent() == "args" {
				e.arguments = append(e.arguments, field)
			} else if base := baseOf(of); base == "args" || !slices.Contains(variables, base) {
				e.nested = append(e.nested, field)
			}
		}
		switch node.Kind() {
		case ast.IdentKind:
			e.names = append(e.names, node.AsIdent())
		case ast.ComprehensionKind:
			loops = true
		case ast.CallKind:
			call := node.AsCall()
			loops = loops || call.FunctionName() == "distinct" || strings.HasPrefix(call.Target().AsIdent(), "sets")
			// A macro's accumulator keeps CEL's own operator, which appends in place.
			if arithmetic[call.FunctionName()] != nil && !strings.HasPrefix(call.Args()[0].AsIdent(), "@") {
				node.SetKindCase(factory.NewCall(node.ID(), exactName(call.FunctionName()), call.Args()...))
			}
		}
	}))
	return loops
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
