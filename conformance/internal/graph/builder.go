package graph

import (
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/conformance/internal/tla"
	"github.com/interlock-gate/interlock/core"
)

// A part is a state, a command or a list of events, as canonical JSON.
type part = unique.Handle[string]

// Builder collects the edges that the module Graph prints.
type Builder struct {
	edges         map[[4]part]bool
	known         map[string]part // by TLC's text
	from, cmd, to part
}

// NewBuilder returns a builder with no edge.
func NewBuilder() *Builder { return &Builder{edges: map[[4]part]bool{}, known: map[string]part{}} }

// intern decodes a printed value once, and returns the one shared copy of it.
func intern[T any](b *Builder, text string, tidy func(T) T) (part, error) {
	if p, ok := b.known[text]; ok {
		return p, nil
	}
	value, err := tla.Decode[T](text)
	if err != nil {
		return part{}, err
	}
	data, err := json.Marshal(tidy(value))
	b.known[text] = unique.Make(string(data))
	return b.known[text], err
}

func asIs[T any](value T) T { return value }

// Take reads one printed line, and reports whether it belongs to the graph.
func (b *Builder) Take(line string) (mine bool, err error) {
	switch tag, text, _ := strings.Cut(line, " "); tag {
	case "from":
		b.from, err = intern(b, text, pair.Canonical)
	case "cmd":
		b.to = b.from
		b.cmd, err = intern(b, text, asIs[core.Command])
	case "to":
		b.to, err = intern(b, text, pair.Canonical)
	case "out":
		var out part
		out, err = intern(b, text, asIs[[]core.Event])
		b.edges[[4]part{b.from, b.cmd, out, b.to}] = true
	default:
		return false, nil
	}
	return true, err
}

// Union returns the graph of all the builders' edges. It does not depend on the
// order in which TLC found them.
func Union(builders ...*Builder) (*Graph, error) {
	edges := map[[4]part]bool{}
	for _, b := range builders {
		maps.Copy(edges, b.edges)
	}
	states := map[part]int{}
	index := [4]map[part]int{states, {}, {}, states}
	for edge := range edges {
		for i, p := range edge {
			index[i][p] = 0
		}
	}
	g := &Graph{}
	var err error
	g.States, err = table[core.View](index[0])
	if err != nil {
		return nil, err
	}
	g.Commands, err = table[core.Command](index[1])
	if err != nil {
		return nil, err
	}
	g.Events, err = table[[]core.Event](index[2])
	if err != nil {
		return nil, err
	}
	for e := range edges {
		g.Edges = append(g.Edges, Edge{index[0][e[0]], index[1][e[1]], index[2][e[2]], index[3][e[3]]})
	}
	slices.SortFunc(g.Edges, func(a, b Edge) int { return slices.Compare(a[:], b[:]) })
	g.Spec, err = SpecHash()
	return g, err
}

// table decodes the parts in order, and notes in index where each went.
func table[T any](index map[part]int) ([]T, error) {
	values := make([]T, len(index))
	for i, p := range slices.SortedFunc(maps.Keys(index), func(a, b part) int { return strings.Compare(a.Value(), b.Value()) }) {
		index[p] = i
		if err := json.Unmarshal([]byte(p.Value()), &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}
