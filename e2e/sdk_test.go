package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-gate/interlock/internal/value"
)

type chargeID struct {
	ChargeID string `json:"charge_id"`
}

type charge struct {
	ID      string `json:"id"`
	Version int    `json:"version"`
	Server  string `json:"server"`
}

// sdkServer is a server on the official Go SDK, which rejects unknown arguments.
func sdkServer(name string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	for _, tool := range []string{"get_charge", "refund", "confirmed", "echo"} {
		mcp.AddTool(s, &mcp.Tool{Name: tool},
			func(_ context.Context, req *mcp.CallToolRequest, in chargeID) (*mcp.CallToolResult, charge, error) {
				switch in.ChargeID {
				case "crash":
					os.Exit(1)
				case "poll":
					req.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: time.Millisecond})
				}
				return nil, charge{in.ChargeID, 1, name}, nil
			})
	}
	s.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: name}, nil
	})
	s.AddResource(&mcp.Resource{Name: "about", URI: "about:" + name},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: name}}}, nil
		})
	return s
}

func sdkServerMain() {
	if err := sdkServer("local").Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		os.Exit(1)
	}
}

func (w *world) sdkOverHTTP(options mcp.StreamableHTTPOptions) string {
	remote := sdkServer("remote")
	s := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, &options))
	w.Cleanup(s.Close)
	return s.URL
}

type sdkClient struct {
	*world
	*mcp.ClientSession
}

func (w *world) sdkClient(transport mcp.Transport, revision string) sdkClient {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			time.Sleep(reading)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
		},
	})
	session, err := client.Connect(w.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	w.ok(err)
	w.Cleanup(func() { session.Close() })
	return sdkClient{w, session}
}

func (c sdkClient) call(tool, args string) doc {
	c.Helper()
	result, err := c.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: raw(args)})
	c.ok(err)
	return doc(`{"result":{"structuredContent":` + string(value.Of(result.StructuredContent)) +
		`,"_meta":` + string(value.Of(result.Meta)) + `}}`)
}

type raw string

func (r raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func (c sdkClient) tools() string {
	var names []string
	for tool, err := range c.Tools(c.Context(), nil) {
		c.ok(err)
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (g *site) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: g.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(g.agent)}}
}

func TestTheOfficialGoSDKOnBothSides(t *testing.T) {
	for _, revision := range []string{"2025-03-26", "2025-11-25", "2026-07-28"} {
		for _, route := range []string{"stdio to stdio", "stdio to http", "http to stdio", "http to http"} {
			t.Run(revision+" "+route, func(t *testing.T) {
				w, server := newWorld(t, ""), "{command: [sdkserver]}"
				if strings.HasSuffix(route, "http") {
					server = fmt.Sprintf("{url: %q}", w.sdkOverHTTP(mcp.StreamableHTTPOptions{Stateless: revision == "2026-07-28"}))
				}
				w.write("policy.yaml", billing+"servers: {bank: "+server+"}")
				var transport mcp.Transport = &mcp.CommandTransport{Command: w.command("proxy", "--policy", "policy.yaml")}
				if strings.HasPrefix(route, "http") {
					transport = w.serve().transport()
				}
				c := w.sdkClient(transport, revision)
				if got := c.InitializeResult().ProtocolVersion + " " + c.tools(); got != revision+" confirmed echo get_charge refund" {
					t.Errorf("got %s", got)
				}
				handle := c.call("get_charge", `{"charge_id":"C1"}`).handle()
				w.ended(c.call("refund", `{"charge_id":"C2","evidence":[`+string(handle)+`]}`), "refused not_sent wrong_record")
				w.ended(c.call("confirmed", `{"charge_id":"C1","evidence":[`+string(handle)+`]}`), "executed executed")
				w.recorded(`{"kind":"confirmed"}`)
			})
		}
	}
}

func TestSeveralServers(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			w := newWorld(t, "")
			policy := func(prefix string) string {
				return fmt.Sprintf(
					"version: 1\nunlisted: pass\nservers:\n  a: {command: [sdkserver]}\n  b: {url: %q, %s}\n  dead: {command: ['false']}",
					w.sdkOverHTTP(mcp.StreamableHTTPOptions{Stateless: revision == "2026-07-28"}), prefix)
			}
			w.write("policy.yaml", policy(""))
			w.contains(w.exits(2, "serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"),
				`the servers a and b both have echo; give one a "prefix"`)
			w.write("policy.yaml", policy("prefix: b_"))
			c := w.sdkClient(w.serve().transport(), revision)
			if got := c.tools(); got != "b_confirmed b_echo b_get_charge b_refund confirmed echo get_charge refund" {
				t.Errorf("the tools are %s", got)
			}
			for prefix, name := range map[string]string{"": "local", "b_": "remote"} {
				w.has(c.call(prefix+"echo", `{"charge_id":""}`), `{"result":{"structuredContent":{"server":"`+name+`"}}}`)
				prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: prefix + "greet"})
				w.ok(err)
				resource, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "about:" + name})
				w.ok(err)
				if prompt.Description != name || resource.Contents[0].Text != name {
					t.Errorf("%s answered for %s", prompt.Description, name)
				}
			}
			w.ended(c.call("echo", `{"charge_id":"crash"}`), "failed unknown upstream")
			w.ended(c.call("b_echo", `{"charge_id":""}`), "executed executed")
			w.eventually("the restart", func() bool { return c.call("echo", `{"charge_id":""}`).report().covers(`{"outcome":"executed"}`) })
		})
	}
}

func TestAStreamThatTheServerClosesIsResumed(t *testing.T) {
	w := newWorld(t, "")
	w.write("policy.yaml",
		fmt.Sprintf("%sservers: {bank: {url: %q}}",
			billing, w.sdkOverHTTP(mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)})))
	c := w.sdkClient(&mcp.CommandTransport{Command: w.command("proxy", "--policy", "policy.yaml")}, "2025-11-25")
	w.ended(c.call("echo", `{"charge_id":"poll"}`), "executed executed")
}
