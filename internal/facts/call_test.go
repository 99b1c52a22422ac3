package facts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

func TestTheZeroResultRefuses(t *testing.T) {
	for _, r := range []facts.Result{
		{}, newWorld(t, get+"put: {writes: {record: row, id: args.id}}").parse("put", `{"id":1}`).Derive(facts.Input{}),
	} {
		events := core.New().Step(r.Command(core.OpAttempt, 7))
		equal(t, fmt.Sprint(events[1].Kind, events[1].Call), "refusedc7")
	}
	equal(t, facts.Reading{}.Command(1).Reply, core.ReplyDoubt)
}

func TestArgumentsThatCannotBeChecked(t *testing.T) {
	w := newWorld(t, get+"put: {writes: {record: row, id: args.id}, require: ['!has(args.to) || args.to.bank == 1']}\nmode: handles")
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	const twice, unfit = `bad_arguments||the key "id" is given twice.|`, "bad_arguments|args.id|`args.id` must give the row's " +
		"id, as a string or a whole number.|"
	const tooMany = "too_large||a call may name at most 1000 records.|"
	for args, want := range map[string]string{
		`{"id":"C1"}`: "", `{"id":30.0,"evidence":null}`: "", `{"id":1e30}`: "", `{"id":"C1","to":{"bank":1}}`: "",
		`{"id":"C1","id":"C2"}`:              twice,
		`{"id":"C1","ID":"C2"}`:              `bad_arguments||the keys "id" and "ID" differ only in case.|`,
		`{"Id":"C1"}`:                        `bad_arguments||the key "Id" differs from "id" only in case.|`,
		`{"id":"C1","x":[{"y":{"Bank":2}}]}`: `bad_arguments||the key "Bank" differs from "bank" only in case.|`,
		`{"id":"C1","x":[{},{"Bank":2}]}`:    `bad_arguments||the key "Bank" differs from "bank" only in case.|`,
		`{"id":"C1","Evidence":[]}`:          `bad_arguments||the key "Evidence" differs from "evidence" only in case.|`,
		`{"id":"C1","evidence":[1]}`:         `bad_arguments||"evidence" must be an array of handles, each a string.|`,
		`[]`:                                 "bad_arguments||the arguments must be a JSON object.|",
		`{"id":1`:                            "bad_arguments||the arguments are not valid JSON: ",
		`{"id":1.5}`:                         unfit,
		`{"id":9.00000000000000000001}`:      unfit,
		`{"id":" "}`:                         unfit,
		`{"id":"a\ufffd"}`:                   unfit,
		`{"id":{}}`:                          unfit,
		`{"id":[]}`:                          "bad_arguments|args.id|`args.id` must name at least one row.|",
		`null`:                               "bad_arguments|args.id|`args.id` cannot be evaluated on these arguments.|no such key: id",
		``:                                   "bad_arguments|args.id|`args.id` cannot be evaluated on these arguments.|no such key: id",
		`{"id":` + list("1", 1000) + `}`:     "",
		`{"id":` + list("1", 1001) + `}`:     tooMany,
		`{"id":1,"evidence":` + list(`"a"`, 1000) + `}`:            "",
		`{"id":1,"evidence":` + list(`"a"`, 1001) + `}`:            tooMany,
		`{"id":1,"evidence":"` + strings.Repeat("a ", 1001) + `"}`: tooMany,
		`{"id":1,"a":` + strings.Repeat("[", 101) + strings.Repeat("]", 101) +
			`}`: "too_large||the arguments nest more than 100 levels deep.|",
	} {
		r := w.derive("put", args)
		f := r.Command(core.OpAttempt, 1).Facts
		if reason, _, _ := strings.Cut(want, "|"); !strings.HasPrefix(said(r), want) || string(f.Fault+f.Objection) != reason {
			t.Errorf("%.60s: got %q, %q and %q, want %q", args, f.Fault, f.Objection, said(r), want)
		}
	}
	equal(t, string(w.parse("put", `{"id":1,"x":{"Bank":2}}`).Logged()), "")
	w.request.Fault, w.request.Flaw = core.ReasonOverloaded, "too many"
	equal(t, said(w.verdict("put", `{}`, "overloaded")), "overloaded||too many.|")
}

