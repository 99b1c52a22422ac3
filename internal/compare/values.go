package compare

import (
	"math"
	"slices"

	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/value"
)

// A setting gives a path a value, or leaves it out. The zero setting says nothing.
type setting struct {
	path   []string
	value  any
	absent bool
}

// A world holds the variables of one call: its arguments, its records and its caller.
type world map[string]any

// set applies a setting, and makes the objects on the way to it.
func (w world) set(s setting) {
	if s.path == nil {
		return
	}
	object := map[string]any(w)
	for _, name := range s.path[:len(s.path)-1] {
		inner, isObject := object[name].(map[string]any)
		if !isObject {
			inner = map[string]any{}
			object[name] = inner
		}
		object = inner
	}
	if name := s.path[len(s.path)-1]; s.absent {
		delete(object, name)
	} else {
		object[name] = s.value
	}
}

func (w world) scope() *expr.Scope {
	return &expr.Scope{Work: expr.Work, Variable: func(name string) (any, bool) {
		v, has := w[name]
		return v, has
	}}
}

func (w world) outcome(e *expr.Expr) outcomes {
	switch result, err := e.Holds(w.scope(), true); {
	case err != nil:
		return errs
	case result:
		return holds
	default:
		return fails
	}
}

// choicesFor returns one choice for each way in which the leaves of a variable can come out together.
func choicesFor(leaves []*expr.Formula) (choices []choice) {
	if leaves[0].Is == expr.Opaque {
		return []choice{{results: []outcomes{holds}}, {results: []outcomes{fails}}, {results: []outcomes{errs}}}
	}
	var constants []any
	for _, leaf := range leaves {
		constants = append(constants, leaf.Constants...)
	}
	for _, s := range settingsFor(leaves[0].Path, constants) {
		w := world{}
		w.set(s)
		c := choice{setting: s}
		for _, leaf := range leaves {
			c.results = append(c.results, w.outcome(leaf.Leaf))
		}
		if !slices.ContainsFunc(choices, func(other choice) bool { return slices.Equal(other.results, c.results) }) {
			choices = append(choices, c)
		}
	}
	return choices
}

// settingsFor returns a setting of each sort that a comparison with these constants can tell apart, the plainest first.
func settingsFor(path []string, constants []any) (all []setting) {
	if path == nil {
		return []setting{{}}
	}
	isName := len(path) == 1 && slices.Contains([]string{"principal", "person", "text"}, path[0]) // these are always texts
	for _, v := range append(around(constants), nil, []any{}, map[string]any{}, value.Exact("1e999")) {
		if _, isText := v.(string); isText || !isName {
			all = append(all, setting{path: path, value: v})
		}
	}
	// The value may be missing, and so may what holds it. A record is null if it is about to be made.
	for end := len(path); end > 0 && !isName; end-- {
		if end > 1 {
			all = append(all, setting{path: path[:end], absent: true})
		}
		if end < len(path) && (end > 1 || path[0] != "args") {
			all = append(all, setting{path: path[:end]}, setting{path: path[:end], value: "other"})
		}
	}
	return all
}

// around returns the constants, a value between each two of them, and one beyond each end.
func around(constants []any) (values []any) {
	var numbers []float64
	var texts []string
	for _, c := range constants {
		switch c := c.(type) {
		case int64:
			numbers = append(numbers, float64(c))
		case float64:
			numbers = append(numbers, c)
		case string:
			texts = append(texts, c)
		}
	}
	slices.Sort(numbers)
	for _, n := range numbers {
		values = append(values, number(n), number(math.Floor(n)+1), number(math.Ceil(n)-1))
	}
	for i := 1; i < len(numbers); i++ {
		values = append(values, number((numbers[i-1]+numbers[i])/2))
	}
	for _, text := range texts {
		values = append(values, text)
	}
	values = append(values, "other", true, false, int64(1), "")
	for _, text := range texts {
		values = append(values, text+"\x00") // the first text after it
	}
	return values
}

func number(n float64) any {
	if n == math.Trunc(n) {
		return int64(n)
	}
	return n
}
