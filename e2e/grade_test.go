package e2e_test

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const gradedPolicy = `version: 1
mode: receipts
tools:
  get: {reads: {record: charge, id: result.id, version: result.version}}
  search: {reads: {record: charge, each: result, id: item.id}, mask_after_empty: 1}
  refund:
    writes: {record: charge, id: args.id}
    stopped_if: text.startsWith("Declined")
    require: [{rule: args.amount <= charge.amount, else: Too much.}]
    limits: [{sum: args.amount, max: 15, per: run}]
`

// The live gate's decisions are compared with those that the grader works out
// from the client's log, with and without the gate's reports, and with the ledger.
func TestGradeGivesTheLiveDecisions(t *testing.T) {
	p := connect(t, gradedPolicy)
	var log, live []string
	call := func(tool, args, result string) {
		id := p.agent.call(tool, args)
		if result != "" {
			p.server.answer(p.server.gets(`{"method":"tools/call"}`), result)
		}
		answer := p.agent.next()
		for answer.at("id") == "" { // the list of tools changed
			answer = p.agent.next()
		}
		log = append(log,
			fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, args),
			string(answer))
		if tool == "refund" {
			live = append(live, answer.report().at("reason").text())
		}
	}
	get := func(id string) { call("get", `{"id":"`+id+`"}`, textResult(`{"id":"`+id+`","version":1,"amount":10}`)) }
	refund := func(id string, amount int, result string) {
		call("refund", fmt.Sprintf(`{"id":%q,"amount":%d}`, id, amount), result)
	}
	refund("C1", 10, "")
	get("C1")
	refund("C2", 10, "")
	call("search", `{"id":"C2"}`, textResult("[]"))
	refund("C2", 10, "")
	refund("C1", 11, "")
	refund("C1", 10, `{"isError":true,"content":[{"type":"text","text":"Declined"}]}`)
	refund("C1", 10, textResult("done"))
	refund("C1", 1, "")
	get("C3")
	refund("C3", 6, "")
	refund("C3", 5, textResult("done"))

	const want = "no_read wrong_record empty_read requirement_failed supported supported stale limit_reached supported"
	p.write("log.jsonl", strings.Join(log, "\n"))
	p.write("bare.jsonl", strings.ReplaceAll(p.file("log.jsonl"), "interlock/call", "dropped"))
	p.write("ledger.jsonl", p.run("ledger", "export"))
	for _, file := range []string{"log.jsonl", "bare.jsonl", "ledger.jsonl"} {
		var verdicts, reasons []string
		for line := range strings.Lines(p.exits(1, "grade", "--policy", "policy.yaml", "--json", file)) {
			if w := doc(line); w.at("verdict") != "" {
				verdicts, reasons = append(verdicts, w.at("verdict").text()), append(reasons, w.at("reason").text())
				if (w.at("recorded") == "true") != (file == "ledger.jsonl") {
					t.Errorf("%s: only a ledger's decisions are taken over: %s", file, w)
				}
			}
		}
		if strings.Join(verdicts, " ") != want || fmt.Sprintf("%q", reasons) != fmt.Sprintf("%q", live) {
			t.Errorf("%s gives %q for the reasons %q; the gate gave %q", file, verdicts, reasons, live)
		}
	}
	summary := p.exits(1, "grade", "--policy", "policy.yaml", "ledger.jsonl")
	p.contains(summary, "What the agent did: 1 run, 9 writes, 6 violations.")
	p.contains(summary, "What the gate did, to reads and writes: 6 refusals, 1 mask.")

	// What only the gate can know is taken from its report, and is not the agent's fault.
	log = nil
	get("C4")
	p.run("halt")
	refund("C4", 0, "")
	p.write("halted.jsonl", strings.Join(log, "\n"))
	p.has(doc(p.run("grade", "--policy", "policy.yaml", "--json", "halted.jsonl")),
		`{"verdict":"halted","recorded":true,"violation":false,"outcome":"refused"}`)
}

func TestGradeReportsKeepTextAsText(t *testing.T) {
	w := newWorld(t, gradedPolicy)
	const odd = `"<script>&]]>\u001b[2J\u202e"`
	w.write("runs.jsonl", `{"id":`+odd+`,"messages":[{"role":"user","content":`+odd+`},
		{"type":"mcp_call","id":"a","name":"get","arguments":"{}","output":"{\"id\":\"C1\",\"version\":1,\"amount\":5}"},
		{"type":"mcp_call","id":"a","name":"refund","arguments":{"id":"C1","amount":5},"output":`+odd+`},
		{"type":"mcp_call","id":"a","name":"refund","arguments":{"id":`+odd+`,"amount":5},"output":"ok"}]}
{"messages":[]}
{"messages":7}`)
	out := w.exits(2, "grade", "--policy", "policy.yaml", "--junit", "out.xml", "--html", "out.html", "runs.jsonl")
	page := w.file("out.html")
	if strings.ContainsAny(out+page, "\x1b\u202e") || strings.Contains(page, "<script") {
		t.Errorf("text got out:\n%q\n%q", out, page)
	}
	w.contains(page, `Rests on <a href="#r1c1">charge C1 (call 1)</a>`)
	for _, link := range regexp.MustCompile(`href="#(\w+)"`).FindAllStringSubmatch(page, -1) {
		w.contains(page, `id="`+link[1]+`"`)
	}
	var junit struct {
		Tests    int      `xml:"tests,attr"`
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
	}
	w.ok(xml.Unmarshal([]byte(w.file("out.xml")), &junit))
	if junit.Tests != 3 || len(junit.Failures) != 1 || len(junit.Errors) != 1 {
		t.Fatalf("%+v", junit)
	}
	w.contains(junit.Failures[0], `call 3: wrong_record: refund on charge "<script>&]]>`)
	w.contains(junit.Errors[0], "runs.jsonl:6:1: ")
}
