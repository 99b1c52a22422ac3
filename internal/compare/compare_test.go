package compare_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/scenario"
)

func parsed(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse("p.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return p
}

func worst(rows []compare.Row) (v compare.Verdict) {
	for _, r := range rows {
		v = max(v, r.Verdict)
	}
	return v
}

func examples(t *testing.T, before, after *policy.Policy) (all string) {
	t.Helper()
	for _, r := range compare.Policies(before, after) {
		for _, f := range r.Findings {
			text, err := scenario.Example(t.Context(), before, after, f.Text, f)
			if err != nil {
				t.Fatal(err)
			}
			all += text
		}
	}
	return all
}

func TestEachLooseningOfTheSampleIsFound(t *testing.T) {
	text, err := os.ReadFile("../../examples/billing.yaml")
	if err != nil {
		t.Fatal(err)
	}
	before := parsed(t, string(text))
	const shown, untold = true, false // whether a scenario can show it
	for _, c := range []struct {
		old, loosened string
		hasExample    bool
	}{
		{"support: [agent]", "support: [agent, intern]", shown},
		{"supervisor: [supervisor]", "supervisor: [supervisor, intern]", shown},
		{"    roles: [support]\n", "", shown},
		{"roles: [support]", "roles: [support, supervisor]", shown},
		{"      recheck: {tool: get_charge, args: {charge_id: args.charge_id}}\n", "", shown},
		{"amount, to]", "amount, to, memo]", shown},
		{"    fields: [charge_id, amount, to]\n", "", shown},
		{"store_credit]", "store_credit, cash]", shown},
		{", allow: [original_card, store_credit]", "", shown},
		{`charge.status == "settled" && `, "", shown},
		{`charge.status == "settled"`, `charge.status in ["settled", "open"]`, shown},
		{" && args.amount <= charge.amount", "", shown},
		{"max: 2000", "max: 2001", shown},
		{"args.amount > 500", "args.amount > 600", shown},
		{"args.amount > 500", "args.amount > 500 && args.to != 'store_credit'", shown},
		{"    approve: {when: args.amount > 500, by: supervisor}\n", "", shown},
		{"{irreversible: true}", "{writes: []}", shown},
		{"    needs: {record: refund, id: args.refund_id}\n", "", shown},
		{"tools:\n", "tools:\n  wipe: {writes: []}\n", shown},
		{"per: principal", "per: run", shown},
		{"window: 24h", "window: 1h", untold},
		{"      if_match: expected_version\n", "", untold},
		{"mask_after_empty: 3", "mask_after_empty: 4", untold},
		{"name: billing", "name: billing\nhandle_ttl: 1h", untold},
		{"name: billing", "name: billing\nenforce: false", untold},
		{"name: billing", "name: billing\nunlisted: pass", untold},
		{"name: billing", "name: billing\nmode: receipts", untold},
		{"name: billing", "name: other", untold},
		{"    fields:", "    repeatable: true\n    fields:", untold},
	} {
		after := parsed(t, strings.Replace(string(text), c.old, c.loosened, 1))
		if got := worst(compare.Policies(before, after)); got != compare.Laxer {
			t.Errorf("%q for %q is %s", c.loosened, c.old, got)
		}
		if c.hasExample && examples(t, before, after) == "" {
			t.Errorf("%q for %q has no example", c.loosened, c.old)
		}
		if got := worst(compare.Policies(after, before)); c.hasExample && got != compare.Stricter {
			t.Errorf("%q for %q is %s: %q", c.old, c.loosened, got, compare.Weakened(after, before))
		}
	}
}

func TestConditionsAreComparedByWhatTheyMean(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          compare.Verdict
	}{
		{"require: args.n <= 5", "require: '!(args.n > 5)'", compare.Same},
		{"require: args.n <= 5 && args.m == 'a'", "require: [\"args.m in ['a']\", 5 >= args.n]", compare.Same},
		{"require: args.n < 5", "require: args.n <= 4", compare.Stricter},
		{"require: args.n <= 4", "require: args.n < 5", compare.Laxer},
		{"require: args.n <= 5", "require: '!has(args.n) || args.n <= 5'", compare.Laxer},
		{"require: args.s.startsWith('a')", "require: args.s.startsWith( \"a\" ) && args.n > 1", compare.Stricter},
		{"require: args.s.startsWith('a')", "require: args.s.startsWith('ab')", compare.Unknown},
		{"confirm: args.n > 5", "confirm: true", compare.Stricter},
		{"confirm: true", "confirm: 'args.?force.orValue(false) != false'", compare.Laxer},
		{"confirm: args.n > 5", "require: args.n <= 5", compare.Stricter},
		{"limits: {max: 10, per: run, window: 1h}", "limits: {max: 5, per: principal, window: 30m}", compare.Stricter},
		{"limits: {max: 10, per: run, window: 1h}", "limits: {max: 6, per: run, window: 30m}", compare.Laxer},
		{"cases: [{name: a, when: args.k == 1}]", "cases: [{name: a, when: 'args.k in [1, 2]'}]", compare.Laxer},
		{"needs: {record: c, id: args.id, when: args.n > 9}\n    confirm: c == null",
			"needs: {record: c, id: args.id}\n    confirm: c == null",
			compare.Unknown},
		{"require: has(claims.ok)", "require: has(claims.ok)\n    needs: {record: c, as: claims, id: args.id}", compare.Unknown},
		{"stopped_if: text == 'a' || text == 'b'", "stopped_if: text == 'a'", compare.Stricter},
		{"stopped_if: text == 'a'", "stopped_if: text != 'b'", compare.Unknown},
		{"confirm: true", "cases: [{name: a, when: args.k == 1, confirm: true}]", compare.Stricter},
		{"cases: [{name: a, when: args.k > 1, confirm: true}, {name: b, when: true}]",
			"cases: [{name: b, when: true}, {name: a, when: args.k > 1, confirm: true}]", compare.Laxer},
	} {
		const head = "version: 1\ntools:\n  get: {reads: {record: c, id: result.id}}\n  pay:\n    writes: []\n    "
		if got := worst(compare.Policies(parsed(t, head+c.before), parsed(t, head+c.after))); got != c.want {
			t.Errorf("from %s to %s is %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestAToolThatIsLeftToPassUnlistedHasAnExample(t *testing.T) {
	const head = "version: 1\nunlisted: pass\ntools:\n  get: {reads: {record: c, id: result.id}}\n"
	listed := parsed(t, head+"  t: {writes: {record: c, id: args.id}}")
	if text := examples(t, listed, parsed(t, head)); !strings.Contains(text, `call: "t"`) {
		t.Error(text)
	}
}

// A key that is added to the language must be compared, or said here to guard nothing.
func TestNoPartOfAPolicyIsForgotten(t *testing.T) {
	for typ, names := range map[reflect.Type]string{
		reflect.TypeFor[policy.Policy](): `Name Nameless Receipts Shadow PassUnlisted HandleTTL ApprovalTTL Late Keep Shares Runs
			CutOffAfter Servers PassEnv Grants Tools Workflow Database
			| File Path Lines Text Presets Digest Under EvidenceArg Ceiling Wait KeepContents Command Roles Edition`,
		reflect.TypeFor[policy.Tool](): `Case When Cases Roles CaseRoles Irreversible Pin Effect Reads Needs Supplied Fields Allow
			Destination Require Limits Confirm ApproveWhen ApproveBy Steps NotAfter FailedIf StoppedIf InDoubtIf ActsWithin Idempotent
			Repeatable Undo MaskAfter Redact SQL | Name Line Preset Precedent Ceiling Arguments Nested`,
		reflect.TypeFor[policy.Need]():  "Kind Name Write When ID Replaces Recheck IfMatch MayCreate Renew Some | Consulted",
		reflect.TypeFor[policy.Read]():  "Kind When Each ID Version EmptyIf UnsureIf Amend Aliases Find Part | Repeated",
		reflect.TypeFor[policy.Limit](): "Key Sum Max PerRun Window | Words",
	} {
		for field := range typ.Fields() {
			if field.IsExported() && !slices.Contains(strings.Fields(names), field.Name) {
				t.Errorf("%s.%s is not compared", typ, field.Name)
			}
		}
	}
}

func TestAGuardThatCanNeverApplyIsFound(t *testing.T) {
	const get = "get: {reads: {record: r, id: result.id}}, "
	for tools, want := range map[string]string{
		"t: {cases: [{name: a, when: args.n > 1}, {name: b, when: args.n > 2}]}":               "t.b is a case that no call can fall in",
		"t: {require: [args.n > 10, args.n < 5]}":                                              "no call can meet",
		"t: {require: args.n <= 100, approve: {by: boss, when: args.n > 500}}":                 "never asks for an approval",
		"t: {confirm: args.n > 5 && args.n < 2}":                                               "never asks for a confirmation",
		"t: {confirm: 1 > 2}":                                                                  "never asks for a confirmation",
		"t: {fields: [a], require: args.n > 1}":                                                "no call can meet",
		"t: {destination: {value: args.to, allow: [x]}, require: args.to == 'z'}":              "no call can meet",
		"t: {roles: [bos]}":                                                                    `the role bos, which "roles" lacks`,
		"t: {roles: [boss], approve: {by: boss}}":                                              "can never be approved",
		"t: {require: args.n <= 600, roles: [spare], approve: {by: boss, when: args.n > 500}}": "",
		get + "t: {writes: {record: r, id: args.id}}}\n" +
			"workflow: {start: a, steps: [{from: a, tool: t, to: b}, {from: b, tool: get, to: a}]": "allows no read of a r before it",
		get + "t: {writes: {record: r, id: args.id}}}\n" +
			"workflow: {start: a, steps: [{from: a, tool: get, to: b}, {from: b, tool: t, to: a}]": "",
	} {
		dead := compare.Dead(parsed(t, "version: 1\nroles: {boss: [ann], spare: []}\ntools: {"+tools+"}"))
		if want == "" && dead != nil || want != "" && (len(dead) != 1 || !strings.Contains(dead[0].Text, want)) {
			t.Errorf("%s: got %v, want %q", tools, dead, want)
		}
	}
}
