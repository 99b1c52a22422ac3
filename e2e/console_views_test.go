package e2e_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// The console shows nothing old as current, and answers an operator's questions.

func TestConsoleMarksAnOutdatedRequest(t *testing.T) {
	b, g := openConsole(t, billing+"wait: 0s")
	g.run("--as", "approver", "reject", g.waiting("C1"), "--note", "ask the customer first")
	g.attempt("r", "approved", strings.Replace(g.harnessRead("C1"), "{", `{"amount":5,`, 1))
	for _, shown := range []string{"asked", "expires in", "rejected before", "ask the customer first", "The charge, as read"} {
		b.sees("#pending", shown)
	}
	b.counts("#pending .outdated", 0)
	g.finish(g.attempt("other", "get_charge", "{}"), `{"result":{"id":"C1","version":2,"amount":400,"status":"settled"}}`)
	b.sees("#pending", "Outdated: charge C1 had changed")
	b.sees("#pending", "amount: 900 → 400")
	b.click("#pending [data-act=approve]")
	b.sees("dialog", "amount: 900 → 400")
}

func TestConsoleSaysThatTheGateHasGone(t *testing.T) {
	b, g := openConsole(t, billing)
	g.attempt("r", "refund", g.harnessRead("C1"))
	b.sees("#open article", "running")
	g.ok(g.cmd.Process.Kill())
	_ = g.cmd.Wait()
	b.sees("#stale", "Out of date: the gate does not answer")
	b.sees("#open", "was running")
	b.click("#status [data-act=halt]")
	b.confirm()
	b.sees("#results", "It is not known whether this was done: Halt everything")
}

func TestConsolePagesAndSearches(t *testing.T) {
	b, g := openConsole(t, billing)
	g.harnessRead("oldest")
	g.attempt("elsewhere", "refund", `{"charge_id":"oldest"}`)
	const later = 2010
	for range later {
		g.attempt("r", "unlisted", "{}")
	}
	b.open("history")
	for seen := 0; seen+50 < later+2; seen += 50 {
		b.counts("#calls article", 50)
		top := b.text("#calls article")
		b.click("#older a")
		b.eventually("the next page", func() bool { return !slices.Contains([]string{top, "undefined"}, b.text("#calls article")) })
	}
	b.counts("#calls article", (later+2)%50)
	b.sees("#calls", "found charge oldest")
	b.counts("#older", 0)

	b.enter("#search [name=record]", "charge:oldest\r")
	b.counts("#calls article", 2)
	b.sees("#calls", "elsewhere")
	shared := b.evaluate("location.href") + "&outcome=refused"
	b.visit("about:blank")
	b.visit(shared)
	b.counts("#calls article", 1)
	b.enter("#search [name=since]", "soon\r")
	b.sees("#view", "This cannot be shown")
}

func TestConsoleGivesReasons(t *testing.T) {
	b, g := openConsole(t, billing+"  small: {<<: *refund, require: charge.amount < 100}\n  special: {roles: supervisor}")
	failed := g.finish(g.attempt("r", "refund", g.harnessRead("C1")), `{"error":"Declined: the card is closed"}`)
	for step, reason := range map[doc]string{
		failed: "the card is closed", g.attempt("r", "small", g.harnessRead("C2")): "charge.amount < 100",
		g.attempt("r", "special", "{}"): "needs one of the roles [supervisor]",
	} {
		call := step.at("end", "call").text()
		b.open("call/" + call)
		b.sees("#view", reason)
		g.do(http.StatusOK, g.operator, "GET /v1/calls/"+call, "")
	}
	b.open("call/c9999")
	b.sees("#view", "the ledger has no call c9999")
	if strings.Contains(b.text("#view"), "interlock ") {
		t.Error("the error names a command")
	}
}

func TestConsoleOfALocalLedger(t *testing.T) {
	w := newWorld(t, "")
	b := w.browser()
	w.run("demo") // into the folder that --state names
	b.visit(string(w.client(w.command("console", "--listen", "127.0.0.1:0", "--as", "operator")).next()))
	b.sees("#status", "operator")
	if address := b.evaluate("location.href"); strings.Contains(address, "ilk_") {
		t.Errorf("the token stays in %s", address)
	}
	b.open("history")
	b.sees("#calls", "wrong record: charge C2")
	b.sees("#calls", "compensation acknowledged")
}

var (
	screenshot = flag.String("screenshot", "", "write a picture of the console to this file")
	screens    = flag.String("screens", "", "write a picture of each of its screens, light and dark, to this folder")
)

// The README's picture: in this folder, go test -run Picture -screenshot ../docs/console.png
func TestPicture(t *testing.T) {
	w := newWorld(t, example(t, "billing.yaml")+"wait: 0s")
	b, g := w.browser(), w.serve()
	g.operator = w.token("supervisor", "--operator")
	// refund makes a call, runs its rechecks, and returns the step that follows.
	refund := func(run, read, id string, amount int) doc {
		row := `{"result":{"id":"` + read + `","version":3,"amount":900,"status":"settled"}}`
		post := func(path, body string) doc { return g.do(http.StatusOK, g.agent, "POST /v1/"+path, body) }
		step := post("runs/"+run+"/calls", `{"tool":"get_charge","arguments":{"charge_id":"`+read+`"}}`)
		handle := post("tasks/"+step.at("task", "id").text(), row).at("end", "evidence", "0", "handle")
		step = post("runs/"+run+"/calls",
			fmt.Sprintf(`{"tool":"refund","arguments":{"charge_id":%q,"amount":%d,"to":"original_card","evidence":[%s]}}`,
				id, amount, handle))
		if step.at("task", "recheck") != "" {
			step = post("tasks/"+step.at("task", "id").text(), row)
		}
		return step
	}
	w.run("--as", "supervisor", "cancel", refund("ticket-812", "C7", "C7", 120).at("task", "call").text())
	refund("ticket-813", "C4", "C4", 750)
	refund("ticket-814", "C1", "C2", 50)
	refused := refund("ticket-814", "C2", "C2", 950).at("end", "call").text()
	g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+refund("ticket-814", "C2", "C2", 50).at("task", "id").text(),
		`{"result":{"refund_id":"R-31"}}`)
	b.visit(g.url + "/#" + g.operator)
	b.sees("#latest", "wrong record: charge C2")
	b.sees("#pending", "a holder of supervisor")
	if *screenshot != "" {
		w.ok(os.WriteFile(*screenshot, perform(b, chromedp.CaptureScreenshot()), 0o644))
	}
	b.open("policy")
	b.sees("#workflow", "Proved: never refund after refund")
	if *screens != "" {
		b.photograph(*screens, "now", "history", "acts", "report", "access", "policy", "call/"+refused)
	}
}

func (b browser) photograph(folder string, views ...string) {
	for _, view := range views {
		b.open(view)
		time.Sleep(time.Second)
		for _, scheme := range []string{"light", "dark"} {
			b.evaluate(fmt.Sprintf("document.documentElement.style.colorScheme = %q", scheme))
			name, _, _ := strings.Cut(view, "/")
			b.ok(os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), perform(b, chromedp.CaptureScreenshot()), 0o644))
		}
	}
}
