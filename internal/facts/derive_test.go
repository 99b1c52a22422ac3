package facts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Each key that takes an expression is tried with one that fails, and with one of the wrong type.
func TestEveryExpressionOfACallFailsClosed(t *testing.T) {
	for keys, want := range map[string]string{
		"writes: {record: row, id: @}":                                            "bad_arguments",
		"writes: {record: row, id: args.id, when: @}":                             "bad_arguments",
		"writes: {record: row, id: args.id, recheck: {tool: get, args: {id: @}}}": "recheck_failed 1",
		"needs: {record: row, id: @}":                                             "bad_arguments",
		"needs: {record: row, id: args.id, when: @}":                              "bad_arguments",
		"needs: {record: row, id: @, some: true}":                                 "bad_arguments",
		"destination: {value: @, allow: [a]}":                                     "destination_not_allowed",
		"require: [@]":                                                            "requirement_failed",
		"limits: {sum: @, max: 5, per: run}":                                      "bad_arguments",
		"confirm: @":                                                              "bad_arguments",
		"approve: {by: boss, when: @}":                                            "bad_arguments",
		"cases: [{name: a, when: @}, {name: b, when: true}]":                      "bad_arguments",
	} {
		for _, broken := range []string{"args.absent", "args.object"} {
			w := newWorld(t, get+"t: {"+strings.Replace(keys, "@", broken, 1)+"}")
			w.call("get", "{}", `{"id":1}`)
			w.target = func(read *facts.Call) facts.Answer { return facts.Answer{Text: string(read.Request.Args)} }
			r := w.verdict("t", `{"id":1,"object":{"a":1}}`, want)
			if !strings.Contains(said(r), "|"+broken+"|") && (want != "recheck_failed 1" || broken == "args.absent") {
				t.Errorf("%s: the remarks do not name %s: %s", keys, broken, said(r))
			}
		}
	}
	newWorld(t, "t: {destination: {value: args.absent}}").verdict("t", "{}", "destination_not_allowed")
}

func TestTheTermsOfACall(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: row, id: result.id, when: "!has(args.head)"}, mask_after_empty: 2}
  put: {writes: {record: row, id: args.id, when: "!has(args.dry)"}, roles: [staff], ceiling: 2s,
    acts_within: 3s, idempotent: true, compensate: {tool: undo}}
  asks: {confirm: true, approve: {by: boss}}
  undo: {irreversible: true}
late: 4s
keep: 5s
handle_ttl: 6s
wait: 7s
approval_ttl: 8s
enforce: false
workflow: {start: s, steps: [{from: s, tool: get, to: a}, {from: a, tool: put, to: b}, {from: a, tool: asks, to: b}]}`)
	check := func(tool, args string, change func(*core.Facts)) {
		t.Helper()
		got := w.facts(tool, args)
		want := core.Facts{
			Shadow:   true,
			Receipts: true,
			Terms:    core.Terms{Fingerprint: got.Terms.Fingerprint, Ceiling: 30_000, HandleTTL: 6000, Keep: 4000},
		}
		change(&want)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s %s: %s", tool, args, diff)
		}
	}
	nowhere := mac.Digest([]byte("\x00null"))
	check("get", "{}", func(f *core.Facts) { f.Terms.MaskAfter, f.Terms.Steps = 2, []core.Edge{{To: "a"}} })
	check("get", `{"head":1}`, func(f *core.Facts) { f.Terms.Steps = []core.Edge{{}} })
	dry := func(f *core.Facts) {
		f.Terms.Roles, f.Terms.Edition, f.Terms.Ceiling, f.Terms.Destination = []core.Role{"staff"}, w.policy.Edition, 2000, nowhere
		f.Terms.Steps = []core.Edge{{From: "a", To: "a"}}
	}
	check("put", `{"dry":1}`, dry)
	check("put", `{"id":1}`, func(f *core.Facts) {
		dry(f)
		f.Terms.Effect, f.Terms.Compensable, f.Terms.Keep, f.Terms.Steps[0].To = true, true, 5000, "b"
		f.Terms.Once, f.Idempotent, f.ActsWithin = true, true, 3000
		f.Needs = []core.Need{{Record: core.Record{Policy: "p", Kind: "row", ID: "1"}, Write: true}}
	})
	asks := func(f *core.Facts) {
		f.Confirm, f.Approve, f.Wait, f.ApprovalTTL = true, "boss", 7000, 8000
		f.Terms.Edition, f.Terms.Destination = w.policy.Edition, nowhere
		f.Terms.Steps = []core.Edge{{From: "a", To: "b"}}
	}
	check("asks", "{}", asks)
	check("undo", "{}", func(f *core.Facts) { f.Irreversible = true })
	check("other", "{}", func(f *core.Facts) { f.Unlisted = true })
	w.request.Impatient = true
	check("asks", "{}", func(f *core.Facts) { asks(f); f.Wait = 0 })
	w.input.Confirmed = true
	check("asks", "{}", asks)

	w = newWorld(t, "t: {approve: {by: boss}}")
	w.request.Impatient = true
	equal(t, w.facts("t", "{}").Wait, 45_000) // impatience is about confirmations only

	w = newWorld(t, `put: {writes: [], reads: {record: row, id: result.id, when: false}}
  multi: {cases: [{name: a, when: true, roles: [staff]}]}
