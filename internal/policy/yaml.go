package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds the work that aliases can multiply a small file into.
const maxNodes = 200_000

// walker reads YAML nodes, and gathers problems in place of stopping at the first.
type walker struct {
	file     string
	problems Problems
	visited  int
}

func (w *walker) fault(at place, format string, args ...any) {
	p := Problem{File: w.file, Line: at.line, Column: at.column, Message: fmt.Sprintf(format, args...)}
	if w.visited <= maxNodes && len(w.problems) < 100 && !slices.Contains(w.problems, p) {
		w.problems = append(w.problems, p)
	}
}

func (w *walker) result() error {
	if len(w.problems) == 0 {
		return nil
	}
	return w.problems.sorted()
}

// resolve follows an alias. It counts the nodes, since aliases can make a small file expand without bound.
func (w *walker) resolve(n *yaml.Node) *yaml.Node {
	if w.visited == maxNodes {
		w.fault(placeOf(n), "the file has more than %d values once its aliases are expanded", maxNodes)
	}
	w.visited++
	if w.visited > maxNodes {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's entries, with those of "<<" merged in.
func (w *walker) pairs(n *yaml.Node) []pair {
	n = w.resolve(n)
	if n.Kind != yaml.MappingNode {
		if !isNull(n) {
			w.fault(placeOf(n), "expected keys and values here, such as {key: value}")
		}
		return nil
	}
	var own, merged []pair
	seen := map[string]int{}
	for entry := range slices.Chunk(n.Content, 2) {
		key := w.resolve(entry[0])
		if key.ShortTag() == "!!merge" {
			for _, source := range w.list(entry[1]) {
				merged = append(merged, w.pairs(source)...)
			}
		} else if line, twice := seen[key.Value]; twice {
			w.fault(placeOf(key), "%q is given twice; the first is on line %d", key.Value, line)
		} else {
			seen[key.Value] = key.Line
			own = append(own, pair{key, w.resolve(entry[1])})
		}
	}
	for _, p := range merged {
		if _, taken := seen[p.key.Value]; !taken {
			seen[p.key.Value] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

// fields is a mapping whose keys are known.
type fields map[string]*yaml.Node

// fields reads a mapping with the keys of the schema's definition of that name.
// A key with no value is a fault: "roles:" left blank must not mean anyone.
func (w *walker) fields(n *yaml.Node, definition string) fields {
	known, required := keysOf(definition)
	found := fields{}
	blank := false
	for _, p := range w.pairs(n) {
		switch {
		case !slices.Contains(known, p.key.Value):
			w.fault(placeOf(p.key), "unknown key %q; %s", p.key.Value, suggest(p.key.Value, known))
		case isNull(p.value):
			blank = true
			w.fault(placeOf(p.key), "%q has no value; give it one or remove the key", p.key.Value)
		default:
			found[p.key.Value] = p.value
		}
	}
	for _, key := range required {
		if found[key] == nil && !blank {
			w.fault(placeOf(n), "%q is missing here", key)
		}
	}
	return found
}

// list reads a sequence, or one value as a list of one.
func (w *walker) list(n *yaml.Node) (items []*yaml.Node) {
	if n == nil {
		return nil
	}
	n = w.resolve(n)
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	for _, item := range n.Content {
		items = append(items, w.resolve(item))
	}
	return items
}

func (w *walker) text(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode || isNull(n) || strings.TrimSpace(n.Value) == "" {
		w.fault(placeOf(n), "expected a word or a sentence here")
	}
	return n.Value
}

// texts reads a list of strings. It is not nil for a key that is present, even with an empty list.
func texts[T ~string](w *walker, n *yaml.Node) (out []T) {
	if n != nil {
		out = []T{}
	}
	for _, item := range w.list(n) {
		out = append(out, T(w.text(item)))
	}
	return out
}

func (w *walker) dictionary(n *yaml.Node) map[string]string {
	if n == nil {
		return nil
	}
	out := map[string]string{}
	for _, p := range w.pairs(n) {
		out[p.key.Value] = w.text(p.value)
	}
	return out
}

// choice returns one of the options; the first is the default.
func (w *walker) choice(n *yaml.Node, options ...string) string {
	if n == nil {
		return options[0]
	}
	if !slices.Contains(options, n.Value) {
		w.fault(placeOf(n), "%q is not allowed here; %s", n.Value, suggest(n.Value, options))
	}
	return n.Value
}

func (w *walker) flag(n *yaml.Node, otherwise bool) bool {
	if n != nil && n.Decode(&otherwise) != nil {
		w.fault(placeOf(n), "expected true or false, without quotes")
	}
	return otherwise
}

func (w *walker) count(n *yaml.Node) int {
	if n == nil {
		return 0
	}
	count, err := strconv.Atoi(n.Value)
	if err != nil || count < 1 {
		w.fault(placeOf(n), "expected a whole number, 1 or more")
	}
	return count
}

// duration reads a duration of at least so much, or returns otherwise for an absent key.
func (w *walker) duration(n *yaml.Node, otherwise, least time.Duration) time.Duration {
	if n == nil {
		return otherwise
	}
	d, err := time.ParseDuration(n.Value)
	if days, inDays := strings.CutSuffix(n.Value, "d"); inDays {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(count) * 24 * time.Hour
	}
	if err != nil {
		w.fault(placeOf(n), "%q is not a duration; write it like 500ms, 30s, 15m, 24h or 90d", n.Value)
	} else if d < least {
		w.fault(placeOf(n), "the duration must be at least %s", least)
	}
	return d
}
