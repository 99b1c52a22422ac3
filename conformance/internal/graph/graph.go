// Package graph keeps the steps of the gate that TLC explored, and replays each on core and on the model. It is the
// link "graph" of `make verify`. A part of the graph is committed, so that `make test` can replay it without TLC.
package graph

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/tlaplus"
)

// File is where the compact graph is committed, under the module's root.
const File = "conformance/testdata/graph.json.gz"

// Graph is TLC's state graph as the gate sees it: states that differ only in
// the world around the gate are one.
type Graph struct {
	// Spec is the hash of the specification that the graph came from.
	Spec     string
	States   []core.View
	Commands []core.Command
	Events   [][]core.Event
	Edges    []Edge
}

// Edge holds four indexes: source state, command, events, and next state.
type Edge [4]int

// SpecHash covers every file that the graph depends on.
func SpecHash() (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(tlaplus.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		beside := []string{"WrongDesigns.tla", "Trace.tla", "Protocol.tla", "Proof.tla", "Commit.tla"}
		if err != nil || entry.IsDir() || slices.Contains(beside, name) {
			return err
		}
		data, err := tlaplus.Files.ReadFile(name)
		fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Read reads what Write wrote.
func Read(r io.Reader) (*Graph, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	g := &Graph{}
	return g, json.UnmarshalRead(unzipped, g)
}

// Write writes the graph as compressed JSON.
func (g *Graph) Write(w io.Writer) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestCompression) // the level is valid
	return errors.Join(json.MarshalWrite(zipped, g), zipped.Close())
}

// Counts says what a replay covered.
type Counts struct {
	States int `json:"states"`
	Edges  int `json:"edges"`
	// Refusals are the edges on which the specification refuses or denies.
	Refusals int `json:"refusals"`
}

// Replay takes every edge on core and on the model, having led both to its
// source by commands alone, and compares the events and the whole state.
func (g *Graph) Replay() (Counts, error) {
	leaving := make([][]Edge, len(g.States))
	for _, e := range g.Edges {
		leaving[e[0]] = append(leaving[e[0]], e)
	}
	root := slices.IndexFunc(g.States, func(v core.View) bool { return len(v.Seeds) == 0 })
	if root < 0 {
		return Counts{}, errors.New("the graph lacks the empty state")
	}
	var counts Counts
	paths := map[int][]int{root: nil}
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		var p *pair.Pair
		for _, e := range leaving[from] {
			if p == nil {
				p = g.follow(paths[from])
			}
			if err := g.take(p, e); err != nil {
				return counts, fmt.Errorf("on %s after %s: %w", g.text(e[1]), g.text(paths[from]...), err)
			}
			if e[3] != from {
				p = nil
			}
			if _, known := paths[e[3]]; !known {
				paths[e[3]] = append(slices.Clip(paths[from]), e[1])
				queue = append(queue, e[3])
			}
			counts.Edges++
			if slices.ContainsFunc(g.Events[e[2]], func(e core.Event) bool { return e.Kind == core.Refused || e.Kind == core.Denied }) {
				counts.Refusals++
			}
		}
		counts.States++
	}
	if counts.Edges != len(g.Edges) {
		return counts, fmt.Errorf("%d edges cannot be reached", len(g.Edges)-counts.Edges)
	}
	return counts, nil
}

func (g *Graph) follow(path []int) *pair.Pair {
	p := pair.New()
	for _, cmd := range path {
		p.Core.Step(g.Commands[cmd])
		p.Model.Step(g.Commands[cmd])
	}
	return p
}

func (g *Graph) take(p *pair.Pair, e Edge) error {
	events, stepErr := p.Step(g.Commands[e[1]])
	view, viewErr := p.View()
	return cmp.Or(
		pair.Differ("events (-specification +model)", g.Events[e[2]], events), stepErr,
		pair.Differ("state (-specification +model)", g.States[e[3]], view), viewErr,
	)
}

func (g *Graph) text(cmds ...int) (text string) {
	for _, cmd := range cmds {
		line, _ := json.Marshal(g.Commands[cmd]) // it was read from JSON or from TLC
		text += "\n" + string(line)
	}
	return text + "\n"
}
