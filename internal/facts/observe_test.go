package facts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

type answer = facts.Answer

var picture = []value.Raw{value.Raw(`{"type":"image","data":"AAAA"}`)}

func TestAnAnswerThatHoldsNothingIsEmpty(t *testing.T) {
	w := newWorld(t, `cat: {reads: {record: file, id: args.path}}
  own: {reads: {record: file, id: args.path, empty_if: failed}}
  put: {writes: [], reads: {record: file, id: args.path}}
  rm: {writes: [], reads: {record: file, id: args.path, empty_if: true}}`)
	read := func(tool string, a answer) string { return summary(w.derive(tool, `{"path":"f"}`).Observe(a)) }
	for _, nothing := range []string{"", " \n", "null", "[]", "{}", `""`, `{"data":[],"next":null,"a":{"b":" "}}`} {
		equal(t, read("cat", answer{Text: nothing}), "executed -f empty")
		equal(t, read("own", answer{Text: nothing}), "executed f")
		equal(t, read("put", answer{Text: nothing}), "executed empty")
		equal(t, read("cat", answer{Text: nothing, Failed: true}), "error")
	}
	equal(t, read("cat", answer{Structured: value.Raw(`{"content":""}`)}), "executed -f empty")
	for _, something := range []answer{
		{Text: "0"}, {Text: "false"}, {Text: `{"n":0}`}, {Text: "[null]"}, {Text: "words"}, {Text: "{} {}"}, {Other: picture},
		{Structured: value.Raw("{}"), Text: "words"}, {Structured: value.Raw("{}"), Text: "1"},
		{Structured: value.Raw("1")}, {Structured: value.Raw("null"), Text: "1"},
	} {
		equal(t, read("cat", something), "executed f")
	}
	equal(t, read("own", answer{Failed: true}), "error -f empty")
	equal(t, read("rm", answer{}), "executed -f empty")
}

