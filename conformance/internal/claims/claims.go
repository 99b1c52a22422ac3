// Package claims is the link "workflows" of `make verify`. It draws workflows, keeps the claims that the policy's
// loader proves of them, and tries to break those with calls that overlap, fail, find nothing or end in doubt.
// The calls go through package facts and core, as a gate's do.
package claims

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

// Tally says how hard the claims were tried.
type Tally struct {
	Workflows, Claims, Sent, Overlapping int
	// BrokenBySteps counts the workflows whose claims break if core is told only of their steps. It shows that the
	// runs can break a claim.
	BrokenBySteps int
}

// A claim says that tool never comes before, or after, other.
type claim struct{ tool, relation, other string }

var (
	states = []string{"start", "one", "two"}
	tools  = []string{"look", "peek", "plain", "act", "again"}
)

const preamble = `
version: 1
name: p
ceiling: 5ms
tools:
  look: {reads: {record: row, id: result.id}}
  peek: {reads: {record: row, id: result.id}}
  plain: {}
  act: {writes: [], stopped_if: 'text == "declined"'}
  again: {writes: [], stopped_if: 'text == "declined"', idempotent: true, acts_within: 9ms}
workflow:
  start: start
`

func pick[T any](dice *rand.Rand, all ...T) T { return all[dice.IntN(len(all))] }

// draw returns a policy with a random workflow and the claims that it has, all proved. There may be none.
func draw(dice *rand.Rand) (text string, proved []claim) {
	text = preamble + "  steps:\n"
	for _, tool := range tools {
		for _, from := range states {
			if dice.IntN(5) < 2 {
				text += fmt.Sprintf("    - {from: %s, tool: %s, to: %s}\n", from, tool, pick(dice, states...))
			}
		}
	}
	text += "  never:\n"
	for range 8 {
		c := claim{pick(dice, tools...), pick(dice, "before", "after"), pick(dice, tools...)}
		line := fmt.Sprintf("    - {tool: %s, %s: %s}\n", c.tool, c.relation, c.other)
		if _, err := policy.Parse("p", []byte(text+line)); err == nil && !slices.Contains(proved, c) {
			text, proved = text+line, append(proved, c)
		}
	}
	return text, proved
}

// Check tries so many workflows, and fails if a run breaks a proved claim.
func Check(ctx context.Context, seed uint64, workflows int) (tally Tally, err error) {
	for n := range uint64(workflows) {
		text, proved := draw(rand.New(rand.NewPCG(seed, n)))
		if proved == nil {
			continue
		}
		p, err := policy.Parse("p", []byte(text))
		if err := errors.Join(err, ctx.Err()); err != nil {
			return tally, err
		}
		tally.Workflows++
		tally.Claims += len(proved)
		r := play(p, proved, rand.New(rand.NewPCG(seed, n)), false)
		if r.broken != "" {
			return tally, fmt.Errorf("workflow %d of seed %d: %s, after\n%s\n%s", n, seed, r.broken, strings.Join(r.story, "\n"), text)
		}
		tally.Sent += len(r.calls)
		tally.Overlapping += r.overlapping
		if play(p, proved, rand.New(rand.NewPCG(seed, n)), true).broken != "" {
			tally.BrokenBySteps++
		}
	}
	if tally.BrokenBySteps == 0 {
		return tally, errors.New("no run broke a claim that rested on steps alone, so the runs show nothing")
	}
	return tally, nil
}
