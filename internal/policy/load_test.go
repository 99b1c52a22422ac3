package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
)

const reader = "version: 1\ntools:\n  get: {reads: {record: charge, id: result.id}}\n"

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "the policy is empty"},
		{"tools: {}", `"version"`},
		{"version: 2", "p:1:10: this program reads version 1"},
		{"version: 1\ntols: {}", `p:2:1: unknown key "tols"; did you mean "tools"?`},
		{"version: 1\nceiling: 30", "p:2:10:"},
		{"version: 1\nmode: receipt", `"receipts"`},
		{"version: 1\nenforce: maybe", "p:2:10:"},
		{"version: 1\nmode: handles\nmode: receipts", "p:3:1:"},
		{"version: 1\ntools:\n\tget: {}", "spaces, not tabs"},
		{"version: 1\n---\nversion: 1", "a second YAML document"},
		{"version: 1\nservers: {a: {command: node x.js}}", "write it as a list"},
		{
			reader + "  put: {writes: {record: chrage, id: args.id}}",
			`p:4:26: no tool reads a record of kind "chrage", so put could never run; did you mean "charge"?`,
		},
		{reader + "  put: {writes: {record: charge, id: arg.id}}", `"arg" is not known here; did you mean "args"?`},
		{reader + "  put: {writes: {record: charge, id: args.id, if_match: v}}", `"if_match" needs the target's own version`},
		{reader + "  put: {writes: {record: charge, id: args.id, may_create: true}}", "recheck"},
		{reader + "  put: {writes: {record: charge, id: args.id, recheck: {tool: put}}}", `"put" does not read a record of kind "charge"`},
		{reader + "  put: {writes: {record: charge, id: args.id}, redact: id}", "is redacted"},
		{reader + "  put: {require: ['size(args)']}", "where true or false is needed"},
		{reader + "  put:\n    confirm: !has(args.x)", "put the expression in quotes"},
		{reader + "  put:\n    require: ! args.force", "p:5:14: YAML reads a leading ! as a tag"},
		{reader + "  put: {require: [true, ! args.force]}", "p:4:25: YAML reads a leading !"},
		{reader + "  put:\n    confirm: &a\n      ! (args.a)", "p:5:14: YAML reads a leading !"},
		{reader + "  put:\n    confirm: !!args.a in [true]", "YAML reads a leading !"},
		{"\ufeffversion: 1\r\ntools: {é: {confirm: ! args.a}}", "p:2:22: YAML reads a leading !"},
		{reader + "  put:\n    require: >\n      args.a // the first\n      && args.b", "the // comment takes in the next one"},
		{reader + "  put: {needs: {record: charge, id: args.id, when: charge.open}}", "this condition depends on a record"},
		{
			reader + "  put: {needs: {record: charge, id: args.id}, writes: {record: charge, as: b, id: args.b, when: charge.open}}",
			`"charge" is not known here`,
		},
		{reader + "  put: {writes: {record: charge, id: args.id, renew: true}}", `"renew" needs a "recheck"`},
		{reader + "  put: {cases: []}", "with no case"},
		{reader + "  put: {cases: [{name: a}]}", `"when" is missing`},
		{reader + "  put: {cases: [{name: a, when: true}, {name: a, when: true}]}", `two cases are named "a"`},
		{reader + "  put: {cases: [{name: a, when: true}]}\n  put.a: {}", "both a tool and a case"},
		{reader + "  put: {stopped_if: true, cases: [{name: a, when: true}]}", `"stopped_if" applies to a write`},
		{reader + "  put: {acts_within: 1s, cases: [{name: a, when: true, writes: [], acts_within: 2s}]}", "not in both"},
		{reader + "  put: {approve: {by: a}, cases: [{name: a, when: true, approve: {by: b}}]}", "a call has one approver"},
		{reader + "  put: {ceiling: 1h}", "ceiling"},
		{reader + "  put: {writes: [], limits: {max: -1, per: run}}", "p:4:35:"},
		{reader + "workflow: {start: a, steps: [{from: a, tool: got, to: b}]}", `did you mean "get"?`},
		{"version: 1\n#" + strings.Repeat("x", policy.MaxSize), "at most 1 MiB"},
	} {
		if _, err := policy.Parse("p", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.90q\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestRulesThatYAMLLeavesAloneLoad(t *testing.T) {
	for _, rule := range []string{
		`"! args.a"`, "!!str args.a", "args.a != 1 // one line", `args.a == "http://x"` + "\n      && args.b",
		"|\n      ! args.a // first\n      && args.b",
	} {
		if _, err := policy.Parse("p", []byte(reader+"  put:\n    require: "+rule)); err != nil {
			t.Errorf("%q: %v", rule, err)
		}
	}
}

func TestWhichReadsTheGateAsksAbout(t *testing.T) {
	for read, want := range map[string]bool{
		"id: args.id":                   true,
		"each: args.ids, id: item":      true,
		"id: result.id":                 false,
		"id: text":                      false,
		"each: result, id: item":        false,
		"find: [id], id: id":            false,
		"id: args.id, empty_if: failed": false,
	} {
		p, err := policy.Parse("p.yaml", []byte("version: 1\ntools: {get: {reads: {record: r, "+read+"}}}"))
		if err != nil || p.Tools["get"].Reads[0].TrustsArguments() != want {
			t.Errorf("%s: got %v, want %t", read, err, want)
		}
	}
}

func TestWhatIsFoundNeedsARecheck(t *testing.T) {
	const list = "version: 1\ntools:\n  list: {reads: {record: r, find: id, id: id}}\n  "
	for tool, want := range map[string]string{
		"put: {writes: {record: r, id: args.id}}":                                                        `needs a "recheck"`,
		"put: {writes: {record: r, id: args.id, may_create: true, recheck: {tool: list, repeat: true}}}": `has no read to repeat`,
		"all: {reads: {record: r, find: id, each: result, id: id}}":                                      `in place of "each"`,
	} {
		if _, err := policy.Parse("p.yaml", []byte(list+tool)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", tool, err, want)
		}
	}
}

func TestARuleWithoutElseIsPutInWords(t *testing.T) {
	for rule, want := range map[string]string{
		"args.amount <= row.amount":                  "amount must be at most the row's amount.",
		`args.to in ["a", "b"] && !args.force`:       `to must be one of "a", "b", and force must be false.`,
		`has(args.note) || row.state != "closed"`:    `note must be given, or the row's state must not be "closed".`,
		`args.path.startsWith("/tmp/")`:              `path must start with "/tmp/".`,
		"args.a && (args.b || args.c)":               "it depends on a, b, c.",
		"args.items.all(x, x.n > 0) && row.open":     "it depends on items.",
		`row.tags.exists(tag, tag.startsWith("ok"))`: "is not met. Tell the user.",
	} {
		text := "version: 1\ntools:\n  get: {reads: {record: row, id: result.id}}\n  put:\n" +
			"    writes: {record: row, id: args.id}\n    require: '" + rule + "'"
		p, err := policy.Parse("p.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Tools["put"].Require[0].Message; !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func TestAliasesCannotMultiplyTheWork(t *testing.T) {
	text := "version: 1\ntools:\n  t:\n    require:\n      - rule: &a0 [1, 1]\n"
	for n := range 40 {
		text += fmt.Sprintf("      - rule: &a%d [*a%d, *a%[2]d]\n", n+1, n)
	}
	if _, err := policy.Parse("p", []byte(text)); err == nil || !strings.Contains(err.Error(), "aliases") {
		t.Errorf("got %.300v", err)
	}
}

func examples(t testing.TB) map[string]string {
	files, _ := filepath.Glob("../../examples/*.yaml")
	presets, _ := filepath.Glob("preset/*.yaml")
	files = append(slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, ".test.yaml") }), presets...)
	texts := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts[file] = string(text)
	}
	if len(texts) < 3 {
		t.Fatal("the examples are missing")
	}
	return texts
}

