package compare_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

var pairs = flag.Int("pairs", 24, "how many random pairs of policies to try on the real gate")

type dice struct{ *rand.Rand }

func (d dice) oneOf(texts ...string) string { return texts[d.IntN(len(texts))] }

func (d dice) condition(depth int, withRecord bool) string {
	if depth > 0 && d.IntN(2) == 0 {
		form := d.oneOf("(%s && %s)", "(%s || %s)", "!(%s && %s)")
		return fmt.Sprintf(form, d.condition(depth-1, withRecord), d.condition(depth-1, withRecord))
	}
	tests := []string{
		"args.n " + d.oneOf("<", "<=", ">", "!=") + " " + d.oneOf("2", "4", "4.5"), "args.n <= " + d.oneOf("2", "4", "6"),
		"args.to " + d.oneOf("== 'a'", "!= 'b'", "in ['a', 'b']"), "has(args.memo)", "args.?memo.orValue(false) == false",
		"args.to.startsWith('a')",
	}
	if withRecord {
		tests = append(tests, "bill.total >= "+d.oneOf("2", "4"), "args.n <= bill.total")
	}
	return d.oneOf(tests...)
}

// keys are the parts of a random policy. Each gives a line, or "" to leave it out.
var keys = map[string]func(dice) string{
	"a role":  func(d dice) string { return d.oneOf("", "roles: [clerk]", "roles: [clerk, boss]", "roles: [boss]") },
	"members": func(d dice) string { return d.oneOf("[agent]", "[agent, bob]", "[bob]") },
	"writes": func(d dice) string {
		const bill = "writes: {record: bill, id: args.id"
		return d.oneOf(bill+"}", bill+", recheck: {tool: get, args: {id: id}}}", bill+", when: '!has(args.memo)'}")
	},
	"fields": func(d dice) string { return d.oneOf("", "", "fields: [id, n, to]", "fields: [id, n, to, memo]") },
	"destination": func(d dice) string {
		return d.oneOf("", "", "destination: {value: args.to, allow: ["+d.oneOf("a", "a, b")+"]}")
	},
	"require": func(d dice) string { return d.oneOf("", `require: "`+d.condition(2, true)+`"`) },
	"confirm": func(d dice) string { return d.oneOf("", "", "confirm: true", `confirm: "`+d.condition(1, false)+`"`) },
	"approve": func(d dice) string {
		return d.oneOf("", "", "approve: {by: boss}", `approve: {by: boss, when: "`+d.condition(1, false)+`"}`)
	},
	"limits": func(d dice) string {
		return d.oneOf("", fmt.Sprintf("limits: {%smax: %d, per: run}", d.oneOf("", "sum: args.n, "), 1+d.IntN(6)))
	},
	"cases": func(d dice) string {
		own := d.oneOf("", ", confirm: true", ", require: args.n < 4", ", irreversible: true")
		return d.oneOf("", "", fmt.Sprintf(`cases: [{name: x, when: "%s"%s}, {name: y, when: "%s"}]`,
			d.condition(0, false), own, d.oneOf("true", d.condition(0, false))))
	},
}

func policyOf(parts map[string]string) string {
	text := "version: 1\nname: p\nmode: receipts\nwait: 0s\nroles: {boss: [ann], clerk: " + parts["members"] + "}\n" +
		"tools:\n  get: {reads: {record: bill, id: result.id, version: result.v}}\n  pay:\n"
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		if key != "members" && parts[key] != "" {
			text += "    " + parts[key] + "\n"
		}
	}
	return text
}

// bills is a target whose bill N has the total N, and changes between the first read of it and the next if N is 7.
type bills struct{ reads map[string]int }

func (bills) Patient() bool                                        { return false }
func (bills) Route(context.Context, core.ToolID, bool) facts.Route { return facts.Route{} }
func (bills) Withhold()                                            {}
func (bills) Signal()                                              {}
func (bills) Forget()                                              {}

func (b bills) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	id := value.Members(out.Args).String("id")
	total := id[len(id)-1:]
	if total == "7" {
		b.reads[id]++
	}
	deliver(engine.Response{Answer: engine.Plain{Structured: fmt.Appendf(nil, `{"id":%q,"total":%s,"v":%d}`, id, total, 1+b.reads[id])}})
	return b
}

// ending is how a call ended, after everyone who was asked had agreed.
type ending struct {
	sent, confirmed, approved bool
	reason                    core.Reason
}

