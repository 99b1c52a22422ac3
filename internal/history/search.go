package history

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Search finds calls in a ledger's history, each as it stands now.
//
// It reads a stretch of the ledger twice. The first pass is quick, and gathers the few
// events that can come long after a call. The second folds the calls themselves, and
// can hand each one over as soon as it has ended.
type Search struct {
	reader Source
	query  Query
	// It looks at the calls that began from event first to event last.
	first, last int64
	Gaps

	// late holds each call's late events, each as a step of its own. It is complete from the event lateFrom on.
	late     map[core.CallID][]trace.Step
	lateFrom int64
}

// NewSearch prepares a search of the calls that have begun by now.
func NewSearch(ctx context.Context, reader Source, q Query) (*Search, error) {
	first, last, err := reader.Bounds()
	if err != nil {
		return nil, err
	}
	s := &Search{reader: reader, query: q, first: first, last: last, late: map[core.CallID][]trace.Step{}, lateFrom: math.MaxInt64}
	s.Gaps, err = archivedSince(ctx, reader, q.Since)
	if err == nil && q.Since != 0 {
		s.first, err = reader.Since(q.Since)
	}
	return s, err
}

// Head returns the ledger's length as the search began.
func (s *Search) Head() int64 { return s.last }

// Each hands over the calls, the oldest first.
func (s *Search) Each(ctx context.Context, visit func(*Call) error) error {
	return s.scan(ctx, s.first, s.last, visit)
}

// Last returns the latest n calls before a call, the oldest first. If before is zero, it starts at the head.
// It goes back in stretches that double, so its time depends on how far it must go and not on the ledger's length.
func (s *Search) Last(ctx context.Context, n int, before core.CallID) (found []*Call, err error) {
	to := s.last
	if before != 0 {
		to = min(to, int64(before)-1)
	}
	for stretch := 4*min(int64(n), to) + 64; len(found) < n && to >= s.first; stretch *= 2 {
		from := max(s.first, to-stretch)
		var latest []*Call
		err := s.scan(ctx, from, to, func(c *Call) error {
			latest = append(latest, c)
			if len(latest) > n-len(found) {
				latest = latest[1:]
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		found = append(latest, found...)
		to = from - 1
	}
	if len(found) == n {
		s.Archived, s.ArchivedUntil = 0, 0
	}
	return found, nil
}

// find returns one call, or nil.
func find(ctx context.Context, reader Source, q Query, id core.CallID) (found *Call, err error) {
	s, err := NewSearch(ctx, reader, q)
	if err != nil || int64(id) < s.first {
		return nil, err
	}
	err = s.scan(ctx, int64(id), int64(id), func(c *Call) error {
		found = c
		return nil
	})
	return found, err
}

// gatherLate is the first pass. It extends s.late back to an event.
func (s *Search) gatherLate(ctx context.Context, from int64) error {
	to := s.lateFrom
	s.lateFrom = from
	return Steps(ctx, s.reader, from, to, trace.OfKind(lateKinds...), func(step *trace.Step) {
		for i, e := range step.Events {
			seq := step.Seq + int64(i)
			if seq < from || seq >= to || !isLate(e.Kind) {
				continue
			}
			// The rest of the step is left behind, since it may be large.
			alone := trace.Step{Seq: seq, Events: []core.Event{e}, Detail: trace.Noting(step.Detail.Note)}
			alone.Command = core.Command{Call: step.Command.Call, Time: step.Wall()}
			s.late[e.Call] = append(s.late[e.Call], alone)
			if e.Kind == core.Compensation && e.Related != e.Call {
				s.late[e.Related] = append(s.late[e.Related], alone)
			}
		}
	})
}

// scan is the second pass. It hands over the calls that began from one event to another.
// They are handed over in order, so a call that has not ended holds up those behind it.
func (s *Search) scan(ctx context.Context, from, to int64, visit func(*Call) error) error {
	if err := s.gatherLate(ctx, from); err != nil {
		return err
	}
	underway := Underway{Wanted: func(c *Call) bool {
		return from <= int64(c.ID) && int64(c.ID) <= to && s.query.From(c.Origin()) && s.query.during(c.Time)
	}}
	var queue []*Call
	fold := func(step trace.Step) error {
		for c, e := range underway.Fold(&step) {
			if e.Kind == core.Attempted && (len(queue) == 0 || c.ID > queue[len(queue)-1].ID) {
				queue = append(queue, c)
			}
		}
		return nil
	}

	err := commits(ctx, s.reader, from, func(c trace.Commit) error {
		switch {
		case len(queue) == 0 && c.First > to:
			return errFarEnough
		case len(queue) == 0 && !s.query.mayMatch(c):
			return nil
		}
		if err := named(c, fold); err != nil {
			return err
		}
		for ; len(queue) > 0 && queue[0].State == core.PhaseEnded; queue = queue[1:] {
			if err := s.handOver(queue[0], visit); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(queue) && err == nil; i++ {
		err = s.handOver(queue[i], visit)
	}
	return err
}

// handOver applies a call's late events, and passes it on if the query selects it.
func (s *Search) handOver(c *Call, visit func(*Call) error) error {
	late := s.late[c.ID]
	slices.SortFunc(late, func(a, b trace.Step) int { return cmp.Compare(a.Seq, b.Seq) })
	for i := range late {
		c.Apply(&late[i], 0)
	}
	if s.query.selects(c) {
		return visit(c)
	}
	if c.Erased && s.query.Record != "" && s.query.fared(c) {
		s.Erased++
	}
	return nil
}
