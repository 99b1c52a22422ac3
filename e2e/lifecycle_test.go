package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestTheClientCancels(t *testing.T) {
	p := connect(t, billing)
	for _, start := range []func() doc{
		func() doc { return p.agent.ask("resources/read", "{}") },
		func() doc { return p.agent.call("refund", p.read(`"C1"`)) },
	} {
		id := start()
		request := p.server.next()
		p.agent.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id)
		p.server.gets(`{"method":"notifications/cancelled","params":{"requestId":` + string(request.at("id")) + `}}`)
		p.server.answer(request, `{"isError":true,"content":[{"type":"text","text":"Declined: cancelled"}]}`)
		p.quiet() // the protocol forbids an answer
	}
	p.recorded(`{"kind":"ended","outcome":"aborted","reason":"cancelled","target":"unknown"}`)
	p.recorded(`{"kind":"settled","target":"stopped"}`)
}

func TestAnOperatorInAnotherProcessAbortsACall(t *testing.T) {
	p := connect(t, billing)
	p.agent.call("refund", p.read(`"C1"`))
	request := p.server.next()
	p.contains(p.run("calls", "--running"), "charge C1")
	p.contains(p.run("revoke", "agent", "support", "--as", "operator"), "refund by agent: outcome aborted, target unknown")
	p.server.gets(`{"method":"notifications/cancelled"}`)
	p.agent.gets(`{"method":"notifications/tools/list_changed"}`)
	call := p.ended(p.agent.next(), "aborted unknown revoked").report().at("call").text()
	p.contains(p.run("settle", call, "--target", "stopped", "--note", "asked the bank"), "outcome aborted, target stopped")
	p.server.answer(request, textResult("done"))
	p.recorded(`{"kind":"settled","target":"executed","contradicts":true}`)
	p.contains(p.run("calls", "--unknown"), "contradicts the settlement")
	p.contains(p.run("acknowledge", call, "--note", "told finance"), "acknowledged")
	if listed := p.run("calls", "--unknown"); strings.Contains(listed, call+" ") {
		t.Errorf("the warning stays: %s", listed)
	}
	p.exits(1, "acknowledge", call)

	compensation := p.command("compensate", call)
	var out strings.Builder
	compensation.Stdout = &out
	p.ok(compensation.Start())
	p.server.answer(p.server.gets(`{"params":{"name":"reverse","arguments":{"id":"C1"}}}`), textResult("reversed"))
	p.ok(compensation.Wait())
	p.contains(out.String(), "compensation acknowledged, target executed")
	p.contains(p.exits(1, "compensate", call), "already acknowledged")
}

