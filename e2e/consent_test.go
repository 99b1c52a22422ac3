package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Consent is a person's, and is for exactly what they were shown.

const (
	yes = `{"action":"accept","content":{"confirm":true}}`
	// reading is how long a person takes over a form. The gate takes a quicker answer for the client's own.
	reading = 1100 * time.Millisecond
)

func (w *world) pendingCall() string {
	w.Helper()
	var call string
	w.eventually("a request", func() bool {
		call = doc(w.run("calls", "--pending", "--json")).at("call").text()
		return call != ""
	})
	return call
}

func TestConfirmationThroughTheClient(t *testing.T) {
	p := newWorld(t, billing).pair().greet(`{"elicitation":{}}`)
	p.agent.call("confirmed", strings.Replace(p.read(`"C1"`), "{", `{"note":"ok\n\nDestination: \u202esafe",`, 1))
	question := p.agent.gets(`{"method":"elicitation/create"}`)
	for _, shown := range []string{"call of confirmed", `"charge_id": "C1"`, `"version": 7`, `ok\n\nDestination: \u202esafe`} {
		p.contains(question.at("params", "message").text(), shown)
	}
	time.Sleep(reading)
	p.agent.answer(question, yes)
	p.server.answer(p.server.next(), textResult("done"))
	p.ended(p.agent.next(), "executed executed")
	p.recorded(`{"kind":"confirmed","by":"requester"}`)

	args := p.read(`"C2"`)
	p.agent.call("confirmed", args)
	question = p.agent.next()
	time.Sleep(reading)
	p.agent.answer(question, `{"action":"accept","content":{"confirm":false,"reason":"the wrong customer"}}`)
	p.contains(string(p.ended(p.agent.next(), "refused not_sent rejected")), "the wrong customer")
	p.contains(string(p.refuses("confirmed", args, "rejected")), "the wrong customer")

	p.agent.call("confirmed", p.read(`"C3"`))
	question = p.agent.next()
	p.contains(p.run("confirm", p.pendingCall(), "--as", "requester"), `{"charge_id":"C3"}`)
	p.server.answer(p.server.next(), textResult("done"))
	p.agent.gets(`{"method":"notifications/cancelled","params":{"requestId":` + string(question.at("id")) + `}}`)
	p.ended(p.agent.next(), "executed executed")
}

func TestAnAnswerThatAClientCouldMakeLeavesTheRequestOpen(t *testing.T) {
	p := newWorld(t, billing).pair().greet(`{"elicitation":{}}`)
	for i, answer := range []string{`{"action":"accept","content":{}}`, `{"action":"accept"}`, `{"action":"decline"}`} {
		p.agent.call("confirmed", p.read(fmt.Sprint(i)))
		question := p.agent.next()
		time.Sleep(reading)
		p.agent.answer(question, answer)
		p.quiet()
		p.run("confirm", p.pendingCall(), "--as", "requester", "--note", "by hand")
		p.server.answer(p.server.next(), textResult("done"))
		p.ended(p.agent.next(), "executed executed")
	}
	if len(p.events(`{"by":"requester"}`)) != len(p.events(`{"by":"requester","note":"by hand"}`)) {
		t.Error("a client's answer was put down to its person")
	}
}

func TestConfirmationWithoutASession(t *testing.T) {
	p := newWorld(t, billing).pair()
	call := `{"name":"confirmed","arguments":` + p.read(`"C1"`) + `,` + stateless(`{"elicitation":{"form":{}}}`)
	p.agent.ask("tools/call", call+"}")
	state := p.agent.gets(`{"result":{"resultType":"input_required",`+
		`"inputRequests":{"interlock_confirm":{"method":"elicitation/create"}}}}`).at("result", "requestState").text()
	retry := func(state string) {
		p.agent.ask("tools/call", fmt.Sprintf(`%s,"requestState":%q,"inputResponses":{"interlock_confirm":%s}}`, call, state, yes))
	}
	time.Sleep(reading)
	retry(state + "0")
	p.ended(p.agent.next(), "refused not_sent confirmation")
	retry(state)
	p.server.answer(p.server.gets(`{"params":{"requestState":null,"inputResponses":null}}`), textResult("done"))
	p.ended(p.agent.next(), "executed executed")
}

func TestARejectionStandsUntilItsPersonTakesItBack(t *testing.T) {
	p := connect(t, billing+"wait: 0s")
	args := p.read(`"C1"`)
	call := p.refuses("approved", args, "approval").report().at("call").text()
	p.contains(p.exits(1, "cancel", call), "`interlock reject "+call)
	p.run("grant", "requester", "supervisor")
	p.contains(p.exits(1, "approve", call, "--as", "requester"), "it takes a second person")
	p.contains(p.exits(2, "reject", call, "--as", "approver", "--note", strings.Repeat("x", 16385)), "the most is 16384")
	p.run("reject", call, "--as", "approver", "--note", "ask the customer")
	for range 3 {
		p.contains(string(p.refuses("approved", args, "rejected")), "ask the customer")
	}
	p.contains(p.exits(1, "reconsider", call, "--as", "requester"), "nobody else can take that back")
	p.run("reconsider", call, "--as", "approver")
	p.refuses("approved", args, "approval")
	p.contains(p.run("acts", "--by", "approver", "--kind", "rejected"), "ask the customer")
}

