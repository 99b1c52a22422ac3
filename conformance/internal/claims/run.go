package claims

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
)

// A sent call, and what its target really does with it.
type sent struct {
	id      core.CallID
	tool    string
	derived facts.Result
	answer  facts.Answer
	// acts says that the target carries it out. It may do so at any moment from the dispatch on.
	acts bool
	// continues says that the target takes it for an earlier call.
	continues, answered bool
}

// A run is one agent's calls under a policy.
type run struct {
	policy *policy.Policy
	claims []claim
	dice   *rand.Rand
	// stepsAlone keeps from core all that it is told of claims.
	stepsAlone bool

	state *core.State
	now   core.Time
	calls []*sent

	overlapping int
	story       []string
	broken      string
}

func mac(purpose string, data []byte) []byte {
	sum := sha256.Sum256(append([]byte(purpose), data...))
	return sum[:]
}

// play makes calls, answers and settlements at random, until a claim is broken or the run is long enough.
func play(p *policy.Policy, claims []claim, dice *rand.Rand, stepsAlone bool) *run {
	r := &run{policy: p, claims: claims, dice: dice, stepsAlone: stepsAlone, state: core.New(), now: 1}
	for id := core.CallID(1); id <= 60 && r.broken == ""; id++ {
		r.now += core.Time(pick(dice, 0, 0, 0, 1, 4))
		out := slices.DeleteFunc(slices.Clone(r.calls), func(c *sent) bool { return c.answered })
		switch n := dice.IntN(10); {
		case n < 6 || len(out) == 0:
			r.attempt(id, pick(dice, tools...))
		case n < 9:
			r.answer(pick(dice, out...))
		default:
			r.settle(pick(dice, out...))
		}
	}
	return r
}

func (r *run) step(cmd core.Command, what string) []core.Event {
	cmd.Time = r.now
	r.story = append(r.story, fmt.Sprintf("  at %d, %s: %s", r.now, cmd.Call, what))
	return r.state.Step(cmd)
}

func (r *run) attempt(id core.CallID, tool string) {
	request := facts.Request{Origin: core.Origin{Run: "run", Principal: "agent", Tool: core.ToolID(tool)}}
	request.Args = fmt.Appendf(nil, `{"n":%d}`, r.dice.IntN(3))
	c := &sent{id: id, tool: tool, derived: facts.Parse(r.policy, request, handle.MAC(mac)).Derive(facts.Input{Now: r.now})}
	cmd := c.derived.Command(core.OpAttempt, id)
	if r.stepsAlone {
		cmd.Facts.NotAfter = nil
	}
	events := r.step(cmd, "call "+tool)
	decision := events[len(events)-1]
	if decision.Kind != core.Dispatched {
		return
	}
	c.continues = decision.Related != 0
	c.answer = pick(r.dice,
		facts.Answer{Text: `{"id":"A"}`}, facts.Answer{Text: `{"id":"A"}`}, facts.Answer{Text: `{"secret":"with no id"}`},
		facts.Answer{Failed: true, Text: "half done"}, facts.Answer{Failed: true, Text: "timed out"},
		facts.Answer{Failed: true, Text: "declined"})
	c.acts = c.answer.Text != "declined" || !c.derived.Effect()
	r.judge(c)
	if slices.ContainsFunc(r.calls, func(other *sent) bool { return !other.answered }) {
		r.overlapping++
	}
	r.calls = append(r.calls, c)
}

// judge holds a call that is being sent against each claim.
func (r *run) judge(c *sent) {
	for _, claim := range r.claims {
		came := slices.ContainsFunc(r.calls, func(other *sent) bool { return other.tool == claim.other && other.acts })
		itself := c.continues && claim.other == c.tool
		if claim.tool == c.tool && came == (claim.relation == "after") && !itself {
			r.broken = fmt.Sprintf("%s breaks \"never %s %s %s\"", c.id, claim.tool, claim.relation, claim.other)
		}
	}
}

func (r *run) answer(c *sent) {
	c.answered = true
	r.step(c.derived.Observe(c.answer).Command(c.id), "answer "+c.answer.Text)
}

// settle has an operator say what is true of a call.
func (r *run) settle(c *sent) {
	target := core.TargetStopped
	if c.acts {
		target = core.TargetExecuted
	}
	r.step(core.Command{Op: core.OpSettle, Call: c.id, Target: target}, "settle as "+string(target))
}