func TestWhatAnAnswerIsEvidenceFor(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: r, id: result.id, version: result.v}, failed_if: 'text.startsWith("Error")'}
  list: {reads: {record: r, each: result.rows, id: item.id}}
  names: {reads: {record: r, each: result, id: args.id}}
  cat: {reads: {record: r, id: args.path, when: "!has(args.head)", empty_if: 'text.startsWith("ENOENT")'}}
  both: {reads: [{record: r, id: result.a, empty_if: '!has(result.a)'}, {record: r, id: result.b, empty_if: '!has(result.b)'}]}
  pair: {reads: [{record: r, id: args.id, empty_if: true}, {record: r, id: result.b}]}
  named: {reads: {record: r, id: result.id, aliases: result.also}}
  dry: {writes: {record: r, id: args.id, when: "!has(args.dry)"},
    reads: [{record: r, id: result.a, when: has(args.dry)}, {record: r, id: result.b}]}`)
	for _, c := range []struct {
		tool, args string
		answer     answer
		want       string
	}{
		{"get", `{"id":"A"}`, answer{Text: `{"id":"B","v":3}`}, "executed B"},
		{"get", `{}`, answer{Text: `{"id":42.0,"v":3}`}, "executed 42"},
		{"get", `{}`, answer{Structured: value.Raw("null"), Text: `{"id":1,"v":3}`}, "executed 1"},
		{"get", `{}`, answer{Text: `{"id":null,"v":3}`}, "executed empty"},
		{"get", `{}`, answer{Text: `{"id":"  ","v":3}`}, "executed empty"},
		{"get", `{}`, answer{Text: `{"v":3}`}, "executed empty"},
		{"get", `{}`, answer{Text: `{"id":"A"}`}, "executed empty trouble"},
		{"get", `{}`, answer{Text: `{"id":[],"v":3}`}, "executed empty trouble"},
		{"get", `{}`, answer{Text: "{\"id\":\"A\xff\",\"v\":3}"}, "executed empty trouble"},
		{"get", `{}`, answer{Text: `{"id":"A","v":1} and more`}, "executed empty"},
		{"get", `{}`, answer{Text: `{"id":"A","v":1}`, Failed: true}, "error"},
		{"get", `{}`, answer{Text: `Error: no`}, "error"},
		{"list", `{}`, answer{Text: `{"rows":[{"id":1},{},{"id":"2"}]}`}, "executed 1 2"},
		{"list", `{}`, answer{Text: `{"rows":[],"n":0}`}, "executed empty"},
		{"list", `{}`, answer{Text: `{"rows":null,"n":0}`}, "executed empty"},
		{"list", `{}`, answer{Text: `{"n":0}`}, "executed empty"},
		{"names", `{"id":1}`, answer{Text: `[]`}, "executed empty"},
		{"cat", `{"path":"f"}`, answer{}, "executed f"},
		{"cat", `{"path":"f","head":5}`, answer{Text: "some"}, "executed"},
		{"cat", `{"path":"f"}`, answer{Text: "ENOENT", Failed: true}, "error -f empty"},
		{"cat", `{"path":"f"}`, answer{Text: "ENOENT", Failed: true, Known: core.ReplyStopped}, "stopped -f empty"},
		{"cat", `{"path":"f"}`, answer{Text: "ENOENT", Failed: true, Known: core.ReplyStopped, Lost: true}, "stopped"},
		{"cat", `{"path":"f"}`, answer{Text: "ENOENT", Failed: true, Known: core.ReplyDoubt}, "doubt"},
		{"both", `{}`, answer{Text: `{"a":1}`}, "executed 1"},
		{"both", `{}`, answer{Text: `{"b":2}`}, "executed 2"},
		{"both", `{}`, answer{Text: `{"a":1}`, Failed: true}, "error"},
		{"named", `{}`, answer{Text: `{"id":1,"also":["a",1,null," "]}`}, "executed 1 a=1"},
		{"named", `{}`, answer{Text: `{"id":1,"also":"a"}`}, "executed 1 a=1"},
		{"pair", `{"id":1}`, answer{Text: `{"n":0}`}, "executed -1 empty"},
		{"named", `{}`, answer{Text: `{"id":1}`}, "executed 1"},
		{"dry", `{"id":1}`, answer{Text: `{"a":1,"b":2}`}, "executed 2"},
		{"dry", `{"dry":1}`, answer{Text: `{"a":1,"b":2}`}, "executed 1"},
	} {
		if got := summary(w.derive(c.tool, c.args).Observe(c.answer)); got != c.want {
			t.Errorf("%s %s answered %+v: got %q, want %q", c.tool, c.args, c.answer, got, c.want)
		}
	}
	missing := w.derive("cat", `{"path":"f"}`).Observe(answer{Text: "ENOENT"})
	equal(t, missing.Found[0].Name.Shown(), "f")
	cmd := missing.Command(3)
	equal(t, fmt.Sprint(cmd.Op, cmd.Call, cmd.Reply, cmd.Empty, len(cmd.Found)), "answerc3executedtrue 1")

	for n, trouble := range map[int]string{facts.MaxFound: "", facts.MaxFound + 1: "only the first 10000 records are evidence"} {
		reading := w.derive("list", "{}").Observe(answer{Text: `{"rows":[` + strings.Repeat(`{"id":1},`, n-1) + `{"id":1}]}`})
		equal(t, fmt.Sprint(len(reading.Found), reading.Trouble), fmt.Sprint(facts.MaxFound, trouble))
	}
}

// Each key that takes an expression is tried with one that fails, and with one of the wrong type.
func TestEveryExpressionOfAnAnswerFailsClosed(t *testing.T) {
	for keys, want := range map[string]string{
		"reads: {record: r, id: args.id, when: @}":                                                      "executed",
		"reads: {record: r, id: args.id, empty_if: @}":                                                  "executed empty trouble",
		"reads: {record: r, id: @}":                                                                     "executed empty trouble",
		"reads: {record: r, id: item, each: @}":                                                         "executed empty trouble",
		"reads: {record: r, id: args.id, version: @}":                                                   "executed empty trouble",
		"reads: {record: r, id: args.id, amend: @}":                                                     "executed empty trouble",
		"reads: {record: r, id: args.id, aliases: @}":                                                   "executed 1 trouble",
		"writes: [], failed_if: @, stopped_if: true, reads: {record: r, id: args.id, empty_if: failed}": "error trouble",
		"writes: [], failed_if: true, stopped_if: @":                                                    "error trouble",
		"writes: [], failed_if: true, in_doubt_if: @, stopped_if: true":                                 "doubt trouble",
	} {
		for _, broken := range []string{"dyn(1 / 0)", "args.fraction"} {
			r := newWorld(t, "t: {"+strings.Replace(keys, "@", broken, 1)+"}").derive("t", `{"id":1,"fraction":0.5}`)
			if broken == "args.fraction" && strings.Contains(keys, "version") { // which may be any number
				r = newWorld(t, "t: {"+strings.Replace(keys, "@", broken, 1)+"}").derive("t", `{"id":1,"fraction":true}`)
			}
			reading := r.Observe(answer{Text: `{"a":1}`})
			if summary(reading) != want || reading.Trouble != "" && reading.Trouble != "`"+broken+"` could not be evaluated on the answer" {
				t.Errorf("%s with %s: got %q (%s), want %q", keys, broken, summary(reading), reading.Trouble, want)
			}
		}
	}
	amended := newWorld(t, "t: {reads: {record: r, id: args.id, amend: {a: 2}}}").derive("t", `{"id":1}`)
	equal(t, summary(amended.Observe(answer{Text: "no object"})), "executed empty trouble")
}

func TestOnlyRulesOnTheAnswerNeedItsContent(t *testing.T) {
	for keys, want := range map[string]bool{
		"":                             false,
		"failed_if: failed":            true,
		"stopped_if: failed":           true,
		"in_doubt_if: failed":          true,
		"reads: {record: r, id: text}": true,
	} {
		equal(t, newWorld(t, "t: {writes: [], "+keys+"}").derive("t", "{}").NeedsContent(), want)
	}
}

func TestTheDefaultVersionCoversTheWholeAnswer(t *testing.T) {
	read := newWorld(t, "cat: {reads: {record: file, id: args.path, amend: {seen: now}}}").derive("cat", `{"path":"f"}`)
	seen := map[core.Version]answer{}
	for _, a := range []answer{
		{Text: `{"a":1}`}, {Text: `{"a":2}`}, {Text: `{"a":1}`, Other: picture},
		{Text: `{"a":1}`, Other: []value.Raw{value.Raw(`{"type":"image","data":"BBBB"}`)}},
		{Structured: value.Raw(`{"a":1}`), Text: "one"}, {Structured: value.Raw(`{"a":1}`), Text: "two"},
		{Structured: value.Raw(`{"a":1}`), Text: `{"a":2}`},
	} {
		x := read.Observe(a).Found[0]
		if other, taken := seen[x.Sighting.Version]; taken {
			t.Errorf("%+v has the version of %+v", a, other)
		}
		seen[x.Sighting.Version] = a
		equal(t, x.Content.Body.(map[string]any)["seen"], any("2027-01-15T08:00:00Z"))
	}
}

func TestAmendingLeavesTheResultAsItWas(t *testing.T) {
	w := newWorld(t, "t: {reads: [{record: a, id: result.id, amend: {id: 2}}, {record: b, id: result.id}]}")
	equal(t, summary(w.call("t", "{}", `{"id":1}`)), "executed 1 1")
}

func TestIdsThatLookLikeSecretsStayDistinctAndUsable(t *testing.T) {
	w := newWorld(t, "cat: {reads: {record: file, id: args.path}}\n  put: {writes: {record: file, id: args.path}}")
	for _, path := range []string{"/srv/dev_productionconfiguration.txt", strings.Repeat("x", 512), strings.Repeat("x", 513)} {
		x := w.call("cat", `{"path":"`+path+`"}`, "text").Found[0]
		label := string(x.Sighting.Record.ID)
		equal(t, string(x.Name.Shown()) == path, len(path) <= 512)
		equal(t, string(x.Name.Shown()) == label, len(path) >= 512)
		if _, e := w.attempt("put", `{"path":"`+label+`"}`); label != path && e.Reason != core.ReasonMissingEvidence {
			t.Errorf("the read of %.40s lets %.60s be written", path, label)
		}
	}
	longest := "ev_" + strings.Repeat("x", 509)
	equal(t, string(w.call("cat", `{"path":"`+longest+`"}`, "text").Found[0].Name.Shown()), longest)
}

func TestARecheckMustShowAbsence(t *testing.T) {
	const put = "put: {writes: {record: row, id: args.id, may_create: true, recheck: {tool: get, " +
		"args: {id: args.ask}}}, require: [row == null]}\n  "
	for _, c := range []struct {
		reads, args string
		answer      answer
		want        string
	}{
		{"{record: row, id: result.id}", `"ask":1`, answer{Text: "{}"}, "admitted"},
		{"{record: row, id: result.id}", `"ask":1`, answer{Text: "Notice\n{\"id\":1}"}, "recheck_failed 1"},
		{"{record: row, id: result.id}", `"ask":1`, answer{Text: `{"data":{"id":1}}`}, "recheck_failed 1"},
		{"{record: row, id: result.id}", `"ask":1`, answer{Text: `{"id":2}`}, "recheck_failed 1"},
		{"{record: row, id: result.id}", `"ask":1`, answer{Text: `{"id":1}`}, "missing_evidence 1"},
		{"{record: row, id: result.id}", `"ask":1`, answer{Failed: true}, "recheck_failed 1"},
		{"{record: row, id: result.id}", `"ask":1`, answer{Known: core.ReplyDoubt}, "recheck_failed 1"},
		{"{record: row, id: result.id, empty_if: failed}", `"ask":1`, answer{Failed: true}, "admitted"},
		{"{record: row, id: result.id, empty_if: failed}", `"ask":1`, answer{Text: "{}"}, "recheck_failed 1"},
		{"{record: row, id: args.id}", `"ask":1`, answer{}, "admitted"},
		{"{record: row, id: args.id}", `"ask":2`, answer{}, "recheck_failed 1"},
		{"{record: row, id: args.id, when: args.id == 2}", `"ask":1`, answer{}, "recheck_failed 1"},
		{"{record: row, id: args.id.key}", `"ask":{"KEY":1}`, answer{}, "recheck_failed 1"},
		{"[{record: other, id: args.id, empty_if: false}, {record: row, id: result.id}]", `"ask":1`, answer{}, "admitted"},
		{
			"[{record: row, id: args.id, empty_if: true}, {record: row, id: result.id}]",
			`"ask":1`, answer{Text: `{"id":1}`}, "missing_evidence 1",
		},
		{"{record: row, id: args.id, when: now.getFullYear() > 2000, empty_if: now.getFullYear() > 2000}", `"ask":1`, answer{}, "admitted"},
	} {
		w := newWorld(t, put+"get: {reads: "+c.reads+"}")
		w.target = func(*facts.Call) answer { return c.answer }
		t.Run(c.reads, func(t *testing.T) { w.T = t; w.verdict("put", `{"id":1,`+c.args+`}`, c.want) })
	}
}

func TestTheRechecksOfACall(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: row, id: result.id, version: result.v}}
  put:
    writes: [{record: row, id: args.a, recheck: &r {tool: get, args: {id: id}}}, {record: row, as: b, id: args.b, recheck: *r, renew: true}]
    needs: [{record: row, as: c, id: args.c, recheck: *r}, {record: row, as: d, id: args.a}]
    require: [row.fresh, '!d.fresh']`)
	w.request.Claims, w.request.Reported = value.Raw("{}"), true
	plan := func(args string) (all string) {
		for _, r := range w.derive("put", args).Rechecks {
			q := r.Read.Request
			all += fmt.Sprintf("%s %s %t; ", q.Origin.Tool, string(q.Args), r.Renews)
			equal(t, fmt.Sprint(q.Origin.Run, string(q.Claims), q.Reported), "run{}true")
		}
		return all
	}
	equal(t, plan(`{"a":1,"b":2,"c":3}`), `get {"id":1} false; get {"id":2} true; get {"id":3} false; `)
	equal(t, plan(`{"a":1,"b":1,"c":1}`), `get {"id":1} true; `)
	equal(t, plan(`{"a":1,"b":2,"c":1}`), `get {"id":1} false; get {"id":2} true; `)

	// Rules see a record as it was rechecked, but only under the name that has the recheck.
	w.call("get", "{}", `{"id":1,"v":1,"fresh":false}`)
	w.input.Rechecked = []facts.Found{{Content: facts.Content{Body: map[string]any{"fresh": true}}}}
	w.input.Rechecked[0].Sighting = core.Sighting{Record: core.Record{Policy: "p", Kind: "row", ID: "1"}, Version: core.Version{Value: "1"}}
	equal(t, w.facts("put", `{"a":1,"b":1,"c":1}`).Unmet, false)
	w.input.Rechecked[0].Sighting.Version.Value = ""
	gone := w.derive("put", `{"a":1,"b":1,"c":1}`)
	equal(t, fmt.Sprint(gone.Command(core.OpProceed, 1).Facts.Unmet, said(gone)), "true")
}