func TestEvidenceIsTheGatesOwn(t *testing.T) {
	const tools = get + "put: {writes: {record: row, id: args.id}}"
	w := newWorld(t, tools+"\nmode: handles")
	w.call("get", "{}", `{"id":1}`)
	token := mac.Token(core.Handle{Call: 1, Index: 1})
	for _, evidence := range []string{`["` + token + `"]`, `"` + token + `"`, `"[\"x\", \"` + token + `\"]"`} {
		equal(t, string(w.verdict("put", `{"id": 1, "evidence":`+evidence+`}`, "admitted").Outbound()), `{"id":1}`)
	}
	w.verdict("put", `{"id":1}`, "missing_evidence 1")
	w.verdict("put", `{"id":1,"evidence":"x"}`, "unknown_handle 1")
	equal(t, string(w.derive("get", `{"evidence":["`+token+`"]}`).Outbound()), `{}`)
	equal(t, string(w.derive("get", `{"evidence":7,"Evidence_":1}`).Outbound()), `{"evidence":7,"Evidence_":1}`)
	w.verdict("get", `{"Evidence":7}`, "admitted")
	w.verdict("get", `{"evidence":7}`, "admitted")
	equal(t, w.parse("put", `{"id":1,"evidence":"x"}`).Fingerprint, w.parse("put", `{"id":1.0}`).Fingerprint)
	newWorld(t, tools).verdict("put", `{"id":1,"evidence":7}`, "missing_evidence 1") // receipts mode only takes it out

	w.state.Step(core.Command{Op: core.OpClose, Origin: core.Origin{Run: "run"}})
	w.verdict("put", `{"id":1,"evidence":"`+token+`"}`, "expired 1")
	w.unexpired = true
	w.verdict("put", `{"id":1,"evidence":"`+token+`"}`, "run_closed 1")
}

// These values are in ledgers that the first release wrote. The key here is not a secret one.
func TestFingerprintsDigestsAndKeysAreStoredFormat(t *testing.T) {
	w := newWorld(t,
		get+`pay out: {writes: [], destination: {value: args.to}, limits: [{sum: args.n  + 1, max: 5, `+
			`per: principal, window: 1h}, {max: 1, per: run}]}`)
	w.input.Route.Server, w.request.Origin.Principal = "bank", "a/b"
	f := w.facts("pay out", `{"to":"x","n":1.50}`)
	equal(t, f.Terms.Fingerprint, mac.Digest([]byte(`["p","pay out",{"n":1.5,"to":"x"}]`)))
	equal(t, f.Terms.Destination, mac.Digest([]byte("bank\x00\"x\"")))
	equal(t, fmt.Sprint(f.Limits[0]), fmt.Sprint(core.Limit{
		Key: "p/pay%20out/a%2Fb/args.n+1 per principal in 1h0m0s", Amount: 2_500_000, Max: 5_000_000, Window: 3_600_000,
	}))
	equal(t, fmt.Sprint(f.Limits[1]), fmt.Sprint(core.Limit{
		Key: "p/pay%20out/a%2Fb/calls per run in 0s", PerRun: true, Amount: 1_000_000, Max: 1_000_000,
	}))
	for _, a := range []facts.Answer{
		{Text: `{"id": "A", "content": "text"}`}, {Structured: value.Raw(`{"id":"A","content":"text"}`)},
		{Structured: value.Raw(`{"id":"A","content":"text"}`), Text: "text"},
		{Structured: value.Raw(`{"id":"A","content":"text"}`), Text: `{"id": "A", "content": "text"}`},
	} {
		equal(t, w.derive("get", "{}").Observe(a).Found[0].Sighting.Version, core.Version{
			Source: "get", Value: string(mac.Digest([]byte(`{"content":"text","id":"A"}`))),
		})
	}

	w = newWorld(t, `cat: {reads: {record: file, id: args.path}, destination: {value: args.path}}
  list: {reads: {record: row, each: result, id: item.id}}
  put: {writes: {record: file, id: args.path}, destination: {value: args.path}}`)
	equal(t, w.facts("cat", `{"path":"f"}`).Terms.Destination, mac.Digest([]byte("\x00\"f\"")))
	equal(t, w.call("cat", `{"path":"f"}`, "words").Found[0].Sighting.Version.Value, string(mac.Digest([]byte(`"words"`))))
	equal(t, string(w.derive("put", `{"path":"f"}`).Basis()),
		`{"args":{"path":"f"},"destination":"f","records":{"file":null},"versions":{}}`)
	listed := w.derive("list", "{}").Observe(facts.Answer{Structured: value.Raw(`[{"id":1}]`), Text: "One row."})
	equal(t, listed.Found[0].Sighting.Version.Value, string(mac.Digest([]byte(`{"id":1}`))))
}

