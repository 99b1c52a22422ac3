package e2e_test

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	full = flag.Bool("full", false, "run the torture tests at full size")
	seed = flag.Uint64("seed", 1, "the seed of the torture tests")
)

func scale(short, long int) int {
	if *full {
		return long
	}
	return short
}

const loaded = `version: 1
name: billing
ceiling: 2s
keep: 5s
late: 1s
tools:
  get_charge: {reads: {record: charge, id: result.id, version: result.version}}
  refund: {writes: {record: charge, id: args.charge_id}, acts_within: 500ms}
`

// load is a proxy that is kept busy with reads and writes until it dies.
type load struct {
	*exec.Cmd
	answers atomic.Int64
	// told holds each report that reached the client. It is complete once done is closed.
	told []doc
	done chan struct{}
}

func (w *world) load(name string, width, records int) *load {
	l := &load{Cmd: w.command("proxy", "--policy", "policy.yaml", "--", "journalist", w.path("journal")), done: make(chan struct{})}
	stdin, _ := l.StdinPipe()
	stdout, _ := l.StdoutPipe()
	if err := l.Start(); err != nil {
		panic(err)
	}
	go func() {
		defer close(l.done)
		count := 0
		call := func(tool string, charge, handle doc) {
			count++
			fmt.Fprintf(stdin,
				`{"id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"charge_id":%s,"number":"%s/%[1]d","evidence":[%[5]s]}}}`+
					"\n", count, tool, charge, name, handle)
		}
		read := func() { call("get_charge", doc(fmt.Sprint(count*7%records)), "") }
		for range width {
			read()
		}
		for lines := bufio.NewReader(stdout); ; l.answers.Add(1) {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			report := doc(line).report()
			l.told = append(l.told, report)
			if report.at("evidence", "0", "handle") != "" {
				call("refund", report.at("evidence", "0", "id"), report.at("evidence", "0", "handle"))
			} else {
				read()
			}
		}
	}()
	return l
}

func (l *load) kill() {
	_ = l.Process.Kill()
	<-l.done
	_ = l.Wait()
}

func TestTortureKillsAtRandomMoments(t *testing.T) {
	w := newWorld(t, loaded)
	var left atomic.Int64
	left.Store(int64(scale(24, 1000)))
	var mu sync.Mutex
	var told []doc
	var granted []string
	var killers sync.WaitGroup
	for worker := range uint64(3) {
		killers.Go(func() {
			dice := rand.New(rand.NewPCG(*seed, worker))
			within := func(d time.Duration) time.Duration { return time.Duration(dice.Int64N(int64(d))) }
			typical := 200 * time.Millisecond // of an operator's command, learnt on the way
			for n := left.Add(-1); n >= 0; n = left.Add(-1) {
				for try := 0; n%4 == 0; try++ { // until one is killed before it ends
					who := fmt.Sprint("p", n, "/", try)
					cmd, start := w.command("grant", who, "role"), time.Now()
					if err := cmd.Start(); err != nil {
						panic(err)
					}
					timer := time.AfterFunc(typical/2+within(typical), func() { _ = cmd.Process.Kill() })
					err := cmd.Wait()
					timer.Stop()
					if err != nil {
						typical += typical / 8
						if cmd.ProcessState.Exited() {
							t.Error("an operator's command failed:", err)
						}
						break
					}
					typical = time.Since(start)
					mu.Lock()
					granted = append(granted, who)
					mu.Unlock()
				}
				if n%4 == 0 {
					continue
				}
				l := w.load(fmt.Sprint(n), 4, 500)
				for start := time.Now(); n%10 != 1 && l.answers.Load() < 8 && time.Since(start) < patience; { // some die while they start
					time.Sleep(time.Millisecond)
				}
				time.Sleep(within(40 * time.Millisecond))
				l.kill()
				if l.ProcessState.Exited() {
					t.Error("a proxy ended by itself:", l.ProcessState)
				}
				mu.Lock()
				told = append(told, l.told...)
				mu.Unlock()
			}
		})
	}
	killers.Wait()
	w.eventually("the orphans to end", func() bool { return w.run("calls", "--running", "--json") == "" })
	t.Log(w.run("ledger", "verify"))

	numbers, dispatched, ends, grants := map[doc]string{}, map[string]doc{}, map[doc]doc{}, map[string]bool{}
	for _, e := range w.events("{}") {
		switch call := e.at("call"); e.at("kind").text() {
		case "attempted":
			numbers[call] = e.at("args", "number").text()
		case "dispatched":
			dispatched[numbers[call]] = call
		case "ended", "refused":
			ends[call] = e.at("outcome") + e.at("target")
		case "granted":
			grants[e.at("principal").text()] = true
		}
	}
	seen, unknown := map[string]bool{}, 0
	for _, number := range strings.Fields(w.file("journal")) {
		if end := ends[dispatched[number]]; seen[number] || !strings.HasSuffix(string(end), `"executed"`) && end != `"timed_out""unknown"` {
			t.Errorf("the target saw the write %s (before too: %v), and the ledger says %q", number, seen[number], end)
		} else if end == `"timed_out""unknown"` {
			unknown++
		}
		seen[number] = true
	}
	for _, report := range told {
		if ends[report.at("call")] != report.at("outcome")+report.at("target") {
			t.Errorf("a client was told %s, and the ledger says %q", report, ends[report.at("call")])
		}
	}
	for _, who := range granted {
		if !grants[who] {
			t.Errorf("the grant to %s was acknowledged and is lost", who)
		}
	}
	if len(seen) == 0 {
		t.Error("no write reached the target")
	}
	t.Logf("%d kills, seed %d: the target saw %d writes, %d of them left unknown; %d answers and %d grants were acknowledged",
		scale(24, 1000), *seed, len(seen), unknown, len(told), len(granted))
}