func TestARecheckIsMadeOnlyOfTheOperationThatThePolicyMeant(t *testing.T) {
	w := newWorld(t, `multi:
    cases:
      - {name: get, when: args.op == "get", reads: {record: row, id: result.id}}
      - {name: purge, when: args.op == "purge", writes: []}
  put: {writes: {record: row, id: args.id, recheck: {tool: multi, args: {op: args.via}}}}
  own: {writes: {record: row, id: args.id, recheck: {tool: multi, args: {op: '"get"', known: row != null}}}}`)
	equal(t, w.derive("put", `{"id":1,"via":"get"}`).Rechecks[0].Read.Request.Reported, false)
	for _, c := range []struct{ tool, args, want string }{
		{"put", `{"id":1,"via":"purge"}`, ""},
		{"put", `{"id":1}`, "recheck_failed"},
		{"own", `{"id":1}`, "recheck_failed"}, // a record that was not read is not null
	} {
		r := w.derive(c.tool, c.args)
		reason, _, _ := strings.Cut(said(r), "|")
		equal(t, r.Rechecks[0].Read, nil)
		equal(t, reason, c.want)
	}
}

func TestARecheckSeesItsOwnRecordOrNothing(t *testing.T) {
	w := newWorld(t, `list: {reads: {record: row, each: result, id: item.id, when: args.all}}
  put: {writes: {record: row, id: args.id, recheck: {tool: list, args: {all: args.all}}}}`)
	for args, want := range map[string]string{`{"id":1,"all":true}`: "1 true", `{"id":1,"all":false}`: " false"} {
		found, ok := w.derive("put", args).Rechecks[0].Saw(answer{Text: `[{"id":2},{"id":1}]`})
		equal(t, fmt.Sprint(found.Sighting.Record.ID, " ", ok), want)
	}
}

func TestAJSONStringIsTextAndAnyOtherValueIsStructured(t *testing.T) {
	text, object := facts.JSONAnswer(value.Raw(`"a"`)), facts.JSONAnswer(value.Raw(`{}`))
	equal(t, text.Text+string(text.Structured)+" "+object.Text+string(object.Structured), "a {}{}")
}
