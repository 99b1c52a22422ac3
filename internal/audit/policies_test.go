package audit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

const guarded = `version: 1
name: p
mode: receipts
wait: 0s
roles: {clerk: [agent], boss: [ann]}
tools:
  get: {reads: {record: bill, id: result.id, aliases: result.number}}
  login: {writes: [], require: size(args.password) > 8}
  pay:
    roles: clerk
    writes: {record: bill, id: args.id}
    fields: [id, n, to]
    destination: {value: args.to, allow: [bank]}
    require: [args.n <= bill.total, "claims.level > 1 && now > timestamp('2020-01-01T00:00:00Z')"]
    limits: {sum: args.n, max: 100, per: principal}
    confirm: args.n == 7
    approve: {by: boss, when: args.n == 8}
`

// bills is a target on which every bill has a total of 10, and a private remark.
type bills struct{}

func (bills) Patient() bool                                        { return false }
func (bills) Route(context.Context, core.ToolID, bool) facts.Route { return facts.Route{} }
func (bills) Withhold()                                            {}
func (bills) Signal()                                              {}
func (bills) Forget()                                              {}

func (b bills) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	id := value.Members(out.Args).String("id")
	record := fmt.Appendf(nil, `{"id":%q,"number":"#%[1]s","total":10,"remark":"private"}`, id)
	deliver(engine.Response{Answer: engine.Plain{Structured: record}})
	return b
}

// ledgerOf runs a gate whose compiled policy has been tampered with, as a build with a fault would have it.
func ledgerOf(t *testing.T, tamper func(p *policy.Policy, pay *policy.Tool)) *trace.Reader {
	p := must(policy.Parse("p", []byte(guarded)))
	tamper(p, p.Tools["pay"])
	at := trace.Location{Dir: t.TempDir()}
	e := must(engine.Open(p, at, slog.New(slog.DiscardHandler)))
	defer e.Close()
	call := func(tool core.ToolID, args string) {
		origin := core.Origin{Run: e.Run("agent", "r"), Principal: "agent", Person: "person", Tool: tool}
		request := facts.Request{Origin: origin, Args: value.Raw(args), Claims: value.Raw(`{"level":2,"email":"private"}`)}
		e.Call(t.Context(), engine.Request{Request: request, Target: bills{}})
	}
	for i, rest := range []string{
		`5,"to":"bank"`, `11,"to":"bank"`, `7,"to":"bank"`, `8,"to":"bank"`, `1,"to":"x"`, `1,"to":"bank","y":1`,
	} {
		call("get", fmt.Sprintf(`{"id":"B%d"}`, i))
		call("pay", fmt.Sprintf(`{"id":"%sB%d","n":%s}`, strings.Repeat("#", i%2), i, rest))
	}
	call("pay", `{"id":"unread","n":1,"to":"bank"}`)
	call("get", `{"id":"C"}`)
	call("get", `{"id":"#C"}`)
	call("pay", `{"id":"#C","n":1,"to":"bank"}`) // one bill's id and another's alias
	call("login", `{"password":"long enough"}`)
	call("login", `[]`)
	reader := must(trace.OpenReader(at))
	t.Cleanup(func() { reader.Close() })
	return reader
}

func TestAnHonestGatesCallsAreConfirmed(t *testing.T) {
	reader := ledgerOf(t, func(*policy.Policy, *policy.Tool) {})
	for _, how := range []trace.Exporting{{}, {NoContents: true}} {
		var export bytes.Buffer
		if err := reader.Export(&export, how); err != nil || strings.Contains(export.String(), "private") {
			t.Fatalf("%v, or the export has a field that no rule looked at:\n%s", err, &export)
		}
		derived := must(audit.Export(&export, audit.Options{Key: reader.PublicKey()})).Derived
		want := [...]int{audit.Confirmed: 16, audit.NotByRules: 1, audit.Redacted: 1, audit.Contradicted: 0}
		if how.NoContents {
			want = [...]int{audit.NoContents: 17, audit.NotByRules: 1, audit.Contradicted: 0}
		}
		if derived.Calls != want || len(derived.Policies) != 1 {
			t.Errorf("%+v: got %v, want %v", how, derived.Calls, want)
		}
	}
}

func TestAGateThatDropsARuleIsContradicted(t *testing.T) {
	for fact, tamper := range map[string]func(*policy.Policy, *policy.Tool){
		"its requirements":              func(_ *policy.Policy, pay *policy.Tool) { pay.Require = nil },
		"its roles":                     func(_ *policy.Policy, pay *policy.Tool) { pay.Roles = nil },
		"its limits":                    func(_ *policy.Policy, pay *policy.Tool) { pay.Limits[0].Max *= 2 },
		"who must confirm it":           func(_ *policy.Policy, pay *policy.Tool) { pay.Confirm = nil },
		"who must approve it":           func(_ *policy.Policy, pay *policy.Tool) { pay.ApproveBy = "" },
		"its fields or its destination": func(_ *policy.Policy, pay *policy.Tool) { pay.Fields, pay.Allow = nil, nil },
		"the records that it needs":     func(_ *policy.Policy, pay *policy.Tool) { pay.Needs = nil },
		"whether it is enforced":        func(p *policy.Policy, _ *policy.Tool) { p.Shadow = true },
		"its deadlines":                 func(p *policy.Policy, _ *policy.Tool) { p.HandleTTL *= 2 },
		"other roles than its text has": func(p *policy.Policy, _ *policy.Tool) { p.Grants[1].Principal = "agent" },
	} {
		_, err := audit.Stored(ledgerOf(t, tamper), audit.Options{})
		if _, is := errors.AsType[audit.Contradiction](err); !is || !strings.HasSuffix(err.Error(), fact) {
			t.Errorf("got %v, want a contradiction as to %s", err, fact)
		}
	}
}

func TestContentsThatWereEditedDoNotVerify(t *testing.T) {
	reader := ledgerOf(t, func(*policy.Policy, *policy.Tool) {})
	var export bytes.Buffer
	if err := reader.Export(&export, trace.Exporting{}); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][3]string{
		{`"n":11`, `"n":10`, "its contents are not those that were signed"},
		{`"total":10`, `"total":99`, "its contents are not those that were signed"},
		{`"record":"bill","id":"B2"`, `"record":"bill","id":"B9"`, "not those that the checkpoint"},
		{`"id":"#B0","version":"B0"`, `"id":"#B0","version":"B1"`, "not those that the checkpoint"},
		{`max: 100`, `max: 900`, "its policy is not the one that was signed"},
		{`"]}}` + "\n", `"]},"note":"added"}` + "\n", "its contents are not those that were signed"},
	} {
		edited := strings.Replace(export.String(), edit[0], edit[1], 1)
		_, err := audit.Export(strings.NewReader(edited), audit.Options{Key: reader.PublicKey(), SignaturesOnly: true})
		if err == nil || !strings.Contains(err.Error(), edit[2]) {
			t.Errorf("with %s for %s: got %v, want %q", edit[1], edit[0], err, edit[2])
		}
	}
}
