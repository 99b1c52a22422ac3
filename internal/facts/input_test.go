package facts_test

import (
	"fmt"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// rulesOf returns what a person is told of why they are asked.
func rulesOf(r *facts.Result) string {
	basis, _ := value.Parse(r.Basis())
	return fmt.Sprint(basis.(map[string]any)["rules"])
}

func TestAPersonIsToldWhichRuleAsksThem(t *testing.T) {
	for keys, want := range map[string]string{
		"writes: []":                                    "<nil>",
		"confirm: true":                                 "[The policy asks for a confirmation of every such call.]",
		"approve: {by: boss}":                           "[The policy asks for an approval of every such call.]",
		"approve: {by: boss, when: 1  <  2}":            "[The policy asks for an approval when `1 < 2`.]",
		"confirm: 1 > 2, approve: {by: a, when: 1 > 2}": "<nil>",
	} {
		r := newWorld(t, "t: {"+keys+"}").derive("t", "{}")
		equal(t, rulesOf(r), want)
		equal(t, r.NeedsPeople(), want != "<nil>")
	}
	equal(t, newWorld(t, "t: {confirm: true}\nenforce: false").derive("t", "{}").NeedsPeople(), false)
}

func TestLaterInputNeedsTheConsentThatItsCallHad(t *testing.T) {
	w := newWorld(t, "approved: {approve: {by: boss}}\n  plain: {writes: []}")
	patient := w.parse("plain", "{}").AboutInput(core.Consent{Confirmed: true})
	equal(t, patient.Impatient || patient.SharedRun, false)
	w.request.Input, w.request.Impatient, w.request.SharedRun = value.Raw(`{"to":"b"}`), true, true
	for _, c := range []struct {
		tool  string
		given core.Consent
		want  string
	}{
		{"approved", core.Consent{Approver: "ann"}, "false boss"},
		{"approved", core.Consent{Approver: "ann", Confirmed: true}, "true boss"},
		{"approved", core.Consent{Confirmed: true}, "true "},
		{"plain", core.Consent{Approver: "ann"}, "true "},
	} {
		request := w.parse(c.tool, `{"n":1}`).AboutInput(c.given)
		equal(t, string(request.Args), `{"tool":"`+c.tool+`","arguments":{"n":1},"input":{"to":"b"}}`)
		equal(t, fmt.Sprint(request.Origin.Tool, " ", request.Impatient, request.SharedRun), "interlock_input true true")
		f := w.deriveFrom(facts.Parse(w.policy, request, mac), w.input).Command(core.OpAttempt, 1).Facts
		equal(t, fmt.Sprint(f.Confirm, " ", f.Approve), c.want)
		equal(t, f.Unlisted, false)
	}
}

func TestAnIdentityStandsForTheArguments(t *testing.T) {
	w := newWorld(t, "t: {writes: []}")
	plain := w.parse("t", `{"n":1}`).Fingerprint
	w.request.Identity = value.Raw(`"a"`)
	named := w.parse("t", `{"n":1}`).Fingerprint
	equal(t, w.parse("t", `{"n":2}`).Fingerprint, named)
	w.request.Identity = value.Raw(`"b"`)
	equal(t, named != plain && named != w.parse("t", `{"n":1}`).Fingerprint, true)
}

func TestAnAmountIsWrittenAsPeopleDo(t *testing.T) {
	equal(t, facts.Figure(12_500_000)+" "+facts.Figure(3_000_000), "12.5 3")
}
