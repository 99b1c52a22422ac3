package e2e_test

import (
	"fmt"
	"testing"
)

const mailer = `
version: 1
tools:
  mail: {writes: [], idempotent: true}
`

func TestAHaltedProxyRelaysOnlyWhatKeepsAClientConnected(t *testing.T) {
	p := connect(t, mailer)
	p.run("halt")
	for _, method := range []string{"resources/read", "prompts/get", "completion/complete", "vendor/deploy"} {
		p.agent.ask(method, "{}")
		p.contains(p.agent.next().at("error", "message").text(), "halted")
	}
	p.agent.send(`{"jsonrpc":"2.0","method":"notifications/vendor"}`)
	p.server.send(`{"jsonrpc":"2.0","id":"s","method":"sampling/createMessage","params":{}}`)
	p.contains(p.server.gets(`{"id":"s"}`).at("error", "message").text(), "halted")
	relays := func(method string) {
		p.agent.send(`{"jsonrpc":"2.0","id":%q,"method":%[1]q}`, method)
		p.server.answer(p.server.gets(fmt.Sprintf(`{"method":%q}`, method)), `{"tools":[]}`)
		p.agent.gets(fmt.Sprintf(`{"id":%q,"error":null}`, method))
	}
	relays("ping")
	relays("tools/list")
	p.run("resume")
	relays("vendor/deploy")
}

func TestARetryOnAnotherProxyGetsTheFirstResultWhole(t *testing.T) {
	p := connect(t, mailer)
	other := p.world.pair().greet("{}")
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"mail","arguments":{"to":"ann"}}}`
	p.agent.send(call)
	request := p.server.next()
	other.agent.send(call)
	refused := p.recorded(`{"kind":"refused","reason":"duplicate"}`)
	p.server.answer(request, `{"content":[{"type":"image","data":"AA==","mimeType":"image/png"}],"structuredContent":{"n":1.50}}`)
	first := p.ended(p.agent.next(), "executed executed")
	second := p.has(other.agent.next(), `{"result":{"content":[{"data":"AA=="},{"type":"text"}]}}`)
	p.contains(string(second), `"structuredContent":{"n":1.50}`)
	p.has(second.report(), fmt.Sprintf(`{"call":%s,"duplicate":%s}`, first.report().at("call"), refused.at("call")))
	p.contains(p.run("explain", refused.at("call").text()), "because of "+first.report().at("call").text())
	other.quiet()
}

func TestATimeOutInTheDataOfAnErrorLeavesAWriteInDoubt(t *testing.T) {
	p := connect(t, "version: 1\ntools: {pay: {writes: []}}")
	p.agent.call("pay", "{}")
	p.server.send(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":"Internal error","data":"Request timed out"}}`,
		p.server.next().at("id"))
	p.agent.gets(`{"error":{"code":-32603}}`)
	p.refuses("pay", "{}", "record_in_doubt")
}

func TestExplainSaysWhichChecksAContinuationSkipped(t *testing.T) {
	p := connect(t, mailer)
	_, first := p.through("mail", "{}", `{"isError":true,"content":[{"type":"text","text":"504 Gateway Time-out"}]}`)
	_, second := p.through("mail", "{}", textResult("sent"))
	explained := doc(p.run("explain", second.report().at("call").text(), "--json"))
	results := map[string]string{}
	for i := 0; explained.at("checks", fmt.Sprint(i)) != ""; i++ {
		check := explained.at("checks", fmt.Sprint(i))
		results[check.at("check").text()] = check.at("result").text()
	}
	for name, want := range map[string]string{"gate, tool and caller": "passed", "evidence": "skipped", "limits": "skipped"} {
		if results[name] != want {
			t.Errorf("the check %q is %q, want %q", name, results[name], want)
		}
	}
	p.contains(string(explained), "it continues "+first.report().at("call").text())
}