func TestAPolicyIsTheSameHoweverItWasSaved(t *testing.T) {
	summary := func(text string) string {
		p, err := policy.Parse("p", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		out, _ := json.Marshal([]any{p.Name, p.Grants, p.Tools, p.Workflow, p.Arguments()})
		return strings.Join(strings.Fields(strings.ReplaceAll(string(out), `\n`, " ")), " ") // an expression's own blank lines do not count
	}
	for file, clean := range examples(t) {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for how, saved := range map[string]string{
			"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": wide,
			"blank lines": "\n" + strings.ReplaceAll(clean, "\n", "  \n\n"),
			"markers":     "---\n" + clean + "---\n", "no last line end": strings.TrimSpace(clean),
		} {
			if summary(saved) != summary(clean) {
				t.Errorf("%s differs with %s", file, how)
			}
		}
	}
}

func TestTheSchemaTakesTheExamplesAndNoTypo(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("policy.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var document map[string]any
		return errors.Join(yaml.Unmarshal([]byte(text), &document), schema.Validate(document))
	}
	for file, text := range examples(t) {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	if validate(reader+"  put: {wirtes: []}") == nil {
		t.Error("the schema takes an unknown key")
	}
}

func TestWorkflowClaims(t *testing.T) {
	const head = "version: 1\ntools: {look: {}, pay: {}, undo: {}, free: {}}\nworkflow:\n  start: s\n  steps:\n" +
		"    - {from: s, tool: look, to: a}\n    - {from: a, tool: pay, to: b}\n    - {from: island, tool: undo, to: s}\n"
	p, err := policy.Parse("p", []byte(head+"  never: [{tool: pay, before: look}, {tool: pay, after: pay}]"))
	if err != nil {
		t.Fatal(err)
	}
	states, tools := p.Workflow.Unreachable()
	if len(p.Workflow.Proved) != 2 || !slices.Equal(states, []string{"island"}) || len(tools) != 1 || tools[0] != "undo" {
		t.Errorf("proved %q, with %q and %q unreachable", p.Workflow.Proved, states, tools)
	}
	for tail, path := range map[string]string{
		"    - {from: b, tool: look, to: s}\n    - {from: b, tool: undo, to: a}\n" +
			"  never: {tool: pay, after: pay}": "s -[look]-> a -[pay]-> b -[undo]-> a -[pay]-> b",
		"  never: {tool: free, before: look}": "s -[free]-> s",
	} {
		_, err := policy.Parse("p", []byte(head+tail))
		problems, _ := errors.AsType[policy.Problems](err)
		if len(problems) != 1 || !problems[0].Finding || !strings.HasSuffix(problems[0].Message, "broken by: "+path) {
			t.Errorf("got %v, want the path %s", err, path)
		}
	}
}

// A policy either loads, and can then be applied to any call, or is refused with a reason.
func FuzzLoad(f *testing.F) {
	for _, text := range examples(f) {
		f.Add(text, `{"path":"a","charge_id":1,"amount":0.1}`)
	}
	f.Fuzz(func(t *testing.T, text, args string) {
		p, err := policy.Parse("p", []byte(text))
		if (p == nil) == (err == nil) || err != nil && err.Error() == "" {
			t.Fatalf("got %v and %v", p, err)
		} else if err != nil {
			return
		}
		for name := range p.Tools {
			call := facts.Parse(p, facts.Request{Origin: core.Origin{Tool: name}, Args: []byte(args)},
				handle.MAC(func(string, []byte) []byte {
					return make([]byte, 32)
				}))
			derived := call.Derive(facts.Input{})
			derived.Observe(facts.Answer{Text: args})
			if derived.Command(core.OpAttempt, 1).Facts.Fault == "" && !json.Valid(derived.Outbound()) {
				t.Errorf("%s would be sent %q", name, derived.Outbound())
			}
		}
	})
}

func TestAPastedPolicyNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1\ntools:\n\tget: {}\n":     "line 3: YAML is indented with spaces",
		"# a\nversion:\u00a01\nname: a\n":     "line 2: replace the no-break space",
		"```yaml\nversion: 1\nname: a\n```\n": "line 1: remove the Markdown fence",
	} {
		if _, err := policy.Parse("p.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
