package facts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

const audited = `get: {reads: {record: row, id: result.id}}
  ship: {writes: []}
  pay:
    writes: {record: row, id: args.id}
    require: row.owner.name == "ann"
    limits: {sum: args.n, max: 10, per: run}
    confirm: true
workflow:
  start: a
  steps: [{from: a, tool: pay, to: b}, {from: b, tool: ship, to: c}]
  never: [{tool: pay, after: ship}]`

// recordedPayment returns a decision as a ledger would have it.
func recordedPayment(w *world) facts.Recorded {
	w.call("get", "{}", `{"id":"A","owner":{"name":"ann"}}`)
	derived := w.derive("pay", `{"id":"A","n":3}`)
	cmd := derived.Command(core.OpAttempt, 9)
	return facts.Recorded{Command: &cmd, Args: derived.Call.Logged(), Saw: derived.Saw(), Names: derived.Names()}
}

func TestEachChangedFactIsAContradiction(t *testing.T) {
	w := newWorld(t, audited)
	recorded := recordedPayment(w)
	again := facts.Rederive(w.policy, recorded)
	equal(t, again.Contradiction(recorded.Command), "")
	equal(t, again.Partial || again.Unseen, false)
	for want, change := range map[string]func(*core.Facts){
		"how it may be repeated":    func(f *core.Facts) { f.Terms.Once = false },
		"the records that it needs": func(f *core.Facts) { f.Needs[0].Write = false },
		"its limits":                func(f *core.Facts) { f.Limits[0].Amount = 1 },
		"its place in the workflow": func(f *core.Facts) { f.NotAfter = nil },
		"its deadlines":             func(f *core.Facts) { f.ApprovalTTL++ },
		"who must confirm it":       func(f *core.Facts) { f.Confirm = false },
	} {
		cmd := *recorded.Command
		cmd.Facts.Needs, cmd.Facts.Limits = slices.Clone(cmd.Facts.Needs), slices.Clone(cmd.Facts.Limits)
		change(&cmd.Facts)
		equal(t, again.Contradiction(&cmd), want)
	}
}

func TestARecordIsFoundAgainByItsNameOrItsAlias(t *testing.T) {
	w := newWorld(t, audited)
	recorded := recordedPayment(w)
	digest := core.RecordID(handle.DigestMark + strings.Repeat("0", 32))
	recorded.Command.Facts.Needs[0].Record.ID = digest
	equal(t, facts.Rederive(w.policy, recorded).Partial, true)

	recorded.Names = facts.Names{digest: "A"}
	again := facts.Rederive(w.policy, recorded)
	equal(t, again.Contradiction(recorded.Command), "")
	equal(t, again.Partial, false)

	recorded.Args = value.Raw(`{"id":"other","n":3}`)
	recorded.Saw = value.Raw(`{"aliases":{"row:other":"` + string(digest) + `"},"records":{"row":{"owner":{"name":"ann"}}}}`)
	equal(t, facts.Rederive(w.policy, recorded).Contradiction(recorded.Command), "")
}

func TestAFieldThatWasNotKeptIsUnseen(t *testing.T) {
	w := newWorld(t, audited)
	recorded := recordedPayment(w)
	recorded.Saw = value.Raw(`{"records":{"row":{"owner":{"age":3}}}}`)
	equal(t, facts.Rederive(w.policy, recorded).Unseen, true)
}

func TestAProbeKeepsNothingOfWhatRulesSaw(t *testing.T) {
	w := newWorld(t, "get: {reads: {record: row, id: result.id}, require: 'args.password != \"\"'}")
	equal(t, string(w.derive("get", `{"password":"hunter22"}`).Saw()), `{"partial":true}`)
	w.request.Probe = true
	equal(t, string(w.derive("get", `{"password":"hunter22"}`).Saw()), "")
}

func TestAnAnswerAddsTheNamesOfItsRecords(t *testing.T) {
	w := newWorld(t, audited)
	found := facts.Found{Name: facts.Name{Record: core.Record{Kind: "row", ID: "digest"}, Spelled: "A"}}
	equal(t, len(w.derive("get", "{}").NamesAfter(facts.Reading{Found: []facts.Found{found}})), 1)
}

func TestAShortageSaysWhatIsFull(t *testing.T) {
	w := newWorld(t, "t: {writes: []}")
	equal(t, w.input.IsShort(), false)
	w.input.NoWrite = facts.Shortage{Resource: "kept"}
	equal(t, w.input.IsShort(), true)
	equal(t, strings.Contains(said(w.verdict("t", "{}", "overloaded")), "calls that are remembered"), true)
}

func TestWhatWasSeenIsPartialOnlyIfARuleMetASecret(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: row, id: result.id}}
  put: {writes: {record: row, id: '"password=" + args.word'}}
  act:
    cases:
      - {name: first, when: 'args.password == "x"'}
      - {name: second, when: 'args.n == 1'}`)
	equal(t, string(w.derive("put", `{"word":"hunter22"}`).Saw()), "")
	equal(t, string(w.derive("act", `{"password":"hunter22","n":1}`).Saw()), `{"partial":true}`)
}

func TestALongKeyOfLargeArgumentsIsLabelledOnce(t *testing.T) {
	w, key := newWorld(t, "t: {}"), strings.Repeat("k", 600)
	logged := w.parse("t", `{"`+key+`":"`+strings.Repeat("x ", facts.MaxLogged)+`"}`).Logged()
	equal(t, value.Members(logged)[0].Name, handle.Label(key))
}