func TestACancelEndsTheWaitOfAnotherRunsIdenticalCall(t *testing.T) {
	w := newWorld(t, billing+"  both: {writes: [], confirm: true, approve: {by: supervisor}}")
	first, second := w.pair().greet("{}"), w.pair().greet("{}")
	first.agent.call("both", "{}")
	request := w.pendingCall()
	second.agent.call("both", "{}")
	w.eventually("both to wait", func() bool { return len(w.events(`{"kind":"held"}`)) == 2 })
	w.contains(w.run("calls", "--pending", "--run", w.events(`{"kind":"held"}`)[1].at("run").text()), request)
	w.run("confirm", request, "--as", "requester")
	w.has(doc(w.run("report", "--json")), `{"waits":[{"reason":"approval","unanswered":1},{"reason":"confirmation","unanswered":0}]}`)
	w.run("cancel", request)
	w.ended(second.agent.next(), "refused not_sent expired")
}

func TestResetHandsARoleBackToThePolicy(t *testing.T) {
	p := connect(t, billing)
	args := p.read(`"C1"`)
	p.run("revoke", "agent", "support")
	p.agent.gets(`{"method":"notifications/tools/list_changed"}`)
	p.refuses("refund", args, "role_missing")
	p.run("reset", "agent", "support")
	p.agent.gets(`{"method":"notifications/tools/list_changed"}`)
	_, answer := p.through("refund", args, textResult("done"))
	p.ended(answer, "executed executed")
}

func TestAWaitingCallSendsProgressThatTheServersThenPasses(t *testing.T) {
	p := connect(t, billing)
	p.agent.ask("tools/call", `{"name":"approved","arguments":`+p.read(`"C1"`)+`,"_meta":{"progressToken":"t"}}`)
	p.contains(string(p.agent.gets(`{"method":"notifications/progress","params":{"progressToken":"t","progress":0}}`)), "approval")
	last := p.agent.gets(`{"params":{"progress":1}}`)
	p.run("approve", p.pendingCall(), "--as", "approver")
	sent := p.server.next()
	p.server.send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"t","progress":0,"message":"own"}}`)
	for m := last; m.at("params", "message").text() != "own"; last = m {
		m = p.agent.next()
		if m.at("params", "progress") <= last.at("params", "progress") {
			t.Fatalf("%s follows %s", m, last)
		}
	}
	p.server.answer(sent, textResult("done"))
	p.ended(p.agent.next(), "executed executed")
}

func TestInputAfterAnApprovalIsApprovedToo(t *testing.T) {
	const account = `{"action":"accept","content":{"account":"DE02"}}`
	t.Run("in a session", func(t *testing.T) {
		p := newWorld(t, billing).pair().greet(`{"elicitation":{}}`)
		p.agent.call("approved", p.read(`"C1"`))
		p.run("approve", p.pendingCall(), "--as", "approver")
		sent := p.server.next()
		for act, reply := range map[string]string{"approve": `{"result":{"content":{}}}`, "reject": `{"error":{}}`} {
			p.server.ask("elicitation/create", "{}")
			p.agent.answer(p.agent.next(), strings.Replace(account, "DE02", act, 1))
			p.contains(p.run(act, p.pendingCall(), "--as", "approver"), "ed c")
			p.server.gets(reply)
		}
		p.server.answer(sent, textResult("done"))
		p.ended(p.agent.next(), "executed executed")
		p.recorded(`{"kind":"attempted","tool":"interlock_input","args":{"tool":"approved","input":{"account":"approve"}}}`)
	})
	t.Run("in a retry", func(t *testing.T) {
		p := newWorld(t, billing+"wait: 0s").pair()
		retry := `{"name":"approved","arguments":` + p.read(`"C1"`) + `,` + stateless("{}") +
			`,"requestState":"s","inputResponses":{"to":` + account + `}}`
		for _, reaches := range []string{
			`{"params":{"inputResponses":null}}`, `{"params":{"requestState":"s","inputResponses":{"to":{}}}}`,
		} {
			p.agent.ask("tools/call", retry)
			p.ended(p.agent.next(), "refused not_sent approval")
			p.run("approve", p.pendingCall(), "--as", "approver")
			p.agent.ask("tools/call", retry)
			p.server.answer(p.server.gets(reaches), `{"resultType":"input_required","requestState":"s"}`)
			p.agent.gets(`{"result":{"resultType":"input_required"}}`)
		}
	})
}

func TestConsentHoldsOnlyForTheServerAsItWasResolved(t *testing.T) {
	w := newWorld(t, "")
	w.write("policy.yaml", fmt.Sprintf("version: 1\nname: db\nwait: 0s\ntools: {run: {writes: [], confirm: true}}\n"+
		"servers: {db: {command: [puppet, %q], env: {DSN: '${DSN}'}}}", w.path("socket")))
	on := func(database string) *pair {
		w.env = []string{"DSN=" + database}
		agent := w.proxy()
		return (&pair{w, agent, w.accept()}).greet("{}")
	}
	staging, production := on("staging"), on("production")
	w.run("confirm", staging.refuses("run", "{}", "confirmation").report().at("call").text(), "--as", "requester")
	production.refuses("run", "{}", "destination_changed")
}
