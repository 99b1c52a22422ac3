// Package pair steps core and the model side by side, and reports where they part. The graph, the scripts and the
// differential runs all compare the two through it.
package pair

import (
	"fmt"
	"reflect"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/spec"
)

// Pair is core and the model after the same commands.
type Pair struct {
	Core  *core.State
	Model *spec.Model

	restores int
}

// New returns a pair that has seen no command.
func New() *Pair { return &Pair{Core: core.New(), Model: spec.New()} }

// Differ returns go-cmp's account of how got differs from want, or nil. go-cmp
// is slow, so it is asked only about values that are not plainly equal.
func Differ[T any](what string, want, got T) error {
	if reflect.DeepEqual(want, got) {
		return nil
	}
	return fmt.Errorf("%s:\n%s", what, cmp.Diff(want, got))
}

// Step applies a command to both, and returns the model's events.
func (p *Pair) Step(cmd core.Command) ([]core.Event, error) {
	want := p.Model.Step(cmd)
	return want, Differ("events (-model +core)", want, p.Core.Step(cmd))
}

// View compares the two states, and returns the model's in canonical form.
func (p *Pair) View() (core.View, error) {
	want := Canonical(p.Model.View())
	return want, Differ("state (-model +core)", want, Canonical(p.Core.View()))
}

// Restore replaces core by a copy: from its snapshot and from its view, in turn.
func (p *Pair) Restore() {
	p.restores++
	if p.restores%2 == 1 {
		p.Core = core.Resume(p.Core.Snapshot())
	} else {
		p.Core = core.Restore(p.Core.View())
	}
}

// Drain ends every call and run and lets all time pass. Core must then hold no
// more than a state restored from its view, or it leaks.
func (p *Pair) Drain() error {
	v := p.Model.View()
	var cmds []core.Command
	for _, c := range v.Calls {
		cmds = append(cmds, core.Command{Op: core.OpAnswer, Call: c.ID, Reply: core.ReplyExecuted})
	}
	const never = 1 << 40
	cmds = append(cmds, core.Command{Op: core.OpTick, Time: v.Now + never}, core.Command{Op: core.OpTick, Time: v.Now + 2*never})
	for _, cmd := range cmds {
		if _, err := p.Step(cmd); err != nil {
			return err
		}
	}
	v, err := p.View()
	if err != nil {
		return err
	}
	return Differ("entries in core's tables (-needed +held)", sizes(core.Restore(v)), sizes(p.Core))
}

// sizes counts the entries of each table in a state, and of the tables within.
func sizes(s *core.State) map[string]int {
	counts := map[string]int{}
	for field, v := range reflect.ValueOf(s).Elem().Fields() {
		if v.Kind() != reflect.Map {
			continue
		}
		counts[field.Name] = v.Len()
		for _, row := range v.Seq2() {
			if row.Kind() == reflect.Map {
				counts[field.Name] += row.Len()
			}
		}
	}
	return counts
}
