package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// blocks returns the fenced blocks of one language, from pages of the manual.
func blocks(w *world, language string, pages ...string) (all []string) {
	for _, page := range pages {
		text, err := os.ReadFile(filepath.Join("..", page))
		w.ok(err)
		for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			all = append(all, block[1])
		}
	}
	return all
}

func TestTheREADMELeadsToARefusedWrite(t *testing.T) {
	server := npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	script := strings.Join(blocks(w, "sh", "README.md", "docs/first-server.md"), "")
	// The server is installed, and the tests are running. What follows them starts in an empty folder.
	script = strings.NewReplacer("npx -y @modelcontextprotocol/server-filesystem",
		server, "make test\n", `make -n test; cd "$EMPTY"`+"\n").Replace(script)
	cmd, empty := exec.Command("sh", "-ec", script), t.TempDir()
	cmd.Dir = ".."
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+w.dir, "CLAUDE_CONFIG_DIR="+w.dir, "XDG_CONFIG_HOME="+w.dir,
		"EMPTY="+empty, "GOBIN="+w.path("bin"), "PATH="+w.path("bin")+":"+os.Getenv("PATH"))
	out := w.output(cmd)
	w.contains(out, "The hook is in")
	// The pages show output with other spacing, and put "…" for what they leave out.
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, shown := range blocks(w, "text", "README.md", "docs/first-server.md") {
		for part := range strings.SplitSeq(shown, "…") {
			w.contains(words(strings.ReplaceAll(out, `\"`, `"`)), words(part))
		}
	}
	kept, _ := os.ReadFile(filepath.Join(empty, "notes/todo.txt"))
	w.contains(string(kept), "keep me\n")
}
