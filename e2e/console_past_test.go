package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Looking back, the console gives whole answers, or says what they lack.

func TestConsoleLeadsFromEachCountToItsCalls(t *testing.T) {
	b, g := openConsole(t, billing+"enforce: false")
	g.finish(g.attempt("r", "refund", g.harnessRead("C0")), `{"result":"done"}`)
	g.finish(g.attempt("r", "refund", `{"charge_id":"C1"}`), `{"result":"done"}`)
	cancelled := g.attempt("r", "refund", `{"charge_id":"C2"}`).at("task", "call").text()
	g.run("cancel", cancelled)
	b.open("report")
	b.sees("#shadow", "refund\tmissing evidence\t2 of 3")
	b.sees("#totals", "4\ncalls\n2\nwould have been refused\n0\nwaited for a person\n1\nare still unknown")
	for i := range 10 {
		link := fmt.Sprintf(`document.querySelectorAll('#view a[href^="#history"]')[%d]`, i)
		b.counts("#totals", 1)
		count := b.evaluate(link + "?.textContent")
		if count == "undefined" {
			break
		}
		b.evaluate(link + ".click()")
		b.eventually(count+" calls", func() bool { return b.evaluate(`document.querySelectorAll("#calls article").length`) == count })
		b.evaluate("history.back()")
	}
	b.click(`#shadow a[href^="#history"]`)
	b.sees(of("#calls", cancelled, ""), "would be refused: missing evidence")

	g.has(g.do(http.StatusOK, g.operator, "GET /v1/shadow?since=1h", ""),
		`{"calls":4,"would_refuse":[{"tool":"refund","reason":"missing_evidence","calls":2,"of":3}]}`)
	g.contains(g.run("report", "--since", "today"), "4 calls. Would have been refused: 2. Waited for a person: 0. Still unknown: 1.")
}

func TestConsoleShowsWhatEachReloadChanged(t *testing.T) {
	b, g := openConsole(t, billing+limited+"wait: 0s")
	b.open("policy")
	for _, guard := range []string{"role: one of [support]", "limit: "} {
		b.sees("#coverage", guard)
	}
	b.sees("#coverage code", "args.charge_id")
	g.write("policy.yaml", strings.Replace(g.file("policy.yaml"), "max: 2000000", "max: 3000000", 1))
	g.do(http.StatusOK, g.operator, "POST /v1/reload", "")
	b.click("#refresh")
	b.sees("#reloads", "capped\nlaxer")
	g.do(http.StatusOK, g.operator, "GET /v1/reloads", "")
	g.do(http.StatusOK, g.operator, "GET /v1/coverage", "")

	g.run("approve", g.waiting("C1"), "--as", "approver")
	g.waiting("C2")
	b.open("report")
	b.sees("#waits", "approved\tapproval\t2\t1")
}

func TestConsoleSaysWhatAnArchiveOrAnErasureTook(t *testing.T) {
	b, g := openConsole(t, billing+"enforce: false")
	open, _ := g.unknown("C1")
	g.run("disable", "echo", "--note", "a drill")
	cut := time.Now().Add(time.Second).Truncate(time.Second)
	time.Sleep(time.Until(cut))
	g.run("enable", "echo", "--as", "sue")
	g.run("ledger", "archive", "--before", cut.Format(time.RFC3339), "old")
	for _, view := range []string{"acts", "report", "history"} {
		b.open(view)
		b.sees("#view .warning", "This is incomplete: the first")
		b.sees("#view .warning", "up to "+cut.UTC().Format(time.DateOnly))
	}
	g.write("all.jsonl", g.run("ledger", "export", "--archive", "old"))
	g.contains(g.run("acts", "--file", "all.jsonl"), "a drill")
	g.contains(g.run("report"), "These figures are incomplete")

	b.open("call/" + open)
	b.sees("#call", "Its attempt is among the archived events")
	b.click("[data-act=settle].stopped")
	b.confirm("not at the bank")
	b.open("acts?by=approver&kind=settled&since=1h")
	b.counts("#acts article", 1)
	b.sees("#acts", "approver settled "+open+" refund of agent as stopped")
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/acts?by=sue", ""), `{"acts":[{"kind":"enabled"}]}`)

	g.harnessRead("C9")
	g.run("ledger", "erase", "--principal", "agent", "--note", "a request")
	b.open("history?record=C9")
	b.sees("#view", "Calls whose contents were erased")
}

func TestConsoleFindsEveryAttemptOnARecord(t *testing.T) {
	b, g := openConsole(t, billing)
	const args = `{"charge_id":"C2"}`
	g.harnessRead("C2")
	g.finish(g.attempt("r", "get_charge", args), `{"error":"503"}`)
	g.attempt("r", "void_charge", args)
	g.run("halt")
	g.attempt("r", "get_charge", args)
	g.attempt("r", "get_charge", `{"charge_id":"C22"}`)
	for _, typed := range []string{"C2", "c2", "charge C2", "charge: C2", "charge:C2"} {
		b.open("acts")
		b.counts("#acts", 1)
		b.open("history?since=today&record=" + typed)
		b.counts("#calls article", 4)
	}
	b.enter("#search [name=until]", "0s\r")
	b.eventually("a fixed period in the address", func() bool { return strings.Contains(b.evaluate("location.hash"), "until=20") })
	if focus := b.evaluate("document.activeElement.name"); focus != "until" {
		t.Errorf("the focus went to %s", focus)
	}
	b.open("call/")
	b.sees("#view", "the address names no call")
}

