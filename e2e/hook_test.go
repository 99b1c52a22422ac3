package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/value"
)

// A session plays a coding agent, with events in the shapes that the real ones send.
type session struct {
	*world
	agent, id string
	flags     []string
	calls     int
	// last is the members that name the last call.
	last string
}

func (w *world) session(agent, id string, flags ...string) *session {
	w.Cleanup(func() { w.run("ledger", "verify") })
	return &session{world: w, agent: agent, id: id, flags: flags}
}

func (s *session) send(status int, event, members string) string {
	s.Helper()
	cmd := s.command(append([]string{"hook", s.agent}, s.flags...)...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q%s}`, event, s.id, s.dir, members))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("%s: %v, want the exit status %d\n%s", event, err, status, out)
	}
	return string(out)
}

// ask returns the reason for a refusal. For a call that may run, the hook must print nothing.
func (s *session) ask(tool, input string) string {
	s.Helper()
	s.calls++
	s.last = fmt.Sprintf(`,"tool_name":%q,"tool_input":%s`, tool, input)
	if s.agent == "gemini" {
		out := doc(s.send(0, "BeforeTool", s.last))
		if out != "" {
			s.has(out, `{"decision":"deny"}`)
		}
		return out.at("reason").text()
	}
	s.last += fmt.Sprintf(`,"tool_use_id":"t%d"`, s.calls)
	out := doc(s.send(0, "PreToolUse", s.last))
	if out != "" {
		s.has(out, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"}}`)
	}
	return out.at("hookSpecificOutput", "permissionDecisionReason").text()
}

func (s *session) admitted(tool, input string) {
	s.Helper()
	if why := s.ask(tool, input); why != "" {
		s.Fatalf("%s %s was refused: %s", tool, input, why)
	}
}

func (s *session) report() {
	s.Helper()
	if out := s.answer("done"); out != "" {
		s.Fatal(out)
	}
}

// answer reports the last call with the text that it showed, and returns what the hook then tells the model.
func (s *session) answer(text string) string {
	s.Helper()
	event, response := "PostToolUse", string(value.Quote(text))
	if s.agent == "gemini" {
		event, response = "AfterTool", `{"llmContent":`+response+`}`
	}
	return doc(s.send(0, event, s.last+`,"tool_response":`+response)).at("hookSpecificOutput", "additionalContext").text()
}

// reads has the agent's own read tool show a whole file.
func (s *session) reads(name string) {
	s.Helper()
	s.admitted(map[string]string{"claude": "Read", "gemini": "read_file"}[s.agent], fmt.Sprintf(`{"file_path":%q}`, name))
	s.answer(s.file(name))
}

// runs has the agent's shell run a script, and returns what the hook then tells the model.
func (s *session) runs(script string) string {
	s.Helper()
	s.admitted("Bash", shellCommand(script))
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	out, _ := cmd.CombinedOutput()
	return s.answer(string(out))
}

// does makes a whole call, which adds a line to each of the files.
func (s *session) does(tool, input string, files ...string) {
	s.Helper()
	s.admitted(tool, input)
	for _, name := range files {
		s.write(name, s.file(name)+s.id+"\n")
	}
	s.report()
}

// leaves makes a whole call, after which a file holds the text.
func (s *session) leaves(tool, input, name, text string) {
	s.Helper()
	s.admitted(tool, input)
	s.write(name, text)
	s.report()
}

func shellCommand(text string) string { return `{"command":` + string(value.Quote(text)) + `}` }

const (
	fileA = `{"file_path":"a"}`
	editA = `{"file_path":"a","old_string":"x","new_string":"secret words"}`
)

func TestAgentsOnOneTreeCannotOverwriteWhatTheyHaveNotSeen(t *testing.T) {
	w := newWorld(t, "")
	w.write("a", "x\n")
	claude, codex, gemini := w.session("claude", "1"), w.session("codex", "2"), w.session("gemini", "3")
	patch := shellCommand("*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** End Patch")
	w.contains(claude.ask("Write", fileA), "has not been read in this session. Read "+w.path("a")+" with the Read tool")
	claude.reads("a")
	codex.runs("sed -n '1,200p' a")
	gemini.reads("a")
	for _, text := range []string{"x secret words", "x secret words secret words"} { // its own edits raise no alarm
		claude.leaves("Edit", `{"file_path":"a","old_string":"x","new_string":"x secret words"}`, "a", text+"\r\n")
	}
	w.contains(codex.ask("apply_patch", patch), "has changed since you read it")
	w.contains(gemini.ask("replace", editA), "with read_file")
	codex.runs("cat ./a")
	codex.admitted("apply_patch", patch)
	w.contains(claude.ask("Edit", editA), "is writing file")
	codex.report()

	gemini.reads("a")
	w.write("a", "an editor's\n")
	w.contains(gemini.ask("write_file", fileA), "has changed since you read it")
	gemini.leaves("write_file", `{"file_path":"new/../b","content":"3"}`, "b", "3")
	gemini.leaves("replace", `{"file_path":"b","old_string":"3","new_string":"4"}`, "b", "4\na line from elsewhere")
	w.contains(gemini.ask("write_file", `{"file_path":"b","content":"5"}`), "is not as your last write alone would have left it")

	if export := w.run("ledger", "export"); strings.Contains(export, "secret words") || strings.Count(export, `"kind":"started"`) != 1 {
		t.Error("the ledger holds a file's text, or a start for each call")
	}
	w.run("halt")
	for _, s := range []*session{claude, codex, gemini} {
		w.contains(s.ask("AnyTool", "{}"), "halted")
	}
}

