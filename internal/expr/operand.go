package expr

import (
	"errors"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/interlock-gate/interlock/internal/value"
)

// Every operand passes a check before its function runs. CEL's own cost limit
// will not do, since it counts a function's cost after the time is spent. The
// check also stops a value.Exact, which CEL would take as unequal to everything.

const operandFunction = "@operand"

var errTooMuchWork = errors.New("it takes more work than the gate allows; the lists or texts are too long")

// A tariff says what an operand of some function costs, and what it may hold.
type tariff struct {
	factor int
	// shallow counts only a list's or a map's length, and mapKeys only a map's.
	shallow, mapKeys bool
	// carries says that the function only moves values, and so may take a value.Exact.
	carries bool
	// Of a function whose work is the product of its operands, the first notes
	// its size under the call's id, and the others are multiplied by that.
	notes, multiplied int64
	// squared multiplies an operand by its own size, and counted takes a number as a size.
	squared, counted bool
}

var (
	// These do constant work and compare nothing.
	free = []string{
		operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
		operators.OptSelect, "or", "orValue", "hasValue", "value", "dyn", "type", "optional.of", "optional.ofNonZeroValue", "first", "last",
	}
	carriers = []string{exactName(operators.Add), "slice", "reverse", "flatten", "optional.unwrap", "unwrapOpt"}
	// These try each item of one list against each of another.
	pairwise = []string{"sets.contains", "sets.equivalent", "sets.intersects", "hasAll", "hasAny", "hasExactly", "hasOnly"}
	// These may go through their later operands once for each byte or item of the first.
	repeating = []string{"indexOf", "lastIndexOf", "replace", "join"}
	patterns  = []string{"matches", "regex.extract", "regex.extractAll", "regex.replace"}
	factors   = map[string]int{
		"sort": 16, "@sortByAssociatedKeys": 16, "sum": 4, "joinID": 4, "parseJSON": 4,
		"shellCommands": 16, "split": 4, "regex.extractAll": 4,
	}
)

// tariffOf returns the tariff of a call's operand i, or false if it needs no check.
func tariffOf(call ast.Expr, operands []ast.Expr, i int) (tariff, bool) {
	name := call.AsCall().FunctionName()
	t := tariff{factor: max(factors[name], 1), carries: slices.Contains(carriers, name)}
	pattern := slices.Contains(patterns, name)
	product := slices.Contains(pairwise, name) ||
		(pattern || slices.Contains(repeating, name)) && slices.ContainsFunc(operands[1:], func(e ast.Expr) bool { return !constant(e) })
	switch {
	case slices.Contains(free, name), strings.HasPrefix(operands[0].AsIdent(), "@"): // the latter is a macro's accumulator
		return t, false
	case product && i == 0:
		t.notes = call.ID()
	case product && (slices.Contains(pairwise, name) || !constant(operands[i])):
		t.multiplied = call.ID()
		if pattern && i == 1 {
			t.factor = 64 // a short pattern can repeat a part 1,000 times
		}
	case constant(operands[i]):
		return t, false
	case name == operators.Equals || name == operators.NotEquals:
		return t, operands[1-i].AsLiteral() != types.NullValue
	case name == operators.Index || name == operators.OptIndex || name == "startsWith" || name == "endsWith":
		return t, i > 0
	case strings.HasPrefix(name, "get") && i == 1:
		t.factor = 1000 // a time zone is loaded from a file
	default:
		t.shallow = name == "size"
		t.mapKeys = name == operators.In && i == 1
		t.squared = name == "distinct"
		t.counted = name == "lists.range"
	}
	return t, true
}

func constant(e ast.Expr) bool {
	if e.Kind() == ast.ListKind {
		return !slices.ContainsFunc(e.AsList().Elements(), func(item ast.Expr) bool { return !constant(item) })
	}
	return e.Kind() == ast.LiteralKind
}

