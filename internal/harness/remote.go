// Package harness has the engine's targets for callers that run their own tools. [Functions] calls Go functions in
// this process, for package gate. [Remote] hands tasks to a program elsewhere and takes its reports, for the HTTP
// API.
package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
)

// Remote guards tools that the caller runs elsewhere. The engine's sends become
// tasks, which the caller is handed one at a time. Its zero value is ready.
type Remote struct {
	tasks sync.Map // id to *Task

	mu     sync.Mutex
	calls  map[*Call]bool
	closed bool
}

// Call is one call of a remote harness, as an engine.Target.
type Call struct {
	remote *Remote
	origin core.Origin
	cancel context.CancelCauseFunc
	tasks  chan *Task
	ended  chan struct{}
	result engine.Result
}

// Step is a task to run, or the call's end. It is empty while a task goes on.
type Step struct {
	Task *Task `json:"task,omitzero"`
	End  *End  `json:"end,omitzero"`
}

// End is how a call ended.
type End struct {
	engine.Report `json:",embed"`
	// Text is for the model: the refusal, or the handles to add to the tool's result.
	Text string `json:"text"`
}

// Admit starts a call. What the caller reports of it is evidence only for other such calls.
func (r *Remote) Admit(e *engine.Engine, req engine.Request) *Call {
	ctx, cancel := context.WithCancelCause(context.Background())
	c := &Call{remote: r, origin: req.Origin, cancel: cancel, tasks: make(chan *Task, 64), ended: make(chan struct{})}
	req.Target, req.Reported = c, true
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls == nil {
		r.calls = map[*Call]bool{}
	}
	r.calls[c] = true
	if r.closed && req.Fault == "" {
		req.Fault = core.ReasonUpstream
		req.Flaw = "the gate is shutting down"
	}
	go func() {
		defer cancel(nil)
		c.result = e.Call(ctx, req)
		close(c.ended)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.calls, c)
	}()
	return c
}

// Close takes no new call, gives those under way a while to finish, and aborts the rest.
func (r *Remote) Close(grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	r.mu.Lock()
	r.closed = true
	open := slices.Collect(maps.Keys(r.calls))
	r.mu.Unlock()
	for _, c := range open {
		context.AfterFunc(ctx, func() { c.cancel(engine.ErrShutdown) })
	}
	for _, c := range open {
		<-c.ended
	}
}

// Patient implements engine.Target.
func (c *Call) Patient() bool { return false }

// Route implements engine.Target.
func (c *Call) Route(context.Context, core.ToolID, bool) facts.Route {
	return facts.Route{Server: "harness"}
}

// Send implements engine.Target.
func (c *Call) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	t := &Task{ID: rand.Text(), Call: out.Call, Tool: out.Tool, Arguments: out.Args, Recheck: out.Own, of: c, deliver: deliver}
	c.remote.tasks.Store(t.ID, t)
	select {
	case c.tasks <- t:
	default:
		t.Signal()
	}
	return t
}

func (c *Call) end() Step {
	return Step{End: &End{c.result.Report, cmp.Or(c.result.Refusal, c.result.Notice)}}
}

// Next waits for whatever the call needs next. If ctx ends first, the caller has left.
func (c *Call) Next(ctx context.Context) Step {
	for {
		select {
		case t := <-c.tasks:
			if ctx.Err() == nil && t.claimed.CompareAndSwap(false, true) {
				return Step{Task: t}
			}
		case <-c.ended:
			return c.end()
		case <-ctx.Done():
			c.cancel(nil)
			return Step{}
		}
	}
}