func TestAPatchNeedsEveryFileThatItNames(t *testing.T) {
	w := newWorld(t, "")
	s := w.session("codex", "1")
	patch := shellCommand("*** Begin Patch\r\n*** Add File: new\r\n+*** Delete File: text\r\n *** Update File: a\r\n" +
		"*** Move to: b\r\n*** Delete File: c d\r\n*** End Patch")
	for _, name := range []string{"a", "b", "c d"} {
		w.write(name, "x")
	}
	for _, name := range []string{"a", "c d", "b"} {
		w.contains(s.ask("apply_patch", patch), value.Word(w.path(name))+" has not been read")
		s.runs(fmt.Sprintf("cat %q", name))
	}
	s.does("apply_patch", patch, "new")
	w.contains(s.ask("apply_patch", shellCommand("no patch")), "it names no file")
	var crowd strings.Builder
	for n := range 1001 {
		fmt.Fprintf(&crowd, "*** Add File: f%d\n", n)
	}
	w.contains(s.ask("apply_patch", shellCommand(crowd.String())), "at most 1000 files")
	w.recorded(`{"kind":"refused","reason":"too_large"}`)
}

func TestAReadIsEvidenceOnlyForWhatItsSessionSaw(t *testing.T) {
	w := newWorld(t, "")
	w.write("a", "x")
	s := w.session("claude", "1")
	s.admitted("Read", fileA)
	w.write("a", "x\nit changed during the read")
	s.answer(w.file("a"))
	s.admitted("Read", fileA)
	s.send(0, "PostToolUseFailure", s.last+`,"error":"too large"`)
	s.runs("cat a > /dev/null")
	subagent := `,"agent_id":"sub","tool_name":"Read","tool_use_id":"s1","tool_input":` + fileA
	s.send(0, "PreToolUse", subagent)
	s.send(0, "PostToolUse", subagent+`,"tool_response":"x"`)
	w.contains(s.ask("Edit", editA), "has not been read")
	s.reads("a")
	s.send(0, "SessionEnd", "")
	w.contains(s.ask("Edit", editA), "has not been read")
}

func TestAnAdmittedCallThatNeverRunsLeavesNoDoubt(t *testing.T) {
	for name, next := range map[string]func(s *session){
		"the batch ends":     func(s *session) { s.send(0, "PostToolBatch", `,"tool_calls":[{"tool_use_id":"t2"}]`) },
		"the turn ends":      func(s *session) { s.send(0, "Stop", "") },
		"the session ends":   func(s *session) { s.send(0, "SessionEnd", "") },
		"it fails":           func(s *session) { s.send(0, "PostToolUseFailure", s.last+`,"error":"no match"`) },
		"it is interrupted":  func(s *session) { s.send(0, "PostToolUseFailure", s.last+`,"is_interrupt":true`) },
		"the file is reread": func(s *session) { s.reads("a") },
	} {
		for target, content := range map[string]string{"stopped": "x", "unknown": "half written"} {
			t.Run(name+", "+target, func(t *testing.T) {
				w := newWorld(t, "")
				w.write("a", "x")
				s, other := w.session("claude", "1"), w.session("gemini", "2")
				s.reads("a")
				s.admitted("Edit", editA)
				w.write("a", content)
				next(s)
				w.has(w.recorded(`{"kind":"ended","tool":"Edit"}`), `{"outcome":"failed","target":"`+target+`"}`)
				other.reads("a")
				other.does("replace", editA, "a")
			})
		}
	}
}

func TestAPatchThatFailedCanBeTriedAgainWithoutARead(t *testing.T) {
	w := newWorld(t, "")
	w.write("a", "x")
	s := w.session("codex", "1")
	s.runs("cat a")
	s.admitted("apply_patch", shellCommand("*** Update File: a\n-y"))
	s.does("apply_patch", shellCommand("*** Update File: a\n-x"), "a")
}

