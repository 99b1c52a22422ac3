package e2e_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
)

// site is a running `interlock serve`, with a token for an agent and for an operator.
type site struct {
	*world
	cmd             *exec.Cmd
	url             string
	agent, operator string
	client          *http.Client
	api             routers.Router
	own             *peer
}

func (w *world) token(args ...string) string {
	out, err := w.command(append([]string{"token", "create"}, args...)...).Output()
	w.ok(err)
	return strings.TrimSpace(string(out))
}

var serving = regexp.MustCompile(`"?console"?[=:]"?(https?://[^/]+)/`)

func (w *world) serve(args ...string) *site {
	g := &site{
		world:    w,
		agent:    w.token("agent", "--for", "requester"),
		operator: w.token("approver", "--operator"),
		client:   http.DefaultClient,
	}
	earlier := len(w.log())
	g.cmd = w.command(append([]string{"serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0", "--drain", "0s"}, args...)...)
	w.launch(g.cmd)
	w.eventually("the gate to listen", func() bool { return serving.MatchString(w.log()[earlier:]) })
	g.url = serving.FindStringSubmatch(w.log()[earlier:])[1]

	description, err := openapi3.NewLoader().LoadFromFile("../internal/httpapi/openapi.yaml")
	w.ok(err)
	g.api, err = legacy.NewRouter(description) // which also validates the file
	w.ok(err)
	return g
}

func (g *site) request(ctx context.Context, token, route, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body))
	g.ok(err)
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	return r
}

// do makes a request. Where the OpenAPI file has the route, the response must fit it.
func (g *site) do(status int, token, route, body string, headers ...string) doc {
	g.Helper()
	r := g.request(g.Context(), token, route, body, headers...)
	response, err := g.client.Do(r)
	g.ok(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	g.ok(err)
	if response.StatusCode != status {
		g.Fatalf("%s %.200s: got the status %d, want %d: %.500s", route, body, response.StatusCode, status, text)
	}
	if found, params, err := g.api.FindRoute(r); err == nil && !strings.HasPrefix(route, "GET /v1/ledger") {
		g.ok(openapi3filter.ValidateResponse(g.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: found, PathParams: params},
			Status:                 status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(text)),
		}))
	} else if err != nil && strings.Contains(route, " /v1/") {
		g.Fatalf("the OpenAPI file lacks %s", route)
	}
	return doc(text)
}

// stream is the messages of one response from /mcp.
type stream struct {
	*peer
	session chan string
	drop    context.CancelFunc
}

func (g *site) open(route, body string, headers ...string) stream {
	ctx, drop := context.WithCancel(g.Context())
	s := stream{&peer{world: g.world, lines: make(chan doc, 100)}, make(chan string, 1), drop}
	r := g.request(ctx, g.agent, route, body, append([]string{"Accept", "application/json, text/event-stream"}, headers...)...)
	go func() {
		defer close(s.lines)
		response, err := g.client.Do(r)
		if err != nil {
			return
		}
		defer response.Body.Close()
		s.session <- response.Header.Get("Mcp-Session-Id")
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if line := strings.TrimPrefix(lines.Text(), "data: "); strings.HasPrefix(line, "{") {
				s.lines <- doc(line)
			}
		}
	}()
	return s
}

// visit is a session over HTTP, and the puppet that it was given.
type visit struct {
	*site
	server  *peer
	headers []string
	meta    string
	count   int
}

func (g *site) session() *visit {
	s := g.open("POST /mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+greeting("{}")+`}`)
	v := &visit{site: g, server: g.accept(), meta: `"_meta":{}`}
	v.server.answer(v.server.gets(`{"method":"initialize"}`), hello)
	s.gets(`{"id":0,"result":{}}`)
	v.headers = []string{"Mcp-Session-Id", <-s.session}
	g.do(http.StatusAccepted, g.agent, "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, v.headers...)
	v.server.gets(`{"method":"notifications/initialized"}`)
	return v
}

// withoutSession has a stateless client reach a puppet that needs a session.
func (g *site) withoutSession() *visit {
	v := &visit{site: g, headers: []string{"Mcp-Protocol-Version", "2026-07-28"}, meta: stateless("{}")}
	s := g.open("POST /mcp", `{"jsonrpc":"2.0","id":0,"method":"tools/list","params":{`+v.meta+`}}`,
		append(v.headers, "Mcp-Method", "tools/list")...)
	v.server = g.accept()
	v.server.send(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}`,
		v.server.gets(`{"method":"server/discover"}`).at("id"))
	v.server.answer(v.server.gets(`{"method":"initialize"}`), hello)
	v.server.gets(`{"method":"notifications/initialized"}`)
	v.server.answer(v.server.gets(`{"method":"tools/list"}`), `{"tools":[]}`)
	s.gets(`{"result":{"resultType":"complete","ttlMs":0,"cacheScope":"private"}}`)
	first := v.call("echo", "{}") // for which the gate lists the tools once
	v.server.answer(v.server.gets(`{"method":"tools/list"}`),
		`{"tools":[{"name":"echo","inputSchema":{"properties":{"n":{"x-mcp-header":"N"}}}}]}`)
	v.server.answer(v.server.next(), textResult(""))
	first.gets(`{"result":{"resultType":"complete"}}`)
	return v
}

func (v *visit) body(tool, args string) string {
	v.count++
	return fmt.Sprintf("{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"tools/call\",\n\"params\":{\"name\":%q,\"arguments\":%s,%s}}",
		v.count, tool, args, v.meta)
}

func (v *visit) call(tool, args string, headers ...string) stream {
	return v.open("POST /mcp", v.body(tool, args),
		append(append([]string{"Mcp-Method", "tools/call", "Mcp-Name", tool}, v.headers...), headers...)...)
}

func (v *visit) read(id string, headers ...string) string {
	v.Helper()
	s := v.call("get_charge", "{}", headers...)
	v.server.answer(v.server.gets(`{"method":"tools/call"}`), textResult(`{"id":"`+id+`","version":7}`))
	return fmt.Sprintf(`{"charge_id":%q,"evidence":[%s]}`, id, s.next().handle())
}

// serveOnPuppets starts a gate in front of puppets. The first is the gate's own, for compensations.
func (w *world) serveOnPuppets(args ...string) *site {
	g := w.serve(append(args, w.puppet()...)...)
	g.own = w.accept()
	return g
}
