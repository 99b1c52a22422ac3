package history

import (
	"context"
	"io"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Listing says how events are written.
type Listing struct {
	// Follow has it go on until the context ends.
	Follow, NoContents bool
	To                 io.Writer
	// Flush is called whenever it has reached the head.
	Flush func() error
}

// Events writes the lines of the events that match a query, and no checkpoint.
func Events(ctx context.Context, reader Source, q Query, how Listing) error {
	from, err := reader.Since(q.Since)
	if err != nil {
		return err
	}
	filter := eventFilter{query: q, onRecord: map[core.CallID]bool{}}
	write := func(c trace.Commit) error {
		if !q.mayMatch(c) {
			return nil
		}
		shown := c
		if how.NoContents {
			shown = c.Signed()
		}
		lines, err := shown.EventLines()
		if err != nil {
			return err
		}
		return named(c, func(step trace.Step) error {
			for i := range step.Events {
				if !filter.keeps(&step, &step.Events[i]) {
					continue
				}
				if _, err := how.To.Write(lines[step.Seq+int64(i)-c.First]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return tail(ctx, reader, from, how.Follow, write, how.Flush)
}

// eventFilter applies a query to single events.
type eventFilter struct {
	query Query
	// onRecord holds the calls that have named the query's record.
	// Their events match from then on, until it is known what their target did.
	onRecord map[core.CallID]bool
}

func (f eventFilter) keeps(step *trace.Step, e *core.Event) bool {
	q := f.query
	var needs []core.Need
	var args value.Raw
	if e.Call == step.Command.Call {
		needs, args = step.Command.Facts.Needs, step.Detail.Args
	}
	named := f.onRecord[e.Call] || q.names(needs, e.Evidence, args)
	switch {
	case e.Kind == core.Refused, e.Target != "" && e.Target != core.TargetUnknown:
		delete(f.onRecord, e.Call)
	case named && q.Record != "":
		f.onRecord[e.Call] = true
	}

	origin := e.Origin
	if e.By != "" && string(e.By) == q.Principal { // an operator's own acts match their name too
		origin.Principal = e.By
	}
	return named && q.From(origin) && q.during(step.Wall()) && q.fared(glimpse(step, e))
}

// glimpse returns what one event shows of how its call fared.
func glimpse(step *trace.Step, e *core.Event) *Call {
	c := &Call{Outcome: e.Outcome, Target: e.Target, Reason: e.Reason, isEffect: true}
	c.Own = step.Detail.Parent != 0
	switch e.Kind {
	case core.Dispatched:
		c.WouldRefuse = e.Reason
	case core.Held:
		c.Awaited = []core.Reason{e.Reason}
	case core.Ended:
		c.State = core.PhaseEnded
	}
	return c
}
