package expr

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
)

// Work is how much the expressions of one call may do together. A unit is about
// one list item or 16 bytes of text, each time that an operation takes it.
const Work = 2_000_000

// Scope is what expressions are evaluated in. It is not safe for concurrent use.
type Scope struct {
	// Variable returns a variable's value, or false for a record that has not been read.
	Variable func(name string) (any, bool)
	// Work is what the expressions may still do. Below zero, they fail.
	Work int

	// counts holds the size of a call's first operand while its next is evaluated.
	counts map[int64]int
}

// activation is a Scope as CEL sees it.
type activation Scope

// scopeVariable is a name that no expression can spell.
const scopeVariable = "@scope"

func (a *activation) Parent() cel.Activation { return nil }

// ResolveName gives CEL a variable. A record that has not been read is an error, and never null.
func (a *activation) ResolveName(name string) (any, bool) {
	if name == scopeVariable {
		return (*Scope)(a), true
	}
	switch v, ok := a.Variable(name); {
	case !ok:
		return types.NewErr("the %s has not been read", name), true
	case v == nil:
		return types.NullValue, true
	default:
		return v, true
	}
}
