package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// client talks to a proxy, one request at a time.
type client struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader // a Scanner would search a long line from its start after every read
	count int
}

func dial(cmd *exec.Cmd) *client {
	cmd.Stderr = os.Stderr
	c := &client{cmd: cmd, in: must(cmd.StdinPipe()), out: bufio.NewReaderSize(must(cmd.StdoutPipe()), 16<<20)}
	check(cmd.Start())
	c.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}`)
	fmt.Fprintln(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (b bench) proxy(state string) *client {
	check(os.WriteFile(b.path("policy.yaml"), []byte(refundPolicy), 0o600))
	return dial(exec.Command(b.interlock, "proxy", "--policy", b.path("policy.yaml"), "--state", b.path(state), "--", os.Args[0], "server"))
}

// ask sends one request, and returns its answer and how long that took.
func (c *client) ask(method, params string) (answer []byte, took time.Duration) {
	c.count++
	request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.count, method, params)
	start := time.Now()
	must(c.in.Write(request))
	for answer == nil || bytes.HasPrefix(answer, []byte(`{"jsonrpc":"2.0","method"`)) { // past any notification
		answer = must(c.out.ReadSlice('\n'))
	}
	took = time.Since(start)
	if !bytes.Contains(answer, []byte(`"result"`)) || bytes.Contains(answer, []byte(`"isError":true`)) {
		log.Panicf("%s got %.300s", params, answer)
	}
	return answer, took
}

func (c *client) call(tool, format string, args ...any) ([]byte, time.Duration) {
	return c.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, fmt.Sprintf(format, args...)))
}

func (c *client) close() {
	c.in.Close()
	check(c.cmd.Wait())
}

var handlePattern = regexp.MustCompile(`ev_\w+`)

// roundTrips times reads and writes through the proxy, beside a proxy that does nothing.
func (b bench) roundTrips() {
	const warmUp, each = 500, 2000
	clients := []*client{b.proxy("trips"), dial(exec.Command(os.Args[0], "passthrough", b.path("journal")))}
	reads := make([][]time.Duration, 2)
	writes := make([][]time.Duration, 2)
	for round := range rounds {
		for i, c := range clients {
			for n := range warmUp + each {
				answer, read := c.call("get_charge", `{"charge_id":"C%d-%d","size":0}`, round, n)
				_, write := c.call("refund", `{"charge_id":"C%d-%d","amount":20,"to":"store_credit","evidence":[%q]}`,
					round, n, handlePattern.Find(answer))
				if n >= warmUp {
					reads[i] = append(reads[i], read)
					writes[i] = append(writes[i], write)
				}
			}
		}
	}
	compare("a read through `proxy`, p50", quantile(reads[0], 0.5), "SDK pass-through", quantile(reads[1], 0.5), 1.25)
	compare("a read through `proxy`, p99", quantile(reads[0], 0.99), "SDK pass-through", quantile(reads[1], 0.99), 1)
	compare("a write through `proxy`, p50", quantile(writes[0], 0.5), "the same and one fsync", quantile(writes[1], 0.5), noTarget)
	for _, c := range clients {
		c.close()
	}
}

// memory returns a line of a process's status on Linux, in bytes. It is not a
// number once the process has ended.
func memory(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(name + `:\s+(\d+)`).FindSubmatch(status)
	if found == nil {
		return math.NaN()
	}
	return 1024 * must(strconv.ParseFloat(string(found[1]), 64))
}

// largeResults measures the time and the memory that a 10 MiB result takes.
func (b bench) largeResults() {
	const mib = 1 << 20
	for _, kind := range []struct {
		tool, words  string
		time, memory float64 // the targets
	}{{"blob", "passed on", noTarget, 4}, {"get_charge", "as evidence", 12, noTarget}} {
		c := b.proxy("large")
		fetch := func(size int) func() time.Duration {
			return func() time.Duration {
				_, took := c.call(kind.tool, `{"charge_id":"C1","size":%d}`, size)
				return took
			}
		}
		fetch(0)()
		before := memory(c.cmd.Process.Pid, "VmRSS")
		fetch(10 * mib)()
		grown := memory(c.cmd.Process.Pid, "VmHWM") - before
		// Ten small ones at a time, so that they too pay their share of collections and checkpoints.
		took := inTurn(fetch(10*mib), func() (sum time.Duration) {
			for range 10 {
				sum += fetch(mib)()
			}
			return sum / 10
		})
		compare("a 10 MiB result, "+kind.words, took[0], "1 MiB", took[1], kind.time)
		row("its peak memory", fmt.Sprintf("%.0f MiB", grown/mib), "the message: 10 MiB", grown/(10*mib), kind.memory)
		c.close()
	}
}
