package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// wait follows the call's events until it has something to do: it is dispatched
// or has ended, its rechecks are in, a person has answered, or its target has.
// Meanwhile it records the caller's leaving, and the passing of the deadline.
func (c *activeCall) wait(ctx context.Context) (err error) {
	var deadline *time.Timer
	for err == nil {
		if c.inbox.missed.Load() {
			return errMissed
		}
		if e, more := c.inbox.take(); e.Event != nil {
			if c.follow(ctx, e, more) {
				return nil
			}
			continue
		}
		if deadline == nil {
			deadline = time.NewTimer(0)
			defer deadline.Stop()
		}
		// The ledger's clock may be a moment behind, so a deadline that has passed is tried again.
		deadline.Reset(max(time.Until(c.deadline), poll/4))
		select {
		case <-c.nextReminder():
			if !c.remind() {
				return nil
			}
		case <-c.inbox.wake:
		case c.response = <-c.responses:
			return nil
		case <-c.rechecks.finished():
			return nil
		case <-deadline.C:
			err = c.engine.Ledger.Tick()
		case <-ctx.Done():
			err = c.cancel(context.Cause(ctx))
		case <-c.engine.closing.Done():
			err = c.cancel(ErrShutdown)
		}
	}
	return err
}

// nextReminder is nil unless the call waits for people.
func (c *activeCall) nextReminder() <-chan time.Time {
	const every = 5 * time.Second
	if c.phase != core.PhaseWaiting {
		return nil
	}
	return time.After(every)
}

// remind tells the caller that the call still waits. It reports false if its request has closed, as by the cancel of
// an identical call, so that it must be decided again.
func (c *activeCall) remind() bool {
	isOpen := true
	// If the ledger fails, the deadline still ends the wait.
	_ = c.engine.Ledger.View(func(tx *trace.Tx) {
		isOpen = slices.ContainsFunc(tx.State().Requests(), func(r core.Request) bool { return r.ID == c.held.Related })
	})
	if isOpen && c.req.Waiting != nil {
		c.req.Waiting(c.held.Reason, c.held.Related)
	}
	return isOpen
}

// follow takes one event, and reports whether the wait is over. overtaken says that later ones are waiting.
func (c *activeCall) follow(ctx context.Context, e timedEvent, overtaken bool) bool {
	if e.Deadline != 0 {
		c.deadline = time.Now().Add(time.Duration(e.Deadline-e.at) * time.Millisecond)
	}
	switch e.Kind {
	case core.Rechecking:
		c.phase = core.PhaseChecking
		if !c.inbox.holdsEnd() {
			c.rechecks = c.startRechecks(ctx)
		}
	case core.Held:
		c.phase, c.held = core.PhaseWaiting, e.Event
		if c.req.Waiting != nil && !overtaken {
			c.req.Waiting(e.Reason, e.Related)
		}
		if e.Reason == core.ReasonConfirmation && c.req.Confirm != nil && (!overtaken || c.req.Impatient) {
			c.req.Confirm(e.Related, c.basis)
			c.req.Confirm = nil
		}
	case core.Confirmed, core.Approved, core.Rejected:
		return c.phase == core.PhaseWaiting
	case core.Dispatched:
		c.phase, c.dispatched = core.PhaseRunning, e.Event
		return true
	case core.Refused, core.Ended, core.Paused:
		c.end = e.Event
		return true
	}
	return false
}

func (c *activeCall) awaitResponse(ctx context.Context) error {
	if c.response.Answer != nil {
		return nil
	}
	return c.wait(ctx)
}

func (c *activeCall) awaitEnd(ctx context.Context) (err error) {
	for err == nil && c.end == nil {
		err = c.wait(ctx)
	}
	return err
}

// cancel records that the call's context has ended, because its caller cancelled it or left, or the gate is shutting down.
func (c *activeCall) cancel(cause error) error {
	cmd := core.Command{Op: core.OpCancel, Call: c.id}
	detail := trace.Detail{}
	if errors.Is(cause, ErrShutdown) {
		detail.Note = cause.Error()
	} else {
		cmd.Left = !errors.Is(cause, ErrCancelled)
		cmd.By = c.req.Origin.Principal
	}
	return c.engine.Ledger.Update(func(tx *trace.Tx) {
		if known, ok := tx.State().Call(c.id); ok && known.Live() {
			tx.Step(cmd, detail)
		}
	})
}
