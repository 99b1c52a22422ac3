package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/value"
)

// newProject returns a world whose folder is a repository with a user's unfinished work in it.
func newProject(t *testing.T) *world {
	w := newWorld(t, "")
	w.ledger = []string{"--state", t.TempDir()}
	w.env = []string{
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.invalid", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.invalid",
		"CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ATTENDED=1",
	}
	w.user(`git init -q -b main; printf '.env\nnode_modules\n' > .gitignore; seq -f 'cart %g' 50 > cart; echo tax > tax
		git add -A; git commit -qm first; git switch -qc trial; echo idea > idea; git add idea; git commit -qm trial; git switch -q main
		echo stashed >> tax; git stash -q; echo 'an afternoon' >> cart; seq -f 'note %g' 100 > notes; echo KEY=hidden-value > .env
		chmod 600 .env; mkdir drafts node_modules; echo draft > drafts/one; echo built > node_modules/a`)
	return w
}

// user runs a script that no hook sees.
func (w *world) user(script string) string {
	w.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), w.env...)
	return w.output(cmd)
}

func (s *session) held(script, why string) string {
	s.Helper()
	said := s.ask("Bash", shellCommand(script))
	s.contains(said, why)
	return said
}

func TestTheAdviceForADestructiveCommandWorks(t *testing.T) {
	for _, script := range []string{"git restore .", "git branch -D trial", "git stash drop", "git reset --hard && git stash clear"} {
		t.Run(script, func(t *testing.T) {
			s := newProject(t).session("codex", "1")
			s.user("git config color.ui always")
			for _, step := range regexp.MustCompile("run `(.*?)`").FindAllStringSubmatch(s.held(script, "nowhere else"), -1) {
				s.runs(step[1] + " | head -n 3") // which is too little
				s.held(script, "nowhere else")
				s.runs(step[1])
			}
			if said := s.runs(script); said != "" {
				t.Error(said)
			}
		})
	}
}

func TestAReplacementNeedsEveryLineAndAnEditOnlySome(t *testing.T) {
	w := newProject(t)
	s := w.session("claude", "1")
	write := `{"file_path":"notes","content":"new"}`
	s.runs("false && cat notes; head -n 0 notes")
	w.contains(s.ask("Edit", `{"file_path":"notes","old_string":"note 2\n","new_string":""}`), "has not been read")
	s.runs("head -n 30 notes")
	s.leaves("Edit", `{"file_path":"notes","old_string":"note 2\n","new_string":"a\nb\n"}`, "notes",
		strings.Replace(w.file("notes"), "note 2\n", "a\nb\n", 1))
	w.contains(s.ask("Write", write), "lines 32-101 of")
	s.held("rm notes", "lines 32-101 of")
	s.admitted("Bash", shellCommand("cat notes"))
	long := fmt.Sprintf(`{"stdout":%s,"persistedOutputPath":"/a"}`, value.Quote(strings.Repeat("\n", 2000)+w.file("notes")))
	s.send(0, "PostToolUse", s.last+`,"tool_response":`+long)
	s.held("date > notes", "lines 32-101 of")
	s.runs("cat -n notes | tail -n 70")
	s.leaves("Write", write, "notes", "new")

	codex := w.session("codex", "2")
	codex.runs("head -n 1 cart")
	patch := "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: cart\n*** End Patch\nE"
	codex.held(patch, "lines 2-51 of")
	codex.held("ls; "+patch, "Send apply_patch by itself")
	if strings.Contains(w.run("ledger", "export"), "Delete File") {
		t.Error("the ledger has a patch")
	}
}

func TestOnlyWhatARunMadeOfItsOwnWorkIsFreeToIt(t *testing.T) {
	w := newProject(t)
	s := w.session("claude", "1")
	s.runs("sh -c 'mkdir out; seq 3 > out/a'; sed -i s/tax/vat/ tax; git switch -qc mine; git commit -qm mine tax; git switch -q main")
	w.session("claude", "2").held("rm out/a", "nowhere else")
	s.runs("rm -r out node_modules; git branch -D mine; date > scratch")
	w.user("echo more >> scratch")
	s.held("rm scratch", "nowhere else")
	s.runs("mv notes moved")
	s.held("rm moved", "nowhere else")
	s.runs("git stash pop")
	s.held("git restore tax", "nowhere else")
	w.user("echo staged >> .gitignore; git add .gitignore; git show HEAD:.gitignore > .gitignore")
	s.runs("cat .gitignore")
	s.held("git checkout HEAD .gitignore", "must confirm")
	s.runs("git stash")
	s.held("git stash drop", "nowhere else")
}

