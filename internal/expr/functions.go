package expr

import (
	"math/big"
	"path"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"

	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/value"
)

// baseEnv is CEL with the functions that every expression has.
var baseEnv = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		ext.Strings(), ext.Lists(), ext.Math(), ext.Sets(), ext.Bindings(), cel.OptionalTypes(), ext.Regex(),
		cel.CrossTypeNumericComparisons(true),
		cel.Function("cleanPath", cel.Overload("cleanPath", []*cel.Type{cel.StringType}, cel.StringType,
			cel.UnaryBinding(func(p ref.Val) ref.Val { return types.String(cleanPath(string(p.(types.String)))) }))),
		cel.Function("joinID", cel.Overload("joinID", []*cel.Type{cel.ListType(cel.DynType)}, cel.StringType, cel.UnaryBinding(joinID))),
		cel.Function("parseJSON", cel.Overload("parseJSON", []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(parseJSON))),
		cel.Function("shellCommands",
			cel.Overload("shellCommands", []*cel.Type{cel.StringType},
				cel.ListType(cel.ListType(cel.StringType)), cel.UnaryBinding(shellCommands))),
		cel.Function(operandFunction,
			cel.Overload(operandFunction, []*cel.Type{cel.DynType}, cel.DynType, cel.UnaryBinding(func(v ref.Val) ref.Val { return v }))),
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

// exactly returns an operator that computes with rational numbers. Operands that are no numbers, such as strings, go to CEL's own.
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

// cleanPath cleans a path by its text. It keeps a leading "~", which a server may expand: "~/../x" is not "x", and
// "./~" is not "~".
func cleanPath(p string) string {
	if home, rest, _ := strings.Cut(p, "/"); strings.HasPrefix(home, "~") {
		return strings.TrimSuffix(home+"/"+path.Clean("./"+rest), "/.")
	}
	clean := path.Clean(p)
	if strings.HasPrefix(clean, "~") {
		return "./" + clean
	}
	return clean
}

var parentEscapes = strings.NewReplacer("%", "%25", "/", "%2F")

// joinID makes one id of a record's parents and, last, its own. Two lists of one
// length never give the same id, since no parent keeps a slash.
func joinID(list ref.Val) ref.Val {
	var parts []string
	for it := list.(traits.Lister).Iterator(); it.HasNext() == types.True; {
		part, _ := plain(it.Next())
		text, fit := value.Text(part)
		if exact, isExact := part.(value.Exact); isExact {
			fit = exact.Whole()
		}
		if _, fraction := part.(float64); part != nil && !fit || fraction {
			return types.NewErr("joinID takes strings and whole numbers")
		}
		if it.HasNext() == types.True {
			text = parentEscapes.Replace(text)
		} else if strings.TrimSpace(text) == "" {
			return types.NewErr("the last part of an id is blank")
		}
		parts = append(parts, text)
	}
	return types.String(strings.Join(parts, "/"))
}

// parseJSON reads JSON that is held in a string. It is as strict as the gate is with arguments, since the target
// must not find another value in the same text.
func parseJSON(text ref.Val) ref.Val {
	v, err := value.ParseStrict([]byte(text.(types.String)))
	if err == nil {
		err = value.Unambiguous(v)
	}
	if err != nil {
		return types.NewErr("parseJSON: %.200s", err.Error())
	}
	return types.DefaultTypeAdapter.NativeToValue(v)
}

func shellCommands(script ref.Val) ref.Val {
	commands, err := shell.Commands(string(script.(types.String)))
	if err != nil {
		return types.NewErr("shellCommands: %.200s", err.Error())
	}
	return types.DefaultTypeAdapter.NativeToValue(commands)
}
