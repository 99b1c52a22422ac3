// Package linear races clients and operators against the real gate and ledger,
// and has porcupine look for an order of their operations in which the model
// answers as the gate did. It sees the gate only through its public API.
package linear

import (
	"context"
	crand "crypto/rand"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Race describes histories that follow each other on one ledger. They halt the
// gate, so the ledger must be theirs alone.
type Race struct {
	At        trace.Location
	Seed      uint64
	Histories int
	// Processes is the number of worker processes. With 0 the gate runs in this one.
	Processes int
	// KillEvery has a worker killed in the middle of every so many histories, and one frozen in the history before.
	KillEvery int
	// Racy puts a race in the gate, to show that one is caught.
	Racy bool
}

// Counts says what the histories held.
type Counts struct {
	Processes  int `json:"worker_processes"`
	Histories  int `json:"histories"`
	Operations int `json:"operations"`
	Writes     int `json:"writes_sent"`
	Aborts     int `json:"aborts"`
	Kills      int `json:"workers_killed"`
	Freezes    int `json:"workers_frozen"`
	// Crowded counts the histories in which a neighbour had used up its share of writes in doubt.
	Crowded int `json:"histories_beside_a_full_share"`
}

// Violation is a history that no order of its operations explains.
type Violation struct {
	Seed    uint64
	History int
	model   porcupine.Model
	info    porcupine.LinearizationInfo
}

func (v *Violation) Error() string {
	return fmt.Sprintf("history %d of seed %d is not linearizable", v.History, v.Seed)
}

// Draw writes porcupine's picture of the history, a page of HTML.
func (v *Violation) Draw(w io.Writer) error { return porcupine.Visualize(v.model, v.info, w) }

// patience bounds a history and its check. To run out of it is to fail.
const patience = 2 * time.Minute

func (r Race) open(ctx context.Context) (*link, error) {
	if r.Processes > 0 {
		return spawn(ctx, r.At)
	}
	l, err := inProcess(r.At)
	if err == nil && r.Racy {
		l = racy(l)
	}
	return l, err
}

// Run stops at the first failure, which may be a *Violation. The seed fixes what
// the actors choose, and the scheduler the rest.
func (r Race) Run(ctx context.Context) (counts Counts, err error) {
	links := make([]*link, max(1, r.Processes))
	defer func() {
		for _, l := range links {
			if l != nil {
				err = errors.Join(err, l.close())
			}
		}
	}()
	counts.Processes = r.Processes
	var tickets atomic.Int64
	for n := range r.Histories {
		for i := range links {
			if links[i] == nil {
				links[i], err = r.open(ctx)
				if err != nil {
					return counts, err
				}
			}
		}
		h := &history{name: crand.Text()[:8], tickets: &tickets}
		dice := rand.New(rand.NewPCG(r.Seed, uint64(n)))
		victim := len(links) - 1
		upsets := r.Processes > 1 && r.KillEvery > 0
		kills := upsets && (n+1)%r.KillEvery == 0
		upset := func() {}
		if kills {
			upset = links[victim].kill
		} else if upsets && (n+2)%r.KillEvery == 0 {
			upset = func() {
				if links[victim].freeze() {
					counts.Freezes++
				}
			}
		}
		err := h.play(ctx, links, dice, upset)
		if h.crowded {
			counts.Crowded++
		}
		if kills && err == nil {
			if links[victim].close() == nil {
				return counts, errors.New("the worker outlived its killing")
			}
			links[victim] = nil
			counts.Kills++
		}
		if err != nil {
			return counts, fmt.Errorf("history %d of seed %d: %w", n, r.Seed, err)
		}
		if err := h.check(r.Seed, n); err != nil {
			return counts, err
		}
		counts.add(h.ops)
	}
	return counts, nil
}

// play calls upset in the middle of the history.
func (h *history) play(ctx context.Context, links []*link, dice *rand.Rand, upset func()) error {
	var cancel context.CancelFunc
	h.ctx, cancel = context.WithTimeoutCause(ctx, patience, errors.New("a request got no answer"))
	defer cancel()
	h.sent = func() {}
	// The halt ends what a killed worker left running. Every node is waited for.
	for _, l := range links {
		for _, op := range []core.Op{core.OpHalt, core.OpResume, core.OpEnable, core.OpGrant} {
			if !(actor{history: h, link: l}).act(request{Op: op, Tool: "put"}, 0) {
				return errors.Join(append(h.faults, errors.New("a worker died"))...)
			}
		}
	}
	var requests atomic.Int64
	middle := 8 + dice.Int64N(16)
	h.ops, h.sent = nil, func() {
		if requests.Add(1) == middle {
			upset()
		}
	}
	var actors sync.WaitGroup
	actors.Go(func() {
		noise := request{Op: opNoise, Ticket: core.CallID(h.tickets.Add(1))}
		links[0].send(noise)
		h.crowded = links[0].await(h.ctx, noise.Ticket).Report.Reason == string(core.ReasonOverloaded)
	})
	for id := range clients + operators {
		// Clients take turns between the runs, so pairs of them take turns between the nodes.
		a := actor{h, rand.New(rand.NewPCG(dice.Uint64(), 0)), id, links[(id+1)/2%len(links)]}
		if id < clients {
			actors.Go(a.serveAsClient)
		} else {
			actors.Go(a.operate)
		}
	}
	actors.Wait()
	return errors.Join(h.faults...)
}

// check has porcupine look for an order of the history's operations that the model explains.
func (h *history) check(seed uint64, n int) error {
	rank(h.ops)
	h.noteDeath()
	model := modelFor(h.name)
	switch porcupine.CheckOperationsTimeout(model, h.ops, patience) {
	case porcupine.Ok:
		return nil
	case porcupine.Illegal:
		_, info := porcupine.CheckOperationsVerbose(model, h.ops, patience)
		return &Violation{seed, n, model, info}
	default:
		return fmt.Errorf("history %d of seed %d: porcupine came to no verdict within %v", n, seed, patience)
	}
}

func (c *Counts) add(ops []porcupine.Operation) {
	c.Histories++
	c.Operations += len(ops)
	for _, o := range ops {
		if op := o.Input.(operation); op.cmd.Op == "" {
			c.Aborts++
		} else if op.cmd.Facts.Terms.Effect && op.got.Started {
			c.Writes++
		}
	}
}