// meter wraps the operands and the loops' ranges of a checked tree, and returns
// the option that makes the wrappers do their checks.
func meter(tree *ast.AST) cel.ProgramOption {
	factory := ast.NewExprFactory()
	next := ast.MaxID(tree)
	tariffs := map[int64]tariff{}
	wrap := func(e ast.Expr, t tariff) ast.Expr {
		next++
		tariffs[next] = t
		return factory.NewCall(next, operandFunction, e)
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if loop := node.AsComprehension(); node.Kind() == ast.ComprehensionKind {
			node.SetKindCase(factory.NewComprehensionTwoVar(node.ID(),
				wrap(loop.IterRange(), tariff{factor: 1, shallow: true}), loop.IterVar(),
				loop.IterVar2(), loop.AccuVar(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
		}
		if node.Kind() != ast.CallKind {
			return
		}
		call := node.AsCall()
		operands := call.Args()
		if call.IsMemberFunction() {
			operands = append([]ast.Expr{call.Target()}, operands...)
		}
		wrapped := slices.Clone(operands)
		for i := range operands {
			if t, checked := tariffOf(node, operands, i); checked {
				wrapped[i] = wrap(operands[i], t)
			}
		}
		if call.IsMemberFunction() {
			node.SetKindCase(factory.NewMemberCall(node.ID(), call.FunctionName(), wrapped[0], wrapped[1:]...))
		} else {
			node.SetKindCase(factory.NewCall(node.ID(), call.FunctionName(), wrapped...))
		}
	}))
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		if call, ok := step.(interpreter.InterpretableCall); ok && call.Function() == operandFunction {
			return &operand{call.ID(), call.Args()[0], tariffs[call.ID()]}, nil
		}
		return step, nil
	})
}

// operand is the step of a program that checks one operand.
type operand struct {
	id    int64
	inner interpreter.InterpretableV2
	tariff
}

func (o *operand) ID() int64 { return o.id }

func (o *operand) Eval(a cel.Activation) ref.Val { return interpreter.EvalActivation(a, o.Exec) }

// Exec evaluates an operand, and charges for the work that its operator is about to do. It fails if the operand
// holds a number that would be rounded.
func (o *operand) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	v := o.inner.Exec(frame)
	found, ok := frame.ResolveName(scopeVariable)
	if !ok { // CEL is folding a constant, at load time
		return v
	}
	s, factor, inexact := found.(*Scope), o.factor, false
	if o.multiplied != 0 {
		factor *= max(s.counts[o.multiplied], 1)
	} else if o.squared {
		factor *= max(count(v), 1)
	}
	_, isText := v.(types.String)
	_, isMap := v.(traits.Mapper)
	switch n, isNumber := v.(types.Int); {
	case o.counted && isNumber:
		s.Work -= int(min(max(n, 0), 1<<30))
	case o.mapKeys && isMap:
		s.Work--
	case o.shallow && !isText:
		s.Work -= 1 + count(v)
	default:
		inexact = s.weigh(v, factor)
	}
	if s.Work < 0 { // CEL's own way to end an evaluation, which an error value would not do in a loop
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: errTooMuchWork.Error()})
	}
	if o.notes != 0 {
		if s.counts == nil {
			s.counts = map[int64]int{}
		}
		s.counts[o.notes] = count(v)
	}
	if inexact && !o.carries {
		return types.WrapErr(value.ErrInexact)
	}
	return v
}

func count(v ref.Val) int {
	if text, ok := v.(types.String); ok {
		return len(text)
	}
	if sized, ok := v.(traits.Sizer); ok {
		return int(sized.Size().(types.Int))
	}
	return 1
}

// weigh charges for all of a value, and reports whether it holds a value.Exact.
// It stops once the work is used up.
func (s *Scope) weigh(v ref.Val, factor int) (inexact bool) {
	s.Work -= factor
	switch v := v.(type) {
	case value.Exact:
		s.Work -= factor * (len(v) / 16)
		return true
	case types.String:
		s.Work -= factor * (len(v) / 16)
	case types.Bytes:
		s.Work -= factor * (len(v) / 16)
	case types.Double:
		s.Work -= factor * 3 // it goes through a big.Rat
	case *types.Optional:
		return v.HasValue() && s.weigh(v.GetValue(), factor)
	case traits.Iterable:
		object, isMap := v.(traits.Mapper)
		for it := v.Iterator(); s.Work >= 0 && it.HasNext() == types.True; {
			item := it.Next()
			inexact = s.weigh(item, factor) || inexact
			if isMap {
				inexact = s.weigh(object.Get(item), factor) || inexact
			}
		}
	}
	return inexact
}
