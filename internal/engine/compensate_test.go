package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
)

const booking = "keep: 2m\n" + shop + `
  book: {writes: [], compensate: {tool: undo, args: {seat: args.seat, ticket: result.ticket, said: text}}}
  undo: {writes: []}
`

func (r *rig) book() core.CallID {
	p := r.start("book", `{"seat":4}`)
	r.respond(engine.Response{Answer: sparing{Text: "booked\n", Structured: []byte(`{"ticket":7}`)}})
	return p.ends(done).Call
}

func (r *rig) compensate(call core.CallID) {
	r.forget()
	r.act(core.Command{Op: core.OpCompensate, Call: call, By: "boss", Wait: 1000})
	r.sleep(100 * time.Millisecond)
}

func TestACompensationIsMadeFromTheCallAndItsAnswer(t *testing.T) {
	onRig(t, booking, func(r *rig) {
		r.CompensateThrough(r)
		call := r.book()
		r.sleep(119 * time.Second)
		r.basis(call)
		r.compensate(call)
		const args = `{"said":"booked\n","seat":4,"ticket":7}`
		r.targetHeard("undo " + args + " of its own")
		claim := r.lastStep(core.OpClaim)
		o := claim.Command.Origin
		r.is(fmt.Sprint(o.Run, " ", o.Principal, " ", o.Invocation, " ", string(claim.Detail.Args)),
			`p/boss/compensation boss {"gate":"compensation"} `+args)

		r.respond(engine.Lost(core.ReplyStopped, "Not sent."))
		r.recorded("compensation requested", "dispatched", "ended failed stopped", "compensation stopped refused")
		r.compensate(call)
		r.sleep(10 * time.Second)
		r.targetHeard("undo "+args+" of its own", "withhold", "signal")
	})
}

func TestACompensationIsLeftToAGateThatCanSendIt(t *testing.T) {
	for name, prepare := range map[string]func(*rig) *rig{
		"no target": func(r *rig) *rig { return r },
		"its tool is down": func(r *rig) *rig {
			r.CompensateThrough(r)
			r.route("undo", facts.Route{Down: "It is down."})
			return r
		},
		"the policy has no compensation now": func(r *rig) *rig {
			r.CompensateThrough(r)
			r.ok(r.Reload(r.policy(shop + "  book: {writes: []}")))
			return r
		},
		"the policy has lost the tool": func(r *rig) *rig {
			r.CompensateThrough(r)
			r.ok(r.Reload(r.policy(shop)))
			return r
		},
		"another policy": func(r *rig) *rig {
			other := newRig(r.T, r.dir, strings.Replace(booking, "name: p", "name: other", 1))
			r.ok(r.Close())
			other.CompensateThrough(other)
			return other
		},
	} {
		t.Run(name, func(t *testing.T) {
			onRig(t, booking, func(r *rig) {
				call := r.book()
				r = prepare(r)
				r.compensate(call)
				r.sleep(time.Second)
				r.recorded("compensation requested", "compensation unclaimed unsent")
			})
		})
	}
}

func TestACompensationThatCannotBeMadeIsNotSent(t *testing.T) {
	onRig(t, booking, func(r *rig) {
		r.CompensateThrough(r)
		r.compensate(r.call("book", "{}", "{}").Call)
		r.recorded("compensation requested", "compensation bad_arguments unsent")
		r.has(r.lastStep(core.OpClaim).Detail.Note, "cannot be evaluated")
		r.targetHeard()
	})
}

func TestAClaimThatTheLedgerFailsIsMadeAgain(t *testing.T) {
	for _, fault := range []func(*rig) func(){(*rig).refuseWrites, func(r *rig) func() { return r.hide("interlock_blobs") }} {
		onRig(t, booking, func(r *rig) {
			r.compensate(r.book())
			mend := fault(r)
			r.CompensateThrough(r)
			r.sleep(100 * time.Millisecond)
			r.targetHeard()
			mend()
			r.sleep(600 * time.Millisecond)
			r.recorded("compensation requested", "dispatched")
		})
	}
}
