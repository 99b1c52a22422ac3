package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/interlock-gate/interlock/internal/value"
)

// harnessRead returns the arguments for a write to a charge that the run "r" has just read.
func (g *site) harnessRead(id string) string {
	g.Helper()
	task := g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"get_charge","arguments":{"charge_id":"`+id+`"}}`).at("task",
		"id").text()
	end := g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+task, `{"result":{"id":"`+id+`","version":1,"amount":900,"status":"settled"}}`)
	return fmt.Sprintf(`{"charge_id":%q,"evidence":[%s]}`, id, end.at("end", "evidence", "0", "handle"))
}

func example(t *testing.T, name string) string {
	text, err := os.ReadFile("../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAHarnessLearnsOfAnAbortAndReportsLate(t *testing.T) {
	g := newWorld(t, billing).serve()
	g.has(g.do(http.StatusCreated, g.agent, "POST /v1/runs", ""), `{}`)
	step := g.has(g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls",
		`{"id":9007199254740993,"tool":"conditional","arguments":`+g.harnessRead("C1")+`}`),
		`{"task":{"tool":"conditional","arguments":{"expected":1,"evidence":null}}}`)
	task, call := "/v1/tasks/"+step.at("task", "id").text(), string(step.at("task", "call"))
	g.has(g.do(http.StatusOK, g.agent, "GET "+task, ""), `{"end":null}`)
	g.do(http.StatusNotFound, g.token("other"), "POST "+task, `{"result":1}`)
	for _, unclear := range []string{`{}`, `{"result":1,"error":"x"}`, `{"result":1,"stopped":true}`, `{"reslut":1}`, `{`} {
		g.do(http.StatusBadRequest, g.agent, "POST "+task, unclear)
	}
	g.has(g.do(http.StatusOK, g.operator, "POST /v1/acts/cancel", `{"call":`+call+`}`),
		`{"calls":[{"outcome":"aborted","target":"unknown"}]}`)
	g.has(g.do(http.StatusOK, g.agent, "GET "+task+"?wait=60", ""), `{"end":{"outcome":"aborted","reason":"cancelled"}}`)
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/calls?state=unknown", ""), `{"calls":[{"call":`+call+`,"blocking":true}]}`)
	g.has(g.do(http.StatusConflict, g.operator, "POST /v1/acts/cancel", `{"call":`+call+`}`), `{"reason":"wrong_phase"}`)
	g.do(http.StatusOK, g.agent, "POST "+task, `{"error":"rolled back","stopped":true}`)
	g.recorded(`{"kind":"settled","target":"stopped","invocation":9007199254740993}`)
	g.do(http.StatusNotFound, g.agent, "POST "+task, `{"result":1}`)

	for _, malformed := range []string{`{`, `{"tool":"echo","args":{}}`, `{"tool":"echo","arguments":{"a":1,"a":2}}`} {
		g.has(g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", malformed), `{"end":{"outcome":"refused","code":"policy_rejection"}}`)
	}
	g.do(http.StatusBadRequest, g.operator, "POST /v1/acts/attempt", `{}`)
	g.do(http.StatusNoContent, g.agent, "DELETE /v1/runs/r", "")
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/timeline", "").at("calls", "1"),
		`{"matched":[{"id":"C1","read":{"call":"c4"}}],"target":"stopped"}`)
	g.write("export", string(g.do(http.StatusOK, g.operator, "GET /v1/ledger", "")))
	g.run("ledger", "verify", "--file", "export", "--key", "state/key.pub")
}

func TestReloadThroughTheAPI(t *testing.T) {
	g := newWorld(t, billing).serve()
	g.write("policy.yaml", billing+"enforce: perhaps")
	g.contains(string(g.do(http.StatusConflict, g.operator, "POST /v1/reload", "")), "policy.yaml:16:10")
	g.has(g.do(http.StatusOK, g.operator, "GET /v1/status", ""), `{"shadow":null,"you":"approver"}`)
	g.write("policy.yaml", billing+"enforce: false")
	g.has(g.do(http.StatusOK, g.operator, "POST /v1/reload", ""), `{"shadow":true}`)
}

func TestLogsMetricsSpansAndTheWebhook(t *testing.T) {
	w := newWorld(t, billing+"wait: 0s")
	posts := &peer{world: w, lines: make(chan doc, 100)}
	spans := &peer{world: w, lines: make(chan doc, 100)}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		map[string]*peer{"/hook": posts, "/v1/traces": spans}[r.URL.Path].lines <- doc(body)
	}))
	t.Cleanup(receiver.Close)
	w.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.URL, "OTEL_BSP_SCHEDULE_DELAY=10"}
	g := w.serve("--webhook", receiver.URL+"/hook", "--log-format", "json")

	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"made up"}`, "Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	exported := spans.next()
	w.contains(fmt.Sprintf("%x", exported), traceID)
	w.contains(string(exported), "tool_unlisted")

	args := g.harnessRead("C1")
	for range 2 {
		g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"approved","arguments":`+args+`}`)
	}
	posts.gets(`{"event":"pending","tool":"approved","reason":"approval","args":null}`)
	g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"echo"}`)
	g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"refund","arguments":`+args+`}`)
	w.run("halt")
	posts.gets(`{"event":"unknown","tool":"refund","outcome":"aborted"}`) // not the repeat, and not the read

	metrics := string(g.do(http.StatusOK, "", "GET /metrics", ""))
	w.contains(metrics, `interlock_calls_total{outcome="refused",reason="tool_unlisted",target="not_sent",tool="(unlisted)"} 1`)
	w.contains(metrics, "interlock_calls_in_doubt 1\n")
	w.contains(metrics, "interlock_requests_open 1\n")
	w.has(doc(strings.Split(w.log(), "\n")[1]), `{"msg":"call","tool":"made up","reason":"tool_unlisted"}`)
}

func TestAPostIsSignedAndReadsInAChatAndASpanIsMCPs(t *testing.T) {
	w := newWorld(t, billing+"wait: 0s")
	posts, spans := make(chan *http.Request, 10), make(chan *collector.ExportTraceServiceRequest, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if export := new(collector.ExportTraceServiceRequest); r.URL.Path == "/v1/traces" && proto.Unmarshal(body, export) == nil {
			spans <- export
			return
		}
		post := r.Clone(t.Context())
		post.Body = io.NopCloser(bytes.NewReader(body))
		posts <- post
	}))
	t.Cleanup(receiver.Close)
	w.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.URL, "OTEL_BSP_SCHEDULE_DELAY=10"}
	g := w.serveOnPuppets("--webhook", receiver.URL+"/hook", "--url", "https://gate.example/")
	g.agent = w.token("<!channel>")
	w.run("grant", "<!channel>", "support")
	v := g.session()
	v.call("approved", v.read("C1")).next()

	post := <-posts
	body, _ := io.ReadAll(post.Body)
	hook, err := standardwebhooks.NewWebhook(strings.TrimSpace(w.run("key", "webhook")))
	w.ok(err)
	w.ok(hook.Verify(body, post.Header))
	w.has(doc(body), `{"link":"https://gate.example/"}`)
	w.contains(doc(body).at("text").text(), "`approved` by `&lt;!channel&gt;`")

	span, attributes := (<-spans).ResourceSpans[0].ScopeSpans[0].Spans[0], map[string]string{}
	for _, a := range span.Attributes {
		attributes[a.Key] = a.Value.GetStringValue()
	}
	w.contains(span.Name+" "+span.Kind.String(), "tools/call get_charge SPAN_KIND_SERVER")
	w.has(doc(value.Of(attributes)), `{"mcp.method.name":"tools/call","mcp.protocol.version":"2025-06-18","jsonrpc.request.id":"1",
		"gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"get_charge","error.type":null}`)
}
