package footprint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// A command is one program with its arguments.
type command struct {
	*scope
	name  string
	args  []string
	input string
}

// command follows one command, whose words are expanded.
func (w *walker) command(s *scope, words []string, input string) result {
	if len(words) == 0 {
		return result{}
	}
	c := command{scope: s, name: programName(words[0]), args: words[1:], input: input}
	if len(w.Commands) < mostSteps {
		w.Commands = append(w.Commands, append([]string{c.name}, c.args...))
	}
	if body := s.functions[words[0]]; body != nil {
		inner := s.child()
		inner.depth++
		inner.pass(c.args)
		r := w.statement(inner, body, input)
		s.dir = inner.dir
		return r
	}
	w.consultList(c)
	for _, kind := range []func(command) (result, bool){w.builtin, w.reader, w.wrapper, w.fileCommand, w.cmdlet} {
		if r, known := kind(c); known {
			return r
		}
	}
	if c.name == "git" {
		return w.git(c)
	}
	return w.opaque()
}

// programName returns a program's name without its folder, and without a version as npx takes it.
func programName(word string) string {
	name := strings.TrimSuffix(filepath.Base(word), ".exe")
	if at := strings.LastIndex(name, "@"); at > 0 {
		return name[:at]
	}
	return name
}

// opaque follows a program that may do anything.
func (w *walker) opaque() result {
	w.Changes, w.ranOpaque = true, true
	return opaque
}

// builtin follows the commands that change only the shell's own state.
func (w *walker) builtin(c command) (r result, known bool) {
	switch c.name {
	case "cd", "pushd":
		w.changeFolder(c)
	case "popd":
		c.dir = c.Get("OLDPWD").String()
	case "true", ":":
		r.verdict = succeeds
	case "false":
		r.verdict = fails
	case "test", "[":
		r.verdict = w.test(c.scope, slices.DeleteFunc(c.args, func(word string) bool { return word == "]" }))
	case "set":
		o := parse(c.args, "-o")
		c.stopsOnError = c.stopsOnError || o.has("-e") || o.value("-o") == "errexit"
		if o.dashes >= 0 {
			c.pass(o.operands)
		}
	case "read", "mapfile", "readarray":
		for _, name := range parse(c.args, "-d -n -p -u").operands {
			c.assign(name, unknown)
		}
	case "unset":
		for _, name := range parse(c.args, "").operands {
			c.assign(name, "")
		}
	case "trap":
		w.traps = append(w.traps, command{scope: c.scope, input: parse(c.args, "").operand(0)})
	case "shopt", "setopt":
		c.matchesDots = c.matchesDots || slices.Contains(c.args, "dotglob") || slices.Contains(c.args, "globdots")
	case "exit", "return", "break", "continue", "umask", "ulimit", "wait", "alias":
	default:
		return r, false
	}
	return r, true
}

func (w *walker) changeFolder(c command) {
	to := parse(c.args, "").operand(0)
	switch to {
	case "":
		to = c.Get("HOME").String()
	case "-":
		to = c.Get("OLDPWD").String()
	}
	c.assign("OLDPWD", c.dir)
	c.dir = c.folder(to)
}

// folder returns the folder that a word names.
func (s *scope) folder(word string) string {
	if path := s.path(word); isKnown(path) {
		return worktree.Real(path)
	}
	return unknown
}

// nested returns the scope of a script that a command starts.
func (s *scope) nested() *scope {
	inner := s.child()
	inner.depth++
	return inner
}
