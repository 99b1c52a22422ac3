// Package world checks the whole product against servers that nobody wrote by hand.
//
// It draws a server (shape.go), runs the real "interlock init" and the real proxy on it (gate.go), and lets a careless
// agent and a careful one work through the gate (episodes.go, retries.go). The verdict comes from the server's own
// journal alone (journal.go), so it rests on nothing that the gate says of itself.
// The package imports no part of the product.
package world

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
)

// World is a server and what happens on it.
type World struct {
	Shape    Shape
	Episodes []string
}

// Draw returns the nth world of a seed.
func Draw(seed uint64, n int) World {
	dice := rand.New(rand.NewPCG(seed, uint64(n)))
	w := World{Shape: drawShape(dice)}
	for _, i := range dice.Perm(len(episodes)) {
		w.Episodes = append(w.Episodes, episodes[i].name)
	}
	return w
}

// Tally says how much was tried.
type Tally struct {
	Worlds, Careless, Careful, Changes int
}

// Add adds another tally to this one.
func (t *Tally) Add(other Tally) {
	t.Worlds += other.Worlds
	t.Changes += other.Changes
	t.Careless += other.Careless
	t.Careful += other.Careful
}

// Violation is a world in which the product broke a promise.
type Violation struct {
	World  World
	Faults []string
	// Story is what the agent sent and was told.
	Story []string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("%s\non the server %+v, in the episodes %q:\n%s",
		strings.Join(v.Faults, "; "), v.World.Shape, v.World.Episodes, strings.Join(v.Story, "\n"))
}

// Check runs a world on a binary. A *Violation is shrunk before it is returned.
func Check(ctx context.Context, binary string, w World) (Tally, error) {
	tally, err := run(ctx, binary, w)
	if v, found := errors.AsType[*Violation](err); found {
		return tally, shrink(ctx, binary, v)
	}
	return tally, err
}

// run plays a world's episodes on a new server and gate, and returns a *Violation if the journal has a fault.
func run(ctx context.Context, binary string, w World) (Tally, error) {
	dir, err := os.MkdirTemp("", "world")
	if err != nil {
		return Tally{}, err
	}
	defer os.RemoveAll(dir)
	s := newServer(w.Shape)
	site := httptest.NewServer(s)
	defer site.Close()
	g, err := startGate(ctx, binary, dir, site.URL, w.Shape.Receipts)
	if err != nil {
		return Tally{}, fmt.Errorf("on the server %+v: %w", w.Shape, err)
	}
	a := &agent{gate: g, server: s}
	tally := Tally{Worlds: 1}
	for _, name := range w.Episodes {
		e := episodes[slices.IndexFunc(episodes, func(e episode) bool { return e.name == name })]
		if !e.fits(w.Shape) {
			continue
		}
		a.begin(e)
		e.play(a)
		if e.careful {
			tally.Careful++
		} else {
			tally.Careless++
		}
	}
	if err := g.stop(); err != nil {
		return tally, fmt.Errorf("on the server %+v: %w", w.Shape, err)
	}
	faults, changes := s.verdict()
	tally.Changes = changes
	if faults != nil {
		return tally, &Violation{w, faults, a.story}
	}
	return tally, nil
}

// shrink leaves out each episode, and makes each trait of the server plain, as long as the world still fails.
func shrink(ctx context.Context, binary string, v *Violation) *Violation {
	try := func(w World) bool {
		_, err := run(ctx, binary, w)
		smaller, fails := errors.AsType[*Violation](err)
		if fails {
			v = smaller
		}
		return fails
	}
	alone := func(name string) bool {
		return strings.HasPrefix(v.Faults[0], name+":") && try(World{v.World.Shape, []string{name}})
	}
	if !slices.ContainsFunc(v.World.Episodes, alone) {
		for i := len(v.World.Episodes) - 1; i >= 0; i-- {
			try(World{v.World.Shape, slices.Delete(slices.Clone(v.World.Episodes), i, i+1)})
		}
	}
	for i := range v.World.Shape.traits() {
		plainer := v.World
		if trait := plainer.Shape.traits()[i]; *trait.value != 0 {
			*trait.value = 0
			try(plainer)
		}
	}
	return v
}
