package e2e_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

const files = `version: 1
name: files
tools:
  read: {reads: {record: file, id: args.path, empty_if: 'text == "none"'}}
  settings: {reads: {record: settings, id: '"all"'}}
  write: {writes: {record: file, id: args.path, may_create: true, recheck: {tool: read, args: {path: id}}}}
`

func TestEveryPartOfAnAnswerCounts(t *testing.T) {
	p := connect(t, files)
	block := func(kind, data string) string {
		return `{"content":[{"type":"text","text":"fetched"},{"type":"` + kind +
			`","data":"` + data + `","_meta":{"at":"` + rand.Text() + `"}}]}`
	}
	write := func(evidence doc, recheck string) {
		p.agent.call("write", `{"path":"f","evidence":[`+string(evidence)+`]}`)
		p.server.answer(p.server.gets(`{"params":{"name":"read"}}`), recheck)
	}
	for _, kind := range []string{"image", "resource", "of a later revision"} {
		_, answer := p.through("read", `{"path":"f"}`, block(kind, "AAAA"))
		write(answer.handle(), block(kind, "BBBB"))
		p.ended(p.agent.next(), "refused not_sent stale")
	}
	for _, unreadable := range []string{
		`{"toolResult":"text"}`, `{"content":"text"}`, `{"content":[7]}`, `{"content":[{"type":"text","text":7}]}`,
	} {
		write("", unreadable)
		p.ended(p.agent.next(), "refused not_sent missing_evidence")
	}
	_, answer := p.through("read", `{"path":"f"}`, block("image", "AAAA"))
	write(answer.handle(), block("image", "AAAA"))
	p.server.answer(p.server.gets(`{"params":{"name":"write"}}`), textResult("done"))
	p.ended(p.agent.next(), "executed executed")
	for _, nothing := range []string{`{"content":[]}`, `{}`, textResult("{}")} {
		_, answer = p.through("settings", `{}`, nothing)
		if answer.handle() != "" {
			t.Errorf("%s gave a handle", nothing)
		}
	}
}

func TestAnIDThatLooksLikeAHandleIsShownAsItIs(t *testing.T) {
	const path = `"/srv/dev_productionconfiguration.txt"`
	p := connect(t, files)
	_, answer := p.through("read", `{"path":`+path+`}`, textResult("text"))
	p.has(answer.report(), `{"evidence":[{"id":`+path+`}]}`)
	if export := p.run("ledger", "export"); strings.Contains(export, "ev_production") {
		t.Errorf("what could be a handle is in the ledger: %s", export)
	}
}

func TestEachGateGoesByItsOwnGrants(t *testing.T) {
	const policy = "version: 1\nwait: 0s\nroles: {staff: [%s], boss: [%s]}\ntools: {work: {roles: staff}, ask: {approve: {by: boss}}}"
	w := newWorld(t, fmt.Sprintf(policy, "someone", "lee"))
	first := w.pair().greet("{}")
	w.write("policy.yaml", fmt.Sprintf(policy, "agent", "kim"))
	second := w.pair().greet("{}")
	first.refuses("work", "{}", "role_missing")
	second.through("work", "{}", textResult("done"))

	request := first.refuses("ask", "{}", "approval").report().at("call").text()
	w.exits(1, "approve", request, "--as", "kim")
	w.run("approve", request, "--as", "lee")
	first.through("ask", "{}", textResult("done"))

	request = first.refuses("ask", "{}", "approval").report().at("call").text()
	w.ok(first.agent.cmd.Process.Signal(syscall.SIGHUP))
	first.agent.gets(`{"method":"notifications/tools/list_changed"}`)
	w.exits(1, "approve", request, "--as", "lee")
	w.run("approve", request, "--as", "kim")
}

func TestWhatAHarnessReportsAdmitsNoCallToAServer(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets()
	task := g.do(http.StatusOK, g.agent, "POST /v1/runs/task/calls", `{"tool":"get_charge","arguments":{}}`).at("task", "id").text()
	invented := g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+task, `{"result":{"id":"C1","version":1}}`).at("end",
		"evidence", "0", "handle")
	args := `{"charge_id":"C1","evidence":[` + string(invented) + `]}`
	g.ended(g.session().call("refund", args, "Interlock-Run", "task").next(), "refused not_sent reported")
	g.has(g.do(http.StatusOK, g.agent, "POST /v1/runs/task/calls", `{"tool":"refund","arguments":`+args+`}`), `{"task":{"tool":"refund"}}`)
}

func TestAHandleOfAClosedRunIsToldAsThat(t *testing.T) {
	w := newWorld(t, billing)
	first := w.pair().greet("{}")
	args := first.read(`"C1"`)
	first.agent.out.Close()
	w.recorded(`{"kind":"closed"}`)
	w.ok(first.agent.cmd.Wait())
	w.contains(string(w.pair().greet("{}").refuses("refund", args, "run_closed")), "has been closed")
}