func TestTheLimitOnRecordsCoversAllOfACallsNeeds(t *testing.T) {
	w := newWorld(t, get+"t: {needs: [{record: row, as: many, id: args.ids}, {record: row, as: last, id: args.id}]}")
	most := `{"ids":[` + strings.Repeat("1,", facts.MaxRecords-1) + "1]"
	w.verdict("t", most+`,"id":2}`, "too_large")
	w.verdict("t", most+`}`, "bad_arguments")
}

func TestWhatTheLedgerIsToldOfArguments(t *testing.T) {
	w := newWorld(t, "t: {redact: [card, to.iban]}")
	token, long := mac.Token(core.Handle{Call: 1, Index: 1}), strings.Repeat("x", facts.MaxLogged-len(`{"a":""}`)-8)
	numbers := func(n int) string { return strings.Repeat("1,", n-1) + "1" }
	texts := func(n, length int) string { return strings.TrimSuffix(strings.Repeat(`"`+long[:length]+`",`, n), ",") }
	for args, want := range map[string]string{
		`{"card":1,"to":[{"iban":2,"card":3}]}`:                        `{"card":"[redacted]","to":[{"card":3,"iban":"[redacted]"}]}`,
		`{"a":{"Password":"swordfish"},"b":"A=1 TOKEN=swordfish2 go"}`: `{"a":{"Password":"[redacted]"},"b":"A=1 TOKEN=[redacted] go"}`,
		`{"a":"` + long + `"}`:                                         `{"a":"` + long + `"}`,
		`{"a":[` + numbers(10_000) + `]}`:                              `{"a":[` + numbers(10_000) + `]}`,

		// Past the limit, texts and lists are cut, and no part of a secret is left.
		`{"a":"` + long[:4095] + "é" + long + `"}`:                 `{"a":"` + long[:4095] + `… [cut]"}`,
		`{"a":"` + long[:4089] + token + long + `"}`:               `{"a":"` + long[:4089] + `[secret… [cut]"}`,
		`{"a":"` + long[:4085] + " TOKEN=swordfish " + long + `"}`: `{"a":"` + long[:4085] + ` TOKEN=[red… [cut]"}`,

		`{"a":[` + numbers(100_000) + `]}`: `{"a":[` + numbers(200) + `,"… [100000 items]"]}`,
		`{"a":[` + texts(51, 4000) + `]}`: `{"a":[` + strings.ReplaceAll(texts(50, 200), `x"`, `x… [cut]"`) +
			`,"… [51 items]"]}`,
		`{"a":1` + strings.Repeat("0", facts.MaxLogged) + `}`: `"[131080 bytes]"`,
	} {
		if got := string(w.parse("t", args).Logged()); got != want {
			t.Errorf("%.60s…: got %.60s…%s, want …%s", args, got, got[max(0, len(got)-40):], want[max(0, len(want)-40):])
		}
	}
	if logged := string(w.parse("t", `{"`+token+`":"`+token+`"}`).Logged()); strings.Contains(logged, token) {
		t.Errorf("a handle is in %s", logged)
	}
	equal(t, string(w.parse(token, "{}").Origin.Tool), handle.Label(token))
}