workflow: {start: s, steps: [{from: s, tool: put, to: a}]}`)
	f := w.facts("put", "{}")
	equal(t, fmt.Sprint(f.Terms.Compensable, f.Idempotent, f.Terms.Steps), fmt.Sprint(false, false, []core.Edge{{To: "a"}}))
	equal(t, w.facts("multi", "{}").Terms.Edition, w.policy.Edition)
}

func TestAWaivedRecord(t *testing.T) {
	w := newWorld(t, get+`put:
    needs:
      - {record: row, as: order, id: args.order, when: has(args.order)}
      - {record: row, as: buyer, id: order.buyer}
      - {record: row, as: payer, id: "order == null ? args.?payer.orValue(null) : order.buyer"}
    writes: {record: row, id: "order == null ? args.id : order.row"}
    require: [args.n < 10]
    limits: {sum: args.n, max: 5, per: run}
  blind: {needs: {record: row, as: order, id: args.order, when: has(args.order)}, writes: {record: row, id: order.row}}
  strict: {needs: {record: row, as: order, id: args.order, when: has(args.order)}, writes: [], require: [order != null]}
  nullable: {needs: {record: row, id: args.id}}`)
	w.verdict("put", `{"id":1,"n":1}`, "missing_evidence 1")
	w.call("get", "{}", `{"id":1}`)
	w.verdict("put", `{"id":1,"n":1}`, "admitted")
	w.verdict("put", `{"id":1,"n":1,"payer":2}`, "missing_evidence 2")
	w.verdict("put", `{"id":1,"n":6}`, "limit_reached")
	w.verdict("put", `{"id":1,"n":10}`, "requirement_failed")
	w.verdict("put", `{"id":1,"n":1,"order":3}`, "missing_evidence 3")
	w.verdict("blind", `{}`, "bad_arguments")
	w.verdict("strict", `{}`, "requirement_failed") // only a dry run is spared a rule on what it waived
	w.verdict("nullable", `{"id":null}`, "bad_arguments")
}

func TestNeedsOnOtherRecords(t *testing.T) {
	const head = `{"id":"h","parts":["a","b"]}`
	for _, c := range []struct {
		want  string
		reads []string
	}{
		{"missing_evidence h", nil},
		{"missing_evidence a", []string{head}},
		{"requirement_failed", []string{head, `{"id":"a"}`, `{"id":"b"}`}},
		{"admitted", []string{head, `{"id":"b"}`}},
		{"admitted", []string{`{"id":"h","parts":[]}`}},
	} {
		w := newWorld(t, `get: {reads: {record: row, id: result.id, amend: {seen: true}}}
  act:
    writes: []
    needs:
      - {record: row, as: parts, id: head.parts, some: true, when: size(head.parts) > 0}
      - {record: row, as: head, id: '"h"'}
    require: ['head.seen && (parts == null || parts.map(p, p.id) == ["b"])']`)
		for _, text := range c.reads {
			w.call("get", "{}", text)
		}
		w.verdict("act", "{}", c.want)
	}
}

// Core gives missing evidence as the reason. The facts must refuse by themselves too, and blame no rule.
func TestARuleOnARecordThatIsNotAtHand(t *testing.T) {
	for _, keys := range []string{
		"require: [row.ok || true]", "destination: {value: row.to}", "limits: {sum: row.n, max: 1, per: run}",
		"confirm: row.ok", "approve: {by: boss, when: row.ok}",
		"needs: {record: row, as: other, id: row.next}", "needs: {record: row, as: other, id: args.id, when: row.ok}",
	} {
		w := newWorld(t, get+"t: {writes: {record: row, id: args.id}, "+keys+"}")
		r := w.verdict("t", `{"id":1}`, "missing_evidence 1")
		f := r.Command(core.OpAttempt, 1).Facts
		equal(t, fmt.Sprint(f.Unmet, len(f.Needs), len(f.Limits), r.Note, said(r)), "true 1 0")
		equal(t, f.Confirm || f.Approve != "", strings.HasPrefix(keys, "confirm") || strings.HasPrefix(keys, "approve"))
		w.call("get", "{}", `{"id":1}`)
		clear(w.contents)
		equal(t, said(w.verdict("t", `{"id":1}`, "requirement_failed")),
			"requirement_failed||The row as it was read is not at hand. Read it again.|")
	}

	w := newWorld(t, get+"t: {writes: {record: row, id: args.ids}, require: ['size(row) == 2']}")
	w.call("get", "{}", `{"id":2}`)
	equal(t, w.facts("t", `{"ids":[1,2]}`).Unmet, true)
}

func TestWhatARefusalIsBlamedOn(t *testing.T) {
	w := newWorld(t, `t:
    fields: [a, to, n]
    destination: {value: args.to, allow: [x, y]}
    require: [{rule: args.a > 0, else: First.}, {rule: args.a > 1, else: Second.}]
    limits: {sum: args.n, max: 5, per: run}`)
	for args, want := range map[string]string{
		`{"a":2,"to":"x","n":0,"b":1,"c":1}`: `field_not_writable||"b" may not be set. Use only a, to, n.|`,
		`{"a":2,"to":[],"n":1}`:              "destination_not_allowed|args.to|`args.to` must be one of: x, y.|",
		`{"a":2,"to":["x","z"],"n":1}`:       "destination_not_allowed|args.to|`args.to` must be one of: x, y.|",
		`{"a":0,"to":"x","n":1}`:             "requirement_failed|args.a > 0|First.|",
		`{"to":"x","n":1}`:                   "requirement_failed|args.a > 0|First.|no such key: a",
		`{"a":2,"to":"x","n":"1"}`:           "bad_arguments|args.n|`args.n` must be a number.|",
		`{"a":2,"to":"x"}`:                   "bad_arguments|args.n|`args.n` cannot be evaluated on these arguments.|no such key: n",
		`{"a":2,"to":"x","n":-1}`:            "bad_arguments|args.n|`args.n` must not be negative.|",
	} {
		reason, _, _ := strings.Cut(want, "|")
		r := w.verdict("t", args, reason)
		equal(t, said(r), want)
		equal(t, r.Note == "First.", reason == "requirement_failed")
	}
	w.verdict("t", `{"a":2,"to":"z","n":1,"b":1}`, "field_not_writable")
	w.verdict("t", `{"a":2,"to":"z"}`, "bad_arguments")
}

func TestTheGateSuppliesTheVersion(t *testing.T) {
	const tools = `get: {reads: {record: row, id: result.id, version: result.v}}
  put: {writes: {record: row, id: args.id, if_match: v}, fields: [id], confirm: false}`
	w := newWorld(t, tools)
	w.call("get", "{}", `{"id":1,"v":7}`)
	r := w.verdict("put", `{"v":9,"id":1}`, "admitted")
	equal(t, string(r.Outbound()), `{"id":1,"v":7}`)
	equal(t, string(r.Basis()), `{"args":{"id":1},"destination":null,"records":{"row":{"id":1,"v":7}},"versions":{"v":7}}`)
	w.contents[core.Handle{Call: 1, Index: 1}] = facts.Content{Body: "read under a policy that took no version"}
	w.verdict("put", `{"id":1}`, "requirement_failed")

	w = newWorld(t, tools+"\nenforce: false")
	w.call("get", "{}", `{"id":1,"v":7}`)
	equal(t, string(w.derive("put", `{"v":9,"id":1}`).Outbound()), `{"v":9,"id":1}`)
}

func TestARepeatGoesOnWhatTheFirstCallRestedOn(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: row, id: result.id, version: result.v}}
  put: {writes: {record: row, id: args.id, if_match: v}, idempotent: true, destination: {value: row.to}}`)
	w.call("get", "{}", `{"id":1,"v":7,"to":"a"}`)
	first, _ := w.attempt("put", `{"id":1}`)
	equal(t, w.parse("put", `{"id":1}`).Stand(w.state, now, 0), facts.Standing{})
	w.state.Step(facts.Reading{}.Command(w.last))
	equal(t, w.parse("put", `{"id":2}`).Stand(w.state, now, 0), facts.Standing{})
	w.input.Standing = w.parse("put", `{"id":1}`).Stand(w.state, now, 0)
	equal(t, w.input.Standing, facts.Standing{Repeats: 2})
	w.verdict("put", `{"id":1}`, "record_in_doubt") // what it rested on is lost
	w.input.First = first.Basis()
	again := w.verdict("put", `{"id":1}`, "admitted")
	equal(t, string(again.Outbound())+string(again.Basis()), `{"id":1,"v":7}`+string(first.Basis()))
	w.request.Origin.Principal = "other"
	equal(t, w.parse("put", `{"id":1}`).Stand(w.state, now, 0), facts.Standing{})

	w = newWorld(t, "once: {writes: []}")
	w.attempt("once", "{}")
	w.state.Step(facts.Reading{}.Command(w.last))
	equal(t, w.parse("once", "{}").Stand(w.state, now, 0), facts.Standing{})
}

