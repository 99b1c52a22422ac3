package history

import (
	"iter"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Underway follows calls from their attempt to their end. Its zero value is ready, and follows every call.
//
// It passes over the events that can come after the end, such as a settlement. To see those, use a [Search].
type Underway struct {
	// Wanted, if not nil, is asked about each call at its attempt. A call for which it is false is not followed.
	Wanted func(*Call) bool

	calls map[core.CallID]*Call
}

// Fold applies a step. It yields each event of a call that it follows, with the call as that event leaves it.
func (u *Underway) Fold(step *trace.Step) iter.Seq2[*Call, *core.Event] {
	return func(yield func(*Call, *core.Event) bool) {
		defer u.forgetEnded(step)
		for i := range step.Events {
			c := u.apply(step, i)
			if c != nil && !yield(c, &step.Events[i]) {
				return
			}
		}
	}
}

// apply returns the call that an event changed, or nil if that call is not followed.
func (u *Underway) apply(step *trace.Step, i int) *Call {
	e := &step.Events[i]
	if c := u.calls[e.Call]; c != nil && !isLate(e.Kind) {
		c.Apply(step, i)
		return c
	}
	if e.Kind != core.Attempted {
		return nil
	}
	c := New(e.Call, e.Origin)
	c.Apply(step, i)
	if u.Wanted != nil && !u.Wanted(&c) {
		return nil
	}
	if u.calls == nil {
		u.calls = map[core.CallID]*Call{}
	}
	u.calls[c.ID] = &c
	return &c
}

// forgetEnded waits for the end of the step, since a call's last event need not be the one that ends it.
func (u *Underway) forgetEnded(step *trace.Step) {
	for _, e := range step.Events {
		if c := u.calls[e.Call]; c != nil && c.State == core.PhaseEnded {
			delete(u.calls, e.Call)
		}
	}
}

// Calls returns the followed calls that have not ended, by id.
func (u *Underway) Calls() (calls []*Call) {
	for _, id := range slices.Sorted(maps.Keys(u.calls)) {
		calls = append(calls, u.calls[id])
	}
	return calls
}

// Glimpses yields the index of each event that is about a call, and what that one event says of the call.
// It is for a reader that keeps no state, and may not have seen the call's attempt.
func Glimpses(step *trace.Step) iter.Seq2[int, Call] {
	return func(yield func(int, Call) bool) {
		for i, e := range step.Events {
			if e.Call == 0 {
				continue
			}
			c := New(e.Call, e.Origin)
			c.Apply(step, i)
			if !yield(i, c) {
				return
			}
		}
	}
}
