package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-gate/interlock/internal/pgtest"
)

func TestServerMessagesComeOnTheStreamOfTheirRequest(t *testing.T) {
	v := newWorld(t, billing).serveOnPuppets().session()
	v.meta = `"_meta":{"progressToken":"a"}`
	first := v.call("echo", "{}")
	request := v.server.next()
	v.server.ask("sampling/createMessage", "{}")
	v.do(http.StatusAccepted, v.agent, "POST /mcp",
		`{"jsonrpc":"2.0","result":{"x":1},"id":`+string(first.gets(`{"method":"sampling/createMessage"}`).at("id"))+`}`, v.headers...)
	v.server.gets(`{"id":"r1","result":{"x":1}}`)

	second := v.call("echo", "{}") // with the same token, as another client of a shared connection might
	for _, c := range []struct {
		stream  stream
		request doc
	}{{second, v.server.next()}, {first, request}} {
		v.server.send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s}}`,
			c.request.at("params", "_meta", "progressToken"))
		v.server.answer(c.request, textResult("ok"))
		c.stream.gets(`{"params":{"progressToken":"a"}}`)
		v.ended(c.stream.next(), "executed executed")
	}
	v.run("disable", "echo")
	v.open("GET /mcp", "", v.headers...).gets(`{"method":"notifications/tools/list_changed"}`)
}

func TestADroppedStreamCancelsOnlyWithoutASession(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets()
	v := g.withoutSession()
	s := v.call("refund", v.read("C1"))
	request := v.server.next()
	s.drop()
	v.server.gets(`{"method":"notifications/cancelled","params":{"requestId":` + string(request.at("id")) + `}}`)
	g.recorded(`{"kind":"ended","outcome":"aborted","reason":"caller_left","target":"unknown"}`)

	v = g.session()
	s = v.call("refund", v.read("C2"))
	request = v.server.next()
	s.drop()
	v.read("C3")
	v.server.answer(request, textResult("done"))
	g.recorded(`{"kind":"ended","tool":"refund","outcome":"executed"}`)
}

func TestHeadersMustSayWhatTheBodySays(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets()
	modern, older := g.withoutSession(), g.session()
	for _, v := range []*visit{modern, older} {
		v.call("echo", "{}", "Mcp-Name", "refund").gets(`{"error":{"code":-32020}}`)
		v.call("echo", "{}", "Mcp-Method", "ping").gets(`{"error":{"code":-32020}}`)
		v.read("C1")
	}
	modern.call("echo", `{"n":1}`, "Mcp-Param-N", "2").gets(`{"error":{"code":-32020}}`)
	g.has(g.do(http.StatusBadRequest, g.agent, "POST /mcp", modern.body("echo", "{}"), modern.headers...), `{"error":{"code":-32020}}`)
	older.call("echo", "{}", "Mcp-Protocol-Version", "1999-01-01").gets(`{"error":{"code":-32022}}`)
	if refused := g.events(`{"kind":"refused","tool":"echo"}`); len(refused) != 7 {
		t.Errorf("%d refusals are recorded", len(refused))
	}
	g.do(http.StatusUnsupportedMediaType, g.agent, "POST /mcp", "{}", "Content-Type", "text/plain")
	g.has(g.do(http.StatusBadRequest, g.agent, "POST /mcp", "{oops", older.headers...), `{"error":{"code":-32700}}`)
	// One stateless client must not be able to change the connection of the others.
	g.do(http.StatusNotFound, g.agent, "POST /mcp", `{"id":1,"method":"initialize","params":{`+modern.meta+`}}`,
		append(modern.headers, "Mcp-Method", "initialize")...)
}

func TestRunsAndSessionsStayApart(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets()
	v := g.session()
	args := v.read("C1", "Interlock-Run", "chat 1")
	g.ended(v.call("refund", args, "Interlock-Run", "chat 2").next(), "refused not_sent other_run")
	g.ended(v.call("refund", args).next(), "refused not_sent other_run")

	other := g.token("other")
	g.do(http.StatusNotFound, other, "POST /mcp", v.body("echo", "{}"), v.headers...)
	g.has(g.do(http.StatusOK, other, "POST /v1/runs/chat%201/calls", `{"tool":"refund","arguments":`+args+`}`),
		`{"end":{"reason":"other_run"}}`)

	v.meta = `"_meta":{"interlock/run":"chat 1"}`
	s := v.call("refund", args)
	request := v.server.next()
	g.do(http.StatusNoContent, g.agent, "DELETE /mcp", "", v.headers...)
	g.ended(s.next(), "aborted unknown caller_left")
	v.server.answer(request, textResult("done")) // the server is kept for its late answer
	g.recorded(`{"kind":"settled","target":"executed"}`)
	g.do(http.StatusNotFound, g.agent, "POST /mcp", v.body("echo", "{}"), v.headers...)
	v.server.gets(`{"method":"notifications/cancelled"}`)
	if line := v.server.next(); line != "" {
		t.Errorf("the session's server lives, and got %s", line)
	}
}

func TestNamedRunsKeepChatsWithoutASessionApart(t *testing.T) {
	g := newWorld(t, billing+"mode: receipts\n").serveOnPuppets()
	v := g.withoutSession()
	g.write("policy.yaml", billing+"mode: receipts\nruns: named\n")
	g.do(http.StatusOK, g.operator, "POST /v1/reload", "")
	g.contains(string(g.ended(v.call("echo", "{}").next(), "refused not_sent bad_arguments")), "Interlock-Run")
	named := v.call("get_charge", "{}", "Interlock-Run", "chat 1")
	for request := v.server.next(); ; request = v.server.next() {
		if request.at("method").text() == "tools/call" {
			v.server.answer(request, textResult(`{"id":"C1","version":7}`))
			break
		}
		v.server.answer(request, `{"tools":[]}`)
	}
	g.ended(named.next(), "executed executed")
	g.ended(v.call("refund", `{"charge_id":"C1"}`, "Interlock-Run", "chat 2").next(), "refused not_sent missing_evidence")
	g.session().read("C1")
}

func TestChatsThatMayShareARunPassHandlesEvenWithReceipts(t *testing.T) {
	g := newWorld(t, billing+"mode: receipts\n").serveOnPuppets()
	v := g.withoutSession()
	through := func(tool, args, answer string) doc {
		call := v.call(tool, args)
		request := v.server.next()
		for ; request.at("method").text() != "tools/call"; request = v.server.next() {
			v.server.answer(request, `{"tools":[]}`)
		}
		v.server.answer(request, textResult(answer))
		return g.ended(call.next(), "executed executed")
	}
	read := through("get_charge", "{}", `{"id":"C1","version":7}`)
	g.ended(v.call("refund", `{"charge_id":"C1"}`).next(), "refused not_sent missing_evidence")
	through("refund", `{"charge_id":"C1","evidence":[`+string(read.handle())+`]}`, "done")
}

func TestACallThatAShutdownCutsOffSaysSo(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets()
	v := g.session()
	s := v.open("POST /mcp/", v.body("refund", v.read("C1")), v.headers...)
	v.server.gets(`{"method":"tools/call"}`)
	g.ok(g.cmd.Process.Signal(syscall.SIGTERM))
	g.ended(s.next(), "aborted unknown cancelled")
	g.ok(g.cmd.Wait())
	g.recorded(`{"kind":"ended","reason":"cancelled","note":"the gate shut down","by":null}`)
}

func TestShutdownDrains(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets("--drain", "1m")
	v := g.session()
	s := v.call("refund", v.read("C1"))
	request := v.server.next()
	g.do(http.StatusOK, "", "GET /healthz", "")
	g.ok(g.cmd.Process.Signal(syscall.SIGTERM))
	g.eventually("the drain", func() bool {
		return g.open("POST /mcp", `{"id":0,"method":"ping"}`, v.headers...).refusedOr(v.server)
	})
	g.do(http.StatusServiceUnavailable, "", "GET /healthz", "")
	g.ended(v.call("echo", "{}").next(), "refused not_sent upstream")
	v.server.answer(request, textResult("done"))
	g.ended(s.next(), "executed executed")
	g.ok(g.cmd.Wait())
}

// refusedOr reports whether a request was refused, and else has the server answer it.
func (s stream) refusedOr(server *peer) bool {
	select {
	case <-s.lines:
		return true
	case request := <-server.lines:
		server.answer(request, "{}")
		s.next()
		return false
	}
}

func TestAnHTTPServersFailuresAndSecrets(t *testing.T) {
	w := newWorld(t, "")
	headers := make(chan http.Header, 100)
	remote := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := doc(body)
		headers <- r.Header
		switch id := request.at("params", "arguments", "charge_id").text(); {
		case request.at("id") == "":
			out.WriteHeader(map[bool]int{true: http.StatusAccepted, false: http.StatusMethodNotAllowed}[r.Method == http.MethodPost])
		case request.at("method").text() == "initialize":
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.at("id"), hello)
		case request.at("params", "name").text() == "get_charge":
			fmt.Fprintf(out, "{\"jsonrpc\":\"2.0\",\"id\":%s,\n\"result\":%s}", request.at("id"), textResult(`{"id":"`+id+`","version":1}`))
		case id == "cut":
			panic(http.ErrAbortHandler)
		default:
			out.Header().Set("Location", "/again")
			out.WriteHeader(map[string]int{
				"gateway": http.StatusGatewayTimeout, "moved": http.StatusTemporaryRedirect, "denied": http.StatusForbidden,
			}[id])
			fmt.Fprint(out, r.Header, r.URL)
		}
	}))
	defer remote.Close()
	remote.Config.SetKeepAlivesEnabled(false) // so that the last call finds no connection that is still open
	w.env = []string{"KEY=hunter2"}
	w.write("policy.yaml", fmt.Sprintf("%sservers: {bank: {url: '%s/?key=${KEY}', headers: {X-Key: '${KEY}'}}}", billing, remote.URL))
	g := w.serve("--log-level", "debug")
	s := g.open("POST /mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+greeting("{}")+`}`)
	s.next()
	v, answers := &visit{site: g, headers: []string{"Mcp-Session-Id", <-s.session}, meta: `"_meta":{}`}, ""
	refund := func(id string) doc {
		handle := v.call("get_charge", `{"charge_id":"`+id+`"}`).next().handle()
		answer := v.call("refund", `{"charge_id":"`+id+`","note":"`+g.agent+`","evidence":[`+string(handle)+`]}`).next()
		answers += string(answer)
		return answer
	}
	for _, id := range []string{"gateway", "moved", "cut"} {
		w.ended(refund(id), "failed unknown upstream")
		w.ended(refund(id), "refused not_sent record_in_doubt")
	}
	w.contains(answers, "a redirect to "+remote.URL+"/again, which is not followed")
	for range 2 { // a 4xx is an answer, so the record is free
		w.contains(refund("denied").at("error", "message").text(), "HTTP status 403")
	}
	if sent := len(headers); sent != 1+8+5 {
		t.Errorf("the server got %d requests", sent)
	}
	for len(headers) > 0 {
		if h := <-headers; h.Get("X-Key") != "hunter2" || h.Get("Authorization") != "" {
			t.Errorf("the server got the headers %v", h)
		}
	}
	remote.Close()
	answers += string(w.ended(v.call("echo", "{}").next(), "failed stopped upstream"))
	all := answers + w.log() + w.run("ledger", "export") + w.run("token", "list", "--json") + w.file("state/ledger.db-wal")
	if strings.Contains(all, "hunter2") || strings.Contains(all, g.agent) {
		t.Error("a secret was shown or stored")
	}
}

func TestTwoNodesOnPostgreSQL(t *testing.T) {
	w := newWorld(t, billing)
	w.ledger = append(w.ledger, "--ledger", pgtest.Database(t))
	nodes := []*site{w.serve(), w.serve()}
	nodes[1].agent = nodes[0].agent // a token made on one holds on all
	a, b := nodes[0], nodes[1]
	for round := range 10 {
		// The calls differ, or the second would be a retry, and wait for the first.
		members := strings.TrimPrefix(a.harnessRead(fmt.Sprint(round)), "{")
		call := func(node string) string {
			return `{"tool":"refund","arguments":{"node":"` + node + `",` + members + `}`
		}
		steps := []stream{a.open("POST /v1/runs/r/calls", call("a")), b.open("POST /v1/runs/r/calls", call("b"))}
		if first, second := steps[0].next(), steps[1].next(); (first.at("task") == "") == (second.at("task") == "") {
			t.Fatalf("one handle, and the nodes said %s and %s", first, second)
		}
	}
	task := b.do(http.StatusOK, b.agent, "POST /v1/runs/r/calls", `{"tool":"refund","arguments":`+a.harnessRead("last")+`}`).at("task",
		"id").text()
	a.do(http.StatusOK, a.operator, "POST /v1/acts/revoke", `{"principal":"agent","role":"support"}`)
	w.has(b.do(http.StatusOK, b.agent, "GET /v1/tasks/"+task+"?wait=60", ""),
		`{"end":{"outcome":"aborted","reason":"revoked","target":"unknown"}}`)
}
