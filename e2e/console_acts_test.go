package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/interlock-gate/interlock/core"
)

// An act in the console applies to exactly what the person was looking at.

func openConsole(t *testing.T, policy string) (browser, *site) {
	w := newWorld(t, policy)
	b, g := w.browser(), w.serve()
	b.logIn(g)
	return b, g
}

func (w *world) onlyEvent(like, want string) {
	w.Helper()
	w.recorded(like)
	if events := w.events(like); len(events) != 1 || !events[0].covers(want) {
		w.Fatalf("got %s, want only %s", events, want)
	}
}

func TestConsoleApprovesOnlyWhatWasSeen(t *testing.T) {
	b, g := openConsole(t, billing+"wait: 0s")
	first, second, third := g.waiting("C1"), g.waiting("C2"), g.waiting("C3")
	b.counts("#pending article", 3)
	b.doubleClick(of("#pending", first, "[data-act=approve]"))
	b.sees("dialog", "C1")
	b.confirm("as agreed")
	b.sees("#results", "Recorded: Approve "+first)
	g.onlyEvent(`{"kind":"approved"}`, `{"call":"`+first+`","by":"approver","note":"as agreed"}`)

	// The list shifts under the pointer. The dialog names the request that was hit.
	g.run("--as", "approver", "reject", first)
	b.counts("#pending article", 2)
	click := b.aim(of("#pending", second, "[data-act=approve]"))
	g.run("--as", "approver", "reject", second)
	b.counts("#pending article", 1)
	click(1)
	b.sees("#question", "Approve "+third)

	// The request changes behind the dialog, and the gate denies the act.
	g.finish(g.attempt("r", "refund", g.harnessRead("C3")), `{"result":"done"}`)
	b.confirm()
	b.sees("#results", "Not done: Approve "+third+". The reason: "+third+" is no longer as it was shown")
	g.onlyEvent(`{"kind":"approved"}`, `{"call":"`+first+`"}`)
}

func TestConsoleTakesADoubleClickForOneAct(t *testing.T) {
	b, g := openConsole(t, billing)
	g.run("disable", "refund")
	b.open("access")
	b.sees("#disabled", "refund")
	for _, act := range []struct{ button, kind, opposite string }{
		{"#roles [data-principal=other] [data-act=revoke]", "revoked", "granted"},
		{"#disabled [data-act=enable]", "enabled", "disabled"},
		{"#status [data-act=halt]", "halted", "resumed"},
	} {
		opposites := len(g.events(`{"kind":"` + act.opposite + `"}`))
		click := b.aim(act.button)
		click(1)
		click(2)
		b.confirm()
		b.counts(act.button, 0)
		click(2) // a slow second click, on what has taken the button's place
		b.counts("dialog", 0)
		g.onlyEvent(`{"kind":"`+act.kind+`"}`, `{"by":"approver"}`)
		if len(g.events(`{"kind":"`+act.opposite+`"}`)) != opposites {
			t.Errorf("%s was undone", act.kind)
		}
	}
	b.open("acts")
	b.sees("#acts", "approver revoked support, of other")
}

func TestConsoleCompensatesTheCallThatItShows(t *testing.T) {
	w := newWorld(t, billing)
	b, g := w.browser(), w.serveOnPuppets()
	refund := func(charge string) string {
		v := g.session()
		s := v.call("refund", v.read(charge))
		v.server.answer(v.server.next(), textResult("done"))
		return s.next().report().at("call").text()
	}
	call := refund("C1")
	b.logIn(g)
	b.click(of("#latest", call, `a[href="#call/`+call+`"]`))
	click := b.aim("[data-act=compensate]")
	refund("C2")
	click(1)
	for _, shown := range []string{"Compensate " + call + "?", "wrote charge C1", "The gate will send reverse"} {
		b.sees("dialog", shown)
	}
	b.confirm("the wrong card")
	g.own.answer(g.own.gets(`{"method":"server/discover"}`), `{"supportedVersions":["2026-07-28"]}`)
	g.own.answer(g.own.gets(`{"params":{"name":"reverse","arguments":{"id":"C1"}}}`), textResult("reversed"))
	b.sees("#results", "acknowledged")
	b.sees("#call", "the wrong card")
	b.open("now")
	b.sees("#latest", "reverses "+call)
	g.has(g.do(http.StatusConflict, g.operator, "GET /v1/calls/"+call+"/compensation", ""),
		`{"reason":"`+string(core.ReasonCompensated)+`"}`)
}