func TestConsoleGoesBackToWhereTheReaderWas(t *testing.T) {
	b, g := openConsole(t, billing)
	perform(b, chromedp.EmulateViewport(360, 640))
	oldest := g.attempt("r", "unlisted", "{}").at("end", "call").text()
	for range 30 {
		g.attempt("r", "unlisted", "{}")
	}
	b.open("history")
	link := of("#calls", oldest, `a[href^="#call"]`)
	b.click(link)
	b.counts("#checks", 1)
	g.contains(b.evaluate("document.title"), "Call "+oldest)
	b.evaluate("history.back()")
	b.counts(link+":focus", 1)
	b.inView(link)
}

func TestConsoleExplainsARefusalAsWellAsTheAgentWasTold(t *testing.T) {
	b, g := openConsole(t, billing+"  narrow: {<<: *refund, fields: [charge_id]}\n"+
		"  ruled: {<<: *refund, require: {rule: args.amount < 5, else: Too much.}, limits: {sum: args.amount, max: 9, per: run}}\n"+
		"wait: 0s\nworkflow: {start: new, steps: [{from: new, tool: echo, to: informed}, {from: informed, tool: conditional, to: done}]}")
	explains := func(step doc, shown ...string) {
		t.Helper()
		b.open("call/" + step.at("end", "call").text())
		for _, text := range shown {
			b.sees("#view", text)
		}
	}
	with := func(member, charge string) string {
		return strings.Replace(g.harnessRead(charge), "{", "{"+member+",", 1)
	}
	explains(g.attempt("r", "conditional", g.harnessRead("C1")), "The steps from here are: echo")
	explains(g.attempt("r", "narrow", with(`"memo":1`, "C1")), `"memo" may not be set`)
	explains(g.attempt("r", "ruled", with(`"amount":"many"`, "C1")), "must be a number")
	if strings.Contains(b.text("#view"), "Too much") {
		t.Error("it quotes a rule that was not reached")
	}

	doubtful, _ := g.unknown("C2")
	explains(g.attempt("r", "refund", g.harnessRead("C2")), "an earlier write, call "+doubtful)
	b.sees("#causes", doubtful)
	if strings.Contains(b.text("#checks"), "no valid read") {
		t.Error("it blames the read")
	}

	args := g.harnessRead("C3")
	changed := g.finish(g.attempt("other", "get_charge", "{}"), `{"result":{"id":"C3","version":2}}`).at("end", "call").text()
	explains(g.attempt("r", "refund", args), "is out of date")
	b.counts("#causes article", 2)
	b.sees("#causes", changed)

	args = g.harnessRead("C4")
	request := g.attempt("r", "approved", args).at("end", "call").text()
	g.exits(1, "approve", request, "--as", "olga")
	g.run("reject", request, "--as", "approver", "--note", "fraud")
	explains(g.attempt("r", "approved", args), "approver rejected "+request, "fraud")
	b.open("call/" + request)
	b.click("[data-act=reconsider]")
	b.confirm()
	g.recorded(`{"kind":"reconsidered"}`)
	b.open("acts")
	b.sees("#acts", "olga was not allowed to approve "+request)

	g.run("disable", "refund", "--as", "dora", "--note", "the bank is down")
	explains(g.attempt("r", "refund", args), "dora disabled refund", "the bank is down")
	g.run("halt", "--as", "hal", "--note", "an incident")
	explains(g.attempt("r", "echo", "{}"), "hal halted", "an incident")
}

func TestTheGradersPageShowsWhatAWriteRestsOn(t *testing.T) {
	w := newWorld(t, "version: 1\ntools:\n  list: {reads: {record: charge, each: result, id: item.id}}\n"+
		"  refund: {writes: {record: charge, id: args.id}}")
	var charges []string
	for n := range 60 {
		charges = append(charges, fmt.Sprintf(`{"id":"C%d","memo":%q}`, n, strings.Repeat("x", 60)))
	}
	call := func(name, args, result string) string {
		return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":%[1]q,"type":"function","function":{"name":%[1]q,"arguments":%q}}]},`+
			`{"role":"tool","tool_call_id":%[1]q,"content":%[3]q}`, name, args, result)
	}
	run := `{"messages":[` + call("list", "{}", "["+strings.Join(charges, ",")+"]") + "," + call("refund", `{"id":"C55"}`, "done") + "," +
		strings.ReplaceAll(call("refund", `{"id":"unread"}`, "done"), `id":"refund"`, `id":"second"`) + "]}\n"
	w.write("runs.jsonl", strings.Repeat(run, 80))
	w.exits(1, "grade", "--policy", "policy.yaml", "--html", "report.html", "runs.jsonl")
	b := w.browser()
	b.visit("file://" + w.path("report.html") + "#r70c1")
	perform(b, chromedp.Reload())
	b.inView("#r70c1")
	w.contains(b.evaluate(`document.querySelector("#r70c1").textContent`), `"C55"`)
}
