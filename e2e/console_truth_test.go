package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-gate/interlock/internal/pgtest"
)

// After an act, the console says what became of it, and offers only what can be done.

const limited = "  capped: {<<: *refund, approve: {by: supervisor}, limits: {sum: args.amount, max: 2000000, per: run}}\n"

func TestConsoleSaysWhatBecameOfAnApprovedCallOverMCP(t *testing.T) {
	for _, store := range []string{"SQLite", "PostgreSQL"} {
		t.Run(store, func(t *testing.T) {
			w := newWorld(t, billing+limited)
			if store == "PostgreSQL" {
				w.ledger = append(w.ledger, "--ledger", pgtest.Database(t))
			}
			b, g := w.browser(), w.serveOnPuppets()
			b.logIn(g)
			v := g.session()
			args := []string{v.read("C1"), v.read("C2")}
			var calls []string
			for i := range args {
				v.call("capped", strings.Replace(args[i], "{", `{"amount":1500000,`, 1))
				b.counts("#pending article", i+1)
				calls = append(calls, b.evaluate(`document.querySelector("#pending article:last-child").dataset.call`))
			}
			b.sees("#pending", "The policy asks for an approval of every such call")

			b.click(of("#pending", calls[0], "[data-act=approve]"))
			b.confirm("as agreed")
			b.sees("#results", calls[0]+" was sent, and has no answer yet")
			v.server.answer(v.server.next(), textResult("done"))
			b.sees("#results .good", calls[0]+" was sent, and executed")

			b.click(of("#pending", calls[1], "[data-act=approve]"))
			b.confirm()
			b.sees("#results .bad", calls[1]+" was not sent: limit reached. capped would pass its limit")
			b.sees("#pending .refusal", "limit reached")
			b.sees("#pending", "Nothing was sent")
			b.open("call/" + calls[1])
			b.sees("#checks", "takes 1500000 of 2000000")
			b.sees("#checks", "1500000 of 2000000 was already used")
		})
	}
}

func TestConsoleFollowsARepeat(t *testing.T) {
	b, g := openConsole(t, billing+"  both: {<<: *refund, confirm: true, approve: {by: supervisor}}\nwait: 0s")
	args := g.harnessRead("C1")
	request := g.attempt("r", "both", args).at("end", "call").text()
	b.sees("#pending .bar", "You, approver, cannot confirm it: only requester can")
	b.counts("#pending [data-act=confirm]", 0)
	g.run("confirm", request, "--as", "requester")
	b.sees("#pending", "confirmed by requester")
	b.click("#pending [data-act=approve]")
	b.enter("dialog [name=note]", "ticket 7")
	b.counts("#yes:enabled", 1)
	b.enter("#yes", kb.Enter+kb.Enter)
	b.sees("#results", "Nothing has been sent yet: it waits for the agent to repeat it")
	b.counts("dialog", 0)
	repeat := g.finish(g.attempt("r", "both", args), `{"result":"done"}`).at("end", "call").text()
	b.sees("#results", repeat+" was sent, and executed")
	b.open("call/" + repeat)
	b.sees("#grounds", "approver approved "+request)
	b.sees("#grounds", "ticket 7")
	b.open("call/" + request)
	b.sees("#call", "asked for confirmation")
	b.sees("#repeats", repeat)

	b.open("now")
	outdated := g.waiting("C2")
	g.finish(g.attempt("other", "get_charge", "{}"), `{"result":{"id":"C2","version":2}}`)
	b.sees("#pending", "that is a new request")
	b.click("#pending [data-act=approve]")
	b.confirm()
	b.sees("#results", "Recorded: Approve "+outdated)
	changed := g.finish(g.attempt("r", "get_charge", "{}"), `{"result":{"id":"C2","version":2}}`).at("end", "evidence", "0", "handle")
	g.attempt("r", "approved", `{"charge_id":"C2","evidence":[`+string(changed)+`]}`)
	b.sees("#results .bad", "Its repeat opened a new request")
}

func TestConsoleOffersNoActToWhoeverCannotDoIt(t *testing.T) {
	w := newWorld(t, billing+"wait: 0s")
	b, g := w.browser(), w.serve()
	g.waiting("C1")
	start := func(listen string) *peer { return w.client(w.command("console", "--listen", listen, "--as", "olga")) }
	first := start("127.0.0.1:0")
	link := string(first.next())
	b.visit(link)
	b.sees("#pending", "You, olga, cannot approve it: it takes the role supervisor")
	b.sees("#pending", "interlock console --as NAME")
	b.counts("#pending button", 0)

	w.ok(first.cmd.Process.Kill())
	_ = first.cmd.Wait()
	start(strings.Split(link, "/")[2]).next()
	b.sees("#login-error", "Log in again: a valid bearer token is needed; open the link that interlock console printed")
}

func TestConsoleResumesOnlyTheHaltThatItShowed(t *testing.T) {
	b, g := openConsole(t, billing)
	g.run("halt", "--as", "ann", "--note", "first incident")
	b.sees("#halt", "ann halted")
	b.click("#status [data-act=resume]")
	b.sees("dialog", "first incident")
	g.contains(g.run("resume"), "after the halt by ann")
	g.run("halt", "--as", "bob", "--note", "SECOND incident")
	b.confirm()
	b.sees("#results", "Not done: Resume. The reason: the halt is no longer as it was shown")
	b.sees("#halt", "SECOND incident")
	b.click("#status [data-act=resume]")
	b.confirm()
	b.sees("#results", "Done: Resume")
}