func TestRoutesAndRoom(t *testing.T) {
	pin := "sha256:" + strings.Repeat("0", 64)
	w := newWorld(t, "t: {pin: '"+pin+"'}\n  confirms: {confirm: true}\n  approves: {approve: {by: boss}}")
	w.verdict("t", "{}", "definition_changed")
	equal(t, w.facts("t", "{}").Fault, "") // so shadow mode lets it through
	w.input.Route.Pin, w.input.NoRequest = pin, facts.Shortage{Resource: policy.Requests}
	w.verdict("t", "{}", "admitted")
	w.verdict("confirms", "{}", "overloaded")
	w.verdict("approves", "{}", "overloaded")
	w.input.Standing = facts.Standing{NoRoom: facts.Shortage{Resource: policy.Calls}}
	w.verdict("t", "{}", "overloaded")
	w.input.Standing, w.input.Contended = facts.Standing{}, true
	w.verdict("t", "{}", "overloaded")
	w.input.Route = facts.Route{Down: "It is down."}
	equal(t, said(w.verdict("t", "{}", "upstream")), "upstream||It is down.|\noverloaded|||")
}

func TestAReportSupportsOnlyReports(t *testing.T) {
	w := newWorld(t, get+`put: {writes: {record: row, id: args.id}}
  begin: {}
  stay: {}
  finish: {}
workflow: {start: s, steps: [{from: s, tool: stay, to: s}, {from: s, tool: begin, to: a}, {from: a, tool: finish, to: s}]}`)
	w.call("get", "{}", `{"id":1}`)
	w.request.Reported = true
	w.call("get", "{}", `{"id":2}`)
	w.call("stay", "{}", "")
	w.verdict("put", `{"id":1}`, "admitted")
	w.verdict("put", `{"id":2}`, "admitted")
	w.call("get", "{}", `{"id":1}`)
	w.request.Reported = false
	w.verdict("put", `{"id":1}`, "admitted") // on the earlier read
	w.verdict("put", `{"id":2}`, "reported 2")
	w.verdict("begin", "{}", "admitted")

	w.request.Reported = true
	w.call("begin", "{}", "")
	w.request.Reported = false
	w.verdict("finish", "{}", "workflow")
	w.request.Reported = true
	w.call("finish", "{}", "")
	w.verdict("begin", "{}", "admitted")
	w.request.Reported = false
	w.verdict("begin", "{}", "workflow")
}