// bank is an HTTP server on which the charge's id says how a refund ends.
type bank struct {
	*world
	agent    *peer
	mu       sync.Mutex
	refunds  map[string]int
	sessions int
}

func (b *bank) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := doc(body)
	answer := func(status int, member, content string) {
		out.WriteHeader(status)
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%q:%s}`, request.at("id"), member, content)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch id := request.at("params", "arguments", "charge_id").text(); {
	case request.at("id") == "":
		out.WriteHeader(map[bool]int{true: http.StatusAccepted, false: http.StatusMethodNotAllowed}[r.Method == http.MethodPost])
	case request.at("method").text() == "initialize":
		b.sessions++
		out.Header().Set("Mcp-Session-Id", fmt.Sprint(b.sessions))
		answer(http.StatusOK, "result", hello)
	case request.at("params", "name").text() == "get_charge":
		answer(http.StatusOK, "result", textResult(`{"id":"`+id+`","version":1}`))
	case id == "quoted":
		answer(http.StatusOK, "result", `{"isError":true,"content":[{"type":"text","text":"MCP error -32001: Request timed out"}]}`)
	default:
		b.refunds[id]++
		var status, code int
		var message string
		_, _ = fmt.Sscan(id, &status, &code, &message)
		answer(status, "error", fmt.Sprintf(`{"code":%d,"message":%q}`, code, message))
	}
}

// call passes over the notices of a changed list.
func (b *bank) call(tool, args string) doc {
	for id := b.agent.call(tool, args); ; {
		if answer := b.agent.next(); answer.at("id") == id {
			return answer
		}
	}
}

func (b *bank) refund(id string) doc {
	return b.call("refund", fmt.Sprintf(`{"charge_id":%q,"evidence":[%s]}`, id, b.call("get_charge", `{"charge_id":"`+id+`"}`).handle()))
}

func (b *bank) connect(url, refund string) {
	b.write("policy.yaml", `version: 1
name: bank
servers: {bank: {url: '`+url+`', headers: {Idempotency-Key: k}}}
tools:
  get_charge: {reads: {record: charge, id: result.id, version: result.version}}
  refund: {writes: {record: charge, id: args.charge_id}, `+refund+`}`)
	b.agent = b.proxy()
	b.agent.ask("initialize", greeting("{}"))
	b.agent.gets(`{"result":{}}`)
	b.agent.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

func TestAGatewaysErrorLeavesAWriteInDoubt(t *testing.T) {
	b := &bank{world: newWorld(t, ""), refunds: map[string]int{}}
	server := httptest.NewServer(b)
	defer server.Close()
	b.connect(server.URL, "")
	for _, id := range []string{
		"500 -32603 failed", "504 -32603 failed", "499 -32603 failed", "424 -32603 failed", "200 -32001 timeout", "quoted",
	} {
		b.contains(string(b.refund(id)), "It is unknown whether the write took effect")
		b.ended(b.refund(id), "refused not_sent record_in_doubt")
	}
	for _, id := range []string{"200 -32603 failed", "400 -32602 amount", "403 -32603 denied"} {
		b.refund(id)
		b.has(b.refund(id), `{"error":{"data":{"interlock/call":{"outcome":"failed"}}}}`) // an answer frees the record
	}
}

func TestALostSessionStopsTheWriteAndIsMadeAnew(t *testing.T) {
	b := &bank{world: newWorld(t, ""), refunds: map[string]int{}}
	server := httptest.NewServer(b)
	defer server.Close()
	b.connect(server.URL, "limits: {max: 1, per: run}")
	for _, id := range []string{"404 -32001 gone", "400 -32000 no-valid-session"} {
		b.ended(b.refund(id), "failed stopped upstream") // and so does not count against the limit
	}
	b.has(b.refund("200 -32603 failed"), `{"error":{"code":-32603}}`)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sessions != 3 || len(b.refunds) != 3 || slices.Max(slices.Collect(maps.Values(b.refunds))) != 1 {
		t.Errorf("the server made %d sessions, and got the refunds %v", b.sessions, b.refunds)
	}
}

// Go's client repeats a request that it thinks can be repeated, if a connection that it reused then breaks.
func TestAWriteIsNotResentOnAFreshConnection(t *testing.T) {
	b := &bank{world: newWorld(t, ""), refunds: map[string]int{}}
	var refunds atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if doc(body).covers(`{"params":{"name":"refund"}}`) {
			refunds.Add(1)
			panic(http.ErrAbortHandler)
		}
		b.ServeHTTP(out, r)
	}))
	defer server.Close()
	b.connect(server.URL, "")
	b.ended(b.refund("C1"), "failed unknown upstream")
	if refunds.Load() != 1 {
		t.Errorf("the server got %d refunds", refunds.Load())
	}
}