func TestConsoleShowsTheNewestNoticeOnAPhone(t *testing.T) {
	b, g := openConsole(t, billing+"wait: 0s")
	perform(b, chromedp.EmulateViewport(360, 640))
	call := g.waiting("C1")
	b.counts("#pending [data-act=reject]", 1)
	if b.evaluate(`new Set([...document.querySelectorAll("#pending button")].map((node) => node.offsetTop)).size`) != "1" {
		t.Error("Approve and Reject are on different lines")
	}
	g.ok(g.cmd.Process.Kill())
	_ = g.cmd.Wait()
	b.sees("#stale", "Out of date")
	for _, act := range []string{
		"#pending [data-act=approve]", "#pending [data-act=reject]", "#pending [data-act=approve]", "[data-act=halt]",
	} {
		b.evaluate(fmt.Sprintf("document.querySelector(%q).click()", act))
		b.confirm()
	}
	b.sees("#results .notice", "It is not known whether this was done: Halt everything")
	b.sees("#results", "Reject "+call)
	b.inView("#results .notice")
	b.evaluate("results.scrollTop = 9999")
	b.inView("#stale")
	b.evaluate(`[...document.querySelectorAll("#status button")].at(-1).click()`)
	b.counts("#results .notice", 0)
}

func TestConsoleKeepsANoteWholeOrSaysWhyNot(t *testing.T) {
	b, g := openConsole(t, billing)
	call, _ := g.unknown("C1")
	b.click(of("#open", call, ".stopped"))
	complaint := func(note string) string {
		return b.evaluate(fmt.Sprintf(`((input) => {
			input.value = %q;
			input.dispatchEvent(new Event("input"));
			return input.validationMessage;
		})(document.querySelector("dialog [name=note]"))`, note))
	}
	g.contains(complaint("  "), "Spaces are no note")
	g.contains(complaint(strings.Repeat("確", 6000)), "the most is 16384")
	note := strings.Repeat("確認した。", 400) + "TICKET-4711"
	complaint(note)
	b.confirm()
	b.open("acts")
	b.sees("#acts", note)
	g.do(http.StatusBadRequest, g.operator, "POST /v1/acts/halt", `{"note":"`+strings.Repeat("x", 16385)+`"}`)
}

func TestConsoleIsHonestAboutWhatItCannotSendOrKnow(t *testing.T) {
	w := newWorld(t, billing+"ceiling: 10m")
	b, g := w.browser(), w.serve()
	b.logIn(g)
	call := g.finish(g.attempt("r", "refund", g.harnessRead("C1")), `{"result":"done"}`).at("end", "call").text()
	b.open("call/" + call)
	b.click("[data-act=compensate]")
	b.sees("dialog", "This gate has no server, so it cannot send it")
	g.run("halt")
	b.confirm()
	b.sees("#results", "Not done: Compensate "+call+". The reason: the gate is halted")
	b.counts("[data-act=compensate]", 0)
	g.run("resume")

	g.run("grant", "agent ", "supervisr")
	b.open("access")
	b.sees("#roles", `"agent "`)
	b.sees("#roles .strange", "not in the policy")
	b.click("#roles [data-act=reset]")
	b.confirm()
	b.counts("#roles .strange", 0)

	g.attempt("r", "refund", g.harnessRead("C2"))
	g.ok(g.cmd.Process.Kill())
	_ = g.cmd.Wait()
	b.logIn(w.serve())
	b.evaluate("Date.now = ((now) => () => now() - 600000)(Date.now)")
	b.sees("#open", "A gate has started since this call began")
	b.sees("#open time", "ago")
}

func TestConsoleShowsACommandWithItsDangerAndUndoesIt(t *testing.T) {
	w := newProject(t)
	s, b := w.session("codex", "1", "--for", "ann"), w.browser()
	b.visit(string(w.client(w.command("console", "--listen", "127.0.0.1:0", "--as", "ann")).next()))
	describe := func(description, script string) string {
		return strings.Replace(shellCommand(script), "{", fmt.Sprintf(`{"description":%q,`, description), 1)
	}
	script := "cat > /dev/null <<'END'\n" + strings.Repeat("a \"quoted\" line\n", 40) + "END\nrm -rf \"$PWD/drafts\""
	s.ask("Bash", describe("Clean the build", script))
	b.sees("#pending mark", `rm -rf "$PWD/drafts"`)
	b.sees("#pending pre.text", "a \"quoted\" line\na \"quoted\" line")
	b.click("#pending [data-act=confirm]")
	b.sees("dialog .why", `rm -rf "$PWD/drafts" would destroy 1 file`)
	b.inView("dialog .why")
	b.confirm()
	b.sees("#results", "it waits for the agent to repeat it")
	s.admitted("Bash", describe("Remove the drafts (confirmed)", script))
	w.user(script)
	s.answer("")
	b.sees("#results", "was sent, and executed")

	b.click("#results a")
	b.click("[data-act=undo]")
	b.sees("dialog", "Restores "+w.path("drafts/one"))
	b.confirm()
	b.sees("#results", "takes this back")
	w.contains(w.file("drafts/one"), "draft")

	b.open("now")
	s.held("git push --force", "must confirm")
	b.click("#pending [data-act=reject]")
	b.confirm("not on main")
	b.counts("#pending article", 0)
	s.held("git push --force", "not on main")
	s.held("terraform destroy", "must confirm")
	b.sees("#pending", "terraform destroy")
	b.counts("#pending .warning", 0)
	w.session("codex", "2", "--for", "ann").held("git push --force", "must confirm")
	b.sees("#pending .warning", "git push --force")
}
