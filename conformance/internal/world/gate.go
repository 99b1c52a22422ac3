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
	// proxy returns the command that starts it.
	proxy   func() *exec.Cmd
	process *exec.Cmd
	overdue <-chan struct{}
	cancel  context.CancelFunc
	in      io.WriteCloser
	out     *json.Decoder
	log     bytes.Buffer
	sent    int
	// answers holds those that have come, by the request's id.
	answers map[int]result
	// err is the first failure to talk to it.
	err error
}

// startGate edits the draft in one way: a call that needs a person is answered at once.
func startGate(ctx context.Context, binary, dir, url string, receipts int) (*gate, error) {
	g := &gate{answers: map[int]result{}}
	policy := filepath.Join(dir, "policy.yaml")
	ctx, g.cancel = context.WithTimeout(ctx, longestWorld)
	g.overdue = ctx.Done()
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
		g.proxy = func() *exec.Cmd { return command("proxy", "--policy", policy, "--for", "pat") }
		err = g.start()
	}
	if err != nil {
		g.cancel()
		return nil, fmt.Errorf("%w\n%s", err, &g.log)
	}
	return g, nil
}

// start starts the proxy and greets it.
func (g *gate) start() error {
	cmd := g.proxy()
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	g.process, g.in, g.out = cmd, in, json.NewDecoder(out)
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	g.await(g.post("initialize", object{"protocolVersion": revision, "capabilities": object{}, "clientInfo": object{"name": "world"}}))
	g.send(object{"method": "notifications/initialized"})
	return nil
}

// crash kills the proxy, and starts another on its ledger.
func (g *gate) crash() {
	killed := g.process.Process.Kill()
	_ = g.process.Wait() // it reports the kill
	g.err = errors.Join(g.err, killed, g.start())
}

// giveUp cancels a request, as a client does when its own time runs out.
func (g *gate) giveUp(id int) {
	g.send(object{"method": "notifications/cancelled", "params": object{"requestId": id}})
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

// post sends one request to the proxy, and returns its id.
func (g *gate) post(method string, params object) int {
	g.sent++
	g.send(object{"id": g.sent, "method": method, "params": params})
	return g.sent
}

// await waits for the answer to a request. The first failure is kept in g.err.
func (g *gate) await(id int) result {
	for g.err == nil {
		if r, answered := g.answers[id]; answered {
			return r
		}
		var m struct {
			ID     int
			Method string
			Result result
			Error  object
		}
		g.err = g.out.Decode(&m)
		if m.Error != nil {
			g.err = fmt.Errorf("request %d: %v", m.ID, m.Error)
		}
		if m.Method == "" {
			g.answers[m.ID] = m.Result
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
