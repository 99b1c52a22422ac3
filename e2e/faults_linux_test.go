package e2e_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// limited starts a proxy under a shell's ulimit.
func (w *world) limited(limit string, server ...string) *peer {
	script := `trap "" XFSZ; ulimit -S ` + limit + `; exec interlock "$@"`
	return w.client(exec.Command("sh", slices.Concat([]string{
		"-c", script, "sh", "proxy", "--log-level", "warn", "--policy", w.path("policy.yaml"),
	}, w.ledger, server)...))
}

// try makes a call that may or may not reach the server.
func (p *pair) try(tool, args string) (answer doc, sent bool) {
	p.agent.call(tool, args)
	select {
	case request := <-p.server.lines:
		p.server.answer(request, textResult("ok"))
		return p.agent.next(), true
	case answer = <-p.agent.lines:
		return answer, false
	}
}

func (p *pair) recovers() {
	p.eventually("the gate to recover", func() bool {
		answer, _ := p.try("echo", "{}")
		return answer.report().covers(`{"outcome":"executed"}`)
	})
}

// A limit on the size of files makes the kernel refuse writes, as on a full disk.
func TestTortureAFullDisk(t *testing.T) {
	w := newWorld(t, billing)
	agent := w.limited("-f 600", w.puppet()...)
	p := (&pair{w, agent, w.accept()}).greet("{}")
	count := 0
	answer, sent := p.try("echo", "{}")
	for ; sent; answer, sent = p.try("echo", "{}") {
		count++
	}
	w.ended(answer, "refused not_sent ledger")
	w.contains(w.log(), "the ledger failed")
	if recorded := len(w.events(`{"kind":"dispatched"}`)); count == 0 || recorded != count {
		t.Errorf("%d calls were sent and %d recorded", count, recorded)
	}
	w.ok(unix.Prlimit(agent.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil))
	p.recovers()
}

func TestTortureAFailingSync(t *testing.T) {
	p := connect(t, billing+"  quick: {<<: *refund, ceiling: 300ms}")
	args := p.read(`"C1"`)
	// The gate opens the log for its first sync, which it cannot do once it may open no more files.
	var files unix.Rlimit
	pid := p.agent.cmd.Process.Pid
	p.ok(unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &files))
	p.ok(unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 0, Max: files.Max}, nil))
	p.refuses("quick", args, "ledger")
	p.ok(unix.Prlimit(pid, unix.RLIMIT_NOFILE, &files, nil))
	p.refuses("echo", "{}", "ledger") // a later sync would prove nothing
	p.contains(p.log(), "check the disk, then restart")
	p.ok(p.agent.cmd.Process.Kill())
	_ = p.agent.cmd.Wait()
	p.pair().greet("{}").recovers()
	p.recorded(`{"kind":"ended","tool":"quick","target":"unknown"}`)
}

func TestTortureADamagedOrCutDatabase(t *testing.T) {
	w := newWorld(t, "")
	w.run("demo")
	whole, events := []byte(w.file("state/ledger.db")), w.events(`{"size":null}`)
	dice, noticed := rand.New(rand.NewPCG(*seed, 0)), 0
	for round := range scale(12, 300) {
		damaged := bytes.Clone(whole)
		if at := 1 + dice.IntN(len(whole)-64); round%3 == 0 {
			damaged = damaged[:at]
		} else {
			_, _ = rand.NewChaCha8([32]byte{byte(round)}).Read(damaged[at : at+1+dice.IntN(63)])
		}
		w.write("state/ledger.db", string(damaged))
		for _, args := range [][]string{{"ledger", "verify"}, {"calls", "--running"}} {
			out, err := w.command(args...).CombinedOutput()
			if err != nil && !strings.HasPrefix(string(out), "interlock: ") {
				t.Fatalf("round %d: %q gave %v: %.500s", round, args, err, out)
			} else if err != nil {
				noticed++
				break
			}
			// The damage missed the events, or cut off the last ones, which a kept checkpoint shows.
			if left := w.events(`{"size":null}`); !slices.Equal(left, events[:len(left)]) {
				t.Fatalf("round %d: a changed ledger verifies", round)
			}
		}
	}
	t.Logf("%d of %d were reported; the rest left the events as they were", noticed, scale(12, 300))
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}

func TestTortureALostKey(t *testing.T) {
	p := connect(t, billing)
	p.ok(os.Rename(p.path("state/key"), p.path("key")))
	p.recovers() // a gate that is running has it in memory
	p.contains(p.exits(2, "halt"), "is missing: restore it")
	p.contains(p.exits(2, "ledger", "export"), `"kind":"ended"`)
	if p.file("state/key") != "" {
		t.Error("a new key was made")
	}
	p.ok(os.Rename(p.path("key"), p.path("state/key")))
}

func TestTortureLimitsUnderAMemoryCap(t *testing.T) {
	const policy = "version: 1\nceiling: 10m\nwait: 0s\nlate: 0s\nshares: {calls: 4096, handles: 500000, requests: 10000}\n" +
		"tools:\n  hang: {}\n  asks: {confirm: true}\n  many: {reads: {record: r, each: result, id: item}}"
	if testing.Short() {
		t.Skip("left out by -short, since the race detector needs more memory than the cap")
	}
	t.Parallel()
	overloaded := func(agent *peer, tool, args string) {
		agent.call(tool, args)
		call := agent.ended(agent.next(), "refused not_sent overloaded").report().at("call")
		agent.contains(agent.run("calls", "--last", "1", "--json"), `"call":`+string(call))
	}
	t.Run("an endless message", func(t *testing.T) {
		agent := newWorld(t, policy).capped(400)
		fmt.Fprint(agent.out, `{"method":"tools/call","params":{"name":"hang","arguments":{"a":"`)
		for range scale(100, 1024) {
			fmt.Fprint(agent.out, strings.Repeat("x", 1<<20))
		}
		agent.send(`"}},"id":1}`)
		agent.ended(agent.gets(`{"id":1}`), "refused not_sent too_large")
		agent.call("hang", `{"a":`+strings.Repeat("[", 5<<20)+strings.Repeat("]", 5<<20)+`}`)
		agent.ended(agent.next(), "refused not_sent too_large")
	})
	t.Run("running calls", func(t *testing.T) {
		w := newWorld(t, policy)
		w.verify = []string{"--signatures-only"} // the replay is slow with thousands open
		for n := range scale(1, 4) {
			agent := w.capped(400)
			for range 1024 {
				agent.call("hang", "{}")
			}
			w.eventually("the calls to run", func() bool { return strings.Count(w.run("calls", "--running"), "\n") > 1024*(n+1) })
			overloaded(agent, "hang", "{}")
		}
		if *full {
			overloaded(w.capped(400), "hang", "{}")
		}
	})
	for name, c := range map[string]struct {
		tool             string
		calls, mebibytes int
	}{"pending requests": {"asks", 10_000, 400}, "live handles": {"many", 50, 2048}} {
		if !*full {
			break
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, policy)
			w.verify = []string{"--signatures-only"}
			agent := w.capped(c.mebibytes)
			for n := range c.calls {
				agent.call(c.tool, fmt.Sprintf(`{"page":%d}`, n))
				if strings.Contains(string(agent.next().report()), "overloaded") {
					t.Fatalf("call %d was refused", n)
				}
			}
			overloaded(agent, c.tool, `{"page":-1}`)
		})
	}
}
