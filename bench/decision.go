package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
)

const refundPolicy = `
version: 1
name: billing
roles: {support: [agent]}
tools:
  get_charge: {reads: {record: charge, id: result.id, version: result.version}}
  blob: {}
  ping: {writes: []}
  refund:
    roles: [support]
    writes: {record: charge, id: args.charge_id}
    destination: {value: args.to, allow: [original_card, store_credit]}
    require: ['args.amount <= charge.amount && charge.status == "settled"']
`

var mac handle.MAC = func(_ string, data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

// decider decides as the gate does: the policy makes facts, and core steps. That
// also checks the evidence, spends it and makes the events, which no peer does.
type decider struct {
	policy *policy.Policy
	state  *core.State
	calls  core.CallID
}

func newDecider() *decider {
	d := &decider{policy: must(policy.Parse("billing", []byte(refundPolicy))), state: core.New()}
	d.state.Step(core.Command{
		Op:      core.OpStart,
		Origin:  core.Origin{Policy: d.policy.Name},
		Grants:  d.policy.Grants,
		Edition: d.policy.Edition,
	})
	return d
}

// prepare reads a charge and parses a refund of it, and returns the decision to be timed.
func (d *decider) prepare(r refund, id int) (decide func() bool) {
	d.calls += 2
	origin := core.Origin{Run: "run", Principal: core.Principal(r.Principal), Tool: "get_charge"}
	call := d.calls
	read := facts.Parse(d.policy, facts.Request{Origin: origin}, mac).Derive(facts.Input{})
	d.state.Step(read.Command(core.OpAttempt, call-1))
	reading := read.Observe(facts.Answer{Text: fmt.Sprintf(`{"id":"C%d","version":1,"amount":%d,"status":%q}`, id, r.Charged, r.Status)})
	issued := d.state.Step(reading.Command(call - 1))[0].Evidence[0]

	origin.Tool = "refund"
	args := fmt.Appendf(nil, `{"charge_id":"C%d","amount":%d,"to":%q,"evidence":[%q]}`, id, r.Amount, r.To, mac.Token(issued.Handle))
	write := facts.Parse(d.policy, facts.Request{Origin: origin, Args: args}, mac)
	lookUp := facts.OneByOne(func(want facts.Want) facts.Read {
		return facts.Read{Citation: write.Cite(d.state, 0, 0, want), Content: &reading.Found[0].Content} // already parsed
	})
	return func() bool {
		derived := write.Derive(facts.Input{LookUp: lookUp})
		return d.state.Step(derived.Command(core.OpAttempt, call))[1].Kind == core.Dispatched
	}
}

// admissions times decisions that admit. Each spends its handle, so they are
// prepared a few at a time, and ended, off the clock.
func admissions(r refund) time.Duration {
	const batches, batch = 5000, 8
	d, took := newDecider(), time.Duration(0)
	for range batches {
		var decisions [batch]func() bool
		for i := range decisions {
			decisions[i] = d.prepare(r, i)
		}
		start := time.Now()
		for _, decide := range decisions {
			decide()
		}
		took += time.Since(start)
		for i := range core.CallID(batch) {
			e := d.state.Step(core.Command{Op: core.OpAnswer, Call: d.calls - 2*i, Reply: core.ReplyExecuted})[0]
			if e.Outcome != core.OutcomeExecuted {
				log.Panicf("a refund was not admitted: %+v", e)
			}
		}
		d.state.Step(core.Command{Op: core.OpClose, Origin: core.Origin{Run: "run"}})
	}
	return took / (batches * batch)
}

// decisions times one decision of Interlock and of each peer. It first checks that they all apply the same rule.
func decisions() {
	allowed := refund{"agent", "store_credit", "settled", 20, 50}
	unsettled := refund{"agent", "store_credit", "pending", 20, 50}
	engines := []engine{func(r refund) func() bool { return newDecider().prepare(r, 1) }, cedarEngine, casbinEngine, opaEngine}
	for i, e := range engines {
		for _, r := range []refund{
			allowed, unsettled, {"other", "store_credit", "settled", 20, 50},
			{"agent", "elsewhere", "settled", 20, 50}, {"agent", "store_credit", "settled", 51, 50},
		} {
			if e(r)() != (r == allowed) {
				log.Panicf("engine %d has another rule: it is wrong on %v", i, r)
			}
		}
	}
	for _, r := range []refund{allowed, unsettled} {
		var sides []func() time.Duration
		for _, e := range engines {
			decide := e(r)
			sides = append(sides, perCall(func() { decide() }))
		}
		measure := "a decision that refuses on the last condition"
		var toCedar, toCasbin float64 = noTarget, 1
		if r == allowed {
			toCedar, toCasbin = 5, 0.7
			measure = "a decision that admits"
			sides[0] = func() time.Duration { return admissions(r) }
		}
		took := inTurn(sides...)
		compare(measure, took[0], "cedar-go", took[1], toCedar)
		compare("", took[0], "Casbin", took[2], toCasbin)
		compare("", took[0], "OPA", took[3], noTarget)
	}
}
