package facts_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// hashedNames gives each record an id that is not its name, as a ledger does.
type hashedNames struct{ handle.MAC }

func (k hashedNames) Conceal(_ core.RecordKind, name core.RecordID) core.RecordID {
	return core.RecordID(handle.DigestMark + k.Digest([]byte(name)))
}

// derived derives a call of "t", whose records have all been read and have this body.
func derived(t *testing.T, tools, args string, body any) (*policy.Policy, facts.Result) {
	t.Helper()
	p, err := policy.Parse("p", []byte("version: 1\ntools:\n  get: {reads: {record: entry, id: args.name}}\n  undo: {}\n  t: "+tools))
	if err != nil {
		t.Fatal(err)
	}
	lookUp := facts.OneByOne(func(w facts.Want) facts.Read {
		read := core.Evidence{Handle: core.Handle{Call: 1, Index: 1}}
		return facts.Read{Citation: facts.Citation{Record: w.Record, Evidence: read}, Content: &facts.Content{Body: body}}
	})
	request := facts.Request{Origin: core.Origin{Tool: "t"}, Args: value.Raw(args), Claims: value.Raw(`{"level":2,"email":"a@b"}`)}
	return p, facts.Parse(p, request, hashedNames{mac}).Derive(facts.Input{Now: 5000, LookUp: lookUp})
}

func TestASecretStaysOutOfEveryCallThatTheGateDerives(t *testing.T) {
	p, r := derived(t, `
    writes: {record: entry, id: args.name, recheck: {tool: get, args: {name: args.name, hint: "'for ' + args.code"}}}
    redact: [code, old]
    compensate: {tool: undo, args: {all: args, was: "'was ' + args.db.password"}}`,
		`{"name":"main.go","old":"main","code":"secret-1","db":{"password":"secret-2"}}`, "x")
	equal(t, string(r.Rechecks[0].Read.Logged()), `{"hint":"for [redacted]","name":"main.go"}`)
	first := facts.Executed{Origin: r.Call.Origin, Tool: r.Call.Tool, Basis: r.Basis()}
	undo := facts.Compensation(p, first, core.Origin{Tool: "undo"}, facts.Input{}, mac)
	if logged := string(undo.Call.Logged()); strings.Contains(logged, "secret-") || !strings.Contains(logged, "main.go") {
		t.Error(logged)
	}
	equal(t, r.Call.WithoutSecrets("no secret-2 here, nor TOKEN=other"), "no [redacted] here, nor TOKEN=[redacted]")
}

func TestANameThatHoldsASecretIsNotKept(t *testing.T) {
	for args, want := range map[string]string{
		`{"name":"plain"}`: "[plain]",
		`{"name":"a-swordfish","password":"swordfish"}`: "[]",
		`{"name":"https://ann:swordfish@h"}`:            "[]",
	} {
		_, r := derived(t, "{writes: {record: entry, id: args.name}}", args, "x")
		equal(t, fmt.Sprint(slices.Collect(maps.Values(r.Names()))), want)
	}
}

func TestOnlyWhatARuleLookedAtIsKept(t *testing.T) {
	body := map[string]any{"a": map[string]any{"b": int64(1), "c": "private"}, "token": "swordfish", "d": nil}
	for _, c := range []struct{ rule, name, want string }{
		{"args.name != ''", "n", ""},
		{"entry.a.b == 1 && !has(entry.e)", "n", `{"records":{"entry":{"a":{"b":1}}}}`},
		{"entry.a['b'] == 1 && size(entry.a) > 0", "n", `{"records":{"entry":{"a":{"b":1,"c":"private"}}}}`},
		{"claims.level > 1 && now > timestamp(0)", "n", `{"claims":{"level":2},"now":5000}`},
		{"entry.token != ''", "n", `{"partial":true,"records":{"entry":{"token":"[redacted]"}}}`},
		{"entry.a.b == 1", "db_password", `{"partial":true,"records":{"entry":"[redacted]"}}`},
		{"size(args.password) > 1", "n", `{"partial":true}`},
	} {
		_, r := derived(t, fmt.Sprintf("{writes: {record: entry, id: args.name}, require: %q}", c.rule),
			fmt.Sprintf(`{"name":%q,"password":"hunter2"}`, c.name), body)
		equal(t, string(r.Saw()), c.want)
	}
}
