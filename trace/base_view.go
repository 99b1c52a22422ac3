package trace

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/container"
)

// view returns the state as the specification has it. The calls' lists share their memory, and may repeat an item.
func (b *baseLine) view() core.View {
	v := b.State
	v.Calls = slices.Clone(v.Calls)
	seenAt, seen := inOrder(b.News.Seen, func(r core.Record, v core.Version) core.Sighting { return core.Sighting{Record: r, Version: v} })
	crossedAt, crossed := inOrder(b.News.Crossed, func(r core.Record, _ core.CallID) core.Record { return r })
	for i := range v.Calls {
		c := &v.Calls[i]
		if !c.Live() {
			continue
		}
		since := b.News.Since[c.ID]
		first, _ := slices.BinarySearch(seenAt, since+1)
		c.Seen = joined(c.Seen, seen[first:])
		if !c.Sent || c.Phase == core.PhaseRunning {
			first, _ = slices.BinarySearch(crossedAt, since+1)
			c.Crossed = joined(c.Crossed, crossed[first:])
			continue
		}
		for _, n := range b.News.Crossed { // it was paused, and let go of its own records, which does not cross it
			if n.At > since && n.Value != c.ID {
				c.Crossed = append(slices.Clip(c.Crossed), n.Key)
			}
		}
	}
	return v
}

// inOrder returns the places and the items of a journal's notes, the earliest first.
func inOrder[Value comparable, Item any](
	notes []container.Note[core.Record, Value], item func(core.Record, Value) Item,
) (places []int64, items []Item) {
	byPlace := func(a, b container.Note[core.Record, Value]) int { return cmp.Compare(a.At, b.At) }
	for _, n := range slices.SortedFunc(slices.Values(notes), byPlace) {
		places, items = append(places, n.At), append(items, item(n.Key, n.Value))
	}
	return places, slices.Clip(items)
}

func joined[Item any](own, shared []Item) []Item {
	if len(own) == 0 && len(shared) > 0 {
		return shared
	}
	return slices.Concat(own, shared)
}
