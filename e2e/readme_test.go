package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheREADMELeadsToARefusedWrite(t *testing.T) {
	server := npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	readme, err := os.ReadFile("../README.md")
	w.ok(err)
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		script += block[1]
	}
	// The server is installed, and the tests are running. What follows them starts in an empty folder.
	script = strings.NewReplacer("npx -y @modelcontextprotocol/server-filesystem",
		server, "make test\n", `make -n test; cd "$EMPTY"`+"\n").Replace(script)
	cmd, empty := exec.Command("sh", "-ec", script), t.TempDir()
	cmd.Dir = ".."
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+w.dir, "CLAUDE_CONFIG_DIR="+w.dir,
		"EMPTY="+empty, "GOBIN="+w.path("bin"), "PATH="+w.path("bin")+":"+os.Getenv("PATH"))
	out := w.output(cmd)
	for _, want := range []string{
		"GUARDED BY", "no_read", "1 passed, 0 failed", "The hook is in", "not_sent  missing_evidence", "verified ",
	} {
		w.contains(out, want)
	}
	shown := regexp.MustCompile("(?s)```text\n(.*?)\n```").FindStringSubmatch(string(readme))[1]
	for part := range strings.SplitSeq(strings.ReplaceAll(shown, "\n", " "), "…") {
		w.contains(out, strings.ReplaceAll(part, `"`, `\"`)) // as JSON has it
	}
	kept, _ := os.ReadFile(filepath.Join(empty, "notes/todo.txt"))
	w.contains(string(kept), "keep me not\n") // changed in shadow mode, and not again
}
