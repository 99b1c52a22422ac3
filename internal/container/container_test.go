package container_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/interlock-gate/interlock/internal/container"
)

func TestAnAgendaRunsEachChoreAtItsTimeUnlessItWasCancelled(t *testing.T) {
	var agenda container.Agenda[int64]
	var now int64
	var ran, want []int64
	chores := map[int64]*container.Chore{}
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(100) {
		at := int64(n)
		chores[at] = agenda.Add(at, func() { ran = append(ran, at, now) })
	}
	for at := int64(0); at < 100; at += 3 {
		agenda.Cancel(chores[at])
	}
	for now = range 100 {
		agenda.Run(now)
		agenda.Cancel(chores[now]) // it has left already
		agenda.Cancel(nil)
		if now%3 != 0 {
			want = append(want, now, now)
		}
	}
	if !slices.Equal(ran, want) {
		t.Errorf("got %v, want %v", ran, want)
	}
}

func TestATableKeepsNoEmptyRow(t *testing.T) {
	table := container.Table[string, int, bool]{}
	table.Set("a", 1, true)
	table.Set("a", 2, true)
	table.Unset("a", 1)
	table.Unset("b", 1)
	if len(table) != 1 || !table["a"][2] {
		t.Errorf("with one cell left, the table is %v", table)
	}
	table.Unset("a", 2)
	if len(table) != 0 {
		t.Errorf("with no cell left, the table is %v", table)
	}
}
