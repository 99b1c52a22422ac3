package main

import (
	"log"
	"runtime"
	"strconv"
	"time"

	"github.com/interlock-gate/interlock/core"
)

// cycle keeps a constant number of handles live. Each turn writes the record of
// the oldest, and is given a handle for a new one.
type cycle struct {
	state *core.State
	live  []core.Evidence
	turns int
}

const runs = 100

// call takes a read, or a write on the evidence, through its two steps.
func (c *cycle) call(evidence *core.Evidence, ttl core.Span) core.Evidence {
	c.turns++
	n := c.turns
	cmd := core.Command{
		Op:     core.OpAttempt,
		Time:   core.Time(n),
		Call:   core.CallID(n),
		Origin: core.Origin{Run: core.RunID(strconv.Itoa(n % runs))},
	}
	cmd.Facts.Terms = core.Terms{Effect: evidence != nil, Ceiling: 1000, HandleTTL: ttl}
	if evidence != nil {
		cmd.Facts.Offered = []core.Handle{evidence.Handle}
		cmd.Facts.Needs = []core.Need{{Record: evidence.Sighting.Record, Write: true, From: evidence.Handle}}
	}
	if e := c.state.Step(cmd)[1]; e.Kind != core.Dispatched {
		log.Panicf("turn %d: %+v", n, e)
	}
	found := core.Sighting{Record: core.Record{Kind: "charge", ID: core.RecordID(strconv.Itoa(n))}, Version: core.Version{Value: "1"}}
	return c.state.Step(core.Command{
		Op: core.OpAnswer, Time: cmd.Time, Call: cmd.Call, Reply: core.ReplyExecuted, Found: []core.Sighting{found},
	})[0].Evidence[0]
}

// The clock ticks once a turn, so a handle lasts just until its write.
func (c *cycle) turn() {
	slot := &c.live[c.turns%len(c.live)]
	if ttl := core.Span(len(c.live) + 1); slot.Handle.Call == 0 {
		*slot = c.call(nil, ttl)
	} else {
		*slot = c.call(slot, ttl)
	}
}

// stepTime is the mean, collector included, with so many handles idle and so many in use.
func stepTime(idle, used int) time.Duration {
	c := &cycle{state: core.New(), live: make([]core.Evidence, used)}
	for range idle {
		c.call(nil, 1<<40)
	}
	for range 2*used + runs { // until handles are forgotten as fast as they are made
		c.turn()
	}
	runtime.GC()
	const turns = 1_000_000
	return timed(func() {
		for range turns {
			c.turn()
		}
	})() / (2 * turns)
}

// One size at a time, so that the small state does not pay for the large one's heap.
func steps() {
	small := stepTime(900, 100)
	compare("a core step on a recent read, 1,000,000 live handles", stepTime(999_900, 100), "1,000 handles", small, 2)
	small = stepTime(0, 1000)
	compare("the same on the oldest read", stepTime(0, 1_000_000), "1,000 handles", small, 2)
}
