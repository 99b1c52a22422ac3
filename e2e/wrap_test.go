package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-gate/interlock/internal/value"
)

func (w *world) policies() (all string) {
	files, err := filepath.Glob(w.path("config/interlock/*.yaml"))
	w.ok(err)
	for _, file := range files {
		all += w.file(strings.TrimPrefix(file, w.dir))
	}
	return all
}

// started runs an entry of a JSON configuration as a client would.
func (w *world) started(entry doc) sdkClient {
	cmd := exec.Command(entry.at("command").text())
	for _, arg := range value.Items(value.Raw(entry.at("args"))) {
		cmd.Args = append(cmd.Args, value.String(arg))
	}
	for _, variable := range value.Members(value.Raw(entry.at("env"))) {
		cmd.Env = append(cmd.Env, variable.Name+"="+value.String(variable.Value))
	}
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"))
	return w.sdkClient(&mcp.CommandTransport{Command: cmd}, "2025-11-25")
}

func TestWrapGuardsWhatItCanReachAndKeepsSecretsWhereTheyWere(t *testing.T) {
	w := newWorld(t, "")
	w.env = []string{"XDG_CONFIG_HOME=" + w.path("config"), "HOME=" + w.dir}
	older := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return sdkServer("older") }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if cookie, _ := r.Cookie("node"); r.Header.Get("X-Key") != "hunter2-header" || r.URL.Query().Has("sessionid") && cookie == nil {
			out.WriteHeader(http.StatusForbidden)
			return
		}
		http.SetCookie(out, &http.Cookie{Name: "node", Value: "1"})
		older.ServeHTTP(out, r)
	}))
	t.Cleanup(remote.Close)
	original := fmt.Sprintf(`{"mcpServers": {
		"local": {"command": "sdkserver", "args": ["--token", "hunter2-argument"], "env": {"API_KEY": "hunter2-variable"}},
		"older": {"type": "sse", "url": %q, "headers": {"X-Key": "hunter2-header"}},
		"dead":  {"command": "no-such-program"}}}`, remote.URL+"/sse?key=hunter2-query")
	w.write(".mcp.json", original)
	w.contains(w.run("wrap"), "3, of which 0 wrapped")
	w.contains(w.exits(1, "wrap", "--print", ".mcp.json"), `"proxy"`)
	if w.policies() != "" || w.file(".mcp.json") != original {
		t.Fatal("--print changed something")
	}

	said := w.exits(1, "wrap", "--shadow", ".mcp.json")
	for _, text := range []string{"GUARDED BY", "dead: left as it is", "not guarded: dead", "2 more servers"} {
		w.contains(said, text)
	}
	wrapped := w.file(".mcp.json")
	if drafts := w.policies(); strings.Contains(drafts+said, "hunter2") || strings.Count(drafts, "\nenforce: false") != 2 {
		t.Errorf("the drafts are\n%s", drafts)
	}
	for _, name := range []string{"local", "older"} {
		answer := w.started(doc(wrapped).at("mcpServers", name)).call("get_charge", `{"charge_id":"C1"}`)
		w.has(w.ended(answer, "executed executed"), `{"result":{"structuredContent":{"server":"`+name+`"}}}`)
	}

	policy := doc(wrapped).at("mcpServers", "local", "args", "4").text()
	w.ok(os.WriteFile(policy, []byte("version: 1\nname: mine\nunlisted: pass\n"), 0o600))
	w.run("unwrap", ".mcp.json")
	if w.file(".mcp.json") != original {
		t.Errorf("unwrap gave\n%s", w.file(".mcp.json"))
	}
	for range 2 {
		w.exits(1, "wrap", ".mcp.json")
		w.contains(w.file(".mcp.json"), wrapped)
		w.contains(w.policies(), "name: mine")
	}
}

func TestRealCodingAgentsRecoverThroughWrappedServers(t *testing.T) {
	files := npm(t, ".bin/mcp-server-filesystem")
	needs(t, "testdata/agents/node_modules/.bin/claude", "run `npm ci` in e2e/testdata/agents")
	isolated := offline(t)
	w := newWorld(t, "")
	w.ok(os.MkdirAll(w.path("tree"), 0o700))
	w.write("tree/a.txt", "one\n")
	w.write("mcp.json", fmt.Sprintf(`{"mcpServers": {"files": {"command": %q, "args": [%q]}, `+
		`"memory": {"command": %q}, "all": {"command": %q}}}`,
		files, w.path("tree"), npm(t, ".bin/mcp-server-memory"), npm(t, ".bin/mcp-server-everything")))
	w.env = []string{"XDG_CONFIG_HOME=" + w.path("config")}
	w.contains(w.run("wrap", "mcp.json"), "3 more servers")

	call := func(tool, more string) string {
		return fmt.Sprintf(`{"tool":"mcp__files__%s","args":{"path":%q%s}}`, tool, w.path("tree/a.txt"), more)
	}
	script := []string{call("write_file", `,"content":"blind","evidence":[]`), call("read_text_file", ""),
		call("write_file", `,"content":"two","evidence":["HANDLE"]`)}
	drive, err := filepath.Abs("testdata/agents/drive.js")
	w.ok(err)
	cmd := exec.Command("unshare", append(isolated, "node", drive, "claude", "["+strings.Join(script, ",")+"]",
		"--allowedTools", "mcp__files", "--mcp-config", w.path("mcp.json"))...)
	cmd.Dir, cmd.Env = w.path("tree"), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.path("config")}
	shown := doc(w.output(cmd))
	w.contains(shown.at("0").text(), "needs evidence for file")
	if w.file("tree/a.txt") != "two" {
		t.Errorf("the file is %q, after %.3000s", w.file("tree/a.txt"), shown)
	}
	w.run("ledger", "verify")
}
