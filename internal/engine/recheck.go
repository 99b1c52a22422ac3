package engine

import (
	"context"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// recheckWidth is how many of a call's rechecks are out at once.
const recheckWidth = 8

// recheckSet is the reads that one dispatch waits for. Core's deadline for the
// phase is their ceiling. found is complete once done is closed.
type recheckSet struct {
	// policy is the digest of the policy that asked for them.
	policy string
	cancel context.CancelFunc
	done   chan struct{}
	mu     sync.Mutex
	found  []facts.Found
}

func (s *recheckSet) finished() <-chan struct{} {
	if s == nil {
		return nil
	}
	return s.done
}

func (s *recheckSet) stop() {
	if s != nil {
		s.cancel()
	}
}

// startRechecks makes the reads that the dispatch waits for, a few at a time.
func (c *activeCall) startRechecks(ctx context.Context) *recheckSet {
	s := &recheckSet{policy: c.decided.Call.Policy.Digest, done: make(chan struct{})}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	queue := make(chan facts.Recheck, len(c.decided.Rechecks))
	for _, r := range c.decided.Rechecks {
		queue <- r
	}
	close(queue)
	q := inquiry{engine: c.engine, call: c.id, of: c.req, now: c.decided.Now}
	id := c.id
	c.engine.work.Go(func() {
		defer close(s.done)
		var readers sync.WaitGroup
		for range min(len(queue), recheckWidth) {
			readers.Go(func() {
				for r := range queue {
					s.read(ctx, q, id, r)
				}
			})
		}
		readers.Wait()
	})
	return s
}

// read makes one recheck, and adds what it found. One that fails adds nothing, and core then refuses the call. Of a
// record that was read in pages, it adds the first page that has changed.
func (s *recheckSet) read(ctx context.Context, q inquiry, id core.CallID, r facts.Recheck) {
	found, ok := look(ctx, q, id, r)
	for _, page := range r.Pages {
		if !ok || found.Finding.Differs {
			break
		}
		var other facts.Found
		other, ok = look(ctx, q, id, page)
		if other.Finding.Differs {
			found = other
		}
	}
	if ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.found = append(s.found, found)
	}
}

// look makes one recheck's read.
func look(ctx context.Context, q inquiry, id core.CallID, r facts.Recheck) (found facts.Found, ok bool) {
	if r.Read == nil || ctx.Err() != nil {
		return found, false
	}
	tool, target := r.Read.Tool, q.of.Target
	route := target.Route(ctx, tool.Name, tool.Pin != "")
	if route.Obstacle(tool) != "" {
		return found, false
	}
	if !q.engine.isChecking(id) { // the recheck then fails
		return found, false
	}
	responses := make(chan Response, 1)
	exchange := target.Send(Outbound{Call: id, Tool: tool.Name, Args: r.Read.Request.Args, Own: true}, func(r Response) { responses <- r })
	select {
	case <-ctx.Done():
		exchange.Signal()
		exchange.Forget()
		return found, false
	case response := <-responses:
		q.read = r.Read
		return r.Saw(q.complete(ctx, route.Server, r.Reads(), response.Answer.Read(true), r.Cited))
	}
}

// isChecking takes a last look at the ledger before a recheck leaves the gate.
func (e *Engine) isChecking(id core.CallID) (is bool) {
	err := e.Ledger.View(func(tx *trace.Tx) {
		call, _ := tx.State().Call(id)
		is = call.Phase == core.PhaseChecking && !tx.Halted()
	})
	return is && err == nil
}
