// Package timed races clients against the real gate's deadlines, and has porcupine
// look for an order in which the model explains all that they saw. Its histories
// hold timeouts, late answers, expiry, rechecks and compensations.
//
// It runs in a bubble of testing/synctest, whose clock moves only when every
// goroutine waits. So the time of each operation is known, and those of one
// instant race as they would anywhere.
package timed

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-gate/interlock/gate"
)

const (
	clients = 5
	turns   = 6

	ceiling    = 2 * time.Second
	handleTTL  = 3 * time.Second
	actsWithin = 4 * time.Second
)

// Policy is what the model's facts are written from. No two calls are identical here, so no result is kept for one.
var Policy = fmt.Sprintf(`
version: 1
name: timed
ceiling: %v
handle_ttl: %v
late: 1h
tools:
  get:
    reads: {record: row, id: result.id, version: result.version}
  put:
    writes: {record: row, id: args.id}
    acts_within: %v
    repeatable: true
  book:
    writes: {record: row, id: args.id, recheck: {tool: get, args: {id: args.id, ticket: args.ticket}}}
    compensate: {tool: undo, args: {id: args.id, ticket: args.ticket}}
    repeatable: true
  undo: {writes: []}
`, ceiling, handleTTL, actsWithin)

// Counts says what the histories held.
type Counts struct {
	Histories  int `json:"histories"`
	Operations int `json:"operations"`
	// Seen counts what clients and tools saw of calls, by its kind.
	Seen map[string]int `json:"seen"`
}

// Shortfall names what the histories are there for and never held.
func (c Counts) Shortfall() (err error) {
	for _, news := range []string{
		"timed_out unknown ceiling", "refused not_sent expired", "refused not_sent record_in_doubt", "rechecking",
		"refused not_sent recheck_failed", "refused not_sent stale", "compensation acknowledged", "compensation unanswered",
	} {
		if c.Seen[news] == 0 {
			err = errors.Join(err, fmt.Errorf("no history holds %q", news))
		}
	}
	return err
}

// ErrIllegal marks a history that no order of its operations explains.
var ErrIllegal = errors.New("not linearizable")

// Run plays histories one after another, on a new ledger in dir.
func Run(dir, policy string, seed uint64, histories int) (counts Counts, err error) {
	g, err := gate.Open(gate.Config{Policy: []byte(policy), StateDir: dir, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return counts, err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	w := &world{gate: g, start: time.Now(), plans: map[int]*plan{}, versions: map[string]int{}}
	w.serve()
	counts.Seen = map[string]int{}
	for n := range histories {
		var running sync.WaitGroup
		for id := range clients {
			c := &client{w, rand.New(rand.NewPCG(seed, uint64(n*clients+id))), fmt.Sprint("h", n), nil}
			running.Go(c.play)
		}
		running.Wait()
		time.Sleep(2 * longestDelay) // for the late answers
		ops := w.takeHistory()
		// With a time limit porcupine would wait on the bubble's clock, which stands still while it works.
		if !porcupine.CheckOperations(model, ops) {
			return counts, fmt.Errorf("history %d of seed %d is %w:\n%s", n, seed, ErrIllegal, describe(ops))
		}
		counts.Histories++
		counts.Operations += len(ops)
		for _, o := range ops {
			if op := o.Input.(operation); op.saw.news != "" {
				counts.Seen[op.saw.news]++
			}
		}
	}
	return counts, nil
}
