package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
)

func limited(limit string) string {
	return fmt.Sprintf("name: p\ntools:\n  pay: {writes: [], limits: [{%s}]}\n", limit)
}

func TestAnEditedLimitKeepsItsCountOrSaysThatItCannot(t *testing.T) {
	for edited, c := range map[string]struct {
		kept bool
		note string
	}{
		"sum: args.n, max: 11, per: principal, window: 1h":       {true, ""},
		"sum: (args.n), max: 10, per: principal, window: 60m":    {true, ""},
		`sum: 'args["n"]', max: 10, per: principal, window: 1h`:  {true, ""},
		"sum: args.n, max: 10, per: principal, window: 2h":       {true, "each until its old window ends"},
		"sum: args.n, max: 10, per: principal, window: 1m":       {false, "does not count the charges"},
		"sum: args.n + 0.5, max: 10, per: principal, window: 1h": {false, "does not count the charges"},
	} {
		onRig(t, limited("sum: args.n, max: 10, per: principal, window: 1h"), func(r *rig) {
			r.call("pay", `{"n":8}`, "paid")
			r.ok(r.Reload(r.policy(limited(edited))))
			saysLaxer := func(line string) bool { return strings.Contains(line, "laxer") }
			logged := strings.Join(slices.DeleteFunc(r.take(&r.logged), saysLaxer), "")
			if !strings.Contains(logged, c.note) || (logged == "") != (c.note == "") {
				t.Errorf("%s: the log has %q, want %q", edited, logged, c.note)
			}
			r.forget()
			r.start("pay", `{"n":7}`)
			if sent := len(r.take(&r.asked)) > 0; sent == c.kept {
				t.Errorf("%s: a call over the old count was sent: %v", edited, sent)
			}
		})
	}
}

func TestLimitsThatStoodSideBySideCountACallOnce(t *testing.T) {
	const limit = "sum: args.n, max: 10, per: principal, window: "
	for _, window := range []string{"24h", "48h"} {
		onRig(t, limited(limit+"1h}, {"+limit+"24h"), func(r *rig) {
			r.call("pay", `{"n":5}`, "paid")
			for _, args := range []string{`{"n":3}`, `{"n":2}`} {
				r.ok(r.Reload(r.policy(limited(limit + window))))
				r.call("pay", args, "paid")
			}
			r.start("pay", `{"n":1}`).ends("refused limit_reached")
		})
	}
}

func TestARunWhoseStateIsRenamedGoesOnFromTheStart(t *testing.T) {
	const flow = `
name: p
tools: {look: {}, ship: {writes: []}}
workflow:
  start: new
  steps: [{from: new, tool: look, to: looked}, {from: looked, tool: ship, to: shipped}]
`
	onRig(t, flow, func(r *rig) {
		r.call("look", "{}", "fine")
		r.ok(r.Reload(r.policy(strings.ReplaceAll(flow, "looked", "checked"))))
		r.has(r.start("ship", "{}").ends("refused workflow").Refusal, "look")
		r.call("look", "{}", "fine")
		r.call("ship", "{}", "shipped")
	})
}

func TestAReloadThatWeakensSaysSo(t *testing.T) {
	onRig(t, shop+"  ask: {writes: [], confirm: true}\n", func(r *rig) {
		r.ok(r.Reload(r.policy(shop + "  ask: {writes: []}\n")))
		r.logHas("the new policy is weaker")
		r.has(r.lastStep(core.OpStart).Detail.Note, "ask")
	})
}