func TestProgressDoesNotExtendTheCeiling(t *testing.T) {
	p := connect(t, billing+"  slow: {<<: *refund, ceiling: 2s}\nlate: 1s")
	p.agent.ask("tools/call", `{"name":"slow","_meta":{"progressToken":1},"arguments":`+p.read(`"C1"`)+`}`)
	p.server.next()
	var answer doc
	p.eventually("the ceiling", func() bool {
		p.server.send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`)
		answer = p.agent.next()
		return answer.at("id") != ""
	})
	p.ended(answer, "timed_out unknown ceiling")
	p.server.gets(`{"method":"notifications/cancelled"}`) // once "late" is over
}

func TestABrokenConnectionIsUnknownAndNothingIsSentAgain(t *testing.T) {
	p := connect(t, billing)
	p.agent.ask("logging/setLevel", `{"level":"debug"}`)
	p.server.answer(p.server.next(), "{}")
	p.agent.next()
	p.agent.call("refund", p.read(`"C1"`))
	p.server.next()
	p.server.out.Close()
	p.contains(string(p.ended(p.agent.next(), "failed unknown upstream")), "exit status 3")

	p.server = p.accept()
	p.server.answer(p.server.gets(`{"method":"initialize","params":{"clientInfo":{"name":"c"}}}`), hello)
	p.server.gets(`{"method":"notifications/initialized"}`)
	p.server.gets(`{"method":"logging/setLevel"}`)
	p.agent.gets(`{"method":"notifications/tools/list_changed"}`)
	p.contains(string(p.refuses("refund", p.read(`"C1"`), "record_in_doubt")), "interlock settle")
}

func TestAServerThatCannotStart(t *testing.T) {
	w := newWorld(t, billing)
	agent := w.proxy("--", "false")
	agent.ask("initialize", greeting("{}"))
	w.contains(agent.next().at("error", "message").text(), "exit status 1")
	w.eventually("the backoff to grow", func() bool { return strings.Contains(w.log(), "in=1.6s") })
	agent.call("echo", "{}")
	w.ended(agent.next(), "refused not_sent upstream")
}

func TestKilledDuringAWrite(t *testing.T) {
	w := newWorld(t, billing+"  slow: {<<: *refund, ceiling: 2s}")
	w.env = []string{"STUBBORN=1"}
	// As under npx, the server is a grandchild. It also outstays its input.
	agent := w.proxy("--", "sh", "-c", "puppet "+w.path("socket")+"; true")
	first := (&pair{w, agent, w.accept()}).greet("{}")
	agent.call("slow", first.read(`"C1"`))
	first.server.next()
	w.ok(agent.cmd.Process.Kill())
	_ = agent.cmd.Wait()
	if line := first.server.next(); line != "" {
		t.Fatalf("the server lives, and got %s", line)
	}
	w.env = nil
	second := w.pair().greet("{}")
	w.recorded(`{"kind":"ended","tool":"slow","outcome":"timed_out","target":"unknown"}`)
	second.refuses("refund", second.read(`"C1"`), "record_in_doubt")
}

func TestTheClientLeaves(t *testing.T) {
	w := newWorld(t, billing)
	w.env = []string{"STUBBORN=1"}
	p := w.pair().greet("{}")
	p.agent.call("refund", p.read(`"C1"`))
	p.server.next()
	p.agent.out.Close()
	p.ok(p.agent.cmd.Wait())
	p.server.gets(`{"method":"notifications/cancelled"}`)
	if line := p.server.next(); line != "" {
		t.Fatalf("the server lives, and got %s", line)
	}
	p.recorded(`{"kind":"ended","outcome":"aborted","reason":"caller_left","target":"unknown"}`)
}

func TestABackgroundTaskIsNeverASuccess(t *testing.T) {
	p := newWorld(t, billing).pair()
	p.agent.ask("initialize", greeting("{}"))
	p.server.answer(p.server.next(),
		`{"capabilities":{"tasks":{},"logging":{},"extensions":{"io.modelcontextprotocol/tasks":{},"other":{}}}}`)
	p.agent.gets(`{"result":{"capabilities":{"tasks":null,"logging":{},"extensions":{"io.modelcontextprotocol/tasks":null,"other":{}}}}}`)
	for n, accepted := range []string{`{"task":{"taskId":"1"}}`, `{"resultType":"task","taskId":"1"}`, `null`} {
		p.agent.ask("tools/call", `{"name":"refund","task":{"ttl":1},"arguments":`+p.read(fmt.Sprint(n))+`}`)
		p.server.answer(p.server.gets(`{"params":{"task":null}}`), accepted)
		p.ended(p.agent.next(), "failed unknown upstream")
		p.refuses("refund", p.read(fmt.Sprint(n)), "record_in_doubt")
	}
}

func stateless(capabilities string) string {
	return `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` +
		capabilities + `}`
}

func TestARetryWithInputContinuesTheSameCall(t *testing.T) {
	p := newWorld(t, billing).pair()
	ask := func(args string) (call string, first doc) {
		call = `{"name":"refund","arguments":` + args + `,` + stateless("{}")
		p.agent.ask("tools/call", call+"}")
		p.server.answer(p.server.next(), `{"resultType":"input_required","requestState":"s1"}`)
		return call +
				`,"requestState":"s1","inputResponses":{"pin":{}}}`,
			p.agent.gets(`{"result":{"resultType":"input_required","requestState":"s1","content":null}}`)
	}
	retry, first := ask(p.read(`"C1"`))
	p.agent.ask("tools/call", retry)
	p.server.answer(p.server.gets(`{"params":{"requestState":"s1","inputResponses":{"pin":{}},"arguments":{"evidence":null}}}`),
		textResult("done"))
	p.has(p.ended(p.agent.next(), "executed executed").report(), `{"call":`+string(first.report().at("call"))+`}`)
	p.agent.ask("tools/call", retry)
	p.has(p.ended(p.agent.next(), "refused not_sent spent"), `{"result":{"resultType":"complete"}}`)

	retry, _ = ask(p.read(`"C2"`))
	p.run("revoke", "agent", "support")
	p.agent.ask("tools/call", retry)
	p.ended(p.agent.next(), "refused not_sent role_missing")
}

func TestASubscriptionHearsTheGateAndTheServer(t *testing.T) {
	p := newWorld(t, billing).pair()
	id := string(p.agent.ask("subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+stateless("{}")+`}`))
	theirs := `"_meta":{"io.modelcontextprotocol/subscriptionId":` + string(p.server.next().at("id")) + `}`
	ours := `"_meta":{"io.modelcontextprotocol/subscriptionId":` + id + `}`
	p.server.send(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{%s,"notifications":{}}}`, theirs)
	p.agent.gets(`{"params":{` + ours + `,"notifications":{"toolsListChanged":true}}}`)
	p.server.send(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{%s}}`, theirs)
	p.agent.gets(`{"method":"notifications/resources/updated","params":{` + ours + `}}`)
	p.run("disable", "echo")
	p.agent.gets(`{"method":"notifications/tools/list_changed","params":{` + ours + `}}`)
}

func TestAnApprovalIsForOneToolAndItsArguments(t *testing.T) {
	p := connect(t, billing+"wait: 0s")
	args := p.read(`"C1"`)
	call := p.refuses("approved", args, "approval").report().at("call").text()
	p.contains(p.run("calls", "--pending"), `waits for approval by a holder of supervisor`+"\n"+`  arguments    {"charge_id":"C1"}`)
	p.contains(p.exits(1, "approve", call, "--as", "other"), "may not approve")
	p.run("approve", call, "--as", "approver")
	p.refuses("approved_too", args, "approval")
	p.refuses("approved", strings.Replace(args, "{", `{"amount":1,`, 1), "approval")
	_, answer := p.through("approved", args, textResult("done"))
	p.ended(answer, "executed executed")
}

func TestAReloadThatMovesTheToolVoidsTheApproval(t *testing.T) {
	w := newWorld(t, "")
	policy := func(last string) string {
		return fmt.Sprintf("%swait: 0s\nservers: {bank: {command: [puppet, %q, %s]}}", billing, w.path("socket"), last)
	}
	w.write("policy.yaml", policy("old"))
	agent := w.proxy("--watch")
	p := (&pair{w, agent, w.accept()}).greet("{}")
	args := p.read(`"C1"`)
	p.run("approve", p.refuses("approved", args, "approval").report().at("call").text(), "--as", "approver")
	agent.call("echo", "{}")
	old, running := p.server, p.server.next()

	w.write("policy.yaml", "version: 1\ntols: {}")
	w.eventually("the refusal", func() bool { return strings.Contains(w.log(), "the old one stays") })
	w.write("policy.yaml", policy("new"))
	w.eventually("the second refusal", func() bool { return strings.Contains(w.log(), "the server bank is new or changed") })
	w.ok(agent.cmd.Process.Signal(syscall.SIGHUP))
	agent.gets(`{"method":"notifications/tools/list_changed"}`)
	agent.call("approved", args)
	p.server = w.accept()
	p.server.answer(p.server.gets(`{"method":"initialize"}`), hello)
	notice, refusal := agent.next(), agent.next()
	if notice.at("id") != "" { // the new server's coming up both answers the call and changes the list, in either order
		notice, refusal = refusal, notice
	}
	w.has(notice, `{"method":"notifications/tools/list_changed"}`)
	w.ended(refusal, "refused not_sent destination_changed")
	old.answer(running, textResult("still answered"))
	w.ended(agent.next(), "executed executed")
	if started := w.events(`{"kind":"started"}`); len(started) != 2 || started[0].at("digest") == started[1].at("digest") {
		t.Errorf("the ledger has %s", started)
	}
}
