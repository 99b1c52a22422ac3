package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

func (r *rig) actOn(ledger *trace.Ledger, cmd core.Command) {
	r.ok(ledger.Update(func(tx *trace.Tx) { tx.Step(cmd, trace.Detail{}) }))
}

func TestAnIdleEngineLooksSeldom(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.sleep(20 * time.Millisecond)
		r.act(core.Command{Op: core.OpResume})
		r.actOn(r.elsewhere(), core.Command{Op: core.OpHalt})
		r.sleep(999 * time.Millisecond)
		r.recorded("resumed")
		r.sleep(time.Millisecond)
		r.recorded("halted")
	})
}

func TestACallEndsTheIdlePause(t *testing.T) {
	onRig(t, booking, func(r *rig) {
		booked := r.book()
		for _, requested := range []bool{false, true} {
			r.sleep(2100 * time.Millisecond)
			p := r.start("send", fmt.Sprintf(`{"n":%t}`, requested))
			if requested {
				r.compensate(booked)
			}
			r.actOn(r.elsewhere(), core.Command{Op: core.OpCancel, Call: r.lastCall(), By: "boss"})
			r.sleep(40 * time.Millisecond)
			p.ends("aborted cancelled")
		}
	})
}

func TestACompensationIsClaimedPromptlyWhetherOrNotCallsKeepComing(t *testing.T) {
	for _, busy := range []bool{false, true} {
		onRig(t, booking, func(r *rig) {
			r.CompensateThrough(r)
			booked := r.book()
			r.sleep(100 * time.Millisecond)
			r.act(core.Command{Op: core.OpCompensate, Call: booked, By: "boss", Wait: 1000})
			for range 3 {
				r.sleep(10 * time.Millisecond)
				if busy {
					r.start("get", "{}")
				}
			}
			r.lastStep(core.OpClaim)
		})
	}
}