func TestCompensation(t *testing.T) {
	pin := "sha256:" + strings.Repeat("0", 64)
	w := newWorld(t, `get: {reads: {record: row, id: result.id, version: result.v}}
  put: {writes: {record: row, id: args.id}, redact: [card],
    compensate: {tool: undo, args: {of: result.n, card: args.card, v: row.v, by: principal + text, at: now}}}
  undo: {pin: '`+pin+`', irreversible: true, ceiling: 2s, acts_within: 3s, writes: {record: row, id: args.of, if_match: v}, redact: [at]}
keep: 1h`)
	w.call("get", "{}", `{"id":1,"v":7}`)
	put := w.derive("put", `{"id":1,"card":"c"}`)
	first := facts.Executed{
		Origin: put.Call.Origin,
		Tool:   put.Call.Tool,
		Basis:  put.Basis(),
		Answer: facts.Answer{Text: "!", Structured: value.Raw(`{"n":5}`)},
	}
	in := facts.Input{Now: now, Route: facts.Route{Pin: pin}}
	derive := func() (*facts.Result, core.Command) {
		r := facts.Compensation(w.policy, first, core.Origin{Principal: "boss", Tool: "undo"}, in, mac)
		return &r, r.Command(core.OpClaim, 9)
	}
	r, cmd := derive()
	equal(t, string(r.Outbound()), `{"at":"2027-01-15T08:00:00Z","by":"agent!","card":"c","of":5,"v":7}`)
	equal(t, string(r.Call.Logged()), `{"at":"[redacted]","by":"agent!","card":"[redacted]","of":5}`)
	equal(t, fmt.Sprint(cmd.Origin.Policy, " ", cmd.Origin.Principal, " ", r.Now, w.policy.Tools["undo"].Redact),
		fmt.Sprint("p boss ", now, " [at]"))
	want := core.Facts{
		ActsWithin: 3000,
		Terms:      core.Terms{Fingerprint: r.Call.Fingerprint, Effect: true, Ceiling: 2000, HandleTTL: 900_000, Keep: 3_600_000},
	}
	if diff := cmp.Diff(want, cmd.Facts); diff != "" {
		t.Error(diff)
	}
	in.Route.Pin = ""
	_, cmd = derive()
	equal(t, cmd.Facts.Fault, core.ReasonDefinitionChanged)
	first.Answer = facts.Answer{}
	r, cmd = derive()
	equal(t, string(cmd.Facts.Fault)+": "+r.Note, "bad_arguments: `result.n` cannot be evaluated")
	first.Basis = nil
	r, cmd = derive()
	equal(t, string(cmd.Facts.Fault)+": "+r.Note, "bad_arguments: the call's arguments are no longer stored")
}

func TestACompensationIsSentAsThePolicyWroteItAndLeavesThePolicyAlone(t *testing.T) {
	w := newWorld(t, get+`put: {writes: [], redact: [card], compensate: {tool: undo, args: {evidence: args.card}}}
  undo: {writes: {record: row, id: args.id}}`)
	shared := []string{"spare"}
	w.policy.Tools["undo"].Redact = shared[:0]
	put := w.derive("put", `{"card":"c"}`)
	first := facts.Executed{Origin: put.Call.Origin, Tool: put.Call.Tool, Basis: put.Basis()}
	r := facts.Compensation(w.policy, first, core.Origin{Tool: "undo"}, w.input, mac)
	equal(t, string(r.Outbound())+shared[0], `{"evidence":"c"}spare`)
}
