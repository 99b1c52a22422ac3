package derivation

import (
	"encoding/json"
	"fmt"
	"strings"
)

// object is a JSON object. Its numbers are float64, but for the one that no float holds.
type object = map[string]any

// inexact is 9 to a target that reads floats.
const inexact = json.Number("9.00000000000000000001")

// A term is an expression twice over: as CEL for the gate, and as a Go function
// of its variables for the naive derivation, which is not ok where CEL must fail.
type term struct {
	source string
	eval   func(variables object) (v any, ok bool)
}

func (t *term) MarshalJSON() ([]byte, error) { return json.Marshal(t.source) }

func (t *term) mentions(name string) bool {
	return t != nil && strings.Contains(" "+t.source, " "+name)
}

// holds gives otherwise for a term that is left out.
func (t *term) holds(variables object, otherwise bool) (holds, ok bool) {
	if t == nil {
		return otherwise, true
	}
	v, ok := t.eval(variables)
	holds, isBool := v.(bool)
	return holds && ok, ok && isBool
}

// path returns the term that follows a dotted path from a variable.
func path(source string) *term {
	return &term{source, func(variables object) (any, bool) {
		var v any = variables
		for name := range strings.SplitSeq(source, ".") {
			members, _ := v.(object)
			var found bool
			v, found = members[name]
			if !found {
				return nil, false
			}
		}
		return v, true
	}}
}

// given holds if an argument is there, or with want false if it is not.
func given(argument string, want bool) *term {
	return &term{fmt.Sprintf("has(args.%s) == %t", argument, want), func(variables object) (any, bool) {
		_, found := variables["args"].(object)[argument]
		return found == want, true
	}}
}

func differs(source string, from float64) *term {
	return &term{fmt.Sprintf("%s != %v", source, from), func(variables object) (any, bool) {
		v, ok := path(source).eval(variables)
		return v != any(from), ok && v != any(inexact)
	}}
}

func among(source string, member float64) *term {
	return &term{fmt.Sprintf("%s in [%v, 1000]", source, member), func(variables object) (any, bool) {
		v, ok := path(source).eval(variables)
		return v == any(member), ok && v != any(inexact)
	}}
}

func atMost(left, right string) *term {
	return &term{left + " <= " + right, func(variables object) (any, bool) {
		a, _ := path(left).eval(variables)
		b, _ := path(right).eval(variables)
		x, okX := a.(float64)
		y, okY := b.(float64)
		return x <= y, okX && okY
	}}
}

func says(prefix string) *term {
	return &term{fmt.Sprintf("text.startsWith(%q)", prefix), func(variables object) (any, bool) {
		return strings.HasPrefix(variables["text"].(string), prefix), true
	}}
}

// ifNull gives one term where a record is waived or about to be created, and else the other.
func ifNull(record string, then, otherwise *term) *term {
	return &term{fmt.Sprintf("%s == null ? %s : %s", record, then.source, otherwise.source), func(variables object) (any, bool) {
		if variables[record] == nil {
			return then.eval(variables)
		}
		return otherwise.eval(variables)
	}}
}

var always = &term{"true", func(object) (any, bool) { return true, true }}

// The two ways in which any expression can go wrong: it fails, or it gives an object.
var (
	failing   = path("args.never_given")
	wrongType = &term{`dyn({"a": 1})`, func(object) (any, bool) { return object{"a": 1.0}, true }}
)
