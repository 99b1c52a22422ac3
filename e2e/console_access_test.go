package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Who can use the console: logins, phones, keyboards and screen readers.

func TestConsoleRecoversFromABadToken(t *testing.T) {
	w := newWorld(t, billing)
	b, g := w.browser(), w.serve()
	b.visit(g.url)
	for token, why := range map[string]string{
		g.operator + "\u200b": "U+200B", g.agent: "needs an operator's token", "ilk_none": "That token was not accepted",
	} {
		b.counts("#login:not([hidden])", 1)
		b.evaluate(fmt.Sprintf("token.value = %q", token)) // as a paste does
		b.enter("#token", "\r")
		b.sees("#login-error", why)
	}
	b.logIn(g)
	g.do(http.StatusNotFound, "", "GET /v1/signin", "")
}

func TestConsoleSignsInWithOpenIDConnect(t *testing.T) {
	w := newWorld(t, billing)
	npm(t, ".bin/mcp-server-filesystem")
	provider := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e",
		`import { startProvider } from "./provider.js"; console.log((await startProvider({ after() {} })).issuer);`)
	provider.Dir = "../examples/node"
	out, err := provider.StdoutPipe()
	w.ok(err)
	w.ok(provider.Start())
	t.Cleanup(func() { _ = provider.Wait() })
	var issuer string
	for lines := w.newPeer(out, nil); !strings.HasPrefix(issuer, "http://"); {
		issuer = string(lines.next())
		if issuer == "" {
			t.Fatal("the provider did not start")
		}
	}
	g := w.serve("--oidc-issuer", issuer, "--oidc-client", "console", "--oidc-client-scope", "openid")
	g.do(http.StatusOK, "", "GET /v1/signin", "")
	g.do(http.StatusBadGateway, "", "POST /v1/signin", `{"code":"made up","verifier":"v"}`)
	signIn := func(user string) browser {
		b := w.browser()
		b.visit(g.url + "/#access")
		b.counts("#sign-in:not([hidden])", 1)
		for _, step := range []chromedp.Action[chromedp.Void]{
			chromedp.Click(chromedp.CSS("#sign-in")), chromedp.SendKeys(chromedp.CSS("[name=login]"), user+"\tany\r"),
			chromedp.Click(chromedp.CSS("[value=consent] ~ button")),
		} {
			_, err := chromedp.RunResponse(b.ctx, step)
			w.ok(err)
		}
		return b
	}
	signIn("clerk").sees("#login-error", "does not give you the role interlock:operator")
	b := signIn("boss")
	b.sees("#status", "boss")
	b.sees("#roles", "support")
	if b.evaluate("location.search") != "" {
		t.Error("the code stays in the address")
	}
	b.visit(g.url + "/?code=stolen&state=other")
	b.sees("#status", "boss")
}

func TestConsoleWorksFromTheKeyboard(t *testing.T) {
	b, g := openConsole(t, billing+"wait: 0s")
	first, second := g.waiting("C1"), g.waiting("C2")
	b.counts("#pending article", 2)
	tabTo := func(selector string) {
		b.eventually("the focus on "+selector, func() bool {
			perform(b, chromedp.KeyEvent(kb.Tab))
			return b.evaluate(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true"
		})
	}
	approve := of("#pending", second, "[data-act=approve]")
	tabTo(approve)
	g.run("--as", "approver", "reject", first)
	g.finish(g.attempt("other", "get_charge", "{}"), `{"result":{"id":"C2","version":2}}`)
	b.sees("#pending", "Outdated") // so it was drawn anew
	b.counts(approve+":focus", 1)
	perform(b, chromedp.KeyEvent(kb.Enter))
	b.counts("#yes:enabled", 1)
	tabTo("#yes")
	perform(b, chromedp.KeyEvent(kb.Enter))
	g.onlyEvent(`{"kind":"approved"}`, `{"call":"`+second+`"}`)
}

func TestConsoleIsAccessibleOnADeskAndAPhone(t *testing.T) {
	npm(t, ".bin/mcp-server-filesystem")
	axe, err := os.ReadFile(modules + "/axe-core/axe.min.js")
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, billing+"wait: 0s\nworkflow: {start: new, steps: {from: new, tool: conditional, to: done}}")
	b, g := w.browser(), w.serve()
	call := g.waiting(strings.Repeat("long", 30))
	g.unknown("C2")
	g.unknown("C3")
	g.attempt("r", "refund", `{"charge_id":"C4"}`)
	b.visit(g.url)
	perform(b, chromedp.Evaluate[chromedp.Void](string(axe)))
	check := func(view string) {
		for _, width := range []int64{1240, 360} {
			perform(b, chromedp.EmulateViewport(width, 800))
			faults := perform(b, chromedp.Evaluate[[]string](`axe.run().then(({ violations }) => [
				...violations.filter((v) => ["serious", "critical"].includes(v.impact))
					.map((v) => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary),
				...(document.documentElement.scrollWidth > innerWidth ? ["the page is wider than the screen"] : []),
				...[...document.querySelectorAll("a, button, select, input:not([type=checkbox]), .tick")]
					.filter((node) => innerWidth < 600 && node.checkVisibility() && Math.min(node.offsetWidth, node.offsetHeight) < 44)
					.map((node) => "under 44 px: " + node.outerHTML),
			])`, chromedp.EvalAwaitPromise))
			if len(faults) > 0 {
				t.Errorf("%s, %d px wide:\n%s", view, width, strings.Join(faults, "\n"))
			}
		}
	}
	b.sees("#login", "Log in")
	check("the login")
	b.enter("#token", g.operator+"\r")
	for _, view := range [][2]string{
		{"history", "#calls"}, {"acts", "#acts"}, {"access", "#roles article:first-child"},
		{"report", "#totals"}, {"policy", "#coverage"}, {"call/" + call, "#checks"}, {"now", "#pending article"},
	} {
		b.open(view[0])
		b.counts(view[1], 1)
		check(view[0])
	}
	b.click("#pending [data-act=approve]")
	b.counts("#yes:enabled", 1)
	check("a dialog")
}