// laxerThan reports whether a call got further. A condition for a person that cannot be evaluated counts as asking.
func (e ending) laxerThan(old ending) bool {
	askedInstead := old.reason == core.ReasonBadArguments && (e.confirmed || e.approved)
	return e.sent && (!old.sent && !askedInstead || old.confirmed && !e.confirmed || old.approved && !e.approved)
}

type gate struct {
	*engine.Engine
	target bills
}

func open(t *testing.T, p *policy.Policy) gate {
	e, err := engine.Open(p, trace.Location{Dir: t.TempDir()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return gate{e, bills{map[string]int{}}}
}

func (g gate) call(t *testing.T, who core.Principal, run string, tool core.ToolID, args string) (end ending) {
	origin := core.Origin{Run: g.Run(who, run), Principal: who, Person: "person", Tool: tool}
	for {
		r := g.Call(t.Context(), engine.Request{Request: facts.Request{Origin: origin, Args: value.Raw(args)}, Target: g.target})
		act := core.Command{Op: core.OpConfirm, Call: r.Call, By: "person"}
		switch r.Reason {
		case core.ReasonConfirmation:
			end.confirmed = true
		case core.ReasonApproval:
			end.approved, act.Op, act.By = true, core.OpApprove, "ann"
		default:
			end.sent, end.reason = r.Outcome == core.OutcomeExecuted, r.Reason
			return end
		}
		if _, err := operator.Act(g.Ledger, act, ""); err != nil {
			return ending{reason: r.Reason}
		}
	}
}

// observe makes the same random calls under both policies, and returns one that each let further than the other.
func observe(t *testing.T, d dice, policies [2]*policy.Policy) (laxer [2]string) {
	gates := [2]gate{open(t, policies[0]), open(t, policies[1])}
	defer gates[0].Close()
	defer gates[1].Close()
	for run := range 24 {
		who := core.Principal(d.oneOf("agent", "agent", "bob", "ann"))
		for n := range 3 {
			id := fmt.Sprintf(`"id":"%d-%d-%s"`, run, n, d.oneOf("1", "3", "5", "7"))
			args := "{" + id + d.oneOf(`,"n":1`, `,"n":2`, `,"n":3`, `,"n":4`, `,"n":4.25`, `,"n":5`, `,"n":7`, "") +
				d.oneOf(`,"to":"a"`, `,"to":"a"`, `,"to":"b"`, `,"to":"ab"`) + d.oneOf("", "", `,"memo":true`, `,"memo":false`) + "}"
			readsFirst := d.IntN(6) > 0
			var ends [2]ending
			for i, g := range gates {
				if readsFirst {
					g.call(t, who, fmt.Sprint(run), "get", "{"+id+"}")
				}
				ends[i] = g.call(t, who, fmt.Sprint(run), "pay", args)
			}
			for i := range gates {
				if ends[i].laxerThan(ends[1-i]) {
					laxer[i] = fmt.Sprintf("%s's call %d with %s: %+v, and %+v", who, n, args, ends[i], ends[1-i])
				}
			}
			if ends[0].sent != ends[1].sent { // from here on the two runs have different pasts
				break
			}
		}
	}
	return laxer
}

func TestNoLaxerPolicyIsCalledSameOrStricter(t *testing.T) {
	var verdicts [compare.Laxer + 1]int
	var seenLaxer int
	for seed := range uint64(*pairs) {
		d := dice{rand.New(rand.NewPCG(seed, 25))}
		names := slices.Sorted(maps.Keys(keys))
		parts := map[string]string{}
		for _, name := range names {
			parts[name] = keys[name](d)
		}
		texts := [2]string{policyOf(parts)}
		for texts[1] = texts[0]; texts[1] == texts[0] || d.IntN(4) == 0; texts[1] = policyOf(parts) {
			name := d.oneOf(names...)
			parts[name] = keys[name](d)
		}
		policies := [2]*policy.Policy{parsed(t, texts[0]), parsed(t, texts[1])}
		for i, call := range observe(t, d, policies) {
			verdict := worst(compare.Policies(policies[1-i], policies[i]))
			verdicts[verdict]++
			if call == "" {
				continue
			}
			seenLaxer++
			if verdict < compare.Unknown {
				t.Errorf("seed %d: it is called %s, but see %s\n%s\n%s", seed, verdict, call, texts[1-i], texts[i])
			}
		}
	}
	t.Logf("same, stricter, unknown, laxer: %v; the gate showed %d to be laxer", verdicts, seenLaxer)
	if seenLaxer < *pairs/4 || verdicts[compare.Stricter] < *pairs/4 {
		t.Error("the pairs are too much alike to show anything")
	}
}
