package engine

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// timedEvent is a committed event and its time.
type timedEvent struct {
	*core.Event
	at core.Time
}

// An inbox holds the events that a call has yet to act on.
type inbox struct {
	mu     sync.Mutex
	events []timedEvent
	wake   chan struct{}
	// missed says that some of the ledger's events will never come.
	missed atomic.Bool
	// request is the one that the call waits on. The engine's mutex guards it.
	request core.CallID
}

func newInbox() inbox { return inbox{wake: make(chan struct{}, 1)} }

// post adds an event, and wakes the call if it is waiting.
func (b *inbox) post(e timedEvent) {
	if e.Kind == core.Held {
		b.request = e.Related
	}
	b.mu.Lock()
	b.events = append(b.events, e)
	b.mu.Unlock()
	b.stir()
}

func (b *inbox) stir() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *inbox) take() (e timedEvent, more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.events) > 0 {
		e, b.events = b.events[0], b.events[1:]
	}
	return e, len(b.events) > 0
}

// holdsEnd reports whether the call's end is among the events.
func (b *inbox) holdsEnd() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.events, func(e timedEvent) bool { return e.Kind == core.Ended || e.Kind == core.Refused })
}

// subscribe has the call's events delivered. It runs inside the transaction that
// makes the first of them, so none is missed.
func (c *activeCall) subscribe(id core.CallID) {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	c.id, c.engine.inboxes[id] = id, &c.inbox
	c.engine.stir()
}

func (c *activeCall) unsubscribe() {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	if c.engine.inboxes[c.id] == &c.inbox {
		delete(c.engine.inboxes, c.id)
	}
}

// Listen passes every later step to listener, which must not block or use the engine.
func (e *Engine) Listen(listener func(trace.Step)) (stop func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listeners[&listener] = true
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.listeners, &listener)
	}
}

// errMissed ends a call whose events may be among those that this gate never read.
var errMissed = errors.New("the ledger was restored or archived while this call was under way")

// interrupt ends the waiting of every call that is under way.
func (e *Engine) interrupt() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, b := range e.inboxes {
		b.missed.Store(true)
		b.stir()
	}
}

// deliver takes each committed event to the call that it concerns.
func (e *Engine) deliver(step trace.Step) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := range step.Events {
		event := timedEvent{&step.Events[i], step.Command.Time}
		switch event.Kind {
		case core.Confirmed, core.Approved, core.Rejected:
			for _, b := range e.inboxes {
				if b.request == event.Call {
					b.post(event)
				}
			}
		default:
			if event.Result == core.ResultRequested {
				e.stir()
			}
			if b := e.inboxes[event.Call]; b != nil {
				b.post(event)
			}
		}
	}
	for listener := range e.listeners {
		(*listener)(step)
	}
}