func TestConsoleWarnsOfUnknownNames(t *testing.T) {
	b, g := openConsole(t, billing)
	b.open("access")
	b.counts("#known-tool [value=refund]", 1)
	b.enter("#disable input", "refund \r")
	b.sees("dialog", `The policy has no tool "refund ". Did you mean "refund"?`)
	b.click("#no")
	b.enter("#grant [name=principal]", "other")
	b.enter("#grant [name=role]", "supervisr\r")
	b.sees("dialog", `The policy has no role "supervisr"`)
	b.click("#no")
	if acts := g.events(`{"by":"approver"}`); acts != nil {
		t.Errorf("going back did %s", acts)
	}
}

func TestConsoleAcknowledgesAContradiction(t *testing.T) {
	b, g := openConsole(t, billing)
	call, step := g.unknown("C1")
	b.click(of("#open", call, ".stopped"))
	b.confirm("not in the bank's log")
	g.recorded(`{"kind":"settled","target":"stopped"}`)
	g.finish(step, `{"result":"done"}`)
	b.sees("#open", "contradicts how it was settled")
	b.click("#open [data-act=acknowledge]")
	b.confirm("told finance")
	b.sees("#open", "Nothing is running or unknown")
	g.onlyEvent(`{"kind":"acknowledged"}`, `{"call":"`+call+`","by":"approver","note":"told finance"}`)
}

func TestConsoleSettlesSeveralCalls(t *testing.T) {
	b, g := openConsole(t, billing)
	first, _ := g.unknown("C1")
	second, _ := g.unknown("C2")
	b.counts("#open [type=checkbox]", 2)
	b.click("#bulk .all")
	later, _ := g.unknown("C3")
	b.counts("#open [type=checkbox]", 3)
	b.click("#bulk .stopped")
	b.sees("#question", "Settle 2 calls as stopped")
	b.confirm("the bank was down")
	for _, call := range []string{first, second} {
		g.recorded(`{"kind":"settled","target":"stopped","call":"` + call + `"}`)
	}
	b.counts("#open article", 1)
	b.sees("#open", later)
}

func TestConsoleKeepsTextAsTextAndOtherSitesOut(t *testing.T) {
	b, g := openConsole(t, billing+"wait: 0s\nworkflow: {start: '<i>new', steps: {from: '<i>new', tool: conditional, to: done}}")
	const markup = `<img src=x onerror=window.hacked=1>`
	call := g.attempt("r", "approved",
		strings.Replace(g.harnessRead(markup), "{", `{"n":9007199254740993,"to":"\u202egnp.exe",`, 1)).at("end", "call").text()
	for _, view := range [][]string{
		{"now", markup, "9007199254740993", `\u{202e}gnp.exe`, "a holder of supervisor"},
		{"history", "As of", markup}, {"call/" + call, "The checks", markup}, {"policy", "<i>new"},
	} {
		b.open(view[0])
		for _, shown := range view[1:] {
			b.sees("#view", shown)
		}
		if got := b.evaluate(`[window.hacked, document.querySelectorAll("img, i").length, document.cookie]`); got != ",0," {
			t.Errorf("in %s an agent's text became markup, or there is a cookie: %s", view[0], got)
		}
	}

	// Another site, in the same browser and tab, while the operator is logged in.
	other := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(out, `<!doctype html><form method=post action="%s/v1/acts/halt"><button>Win</button></form>`, g.url)
	}))
	defer other.Close()
	b.visit(other.URL)
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("button")))
	g.ok(err)
	b.sees("body", "this origin is not allowed")
	if g.events(`{"kind":"halted"}`) != nil {
		t.Error("another site halted the gate")
	}
}
