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
		run := r.Run("agent", "chat")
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
		for range 3 {
			read()
		}
		r.is(fmt.Sprint(stored()), "[false true true]")
		r.ok(r.CloseRun("agent", run))
		read()
		r.is(fmt.Sprint(stored()), "[false false false true]")
	})
}
