// Package expr compiles and evaluates a policy's expressions. Package policy compiles them when a file loads, and
// package facts evaluates them for each call.
//
// They are CEL, with three changes that make them safe for money and for hostile input: arithmetic is exact, a
// number that cannot be held cannot be compared, and the work of an evaluation is bounded.
package expr

import (
	"errors"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Expr is a compiled expression. A nil *Expr is one that the policy left out.
type Expr struct {
	Source string
	// Arguments holds the fields that it reads of args itself, and Nested those
	// of anything that may lie below.
	Arguments, Nested []string
	// Inputs holds the path of each argument that it reads, in the order in which they are written.
	Inputs [][]string

	program cel.Program
	// path is set if the expression is only a variable and its fields, as in args.id.
	path []string
	// names holds the variables that it uses, and tested those that it tests for null.
	names, tested []string
	// reads holds each variable that it uses, with the fields below it that it always goes on to.
	reads [][]string
}

// Uses reports whether the expression names a variable.
func (e *Expr) Uses(name string) bool { return e != nil && slices.Contains(e.names, name) }

// Reads returns the paths below a variable that hold all that the expression reads of it. An empty one is the whole.
func (e *Expr) Reads(variable string) (paths [][]string) {
	if e == nil {
		return nil
	}
	for _, path := range e.reads {
		if path[0] == variable {
			paths = append(paths, path[1:])
		}
	}
	return paths
}

// Tests reports whether the expression provides for the variable being null.
func (e *Expr) Tests(name string) bool { return slices.Contains(e.tested, name) }

// Touches reports whether the expression may read the argument at a dotted path.
func (e *Expr) Touches(path string) bool {
	names := strings.Split(path, ".")
	return e != nil && slices.Contains(e.Arguments, names[0]) &&
		(len(names) == 1 || len(e.Nested) == 0 || slices.Contains(e.Nested, names[len(names)-1]))
}

// lookUp evaluates an expression that is only a path, such as args.id, without CEL's interpreter. Nearly every id
// and version is one. If the path leads nowhere it is left to CEL, which says why.
func (e *Expr) lookUp(s *Scope) (v any, found bool) {
	if len(e.path) < 2 {
		return nil, false
	}
	v, _ = s.Variable(e.path[0])
	for _, field := range e.path[1:] {
		object, _ := v.(map[string]any)
		v, found = object[field]
		if !found {
			break
		}
	}
	return v, found
}

func (e *Expr) eval(s *Scope) (ref.Val, error) {
	out, _, err := e.program.Eval((*activation)(s))
	return out, err
}

// Value returns the expression's value, in the form of package value.
func (e *Expr) Value(s *Scope) (any, error) {
	if v, found := e.lookUp(s); found {
		return v, nil
	}
	out, err := e.eval(s)
	if err != nil {
		return nil, err
	}
	return s.export(out)
}

// Optional is Value for a place that may stay empty, as it does for `args.?x` without an x.
func (e *Expr) Optional(s *Scope) (v any, present bool, err error) {
	out, err := e.eval(s)
	if err != nil {
		return nil, false, err
	}
	if optional, is := out.(*types.Optional); is && !optional.HasValue() {
		return nil, false, nil
	} else if is {
		out = optional.GetValue()
	}
	v, err = s.export(out)
	return v, err == nil, err
}

func (s *Scope) export(out ref.Val) (any, error) {
	s.weigh(out, 1)
	if s.Work < 0 { // a short expression can repeat a long value many times
		return nil, errTooMuchWork
	}
	return plain(out)
}

// Holds evaluates a condition. For an expression that the policy left out it returns otherwise. With an error it returns false.
func (e *Expr) Holds(s *Scope, otherwise bool) (bool, error) {
	if e == nil {
		return otherwise, nil
	}
	out, err := e.eval(s)
	if result, ok := out.(types.Bool); ok || err != nil {
		return bool(result), err
	}
	return false, errors.New("it gives neither true nor false")
}

// Missing reports whether an error only means that a value is not there, and not that the expression went wrong.
func Missing(err error) bool {
	return slices.ContainsFunc([]string{"no such key", "no such attribute", "index out of"}, func(prefix string) bool {
		return strings.HasPrefix(err.Error(), prefix)
	})
}
