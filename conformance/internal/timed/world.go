package timed

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate"
	"github.com/interlock-gate/interlock/internal/harness"
)

const longestDelay = 5 * time.Second

// A plan says how the tools treat one call. Its ticket is the model's name for the call.
type plan struct {
	ticket, undo core.CallID
	attempt      core.Command
	// The tool takes so long, and so do its recheck and its compensation.
	delay, recheckDelay, undoDelay time.Duration
	declines, outsider             bool
	undone                         chan struct{} // closed when its compensation has reached the target
}

// A world is the gate's target, and the keeper of the history.
type world struct {
	gate  *gate.Gate
	start time.Time

	mu       sync.Mutex
	stamps   int64
	ops      []porcupine.Operation
	plans    map[int]*plan
	versions map[string]int
}

// A stamp orders operations by the bubble's clock, and within an instant by a counter.
const instant = 1 << 24

func (w *world) now() core.Time { return core.Time(time.Since(w.start).Milliseconds()) + 1 }

func (w *world) stamp() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stamps++
	return int64(w.now())*instant + w.stamps
}

func (w *world) record(op operation, from, to int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ops = append(w.ops, porcupine.Operation{Input: op, Call: from, Return: to})
}

// causes records a command that the gate is about to get. It has it before the clock moves on.
func (w *world) causes(cmd core.Command) {
	cmd.Time = w.now()
	w.record(operation{cmd: cmd}, w.stamp(), int64(cmd.Time+1)*instant-1)
}

// sees records what the gate has just shown of a call.
func (w *world) sees(x sight) {
	at := w.stamp()
	w.record(operation{core.Command{Op: core.OpTick, Time: w.now()}, x}, at, at)
}

func (w *world) takeHistory() []porcupine.Operation {
	w.mu.Lock()
	defer w.mu.Unlock()
	ops := w.ops
	w.ops, w.stamps = nil, 0
	return ops
}

func (w *world) newPlan() *plan {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := 2*len(w.plans) + 1
	w.plans[n] = &plan{ticket: core.CallID(n), undo: core.CallID(n + 1), undone: make(chan struct{})}
	return w.plans[n]
}

type row struct {
	ID      string `json:"id"`
	Version string `json:"version,omitempty"`
	Ticket  int    `json:"ticket,omitempty"`
}

// version returns a record's version, after so many changes.
func (w *world) version(id string, changes int) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.versions[id] += changes
	return strconv.Itoa(w.versions[id])
}

// serve gives the gate tools that take their time, and heed no signal.
func (w *world) serve() {
	for name, tool := range map[string]func(*plan, row) (row, error){"get": w.read, "put": w.write, "book": w.write, "undo": w.undo} {
		gate.Wrap(w.gate, name, func(ctx context.Context, in row) (row, error) {
			if harness.IsProbe(ctx) { // it only words a refusal, and the model has no part in it
				return row{ID: in.ID, Version: w.version(in.ID, 0)}, nil
			}
			w.mu.Lock()
			p := w.plans[in.Ticket]
			w.mu.Unlock()
			return tool(p, in)
		})
	}
}

// read is the target's read. It serves both an agent's own call and a write's recheck.
func (w *world) read(p *plan, in row) (row, error) {
	cmd := core.Command{Op: core.OpAnswer, Call: p.ticket, Reply: core.ReplyExecuted}
	news := core.Dispatched
	delay := p.delay
	if p.attempt.Origin.Tool != "get" {
		cmd = core.Command{Op: core.OpProceed, Call: p.ticket, Facts: p.attempt.Facts}
		news = core.Rechecking
		delay = p.recheckDelay
	}
	w.sees(sight{call: p.ticket, news: string(news)})
	if p.outsider {
		w.version(in.ID, 1)
	}
	out := row{ID: in.ID, Version: w.version(in.ID, 0)}
	time.Sleep(delay)
	cmd.Found = []core.Sighting{{Record: core.Record{ID: core.RecordID(in.ID)}, Version: core.Version{Value: out.Version}}}
	w.causes(cmd)
	return out, nil
}

func (w *world) change(call core.CallID, id string, delay time.Duration, declines bool) (row, error) {
	w.sees(sight{call: call, news: string(core.Dispatched)})
	time.Sleep(delay)
	if declines {
		w.causes(core.Command{Op: core.OpAnswer, Call: call, Reply: core.ReplyStopped})
		return row{}, gate.ErrStopped
	}
	w.version(id, 1)
	w.causes(core.Command{Op: core.OpAnswer, Call: call, Reply: core.ReplyExecuted})
	return row{ID: id}, nil
}

func (w *world) write(p *plan, in row) (row, error) {
	return w.change(p.ticket, in.ID, p.delay, p.declines)
}

func (p *plan) claim(at core.Time) core.Command {
	return core.Command{Op: core.OpClaim, Time: at, Call: p.undo, Of: p.ticket, Facts: factsOf("undo", "", p.undo, 0)}
}

func (w *world) undo(p *plan, in row) (row, error) {
	close(p.undone)
	w.record(operation{cmd: p.claim(w.now())}, int64(w.now())*instant, w.stamp())
	return w.change(p.undo, in.ID, p.undoDelay, false)
}
