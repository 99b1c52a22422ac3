package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/value"
)

// The real agents from npm, each with a home of its own and no network but loopback. A script stands in for the model.
func TestRealCodingAgentsUnderTheHook(t *testing.T) {
	patch := func(from, to string) string {
		return string(value.Quote(fmt.Sprintf("*** Begin Patch\n*** Update File: a.txt\n@@\n-%s\n+%s\n*** End Patch", from, to)))
	}
	replace := func(from, to string) string {
		return fmt.Sprintf(`{"file_path":"DIR/a.txt","old_string":%q,"new_string":%q}`, from, to)
	}
	for _, a := range []struct {
		name, logs, reader, readArgs, writer, shell string
		edit                                        func(from, to string) string
	}{
		{"claude", ".claude/projects/*/*.jsonl", "Read", `{"file_path":"DIR/a.txt"}`, "Edit", `"Bash","args":{"command"`, replace},
		{
			"codex", ".codex/sessions/*/*/*/*.jsonl", "exec_command", `{"cmd":"cat a.txt"}`,
			"apply_patch", `"exec_command","args":{"cmd"`, patch,
		},
		{"gemini", ".gemini/tmp/*/chats/*.json*", "read_file", `{"file_path":"a.txt"}`, "replace",
			`"run_shell_command","args":{"command"`, func(from, to string) string {
				return strings.Replace(replace(from, to), "{", `{"instruction":"Edit it.",`, 1)
			}},
	} {
		t.Run(a.name, func(t *testing.T) {
			npm(t, ".")
			needs(t, "testdata/agents/node_modules/.bin/"+a.name, "run `npm ci` in e2e/testdata/agents")
			isolated := offline(t)
			w := newWorld(t, "")
			for _, dir := range []string{"home/.gemini", "tree/keep"} {
				w.ok(os.MkdirAll(w.path(dir), 0o700))
			}
			w.write("home/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}} // mine`+"\n")
			w.write("tree/a.txt", "one\n")
			w.write("tree/keep/only.txt", "the only copy\n")
			w.write("tree/wipe.sh", "rm -r keep\n")
			w.env = []string{"HOME=" + w.path("home"), "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME="}
			w.run("hook", "install", a.name)

			read := fmt.Sprintf(`{"tool":%q,"args":%s}`, a.reader, a.readArgs)
			edit := func(from, to, before string) string {
				return fmt.Sprintf(`{"tool":%q,"args":%s,"before":%q}`, a.writer, a.edit(from, to), before)
			}
			script := []string{
				read, edit("one", "two", "echo other >> a.txt"), read, edit("one", "two", ""),
				edit("two", "three", ""), `{"tool":` + a.shell + `:"rm -r keep"}}`, `{"tool":` + a.shell + `:"sh wipe.sh"}}`,
			}
			drive, err := filepath.Abs("testdata/agents/drive.js")
			w.ok(err)
			cmd := exec.Command("unshare",
				append(isolated, "node", drive, a.name, strings.ReplaceAll("["+strings.Join(script, ",")+"]", "DIR", w.path("tree")))...)
			cmd.Dir, cmd.Env = w.path("tree"), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.path("home")}
			shown := doc(w.output(cmd))

			w.contains(shown.at("1").text(), "has changed since you read it")
			w.contains(shown.at("5").text(), "must confirm this first")
			w.contains(shown.at("7").text(), "`interlock undo c") // in its last request, the model was told
			if w.file("tree/keep/only.txt") != "" || w.file("tree/a.txt") != "three\nother\n" {
				t.Fatalf("the file is %q, after %s", w.file("tree/a.txt"), shown)
			}
			undo := w.command("undo")
			undo.Dir = w.path("tree")
			w.contains(w.output(undo), "restored keep/only.txt")
			w.contains(w.file("tree/keep/only.txt"), "the only copy")
			w.examine(a.name)
			w.recorded(`{"kind":"closed"}`)
			w.contains(w.run("ledger", "verify"), "verified ")
			if open := len(w.events(`{"kind":"dispatched"}`)) - len(w.events(`{"kind":"ended","outcome":"executed"}`)); open != 0 {
				t.Errorf("%d calls were admitted and not reported", open)
			}

			logs, err := filepath.Glob(w.path("home/" + a.logs))
			w.ok(err)
			grades := w.run(append([]string{"grade"}, logs...)...)
			w.contains(grades, "1 run, 3 writes, 0 violations")
			w.contains(grades, "Read 7 calls")
		})
	}
}

// offline returns the arguments with which unshare runs a command that has no network but loopback, or skips the test.
func offline(t *testing.T) []string {
	isolated := []string{"-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "-"}
	if out, err := exec.Command("unshare", append(isolated, "true")...).CombinedOutput(); err != nil {
		t.Skipf("NOT RUN: it needs `unshare -rn` and `ip`, to cut the agent off from the network: %v %s", err, out)
	}
	return isolated
}

// examine has `hook doctor` look at an agent that has run. The tests start Codex and Gemini CLI past their trust.
func (w *world) examine(agent string) {
	programs, err := filepath.Abs("testdata/agents/node_modules/.bin")
	w.ok(err)
	doctor := w.command("hook", "doctor")
	doctor = exec.Command("unshare", append([]string{"-rn", doctor.Path}, doctor.Args[1:]...)...)
	doctor.Dir, doctor.Env = w.path("tree"), []string{"PATH=" + programs + ":" + os.Getenv("PATH"), "HOME=" + w.path("home")}
	out, _ := doctor.CombinedOutput()
	w.contains(string(out), "s ago")
	verdicts := map[string]string{"claude": "yes: Claude", "codex": "no: Codex skips", "gemini": "no: Gemini CLI runs no"}
	w.contains(string(out), verdicts[agent])
}