func TestAPolicyOfOnesOwnGuardsMCPToolsThroughTheHook(t *testing.T) {
	const policy = `version: 1
name: mine
preset: coding-agents
tools:
  mcp__pay__get: {reads: {record: charge, id: result.id, version: result.id}}
  mcp__pay__refund: {writes: {record: charge, id: args.id}, require: charge.open}
  mcp__pay__put: {writes: {record: charge, id: args.id, if_match: version}}
`
	w := newWorld(t, policy)
	s := w.session("claude", "1", "--policy", "policy.yaml")
	get := func(response string) {
		s.admitted("mcp__pay__get", "{}")
		s.send(0, "PostToolUse", s.last+`,"tool_response":`+response)
	}
	w.contains(s.ask("mcp__pay__refund", `{"id":"C1"}`), "Call mcp__pay__get for C1")
	for _, response := range []string{
		`"{\"id\":\"C1\",\"open\":true}"`, `[{"type":"text","text":"{\"id\":\"C1\",\"open\":true}"}]`,
		`{"content":[],"structuredContent":{"id":"C1","open":true}}`,
	} {
		get(response)
		s.does("mcp__pay__refund", `{"id":"C1"}`)
	}
	s.admitted("mcp__pay__get", "{}")
	w.write("policy.yaml", w.file("policy.yaml")+"# edited\n")
	s.send(0, "PostToolUse", s.last+`,"tool_response":{"id":"C1","open":true}`)
	w.contains(s.ask("mcp__pay__refund", `{"id":"C1"}`), "used up")
	get(`{"id":"C1","open":true}`)
	w.contains(s.ask("mcp__pay__put", `{"id":"C1"}`), "a hook cannot supply")
	s.admitted("mcp__pay__refund", `{"id":"C1"}`)
	s.send(0, "Stop", "")
	w.contains(s.ask("mcp__pay__refund", `{"id":"C1"}`), "It is unknown whether an earlier write")
}

func TestAHookThatFailsStopsTheCallButNotTheTurn(t *testing.T) {
	w := newWorld(t, "version: [")
	s := &session{world: w, agent: "claude", id: "1", flags: []string{"--policy", "policy.yaml"}}
	w.contains(s.send(2, "PreToolUse", `,"tool_name":"Read","tool_input":{}`), "policy.yaml")
	s.send(1, "Stop", "")
	s.flags = nil
	w.contains(s.send(2, "preToolUse", ""), "takes no event")
	w.contains(s.send(2, "PreToolUse", ""), "tool_name")
	w.contains(s.send(2, "PreToolUse", ","), "not an event of claude")
	w.contains(s.ask("Edit", `"text"`), "must be a JSON object")
	w.contains(s.ask("Write", `{"file_path":"."}`), "can no longer be read")
}

func TestTheInstalledCommandIsQuotedAndFailsClosed(t *testing.T) {
	w := newWorld(t, "")
	const name = "it's $(a) policy.yaml"
	w.write(name, "version: 1\nname: none\n")
	w.write("real.json", `{"theme": "dark"}`)
	w.ok(os.Symlink("real.json", w.path("settings.json")))
	install := []string{"hook", "install", "codex", "--settings", "settings.json", "--policy", name}
	printed := w.run(append(install, "--print")...)
	if w.file("real.json") != `{"theme": "dark"}` {
		t.Fatal("--print changed the file")
	}
	w.contains(w.run(install...), "/hooks")
	if w.file("real.json") != printed {
		t.Fatalf("the file is %s, and not %s", w.file("real.json"), printed)
	}
	command := doc(printed).at("hooks", "PreToolUse", "0", "hooks", "0", "command").text()
	for command, want := range map[string]string{command: "0 does not list Read", "/gone" + command: "2 Interlock could not check"} {
		cmd := exec.Command("sh", "-c", command)
		cmd.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse","session_id":"1","cwd":"/","tool_name":"Read"}`)
		out, _ := cmd.CombinedOutput()
		w.contains(string(out), want[2:])
		if fmt.Sprint(cmd.ProcessState.ExitCode()) != want[:1] {
			t.Errorf("%s ended with %v", command, cmd.ProcessState)
		}
	}
	w.run("hook", "uninstall", "codex", "--settings", "settings.json")
	if w.file("real.json") != `{"theme": "dark"}` {
		t.Error("what is left is", w.file("real.json"))
	}
	w.contains(w.exits(2, "hook", "install", "cursor"), "name claude, codex or gemini")
	w.contains(w.exits(2, append(install, "--ledger", "postgres://me:secret@localhost/db")...), "no password")
}
