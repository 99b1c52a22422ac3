package harness

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// Task is a tool for the caller to run.
type Task struct {
	ID        string      `json:"id"`
	Call      core.CallID `json:"call"`
	Tool      core.ToolID `json:"tool"`
	Arguments value.Raw   `json:"arguments"`
	Recheck   bool        `json:"recheck,omitzero"`

	of      *Call
	deliver func(engine.Response)
	claimed atomic.Bool // by its handing out or by its abort, whichever is first
}

// Find returns the open task with an id, if it is this principal's for this person, or else nil.
func (r *Remote) Find(id string, principal, person core.Principal) *Task {
	found, _ := r.tasks.Load(id)
	if t, ok := found.(*Task); ok && t.of.origin.Principal == principal && t.of.origin.Person == person {
		return t
	}
	return nil
}

// Signal can do no more than Withhold: the caller learns of an abort by watching its task.
func (t *Task) Signal() { t.Withhold() }

// Withhold implements engine.Exchange.
func (t *Task) Withhold() {
	if t.claimed.CompareAndSwap(false, true) {
		t.Forget()
		t.deliver(engine.Lost(core.ReplyStopped, "The call was never handed to the harness."))
	}
}

// Forget implements engine.Exchange.
func (t *Task) Forget() { t.of.remote.tasks.Delete(t.ID) }

// Outcome is a harness's account of a task.
type Outcome struct {
	Result  value.Raw `json:"result"`
	Error   *string   `json:"error"`
	Stopped bool      `json:"stopped"`
	InDoubt bool      `json:"in_doubt"`
}

// Report takes the task's outcome, and waits for what its call needs next.
func (t *Task) Report(ctx context.Context, o Outcome) (Step, error) {
	isResult := o.Result != nil && o.Error == nil && !o.Stopped && !o.InDoubt
	isError := o.Error != nil && o.Result == nil && (!o.Stopped || !o.InDoubt)
	if !isResult && !isError {
		return Step{}, errors.New(`give either "result", or "error" with at most one of "stopped" and "in_doubt"`)
	}
	a := facts.JSONAnswer(o.Result)
	if o.Error != nil {
		a = facts.Answer{Failed: true, Text: *o.Error}
	}
	if o.Stopped {
		a.Known = core.ReplyStopped
	} else if o.InDoubt {
		a.Known = core.ReplyDoubt
	}
	if _, first := t.of.remote.tasks.LoadAndDelete(t.ID); first {
		t.deliver(engine.Response{Answer: engine.Plain(a)})
	}
	return t.of.Next(ctx), nil
}

// Watch returns the call's end, or an empty step if ctx ends first.
func (t *Task) Watch(ctx context.Context) Step {
	select {
	case <-t.of.ended:
	case <-ctx.Done():
	}
	select {
	case <-t.of.ended:
		return t.of.end()
	default:
		return Step{}
	}
}
