package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/trace"
)

func TestTheOldestCopiesGiveWayAndThoseOfAClosedRunGo(t *testing.T) {
	onRig(t, shop+"shares: {stored_mib: 1}\n", func(r *rig) {
		var reads []core.CallID
		run := r.Engine.Run("agent", "chat")
		read := func() {
			call := r.start("get", "{}", func(req *engine.Request) { req.Origin.Run = run })
			r.answer(`{"id":"A","v":1,"text":"` + strings.Repeat("x", 400<<10) + `"}`)
			reads = append(reads, call.ends(done).Call)
		}
		stored := func() (has []bool) {
			r.ok(r.Ledger.View(func(tx *trace.Tx) {
				for _, id := range reads {
					has = append(has, engine.AsRead(tx, core.Handle{Call: id, Index: 1}) != nil)
				}
			}))
			return has
		}
		const tokens = 0 // stored format
		r.ok(r.Ledger.Update(func(tx *trace.Tx) { tx.Put(tokens, tx.Now()+1e6, []byte("kept")) }))
		for range 3 {
			read()
		}
		r.ok(r.Ledger.View(func(tx *trace.Tx) { r.is(string(tx.Get(tokens)), "kept") }))
		r.is(fmt.Sprint(stored()), "[false true true]")
		r.ok(r.CloseRun("agent", run))
		read()
		r.is(fmt.Sprint(stored()), "[false false false true]")
	})
}

func TestAnErasedResultLeavesAMarkThatThereWasOne(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first := r.start("send", mail, forwards)
		r.answer("sent")
		id := first.ends(done).Call
		r.ok(r.Ledger.Update(func(tx *trace.Tx) { engine.Forget(tx, map[core.CallID]bool{id: true}) }))
		const results = 1 << 44 // stored format
		r.ok(r.Ledger.View(func(tx *trace.Tx) { r.is(string(tx.Get(results+uint64(id))), "{}") }))
	})
}
