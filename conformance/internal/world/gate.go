package world

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const revision = "2025-11-25"

// longestWorld ends a gate that hangs.
const longestWorld = 2 * time.Minute

// gate is a running proxy, under the draft that init wrote.
type gate struct {
	process *exec.Cmd
	cancel  context.CancelFunc
	in      io.WriteCloser
	out     *json.Decoder
	log     bytes.Buffer
	sent    int
	// err is the first failure to talk to it.
	err error
}

// startGate edits the draft in one way: a call that needs a person is answered at once.
func startGate(ctx context.Context, binary, dir, url string, receipts int) (*gate, error) {
	g := new(gate)
	policy := filepath.Join(dir, "policy.yaml")
	ctx, g.cancel = context.WithTimeout(ctx, longestWorld)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, binary, append(args, "--state", filepath.Join(dir, "state"))...)
		cmd.Env, cmd.Stderr = []string{"HOME=" + dir}, &g.log
		return cmd
	}
	draft, err := command("init", "--url", url, fmt.Sprint("--receipts=", receipts == 1)).Output()
	if err == nil {
		err = os.WriteFile(policy, append(draft, "\nwait: 0s\n"...), 0o600)
	}
	if err == nil {
		err = g.start(command("proxy", "--policy", policy, "--for", "pat"))
	}
	if err != nil {
		g.cancel()
		return nil, fmt.Errorf("%w\n%s", err, &g.log)
	}
	g.ask("initialize", object{"protocolVersion": revision, "capabilities": object{}, "clientInfo": object{"name": "world"}})
	g.send(object{"method": "notifications/initialized"})
	return g, nil
}

func (g *gate) start(cmd *exec.Cmd) error {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	g.process, g.in, g.out = cmd, in, json.NewDecoder(out)
	return errors.Join(inErr, outErr, cmd.Start())
}

func (g *gate) send(message object) {
	if g.err == nil {
		message["jsonrpc"] = "2.0"
		_, g.err = fmt.Fprintln(g.in, encode(message))
	}
}

// result is a tool's result, with the gate's report.
type result struct {
	Content []struct{ Text string }
	IsError bool
	Meta    struct {
		Call struct {
			Evidence []struct{ Handle string }
		} `json:"interlock/call"`
	} `json:"_meta"`
}

// ask sends one request to the proxy and waits for its answer. The first failure is kept in g.err.
func (g *gate) ask(method string, params object) result {
	g.sent++
	g.send(object{"id": g.sent, "method": method, "params": params})
	for g.err == nil {
		var m struct {
			Method string
			Result result
			Error  object
		}
		g.err = g.out.Decode(&m)
		if m.Error != nil {
			g.err = fmt.Errorf("%s: %v", method, m.Error)
		}
		if m.Method == "" {
			return m.Result
		}
	}
	return result{}
}

func (g *gate) stop() error {
	defer g.cancel()
	if err := errors.Join(g.err, g.in.Close(), g.process.Wait()); err != nil {
		return fmt.Errorf("%w\n%s", err, &g.log)
	}
	return nil
}
