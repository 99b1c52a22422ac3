package engine

import (
	"time"

	"github.com/interlock-gate/interlock/core"
)

// How often the engine looks for other processes' events. While it has a call
// under way, that is about the longest that an operator's act takes to reach it.
// An idle engine has nothing to abort, and its next call catches up by itself.
const (
	poll     = 20 * time.Millisecond
	idlePoll = time.Second
)

// looked follows each look at the ledger: it notes the ledger's health, claims
// compensations, and returns the pause before the next.
func (e *Engine) looked(err error) time.Duration {
	if err == nil && e.Health() != nil { // a ledger that can be read may still take no write
		err = e.Ledger.Tick()
	}
	e.note(err)
	if err != nil {
		return idlePoll
	}
	var requested []core.Call
	e.Ledger.Peek(func(state *core.State, _ core.Time) {
		requested = state.Open(func(c *core.Call) bool { return c.Undo == core.UndoRequested })
	})
	for _, first := range requested {
		e.claim(first)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = len(e.inboxes)+len(requested) == 0
	if e.idle {
		return idlePoll
	}
	return poll
}

// stir ends the idle pause, if the engine is in one. The caller holds mu.
func (e *Engine) stir() {
	if e.idle {
		e.idle = false
		select {
		case e.sooner <- poll:
		default:
		}
	}
}

// note logs when the ledger fails and when it recovers, not every time.
func (e *Engine) note(err error) {
	switch before := e.health.Swap(&err); {
	case err != nil && (before == nil || *before == nil):
		e.Log.Error("the ledger failed; nothing is sent until it recovers", "error", err)
	case err == nil && before != nil && *before != nil:
		e.Log.Info("the ledger answers again")
	}
}

// Health returns the ledger's present failure, if any.
func (e *Engine) Health() error {
	if err := e.health.Load(); err != nil {
		return *err
	}
	return nil
}
