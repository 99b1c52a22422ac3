package engine

import (
	"context"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// Once core is told that a result has reached its caller, an identical call is a new one. This file tells it so, neither
// before a call that came earlier has been decided, nor after one that came later.

// arrive notes that the call has yet to be decided.
func (c *activeCall) arrive() {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	c.engine.undecided[c] = arrival{c.parsed.Fingerprint, make(chan struct{})}
}

type arrival struct {
	fingerprint core.Digest
	decided     chan struct{}
}

func (c *activeCall) markDecided() {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	if a, waits := c.engine.undecided[c]; waits {
		delete(c.engine.undecided, c)
		close(a.decided)
	}
}

// tellDelay is how long the word of a delivery waits for the next call's commit, before it gets one of its own.
const tellDelay = 5 * time.Millisecond

// teller returns the function that records, in the background, that the result of a call like this one has reached its caller.
func (c *activeCall) teller(id core.CallID) func() {
	e := c.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	var earlier []arrival // these came before the result, so they are retries however long their decisions take
	for _, a := range e.undecided {
		if a.fingerprint == c.parsed.Fingerprint {
			earlier = append(earlier, a)
		}
	}
	if earlier == nil {
		return func() { e.queueDelivery(id) }
	}
	return func() {
		go func() {
			for _, a := range earlier {
				<-a.decided
			}
			e.queueDelivery(id)
		}()
	}
}

func (e *Engine) queueDelivery(id core.CallID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.delivered = append(e.delivered, id)
	if !e.telling && e.closing.Err() == nil {
		e.telling = true
		e.work.Go(e.tellSoon)
	}
}

func (e *Engine) tellSoon() {
	select {
	case <-time.After(tellDelay):
	case <-e.closing.Done():
	}
	e.mu.Lock()
	e.telling = false
	e.mu.Unlock()
	if ids := e.takeDelivered(); ids != nil {
		e.tell(ids...)
	}
}

func (e *Engine) takeDelivered() (ids []core.CallID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ids, e.delivered = e.delivered, nil
	return ids
}

func (e *Engine) tell(ids ...core.CallID) {
	if err := e.Ledger.Update(func(tx *trace.Tx) { recordTold(tx, ids) }); err != nil {
		e.warnUntold(ids, err)
	}
}

func (e *Engine) warnUntold(ids []core.CallID, err error) {
	e.Log.Warn("a result's delivery could not be recorded, so the next identical call gets it again", "calls", ids, "error", err)
}

func recordTold(tx *trace.Tx, ids []core.CallID) {
	for _, id := range ids {
		if call, _ := tx.State().Call(id); call.Untold {
			tx.Step(core.Command{Op: core.OpTell, Call: id}, trace.Detail{})
		}
	}
}

// deliveryGrace is how long a delivery may take to reach the ledger.
const deliveryGrace = time.Second

// awaitsDelivery reports whether an identical call was answered just before this one came. Its caller may have that
// answer already, and mean this call as a second one, while the word of the delivery is still on its way.
func (c *activeCall) awaitsDelivery(tx *trace.Tx, derived *facts.Result) bool {
	if !derived.Once() || c.waited {
		return false
	}
	first, untold := tx.State().Call(tx.State().Untold(c.parsed.Origin, c.parsed.Fingerprint))
	answered := first.Deadline - core.Time(first.Terms.Keep)
	const rounding = 1 // millisecond
	return untold && answered <= tx.At(c.arrived)+rounding && tx.Now()-answered < core.Time(deliveryGrace.Milliseconds())
}

// awaitDelivery gives that word a moment to arrive. If it does not, the call is a duplicate.
func (c *activeCall) awaitDelivery(ctx context.Context) error {
	c.waited = true
	ctx, cancel := context.WithTimeout(ctx, deliveryGrace)
	defer cancel()
	return c.engine.await(ctx, func(state *core.State) bool { return state.Untold(c.parsed.Origin, c.parsed.Fingerprint) == 0 })
}
