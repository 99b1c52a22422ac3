package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
)

// The hook prints nothing for a call that may run, since "allow" would skip the user's own permission prompt.

// refusal returns the answer that stops a call.
func (e *Event) refusal(why string) value.Raw {
	if e.agent == agent.Gemini {
		return value.Of(map[string]string{"decision": "deny", "reason": why})
	}
	return e.specific(map[string]string{"permissionDecision": "deny", "permissionDecisionReason": why})
}

// question returns the answer that has the agent ask its user.
func (e *Event) question(why string) value.Raw {
	if e.agent == agent.Gemini {
		return value.Of(map[string]string{"decision": "ask", "reason": why, "systemMessage": why})
	}
	return e.specific(map[string]string{"permissionDecision": "ask", "permissionDecisionReason": why})
}

// remark returns the answer that shows the model a text beside a call's result, or nil if there is no text.
func (e *Event) remark(text string) value.Raw {
	if text == "" {
		return nil
	}
	return e.specific(map[string]string{"additionalContext": text})
}

func (e *Event) specific(members map[string]string) value.Raw {
	members["hookEventName"] = e.Name
	return value.Of(map[string]map[string]string{"hookSpecificOutput": members})
}

// canPrompt reports whether a question would reach a person. Codex has none, and runs the tool. Without a person,
// Claude Code refuses the call, which then nobody could confirm, and Gemini CLI waits for ever.
func (e *Event) canPrompt() bool {
	switch e.agent {
	case agent.Claude:
		isDriven := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" || strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
		return !isDriven && slices.Contains([]string{"default", "acceptEdits", "plan"}, e.Mode)
	case agent.Gemini:
		return os.Getenv("CI") != "true" && os.Getenv("GITHUB_ACTIONS") != "true" && geminiHasTerminal()
	}
	return false
}

// geminiHasTerminal looks at the Gemini CLI among the hook's ancestors, since its events do not say how it was started.
// That takes Linux's /proc.
func geminiHasTerminal() bool {
	const mostAncestors = 4
	process := "/proc/self"
	for range mostAncestors {
		status, _ := os.ReadFile(process + "/status")
		_, parent, _ := strings.Cut(string(status), "\nPPid:\t")
		parent, _, _ = strings.Cut(parent, "\n")
		process = "/proc/" + parent
		line, _ := os.ReadFile(process + "/cmdline")
		words := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
		if at := slices.IndexFunc(words, isGemini); at >= 0 {
			return isTerminal(process+"/fd/0") && isTerminal(process+"/fd/1") && !hasPrompt(words[at+1:])
		}
	}
	return false
}

func isGemini(word string) bool {
	name := filepath.Base(word)
	return !strings.Contains(word, " ") && (name == "gemini" || name == "gemini.js")
}

func isTerminal(descriptor string) bool {
	device, _ := os.Readlink(descriptor)
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty")
}

// hasPrompt reports whether Gemini CLI's arguments may hold a prompt, with which it runs unattended.
func hasPrompt(args []string) bool {
	for i, word := range args {
		name, _, _ := strings.Cut(word, "=")
		isValue := i > 0 && slices.Contains([]string{"-m", "--model", "--approval-mode", "-r", "--resume", "-i"}, args[i-1])
		if name == "-p" || name == "--prompt" || !strings.HasPrefix(word, "-") && !isValue {
			return true
		}
	}
	return false
}
