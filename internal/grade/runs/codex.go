package runs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/value"
)

// A codexLog reads a rollout of Codex. Its calls are items of the Responses API,
// which events mostly repeat. A call that a script made has only the event.
type codexLog struct {
	*reader
	run  *transcript
	seen map[string]bool
}

func isCodex(o value.Object) bool {
	return o.Get("payload").Kind() == '{' &&
		slices.Contains([]string{"session_meta", "turn_context", "response_item", "event_msg"}, o.String("type"))
}

func (l *codexLog) owns(o value.Object) bool {
	return o.Get("payload") != nil && o.Get("type") != nil && o.String("type") != "session_meta"
}

// take reads one line of a session.
func (l *codexLog) take(o value.Object, at Position) error {
	p := o.Object("payload")
	if l.run == nil {
		l.run = l.agentTranscript(agent.Codex, &Run{Name: nameOf(p, "id"), At: at})
		l.seen = map[string]bool{}
		l.run.failed = codexFailed
		if l.hooked {
			l.run.rename = asCodexHook
		}
	}
	t := l.run
	t.line, t.time = at.Line, cmp.Or(timeOf(o), t.time)
	switch o.String("type") {
	case "response_item":
		l.seen[nameOf(p, "call_id", "id")] = true
		return t.message(p)
	case "event_msg":
		return l.event(p)
	case "session_meta", "turn_context":
		t.dir = cmp.Or(p.String("cwd"), t.dir)
	case "compacted": // it quotes calls from earlier lines
		l.sink.Skipped()
		return nil
	}
	return l.skip(o)
}

// event reads a call that the log has only as an event, and skips one that it has read as a response item.
func (l *codexLog) event(e value.Object) error {
	if e.String("type") == "item_completed" {
		e = e.Object("item")
	}
	id, t := nameOf(e, "call_id", "callId", "id"), l.run
	if kind := e.String("type"); l.seen[id] && id != "" || strings.HasSuffix(kind, "_begin") || kind == "item_started" {
		l.sink.Skipped()
		return nil
	}
	failure := e.Get("success").Kind() == 'f' || e.String("status") == "failed" || e.String("status") == "declined"
	switch e.String("type") {
	case "exec_command_end", "CommandExecution":
		args := value.Object{
			{Name: "command", Value: e.Get("command")},
			{Name: "workdir", Value: value.Quote(strings.TrimPrefix(e.String("cwd"), "file://"))},
		}
		return t.exchange("shell", args.Raw(), first(e, "aggregated_output", "stdout"), failure)
	case "patch_apply_end", "FileChange":
		if !t.awaits("apply_patch") {
			return t.exchange("apply_patch", freeText(patchOf(e.Object("changes"))), e.Get("stdout"), failure)
		}
	case "mcp_tool_call_end", "McpToolCall":
		call, result := e, e.Object("result")
		if e.Get("invocation") != nil {
			call = e.Object("invocation")
			result = result.Object("Ok")
		}
		return t.exchange("mcp__"+call.String("server")+"__"+call.String("tool"), call.Get("arguments"), result.Get("content"),
			result == nil || result.Get("isError").Kind() == 't')
	}
	return l.skip(e)
}

// patchOf returns the headers of a patch that makes these changes.
func patchOf(changes value.Object) string {
	var patch strings.Builder
	for _, file := range changes {
		change := value.Members(file.Value)
		fmt.Fprintf(&patch, "*** %s File: %s\n",
			cmp.Or(map[string]string{"add": "Add", "delete": "Delete"}[change.String("type")], "Update"), file.Name)
		if to := change.String("move_path"); to != "" {
			fmt.Fprintf(&patch, "*** Move to: %s\n", to)
		}
	}
	return patch.String()
}

func (l *codexLog) end() { l.run.endTurn() }

var codexFailure = regexp.MustCompile(
	`^(apply_patch verification failed|patch rejected|Command blocked|Tool call blocked|aborted|exec command rejected)` +
		`|^(.*\n){0,3}(Process exited with code|Exit code:) -?[1-9]|"metadata":\{"exit_code":-?[1-9]`)

// codexFailed reports whether a call failed. It goes by the output's text, since the log has no other sign of a failure.
func codexFailed(output Text) bool { return codexFailure.MatchString(output.String()) }

var patchCommand = regexp.MustCompile(`^\s*(?:cd (\S+) && )?apply_?patch\b`)

// asCodexHook gives a call the name and the arguments with which Codex sends it to a hook.
func asCodexHook(tool string, raw value.Raw, dir string) (string, value.Raw, string) {
	args := value.Members(raw)
	var command string
	switch tool {
	case "apply_patch":
		command = cmp.Or(args.String("input"), args.String("command"))
	case "exec_command", "shell_command", "shell", "local_shell", "container.exec":
		tool = "Bash"
		command = cmp.Or(args.String("cmd"), args.String("command"))
		var words []string
		for _, word := range value.Items(args.Get("command")) {
			words = append(words, value.String(word))
		}
		if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
			words = words[2:]
		}
		command = cmp.Or(command, strings.Join(words, " "))
		dir = shell.Path(dir, cmp.Or(args.String("workdir"), args.String("working_directory"), "."))
		if m := patchCommand.FindStringSubmatch(command); m != nil {
			tool = "apply_patch"
			dir = shell.Path(dir, cmp.Or(m[1], "."))
		}
	default:
		return tool, raw, dir
	}
	return tool, value.Object{{Name: "command", Value: value.Quote(command)}}.Raw(), dir
}
