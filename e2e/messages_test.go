package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNumbersAndUnknownFieldsPassUnchanged(t *testing.T) {
	p := connect(t, billing)
	const args = `{"id": 9223372036854775807,"x":1.50,"s":"\u00e9"}`
	const blocks = `[{"type":"image","data":"AA==","mimeType":"image/png","n":1e400},` +
		`{"type":"resource","resource":{"uri":"a:b","text":""}}]`
	p.agent.send(`{"jsonrpc":"2.0","id":1,"x-top":[1.0],"method":"tools/call","params":{"name":"echo",`+
		`"arguments":%s,"_meta":{"v/k":1},"x":2}}`, args)
	request := p.server.gets(`{"x-top":[1],"params":{"_meta":{"v/k":1},"x":2}}`)
	p.contains(string(request), `{"id":9223372036854775807,"x":1.50,"s":"\u00e9"}`)
	p.server.send(`{"jsonrpc":"2.0","id":%s,"x-top":3,"result":{"content":%s,"structuredContent":%s,"x":4,`+
		`"_meta":{"v/k":5,"interlock/call":"forged"}}}`, request.at("id"), blocks, args)
	answer := p.ended(p.agent.gets(`{"id":1,"x-top":3,"result":{"x":4,"_meta":{"v/k":5}}}`), "executed executed")
	p.contains(string(answer), `"content":`+blocks+`,"structuredContent":`+args)
}

