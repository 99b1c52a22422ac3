// Package container has the general data structures in which core keeps its state. They know nothing of the
// rules. Like core, they do no I/O and read no clock.
package container

import (
	"container/heap"
	"slices"
)

// Agenda holds chores until their time comes. The zero value is empty.
type Agenda[Time ~int64] struct{ chores chores }

// Chore is something to do at a later time.
type Chore struct {
	at    int64
	do    func()
	place int // in the heap, or -1 once it has left
}

// Add puts a chore on the agenda. Chores of one time run in no particular order.
func (a *Agenda[Time]) Add(at Time, do func()) *Chore {
	x := &Chore{at: int64(at), do: do, place: len(a.chores)}
	heap.Push(&a.chores, x)
	return x
}

// Cancel takes a chore off the agenda, if it is on it. It may be nil.
func (a *Agenda[Time]) Cancel(x *Chore) {
	if x != nil && x.place >= 0 {
		heap.Remove(&a.chores, x.place)
	}
}

// Due reports whether a chore is due.
func (a *Agenda[Time]) Due(now Time) bool { return len(a.chores) > 0 && a.chores[0].at <= int64(now) }

// Run does the chores that are due.
func (a *Agenda[Time]) Run(now Time) {
	for a.Due(now) {
		heap.Pop(&a.chores).(*Chore).do()
	}
}

// chores is a heap, with the earliest first.
type chores []*Chore

func (h *chores) Len() int           { return len(*h) }
func (h *chores) Less(i, j int) bool { return (*h)[i].at < (*h)[j].at }
func (h *chores) Push(x any)         { *h = append(*h, x.(*Chore)) }

func (h *chores) Swap(i, j int) {
	(*h)[i], (*h)[j] = (*h)[j], (*h)[i]
	(*h)[i].place, (*h)[j].place = i, j
}

func (h *chores) Pop() any {
	last := len(*h) - 1
	x := (*h)[last]
	x.place = -1
	*h = slices.Delete(*h, last, last+1)
	return x
}
