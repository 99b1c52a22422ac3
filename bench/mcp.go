package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

// serve is a server that does as little as it can, so that a round trip is mostly the proxy's.
func serve() {
	out := bufio.NewWriter(os.Stdout)
	check(wire.ReadLines(os.Stdin, func(f wire.Frame) {
		m := must(wire.Parse(f.Data))
		if !m.IsRequest() {
			return
		}
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":`, string(m.ID()))
		switch args := m.Params.Object("arguments"); m.Params.String("name") {
		case "":
			fmt.Fprint(out, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`)
		case "refund", "ping":
			fmt.Fprint(out, `{"content":[{"type":"text","text":"refunded"}]}`)
		default:
			note := bytes.Repeat([]byte("0123456789abcdef"), must(strconv.Atoi(string(args.Get("size"))))/16)
			fmt.Fprintf(out,
				`{"content":[{"type":"text","text":"{\"id\":\"%s\",\"version\":1,\"amount\":50,\"status\":\"settled\",\"note\":\"%s\"}"}]}`,
				args.String("charge_id"), note)
		}
		fmt.Fprintln(out, "}")
		check(out.Flush())
	}))
}

// passThrough is a proxy on the official Go SDK, with no policy and no log. With
// a journal, it syncs one line to that file before each refund.
func passThrough(journal string) {
	ctx := context.Background()
	self := &mcp.Implementation{Name: "passthrough", Version: "1"}
	transport := &mcp.CommandTransport{Command: exec.Command(os.Args[0], "server")}
	upstream := must(mcp.NewClient(self, nil).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
	defer upstream.Close()
	file := must(os.Create(journal))
	server := mcp.NewServer(self, nil)
	for _, name := range []string{"get_charge", "refund"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]string{"type": "object"}},
			func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				if name == "refund" {
					appendAndSync(file)
				}
				return upstream.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: r.Params.Arguments})
			})
	}
	check(server.Run(ctx, &mcp.StdioTransport{}))
}

func appendAndSync(file *os.File) {
	must(file.WriteString("one call\n"))
	check(file.Sync())
}
