package history

import (
	"context"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Follow hands over a call whenever it comes to wait, ends, or is acted on. It starts at
// the search's head, and goes on until the context ends. It calls caughtUp between batches.
func (s *Search) Follow(ctx context.Context, visit func(*Call) error, caughtUp func() error) error {
	f := follower{whole: map[core.CallID]*Call{}, changed: map[core.CallID]bool{}}
	fold := func(c trace.Commit) error { return named(c, f.fold) }
	return tail(ctx, s.reader, s.last+1, true, fold, func() error {
		for _, id := range slices.Sorted(maps.Keys(f.changed)) {
			c, err := f.take(ctx, s, id)
			if err == nil && c != nil && s.query.From(c.Origin()) && s.query.during(c.Time) && s.query.selects(c) {
				err = visit(c)
			}
			if err != nil {
				return err
			}
		}
		return caughtUp()
	})
}

// A follower keeps track of the calls that have news.
type follower struct {
	underway Underway
	// whole holds the calls of which underway has applied every event. Any other has to be searched for.
	whole map[core.CallID]*Call
	// changed holds the calls that have yet to be handed over.
	changed map[core.CallID]bool
}

func (f *follower) fold(step trace.Step) error {
	for c, e := range f.underway.Fold(&step) {
		if e.Kind == core.Attempted && step.Command.Op != core.OpProceed {
			f.whole[c.ID] = c
		}
	}
	for _, e := range step.Events {
		if isLate(e.Kind) {
			delete(f.whole, e.Call)
		}
		if isLate(e.Kind) || e.Kind == core.Held || e.Kind == core.Refused || e.Kind == core.Ended {
			f.changed[e.Call] = true
		}
	}
	return nil
}

// take returns a call that has changed, as it stands now. It is nil for one that the search cannot find.
func (f *follower) take(ctx context.Context, s *Search, id core.CallID) (*Call, error) {
	delete(f.changed, id)
	c := f.whole[id]
	if c == nil {
		return find(ctx, s.reader, s.query, id)
	}
	if c.State == core.PhaseEnded {
		delete(f.whole, id)
	}
	return c, nil
}
