package e2e_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

// redis starts a real Redis. It returns its URL, and a function that runs a command on it from outside the gate.
func (w *world) redis(program string) (url string, outside func(args ...string) string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.ok(err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()

	server := exec.Command(program, "--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", w.dir)
	w.ok(server.Start())
	w.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	outside = func(args ...string) string {
		out, _ := exec.Command("redis-cli", append([]string{"-p", port}, args...)...).Output()
		return strings.TrimSpace(string(out))
	}
	w.eventually("Redis to start", func() bool { return outside("ping") == "PONG" })
	return "redis://127.0.0.1:" + port, outside
}

func TestAnUneditedDraftGuardsARealRedis(t *testing.T) {
	server := npm(t, ".bin/mcp-server-redis")
	program := needs(t, "redis-server", "install Debian's redis-server")
	w := newWorld(t, "")
	url, outside := w.redis(program)
	holds := func(key, want string) {
		t.Helper()
		if got := outside("get", key); got != want {
			t.Fatalf("%s holds %q, want %q", key, got, want)
		}
	}
	outside("set", "plan", "first")
	outside("set", "log", "The page was not found")
	a := w.drafted("", server, url)

	// A careless agent writes unread, on another key's read, and on an old read.
	a.does("missing_evidence", "set", `{"key":"plan","value":"lost"}`)
	a.does("missing_evidence", "delete", `{"key":["plan","log"]}`)
	seen := a.does("executed", "get", `{"key":"plan"}`)
	a.does("wrong_record", "delete", `{"key":"log"}`, seen)
	outside("set", "plan", "second")
	w.contains(string(a.does("stale", "set", `{"key":"plan","value":"lost"}`, seen)), "second")
	holds("plan", "second")
	holds("log", "The page was not found")

	// A careful one overwrites twice after one read, creates a key, and deletes one that reads like an absence.
	written := a.does("executed", "set", `{"key":"plan","value":"third"}`, a.does("executed", "get", `{"key":"plan"}`))
	a.does("executed", "set", `{"key":"plan","value":"fourth"}`, written)
	a.does("executed", "set", `{"key":"new","value":"made"}`, a.does("executed", "get", `{"key":"new"}`))
	a.does("executed", "delete", `{"key":"log"}`, a.does("executed", "get", `{"key":"log"}`))
	holds("plan", "fourth")
	holds("new", "made")
	holds("log", "")
}