func TestEachAnswerReachesItsOwnCaller(t *testing.T) {
	p := connect(t, billing)
	ids := []string{`0`, `"0"`, `""`, `9007199254740993`, `9007199254740992`, `-1.5`}
	var requests []doc
	for n, id := range ids {
		p.agent.send(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"echo","arguments":{"n":%d}}}`, id, n)
		requests = append(requests, p.server.next())
	}
	p.server.send(`{"jsonrpc":"2.0","id":%s,"method":"roots/list"}`, requests[0].at("id"))
	p.agent.answer(p.agent.gets(`{"method":"roots/list"}`), `{"roots":[]}`)
	p.server.gets(`{"id":` + string(requests[0].at("id")) + `,"result":{"roots":[]}}`)
	for n, request := range slices.Backward(requests) {
		p.server.answer(request, textResult(fmt.Sprint(n)))
		if answer := p.agent.next(); string(answer.at("id")) != ids[n] ||
			answer.at("result", "content", "0", "text").text() != fmt.Sprint(n) {
			t.Errorf("the request %s got %s", ids[n], answer)
		}
		p.recorded(`{"kind":"ended","invocation":` + ids[n] + `}`)
	}
}

func TestAnIDReusedWhileItsCallRunsIsRefused(t *testing.T) {
	p := connect(t, billing)
	const call = `{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"echo"}}`
	p.agent.send(call, "5")
	first := p.server.next()
	p.agent.send(call, "5.0")
	p.ended(p.agent.next(), "refused not_sent bad_arguments")
	p.quiet()
	p.server.answer(first, textResult("first"))
	p.server.answer(first, textResult("twice"))
	p.server.answer(`{"id":999}`, textResult("never asked"))
	p.agent.gets(`{"id":5,"result":{"content":[{"text":"first"}]}}`)
	p.quiet()
}

func TestSizeAndNesting(t *testing.T) {
	p := connect(t, billing)
	big := strings.Repeat("x", 5<<20)
	request, answer := p.through("echo", `{"a":"`+big+`"}`, textResult(big))
	if request.at("params", "arguments", "a").text() != big || answer.at("result", "content", "0", "text").text() != big {
		t.Error("5 MB did not pass whole")
	}
	for _, depth := range []int{101, 20_000} {
		p.refuses("echo", `{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`, "too_large")
	}
	huge := strings.Repeat("x", 64<<20)
	p.refuses("echo", `{"a":"`+huge+`"}`, "too_large")
	_, answer = p.through("refund", p.read(`"C1"`), textResult(huge))
	p.ended(answer, "failed unknown too_large")
	p.quiet()
}

func TestNoCallSlipsPastTheGate(t *testing.T) {
	p := connect(t, billing)
	evidence := string(doc(p.read(`"C1"`)).at("evidence"))
	const refund = `"params":{"name":"refund","arguments":{"charge_id":"C2"}}`
	attempts := 1
	for line, want := range map[string]string{
		`[{"id":1,"method":"tools/call",` + refund + `},{"method":"tools/call",` + refund +
			`}]`: `[{"id":1,"result":{"isError":true}}]`,
		`{"method":"tools/call",` + refund +
			`}`: "",
		`{"id":null,"method":"tools/call",` + refund +
			`}`: `{"error":{"code":-32600}}`,
		`{"id":1,"method":"tools/call","method":"ping",` + refund +
			`}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"ping","Method":"tools/call",` + refund +
			`}`: `{"result":{"isError":true}}`,
		`{"id":1,"result":{},"METHOD":"tools/call",` + refund +
			`}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"Tools/Call",` + refund +
			`}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"tools/call","params":{"name":"refund",` +
			`"name":"echo"}}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"tools/call","params":{"name":"echo",` +
			`"Name":"refund"}}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"tools/call","params":["refund"]}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"tools/call","params":{"name":"echo",` +
			`"arguments":{"a":NaN}}}`: `{"id":1,"result":{"isError":true}}`,
		`{"id":1,"method":"tools/call","params":{"name":"refund","arguments":{"charge_id":"C2","charge_id":"C1","evidence":` +
			evidence + `}}}`: `{"result":{"isError":true}}`,
		`{"id":1,"method":"tools/call","params":{"name":"refund","arguments":{"charge_id":"C1","Charge_ID":"C2","evidence":` +
			evidence + `}}}`: `{"result":{"isError":true}}`,
	} {
		p.agent.send("%s", line)
		if want != "" {
			p.agent.gets(want)
		}
		p.quiet()
		attempts += 1 + strings.Count(line, `},{"method"`)
	}
	if got := len(p.events(`{"kind":"attempted"}`)); got != attempts {
		t.Errorf("%d of %d attempts are in the ledger", got, attempts)
	}
	for _, junk := range []string{"{not json", "[]", "42"} {
		p.agent.send("%s", junk)
		p.agent.gets(`{"id":null,"error":{}}`)
	}
	// A server that ends lines at a carriage return must not find a call in this.
	p.agent.send("{\"id\":2,\"method\":\"ping\",\"params\":\r{\"id\":1,\"method\":\"tools/call\",%s}\r}", refund)
	if relayed := p.server.next(); strings.Contains(string(relayed), "\r") {
		t.Errorf("relayed %q", relayed)
	}
}

func TestABatchIsGatedCallByCall(t *testing.T) {
	p := connect(t, billing)
	p.agent.send(`[{"id":1,"method":"tools/call","params":{"name":"unlisted"}},{"id":2,"method":"tools/call","params":{"name":"echo"}}]`)
	request := p.server.gets(`{"params":{"name":"echo","arguments":null}}`)
	p.recorded(`{"reason":"tool_unlisted"}`)
	p.server.answer(request, textResult("ok"))
	p.agent.gets(`[{"id":1,"result":{"isError":true}},{"id":2,"result":{"isError":null}}]`)
}

func TestOneIDInThreeSpellings(t *testing.T) {
	p := connect(t, billing)
	for _, spelling := range []string{`30.0`, `"30"`, `3e1`} {
		request, answer := p.through("refund", strings.Replace(p.read("30"), ":30,", ":"+spelling+",", 1), textResult("done"))
		p.ended(answer, "executed executed")
		p.contains(string(request), `"charge_id":`+spelling)
	}
}

func TestNoiseOnTheServersOutputGoesToTheLog(t *testing.T) {
	p := connect(t, billing)
	p.server.send("Listening \x1b[31mnow\n\n[1,2]\n%s", `{"level":"info","method":"GET"}`)
	p.quiet()
	p.contains(p.log(), `Listening \x1b[31mnow`)
	if strings.Count(p.log(), "no message") != 3 {
		t.Error("each line should be logged")
	}
}

func TestOtherTrafficIsRelayedBothWays(t *testing.T) {
	p := connect(t, billing)
	for _, method := range []string{"resources/read", "prompts/get", "completion/complete", "logging/setLevel", "vendor/anything"} {
		id := p.agent.ask(method, `{"uri":"a:b","big":9007199254740993}`)
		p.server.answer(p.server.gets(`{"method":"`+method+`","params":{"big":9007199254740993}}`), `{"x":1}`)
		p.agent.gets(`{"id":` + string(id) + `,"result":{"x":1}}`)
	}
	p.agent.ask("tools/call", `{"name":"echo","_meta":{"progressToken":"t"}}`)
	p.server.gets(`{"params":{"_meta":{"progressToken":"t"}}}`)
	for _, method := range []string{
		"notifications/progress", "notifications/message", "notifications/resources/updated", "notifications/tools/list_changed",
	} {
		p.server.send(`{"jsonrpc":"2.0","method":%q,"params":{"progressToken":"t"}}`, method)
		p.agent.gets(`{"method":"` + method + `","params":{"progressToken":"t"}}`)
	}
	for _, method := range []string{"sampling/createMessage", "elicitation/create", "roots/list"} {
		id := p.server.ask(method, `{"x":1}`)
		p.agent.answer(p.agent.gets(`{"method":"`+method+`","params":{"x":1}}`), `{"y":2}`)
		p.server.gets(`{"id":` + string(id) + `,"result":{"y":2}}`)
	}
	id := p.server.ask("elicitation/create", "{}")
	question := p.agent.next()
	p.server.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id)
	p.agent.gets(`{"method":"notifications/cancelled","params":{"requestId":` + string(question.at("id")) + `}}`)
	p.agent.send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	p.server.gets(`{"method":"notifications/roots/list_changed"}`)
}
