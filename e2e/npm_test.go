package e2e_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const modules = "../examples/node/node_modules"

// npm returns the path of a program in examples/node, or skips the test.
func npm(t *testing.T, path string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short")
	}
	if out, _ := exec.Command("node", "-p", "parseInt(process.versions.node) >= 22").Output(); string(out) != "true\n" {
		t.Skip("NOT RUN: Node.js 22 or later is missing")
	}
	return needs(t, filepath.Join(modules, path), "run `npm ci` in examples/node")
}

func (w *world) output(cmd *exec.Cmd) string {
	w.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%q: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}

func TestTheTypeScriptSDKOnTheRealServers(t *testing.T) {
	npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	w.contains(w.output(exec.Command("node", "--test", "--test-reporter=tap", "../examples/node/servers.test.js")), "# pass 3")
	for name, args := range map[string][]string{"filesystem": {w.dir}, "memory": nil} {
		w.write("policy.yaml", w.run("policy", "preset", name))
		w.run(append([]string{"policy", "check", "policy.yaml", "--", npm(t, ".bin/mcp-server-"+name)}, args...)...)
	}
}

func TestLoginsAgainstARealAuthorizationServer(t *testing.T) {
	npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	w.contains(w.output(exec.Command("node", "--test", "--test-reporter=tap", "--test-timeout=180000", "../examples/node/oauth.test.js")),
		"# pass 6")
}

func TestADraftedPolicyAndTheInspector(t *testing.T) {
	inspector, server := npm(t, ".bin/mcp-inspector"), npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	w.contains(w.exits(2, "init", "-o", "policy.yaml", "--", server, w.dir), "nothing was written")
	w.ok(os.Remove(w.path("policy.yaml")))
	w.run("init", "--pin", "-o", "policy.yaml", "--", server, w.dir)
	w.run("policy", "check", "policy.yaml", "--servers")
	w.contains(w.exits(1, "policy", "check", "policy.yaml", "--", npm(t, ".bin/mcp-server-memory")), "the server has no tool edit_file")

	w.write("note.txt", "kept")
	g := w.serve()
	w.write("mcp.json",
		fmt.Sprintf(`{"mcpServers":{"gate":{"command":"interlock","args":["proxy","--policy",%q,"--state",%q]}}}`,
			w.path("policy.yaml"), w.path("state")))
	for _, route := range [][]string{
		{g.url + "/mcp", "--transport", "http", "--header", "Authorization: Bearer " + g.agent},
		{"--config", w.path("mcp.json"), "--server", "gate"},
	} {
		inspect := func(args ...string) string {
			cmd := exec.Command(inspector, append(append([]string{"--cli"}, route...), args...)...)
			cmd.Env = append(os.Environ(), "HOME="+w.dir)
			out, _ := cmd.CombinedOutput()
			return string(out)
		}
		w.contains(inspect("--method", "tools/list"), `"evidence"`)
		w.contains(inspect("--method", "tools/call", "--tool-name", "read_text_file", "--tool-arg", "path="+w.path("note.txt")),
			`"handle": "ev_`)
		w.contains(inspect("--method", "tools/call", "--tool-name", "write_file", "--tool-arg", "path="+w.path("note.txt"), "content=lost"),
			"invalid_state: write_file needs evidence")
	}
	w.contains(w.file("note.txt"), "kept")
}

var scenario = regexp.MustCompile(`(?m)^✓ (\S+): [1-9]\d* passed, 0 failed`)

// The gate must pass each scenario that the Go SDK's conformance server passes directly.
func TestTheOfficialConformanceSuite(t *testing.T) {
	npm(t, ".bin/conformance")
	t.Parallel()
	upstream := filepath.Join(t.TempDir(), "everything")
	if out, err := exec.Command("go", "build", "-o", upstream,
		"github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// The second is the suite's prerelease, which has the scenarios of 2026-07-28.
	for suite, stateless := range map[string]bool{"@modelcontextprotocol/conformance": false, "conformance-next": true} {
		t.Run(filepath.Base(suite), func(t *testing.T) {
			w := newWorld(t, "")
			passes := func(url string) map[string]bool {
				out, _ := exec.Command("node", filepath.Join(modules, suite, "dist/index.js"),
					"server", "--suite", "all", "--url", url+"/mcp").Output()
				passed := map[string]bool{}
				for _, match := range scenario.FindAllSubmatch(out, -1) {
					passed[string(match[1])] = true
				}
				return passed
			}
			url := w.listening(func(address string) *exec.Cmd {
				return exec.Command(upstream, "-http", address, fmt.Sprint("-stateless=", stateless))
			})
			direct := passes(url)
			// In this one the server drops its answer. The gate then says "unknown", where the suite wants silence.
			delete(direct, "server-sse-polling")
			if len(direct) < 30 {
				t.Fatalf("only %d scenarios pass directly", len(direct))
			}
			w.write("policy.yaml", fmt.Sprintf("version: 1\nunlisted: pass\nservers: {everything: {url: '%s/mcp'}}", url))
			for transport, command := range map[string][]string{"http": nil, "stdio": {"--", upstream}} {
				gated := passes(w.serve(append([]string{"--anonymous", "agent"}, command...)...).url)
				for name := range direct {
					if !gated[name] {
						t.Errorf("%s passes directly, but not through the gate to a server on %s", name, transport)
					}
				}
				t.Logf("%d scenarios pass directly, and %d through the gate to a server on %s", len(direct), len(gated), transport)
			}
		})
	}
}

// listening starts a server on a free port, and returns its URL.
func (w *world) listening(command func(address string) *exec.Cmd) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	w.ok(err)
	address := l.Addr().String()
	l.Close()
	cmd := command(address)
	w.ok(cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	w.eventually("the server to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address
}
