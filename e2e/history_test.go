package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// lists checks what `calls` prints for some flags, as "tool outcome" for each call.
func (w *world) lists(want string, flags ...string) {
	w.Helper()
	var got []string
	for line := range strings.Lines(w.run(append([]string{"calls", "--json"}, flags...)...)) {
		got = append(got, doc(line).at("tool").text()+" "+doc(line).at("outcome").text())
	}
	if strings.Join(got, ", ") != want {
		w.Errorf("%q: got %q, want %q", flags, got, want)
	}
}

// follow starts a command that prints lines until it is interrupted.
func (w *world) follow(args ...string) *peer { return w.client(w.command(append(args, "--follow")...)) }

func TestQuestionsToTheHistory(t *testing.T) {
	g := newWorld(t, billing).serve()
	other := g.token("other")
	task := g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"refund","arguments":`+g.harnessRead("C1")+`}`).at("task",
		"id").text()
	g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+task, `{"result":"done"}`)
	time.Sleep(2 * time.Millisecond)
	middle := time.Now().Format(time.RFC3339Nano)
	g.do(http.StatusOK, other, "POST /v1/runs/chat%201/calls", `{"tool":"refund","arguments":{"charge_id":"C2"}}`)
	g.harnessRead("C2")

	const read, paid, refused = "get_charge executed", "refund executed", "refund refused"
	g.lists(read+", "+paid, "--until", middle)
	g.lists(refused+", "+read, "--since", middle)
	g.lists(refused+", "+read, "--last", "2", "--since", "1d")
	g.lists(refused, "--run", "chat 1")
	g.lists(refused, "--run", "billing/other/chat%201")
	g.lists(refused, "--principal", "other")
	g.lists(paid+", "+refused, "--tool", "refund")
	g.lists(read+", "+paid, "--record", "C1")
	g.lists(refused+", "+read, "--record", "charge:C2")
	g.lists(paid, "--outcome", "executed", "--tool", "refund", "--last", "5")
	g.lists(paid, "--compensable", "--record", "C1")
	g.lists("", "--compensable", "--record", "C2")
	g.lists("", "--until", "2001-01-01")
	g.contains(g.exits(2, "calls", "--since", "03/04/2026"), "is no time")
	g.contains(g.exits(2, "calls", "--outcome", "done"), "is no outcome")

	var kinds []string
	for line := range strings.Lines(g.run("ledger", "export", "--record", "C1", "--tool", "refund")) {
		kinds = append(kinds, doc(line).at("kind").text())
	}
	g.contains("["+strings.Join(kinds, " ")+"]", "[attempted dispatched ended]")
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/ledger?outcome=refused", ""), `{"kind":"refused","principal":"other"}`)

	newer := g.has(g.do(http.StatusOK, g.operator, "GET /v1/timeline?last=1&tool=refund", ""), `{"calls":[{"outcome":"refused"}]}`)
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/timeline?last=1&tool=refund&before="+newer.at("next").text(), ""),
		`{"calls":[{"outcome":"executed"}],"next":null}`)
	for _, bad := range []string{"last=0", "before=x", "since=x"} {
		g.do(http.StatusBadRequest, g.operator, "GET /v1/timeline?"+bad, "")
	}

	calls, events := g.follow("calls", "--json", "--principal", "other"), g.follow("ledger", "export", "--outcome", "refused")
	for _, tool := range []string{"refund", "unlisted"} {
		calls.gets(`{"tool":"` + tool + `","outcome":"refused"}`)
		events.gets(`{"tool":"` + tool + `","kind":"refused"}`)
		g.do(http.StatusOK, other, "POST /v1/runs/r/calls", `{"tool":"unlisted"}`)
	}
}

func TestACallShowsWhoActedOnIt(t *testing.T) {
	g := newWorld(t, billing+"wait: 0s").serve()
	ask := func(args string) doc {
		return g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"approved","arguments":`+args+`}`)
	}
	act := func(name string, call doc, more string) {
		g.do(http.StatusOK, g.operator, "POST /v1/acts/"+name, fmt.Sprintf(`{"call":%s%s}`, call, more))
	}
	act("reject", ask(g.harnessRead("C1")).at("end", "call"), "")
	args := g.harnessRead("C2")
	act("approve", ask(args).at("end", "call"), "")
	repeat := ask(args).at("task", "call")
	act("cancel", repeat, "")
	g.has(doc(g.run("calls", "--json", "--unknown")), `{"approved_by":"approver"}`)
	act("settle", repeat, `,"target":"stopped","note":"asked the bank"`)
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/timeline?tool=approved", ""),
		`{"calls":[{"rejected_by":"approver"},{"approved_by":"approver"},`+
			`{"approved_by":"approver","settled_by":"approver","target":"stopped","note":"asked the bank"}]}`)
	g.contains(g.run("calls", "--last", "1"), "approver approved, approver settled")
	g.recorded(`{"kind":"token_created","principal":"agent","person":"requester"}`)
}

func TestWhatIsOpenSurvivesARotationAndAnArchive(t *testing.T) {
	w := newWorld(t, billing+"  once: {writes: [], limits: [{max: 1, per: principal}]}\nwait: 0s")
	w.verify = []string{"--archive", "old", "--checkpoint", "checkpoint", "--key", "state/key.pub"}
	g := w.serve()
	call := func(tool, args string) doc {
		return g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", fmt.Sprintf(`{"tool":%q,"arguments":%s}`, tool, args))
	}
	g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+call("once", "{}").at("task", "id").text(), `{"result":1}`)
	doubted := call("refund", g.harnessRead("C1")).at("task", "call").text()
	w.run("cancel", doubted)
	waiting, unspent := g.harnessRead("C2"), g.harnessRead("C3")
	request := call("approved", waiting).at("end", "call").text()
	w.run("grant", "second", "supervisor")
	w.write("checkpoint", w.run("ledger", "checkpoint"))
	w.run("key", "rotate")
	w.contains(w.run("ledger", "archive", "--before", "2100-01-01", "old"), "wrote old/events-000000000001-")

	w.ok(g.cmd.Process.Signal(os.Interrupt))
	w.ok(g.cmd.Wait())
	agent := g.agent
	g = w.serve()
	g.agent = agent
	w.has(call("once", "{}"), `{"end":{"reason":"limit_reached"}}`)
	w.has(doc(w.run("calls", "--json", "--unknown")), `{"args":{"charge_id":"C1"},"blocking":true}`)
	w.has(doc(w.run("calls", "--json", "--pending")), `{"records":{"charge":{"id":"C2"}}}`)
	w.run("approve", request, "--as", "second")
	w.has(call("approved", waiting), `{"task":{}}`)
	w.has(call("refund", unspent), `{"task":{}}`)
	w.run("settle", doubted, "--target", "stopped", "--note", "asked the bank")
	w.contains(w.run("calls"), "events are archived, and were not searched")
	w.contains(w.run("ledger", "verify", "--checkpoint", "checkpoint"), "They follow the signed base")
	w.write("export", w.run("ledger", "export", "--checkpoint", "checkpoint"))
	w.run("ledger", "verify", "--file", "export", "--key", "state/key.pub", "--checkpoint", "checkpoint")
	w.contains(w.exits(1, "ledger", "verify", "--archive", "state"), "is missing")
}