func TestTortureHaltUnderFullLoad(t *testing.T) {
	w := newWorld(t, loaded)
	loads := []*load{w.load("a", 64, 1<<20), w.load("b", 64, 1<<20)}
	progress := func(more int64) {
		for _, l := range loads {
			goal := l.answers.Load() + more
			w.eventually("answers", func() bool { return l.answers.Load() > goal })
		}
	}
	defer func() {
		for _, l := range loads {
			l.kill()
		}
		w.run("ledger", "verify")
		halted := false
		for _, e := range w.events("{}") {
			halted = halted || e.covers(`{"kind":"halted"}`)
			if halted && e.at("kind").text() == "dispatched" {
				t.Fatal("dispatched after the halt:", e)
			}
		}
	}()
	progress(int64(scale(300, 5000)))
	start := time.Now()
	w.contains(w.run("halt"), "halted")
	t.Log("the command took", time.Since(start))
	progress(200)
	w.recorded(`{"kind":"refused","reason":"halted"}`)
}

func TestTortureOneBadPeerStallsNoOther(t *testing.T) {
	g := newWorld(t, billing+"  slow: {writes: [], ceiling: 2s}").serveOnPuppets()
	good, deaf, flooding := g.session(), g.session(), g.session()

	// A server that stops reading: the first write is stuck in the pipe, and the second never leaves.
	deaf.server.stall()
	big := `{"text":"` + strings.Repeat("x", 8<<20) + `"}`
	g.ended(deaf.call("slow", big).next(), "timed_out unknown ceiling")
	behind := g.ended(deaf.call("slow", `{"n":2}`).next(), "timed_out unknown ceiling")
	g.recorded(`{"kind":"settled","target":"stopped","call":` + string(behind.report().at("call")) + `}`)

	// A server that floods a client that does not listen, and asks it far too much.
	notice := `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"` + strings.Repeat("x", 1<<16) + `"}}`
	for n := range scale(500, 20_000) {
		flooding.server.send("%s", notice)
		if n%100 == 0 {
			good.read("C1")
		}
	}
	for range 1025 {
		flooding.server.ask("roots/list", "{}")
	}
	flooding.server.gets(`{"id":"r1025","error":{"message":"the client cannot be asked"}}`)
	good.read("C1")
	if resident := g.metric("process_resident_memory_bytes"); resident > 1<<30 {
		t.Errorf("the gate holds %.0f bytes", resident)
	}
}

func TestTortureAClientThatFloodsAndDoesNotRead(t *testing.T) {
	w := newWorld(t, billing)
	cmd := w.command("proxy", "--policy", "policy.yaml", "--log-level", "error", "--", "journalist", w.path("journal"))
	stdin, _ := cmd.StdinPipe()
	_, _ = cmd.StdoutPipe()
	w.launch(cmd)
	for n := range 1500 {
		fmt.Fprintf(stdin, `{"id":%d,"method":"tools/call","params":{"name":"echo"}}`+"\n"+`{"id":%[1]d,"result":{}}`+"\n", n)
	}
	w.recorded(`{"invocation":1499,"kind":"attempted"}`)
	w.pair().greet("{}").read(`"C1"`)
}

func (g *site) metric(name string) (v float64) {
	_, rest, _ := strings.Cut(string(g.do(200, "", "GET /metrics", "")), "\n"+name+" ")
	_, err := fmt.Sscan(rest, &v)
	g.ok(err)
	return v
}

func TestTortureSessionsLeaveNothingBehind(t *testing.T) {
	g := newWorld(t, billing).serveOnPuppets()
	visit := func(sessions int) {
		for range sessions {
			v := g.session()
			v.read("C1")
			g.do(204, g.agent, "DELETE /mcp", "", v.headers...)
			v.server.next()
			v.server.out.Close()
		}
	}
	visit(5)
	goroutines, descriptors := g.metric("go_goroutines"), g.metric("process_open_fds")
	visit(scale(25, 1000))
	g.eventually("the gate to be as it was", func() bool {
		return g.metric("go_goroutines") <= goroutines+8 &&
			g.metric("process_open_fds") <= descriptors+8 && g.metric("interlock_handles") == 0
	})
	t.Logf("goroutines %v then %v, descriptors %v then %v",
		goroutines, g.metric("go_goroutines"), descriptors, g.metric("process_open_fds"))
}
