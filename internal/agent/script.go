package agent

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock-gate/interlock/internal/shell"
)

// IsPatcher reports whether a program is Codex's tool for patches, which it also takes through its shell.
func IsPatcher(program string) bool { return program == "apply_patch" || program == "applypatch" }

// patchIn returns the patch of a script that only applies one, perhaps after a cd. Codex does that itself.
func patchIn(script, dir string) (patch, patchDir string, is bool) {
	commands, err := shell.Commands(script)
	if err == nil && len(commands) == 2 && len(commands[0]) == 2 && commands[0][0] == "cd" {
		dir, commands = shell.Path(dir, commands[0][1]), commands[1:]
	}
	if err != nil || len(commands) != 1 || !IsPatcher(commands[0][0]) {
		return "", "", false
	}
	file, _ := shell.Parse(script)
	patches := commands[0][1:]
	for node := range syntax.Preorder(file) {
		if r, redirects := node.(*syntax.Redirect); redirects && r.Hdoc == nil {
			return "", "", false
		} else if redirects {
			text := script[r.Hdoc.Pos().Offset():r.Hdoc.End().Offset()]
			patches = append(patches, text[:strings.LastIndex(text, "\n")+1]) // without the delimiter
		}
	}
	return strings.Join(patches, ""), dir, len(patches) == 1
}

// reading lists the commands of interlock that change nothing.
var reading = []string{
	"calls", "acts", "explain", "grade", "demo", "help", "completion", "hook doctor", "hook risks", "report",
	"policy check", "policy diff", "policy graph", "policy schema", "policy preset", "policy test",
	"ledger verify", "ledger export", "ledger checkpoint", "ledger key",
}

// Operates reports whether a command's words are those of an interlock command that does more than read.
func Operates(words []string) bool {
	if words[0] != "interlock" {
		return false
	}
	var operands, flags []string
	for i := 1; i < len(words) && words[i] != "--"; i++ {
		switch word := words[i]; {
		case slices.Contains([]string{"--state", "--ledger", "--as", "--log-format", "--log-level"}, word):
			i++
		case strings.HasPrefix(word, "-"):
			flags = append(flags, word)
		default:
			operands = append(operands, word)
		}
	}
	// Any other flag might take the next word for its value, so only these alone are sure to be obeyed.
	only := func(flag string) bool { return len(flags) == 1 && flags[0] == flag }
	isTrial := only("--dry-run") || len(flags) == 2 && slices.Contains(flags, "--dry-run") && slices.Contains(flags, "--force")
	if len(operands) == 0 || only("--help") || only("-h") || operands[0] == "undo" && isTrial {
		return false
	}
	return !slices.Contains(reading, operands[0]) && !slices.Contains(reading, strings.Join(operands[:min(len(operands), 2)], " "))
}