func TestCases(t *testing.T) {
	w := newWorld(t, `manage:
    roles: [staff]
    limits: {max: 3, per: run}
    cases:
      - {name: get, when: args.op == "get", reads: {record: row, id: result.id}}
      - {name: void, when: args.op == "void", writes: {record: row, id: args.id, recheck: {tool: manage, args: {op: args.via}}},
         limits: {max: 1, per: run}}
      - {name: purge, when: args.op == "purge", roles: [boss], writes: []}
roles: {staff: [agent, lee], boss: [lee, kim]}`)
	equal(t, said(w.verdict("manage", `{"op":"other"}`, "operation_unlisted")), "operation_unlisted|||")
	equal(t, said(w.verdict("manage", `{}`, "bad_arguments")),
		"bad_arguments|args.op == \"get\"|`args.op == \"get\"` cannot be evaluated on these arguments.|no such key: op")
	equal(t, w.parse("manage", `{"op":"void"}`).Origin.Case, "void")
	equal(t, w.facts("manage", `{"op":"get"}`).Terms.Effect, false)
	equal(t, w.facts("manage", `{"op":"other"}`).Terms.Effect, true) // for shadow mode, which sends it
	for who, want := range map[core.Principal]string{"agent": "role_missing", "kim": "role_missing", "lee": "admitted"} {
		w.request.Origin.Principal = who
		w.verdict("manage", `{"op":"purge"}`, want)
	}
	w.request.Origin.Principal = "agent"
	equal(t, w.call("manage", `{"op":"get"}`, `{"id":1}`).Found[0].Sighting.Version.Source, "manage.get")
	w.answers(`{"id":1}`)
	w.verdict("manage", `{"op":"void","id":1,"via":"purge"}`, "recheck_failed 1") // a recheck never turns into another operation
	w.call("manage", `{"op":"void","id":1,"via":"get"}`, "done")
	w.call("manage", `{"op":"get"}`, `{"id":1}`)
	w.verdict("manage", `{"op":"get"}`, "limit_reached")
}

func TestRulesSeeTheCaller(t *testing.T) {
	w := newWorld(t, get+`t: {require: ['principal == "agent" && person == "user" && claims.?team.orValue("none") == args.team']}
  own: {needs: {record: row, as: person, id: args.id}, require: [person.id == 1]}
  timed: {require: ['now == timestamp("2027-01-15T08:00:00Z")']}`)
	equal(t, w.verdict("t", `{"team":"none"}`, "admitted").UsedTime, false)
	equal(t, w.verdict("timed", `{}`, "admitted").UsedTime, true)
	w.request.Claims = value.Raw(`{"team":"red"}`)
	w.verdict("t", `{"team":"red"}`, "admitted")
	w.verdict("t", `{"team":"none"}`, "requirement_failed")
	w.call("get", "{}", `{"id":1}`)
	w.verdict("own", `{"id":1}`, "admitted")
}

func TestWhatARecordingIsToldOfArguments(t *testing.T) {
	w := newWorld(t, "t: {redact: [to.iban]}")
	args, hidden := w.parse("t", `{"to":[{"iban":{"a":["DE02",7777,"x"]},"n":1}],"iban":"y"}`).Redacted()
	equal(t, fmt.Sprint(string(args), hidden), `{"iban":"y","to":[{"iban":"[redacted]","n":1}]}[7777 DE02]`)
	args, _ = w.parse("t", `[]`).Redacted()
	equal(t, string(args), "")
}
