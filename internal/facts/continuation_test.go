package facts_test

import (
	"fmt"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
)

func TestAContinuationGoesOnItsFirstCallsReads(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: row, id: result.id, version: result.v}}
  move:
    idempotent: true
    writes: [{record: row, id: args.from, as: source, if_match: etag}, {record: row, id: args.to, as: sink}]`)
	w.call("get", "{}", `{"id":"A","v":3}`)
	w.call("get", "{}", `{"id":"B","v":4}`)
	const args = `{"from":"A","to":"B"}`
	first, _ := w.attempt("move", args)
	equal(t, first.Once(), true)
	w.state.Step(core.Command{Op: core.OpAnswer, Time: now, Call: w.last, Reply: core.ReplyDoubt})
	clear(w.contents)

	w.input.Standing, w.input.First = w.parse("move", args).Stand(w.state, now, 0), first.Basis()
	again := w.derive("move", args)
	equal(t, again.Repeats, w.last)
	equal(t, string(again.Outbound()), `{"from":"A","to":"B","etag":3}`)
	needs := again.Command(core.OpAttempt, 9).Facts.Needs
	equal(t, fmt.Sprint(needs[0].From.Call, needs[1].From.Call), "c1 c2")

	w.input.Repeats = 0 // a basis alone continues nothing
	equal(t, string(w.derive("move", args).Outbound()), args)
}

func TestARunInAStateThatIsGoneTakesTheStepsOfTheStart(t *testing.T) {
	const flow = `look: {}
  ship: {}
  other: {}
workflow: {start: new, steps: [{from: new, tool: look, to: %s}, {from: %[1]s, tool: ship, to: done}]}`
	w := newWorld(t, fmt.Sprintf(flow, "seen"))
	w.call("look", "{}", "fine")
	stranded := func(tool string) core.Stage { return w.parse(tool, "{}").Stand(w.state, now, 0).Stranded }
	equal(t, stranded("look"), "")

	w.policy = newWorld(t, fmt.Sprintf(flow, "checked")).policy
	equal(t, stranded("look"), "seen")
	equal(t, stranded("other"), "")
	w.input.Stranded = "seen"
	w.call("look", "{}", "fine")
	equal(t, w.state.Stage("run"), "checked")
}

func TestOnlyAPolicysOwnChargesAreItsLimits(t *testing.T) {
	state := core.Restore(core.View{Charges: []core.Charge{
		{Call: 1, Key: "p/a%2Fb/agent/sum/x"}, {Call: 2, Key: "q/pay/agent/sum"}, {Call: 3, Key: "p/short"},
	}})
	equal(t, fmt.Sprint(facts.Charged(state, "p")), fmt.Sprint(policy.Charged{{Tool: "a/b", Key: "sum/x"}: {1}}))
}

func TestOnlyAPolicyWithALimitTakesOverCharges(t *testing.T) {
	w := newWorld(t, "pay: {writes: [], limits: {max: 5, per: principal, window: 1h}}")
	w.call("pay", "{}", "paid")
	longer, notes := facts.Recount(newWorld(t, "pay: {writes: [], limits: {max: 5, per: principal, window: 2h}}").policy, w.state)
	equal(t, len(longer.Former(policy.LimitName{Tool: "pay", Key: longer.Operations()[0].Limits[0].Key})), 1)
	equal(t, len(notes), 1)

	unlimited := newWorld(t, "pay: {writes: []}").policy
	same, notes := facts.Recount(unlimited, w.state)
	equal(t, same, unlimited)
	equal(t, len(notes), 0)
}