func TestAConfirmationIsForOneCommandRunAndFootprint(t *testing.T) {
	w := newProject(t)
	s := w.session("claude", "1", "--for", "owner")
	confirm := func() {
		said := s.held("rm -r drafts", "drafts/one")
		words := regexp.MustCompile("`interlock (confirm .*)`").FindStringSubmatch(said)
		s.held("interlock confirm c1", "Only a person may do that")
		w.user("interlock " + words[1] + " --as owner")
	}
	confirm()
	w.session("claude", "2", "--for", "owner").held("rm -r drafts", "must confirm")
	w.user("date > drafts/two")
	confirm()
	s.admitted("Bash", `{"command":"rm -r drafts","description":"in other words","timeout":5}`)
	s.send(0, "Stop", "")
	s.held("rm -r drafts", "must confirm")
	s.runs("cat drafts/*")
	s.runs("rm -r drafts")

	for _, tool := range []string{"Bash", "Monitor", "PowerShell"} {
		w.contains(s.ask(tool, shellCommand("git push -f")), "must confirm")
		w.contains(s.ask(tool, shellCommand("rm notes")), "nowhere else")
		w.contains(s.ask(tool, shellCommand("interlock --as me token create a")), "Only a person")
	}
	w.contains(s.ask("PowerShell", shellCommand(`Remove-Item -Force .\notes`)), "nowhere else")
	s.held("bash <<< 'interlock undo'", "Only a person")
	s.held(`echo "open`, "syntax of bash")
	s.does("Bash", shellCommand("interlock undo --dry-run; interlock --state x ledger verify; interlock halt --help"))
	s.does("Monitor", `{"ws":{"url":"ws://localhost"}}`)
}

func TestAnAgentsOwnPromptAsksOnlyWhereAPersonWouldSeeIt(t *testing.T) {
	w := newProject(t)
	s := w.session("claude", "1")
	decide := func(id, mode string) doc {
		call := fmt.Sprintf(`,"tool_name":"Bash","tool_use_id":%q,"permission_mode":%q,"tool_input":{"command":"dropdb shop"}`, id, mode)
		return doc(s.send(0, "PreToolUse", call)).at("hookSpecificOutput")
	}
	question := w.has(decide("t1", "default"), `{"permissionDecision":"ask"}`).at("permissionDecisionReason")
	w.contains(question.text(), "`dropdb shop` would destroy a database")
	s.send(0, "PostToolBatch", `,"tool_calls":[{"tool_use_id":"t1","tool_response":`+string(question)+`}]`)
	w.recorded(`{"kind":"ended","target":"stopped"}`)
	w.has(decide("t2", "bypassPermissions"), `{"permissionDecision":"deny"}`)
	w.env = append(w.env, "CLAUDE_CODE_SESSION_ATTENDED=0")
	w.has(decide("t3", "default"), `{"permissionDecision":"deny"}`)
}

func TestGeminisSpellingsAreUnderstood(t *testing.T) {
	w := newWorld(t, "version: 1\nname: mine\npreset: coding-agents\ntools:\n"+
		"  mcp_pay_get: {reads: {record: charge, id: result.id}}\n  mcp_pay_refund: {writes: {record: charge, id: args.id}}\n")
	s := w.session("gemini", "1", "--policy", "policy.yaml")
	w.write("a b", "x")
	for _, path := range []string{"@a b", "@/a b", "a%20b"} {
		w.contains(s.ask("write_file", fmt.Sprintf(`{"file_path":%q,"content":""}`, path)), "has not been read")
	}
	w.contains(s.ask("replace", editA), "Give the full path")
	s.admitted("mcp_pay_get", "{}")
	s.answer("<untrusted_context source=\"pay\">\n{\"id\":\"C1\"}\n</untrusted_context>")
	s.does("mcp_pay_refund", `{"id":"C1"}`)
}

func TestTheDoctorFindsAHookThatWouldNotRun(t *testing.T) {
	w := newWorld(t, "")
	w.ok(os.MkdirAll(w.path("home/.gemini"), 0o700))
	w.env = []string{"HOME=" + w.path("home"), "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME="}
	w.contains(w.exits(1, "hook", "doctor"), "installed for no agent")
	w.run("hook", "install", "claude")
	w.contains(w.run("hook", "doctor"), "never")
	w.session("claude", "1").send(0, "Stop", "")
	w.contains(w.run("hook", "doctor"), "s ago")
	w.user(`mkdir .claude; echo '{"disableAllHooks": true}' > .claude/settings.local.json`)
	w.contains(w.exits(1, "hook", "doctor"), "switched off by disableAllHooks")
	w.contains(w.exits(1, "hook", "install", "claude"), "no effect")
	w.user("rm -r .claude")
	w.write("risks.yaml", "[]")
	w.run("hook", "install", "claude", "--risks", "risks.yaml")
	w.write("risks.yaml", "[")
	w.contains(w.exits(1, "hook", "doctor"), "it stops calls")
	w.run("hook", "install", "claude")

	w.contains(w.run("hook", "install", "gemini"), "this is not one")
	w.contains(w.exits(1, "hook", "doctor"), "until you trust that folder")
	w.write("home/.gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_PARENT"}`, w.path("home")))
	w.run("hook", "doctor")
	w.user(`mkdir home/.codex; printf '[features]\nhooks = false\n' > home/.codex/config.toml`)
	w.contains(w.exits(1, "hook", "install", "codex"), "features.hooks")
}
