package footprint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"mvdan.cc/sh/v3/syntax"
)

// A prefix is a program that runs the command which follows its own words.
type prefix struct {
	// valued lists its options that take a value, and skips is how many operands are its own.
	valued string
	skips  int
	// verbs are its subcommands that run a command. With none, it always does.
	verbs string
}

var prefixes = map[string]prefix{
	"sudo": {valued: "-u -g -h -p -C -D -R -T -U --user --group"}, "doas": {valued: "-u -C"},
	"command": {}, "builtin": {}, "exec": {valued: "-a"}, "nohup": {}, "setsid": {}, "busybox": {}, "noglob": {}, "caffeinate": {},
	"nice": {valued: "-n"}, "ionice": {valued: "-c -n"}, "stdbuf": {valued: "-i -o -e"}, "time": {valued: "-f -o"},
	"timeout": {valued: "-k -s --signal --kill-after", skips: 1}, "gtimeout": {valued: "-k -s", skips: 1},
	"flock": {valued: "-w -E", skips: 1}, "chronic": {}, "unbuffer": {}, "cross-env": {}, "dotenv": {valued: "-e -f -v"},
	"env": {valued: "-u -C --unset --chdir"}, "npx": {valued: "-p --package"}, "bunx": {}, "pnpx": {}, "uvx": {valued: "--from --with"},
	"bundle": {verbs: "exec"}, "poetry": {verbs: "run"}, "pipenv": {verbs: "run"}, "pdm": {verbs: "run"}, "hatch": {verbs: "run"},
	"uv": {valued: "--with --project --python", verbs: "run"}, "conda": {valued: "-n -p", verbs: "run"},
	"direnv": {verbs: "exec", skips: 1}, "aws-vault": {verbs: "exec", skips: 1}, "doppler": {verbs: "run"},
	"php": {valued: "-d -r"}, "ruby": {valued: "-e -r"}, "sail": {}, "shx": {},
}

// wrapper follows the programs that run other commands.
func (w *walker) wrapper(c command) (r result, known bool) {
	switch {
	case isOneOf(c.name, "sh bash zsh dash ksh ash"):
		return w.shell(c), true
	case c.name == "eval":
		return w.inline(c.scope, strings.Join(c.args, " "), c.input), true
	case c.name == "mise" && slices.Contains(c.args, "--"):
		return w.command(c.nested(), c.args[slices.Index(c.args, "--")+1:], c.input), true
	case c.name == "fd" || c.name == "fdfind":
		return w.fd(c), true
	case c.name == "su", c.name == "flock" && slices.Contains(c.args, "-c"):
		return w.inline(c.nested(), parse(c.args, "-c").value("-c"), c.input), true
	case c.name == "watch":
		return w.inline(c.nested(), strings.Join(parseLeading(c.args, "-n").operands, " "), unknown), true
	case isOneOf(c.name, "xargs parallel"):
		return w.xargs(c), true
	case c.name == "find":
		return w.find(c), true
	case isOneOf(c.name, "npm pnpm yarn bun"):
		return w.packageManager(c), true
	case strings.HasPrefix(c.name, "python"):
		return w.python(c), true
	case c.name == "go" && len(c.args) > 1 && c.args[0] == "run":
		w.command(c.nested(), parseLeading(c.args[1:], "-tags -ldflags").operands, c.input)
		return w.opaque(), true
	case isOneOf(c.name, "ssh docker docker-compose podman kubectl heroku"):
		return w.remote(c), true
	}
	p, isPrefix := prefixes[c.name]
	if !isPrefix {
		return r, false
	}
	return w.prefixed(c, p), true
}

func (w *walker) prefixed(c command, p prefix) result {
	o := parseLeading(c.args, p.valued)
	if p.verbs != "" {
		if !isOneOf(o.operand(0), p.verbs) {
			return w.opaque()
		}
		o = parseLeading(o.after(1), p.valued)
	}
	if c.name == "command" && o.has("-v", "-V") {
		return opaque
	}
	inner := c.scope
	if !isOneOf(c.name, "command builtin") {
		inner = c.nested()
	}
	if dir := o.value("-C", "--chdir"); dir != "" && c.name == "env" {
		inner.dir = c.folder(dir)
	}
	words := o.after(p.skips)
	for len(words) > 0 && (words[0] == "--" || strings.Contains(words[0], "=")) {
		name, text, _ := strings.Cut(words[0], "=")
		inner.assign(name, text)
		words = words[1:]
	}
	if len(words) == 0 && !isOneOf(c.name, "env exec") {
		return w.opaque()
	}
	return w.command(inner, words, c.input)
}

// shell follows a shell's script, if that is an argument or its input. A script in a file is opaque.
func (w *walker) shell(c command) result {
	o := parseLeading(c.args, "-o -O --rcfile")
	inner := c.nested()
	inner.stopsOnError = o.has("-e")
	switch {
	case o.has("-n", "--version"):
		return opaque
	case o.has("-c"):
		inner.assign("0", o.operand(1))
		inner.pass(o.after(2))
		return w.inline(inner, o.operand(0), c.input)
	case len(o.operands) == 0 || o.has("-s") || isOneOf(o.operand(0), "- /dev/stdin"):
		inner.pass(o.operands)
		return w.inline(inner, c.input, unknown)
	}
	return w.opaque()
}

// inline follows a script that was made by expansion.
func (w *walker) inline(s *scope, script, input string) result {
	if !isKnown(script) {
		w.opaque()
	}
	s.depth++
	defer func() { s.depth-- }()
	return w.script(s, script, input)
}

func (w *walker) xargs(c command) result {
	o := parseLeading(c.args, "-I -J -L -n -P -s -d -E -a -j --max-args --max-procs --delimiter --arg-file")
	words, input := o.operands, c.input
	if file := o.value("-a", "--arg-file"); file != "" {
		input = w.contents(c.scope, file)
	}
	if at := slices.Index(words, ":::"); at >= 0 {
		words, input = words[:at], strings.Join(words[at+1:], "\n")
	}
	if len(words) == 0 {
		return result{output: input}
	}
	mark := o.value("-I", "-J")
	if mark == "" && slices.Contains(words, "{}") {
		mark = "{}"
	}
	items := strings.FieldsFunc(input, endsItem)
	if mark == "" && !o.has("-0", "--null", "-d", "--delimiter") {
		items = strings.Fields(input)
	}
	if mark == "" {
		return w.command(c.nested(), slices.Concat(words, items), "")
	}
	return w.each(c.scope, words, mark, items)
}

// each follows a command once for each item, which takes the place of the mark in its words.
func (w *walker) each(s *scope, words []string, mark string, items []string) (all result) {
	if len(items) > mostFields {
		items = []string{unknown}
	}
	source := w.source
	for _, item := range items {
		filled := make([]string, len(words))
		for i, word := range words {
			filled[i] = strings.ReplaceAll(word, mark, item)
		}
		w.source = source
		all.output += w.command(s.nested(), filled, "").output
	}
	return all
}

// packageManager follows the programs that npm and its like run. Of a script in package.json it takes only the risks,
// since a before-image covers its files, and the agent cannot reword it.
func (w *walker) packageManager(c command) result {
	o := parseLeading(c.args, "-C -F -w --prefix --filter --workspace --cwd")
	words := o.operands
	if isOneOf(o.operand(0), "run run-script exec dlx x") {
		words = parseLeading(o.after(1), "-p --package").operands
	} else if c.name == "npm" {
		return w.opaque()
	}
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(w.contents(c.scope, filepath.Join(o.value("-C", "--prefix", "--cwd"), "package.json"))), &manifest)
	if len(words) == 0 || manifest.Scripts[words[0]] == "" {
		// "rm" and its like are the manager's own here, and no programs.
		if len(words) > 0 && !isOneOf(words[0], "rm install unlink ln test") {
			w.command(c.nested(), words, c.input)
		}
		return w.opaque()
	}
	inner := newWalker(w.site, w.list)
	inner.listOnly, inner.steps = true, w.steps
	inner.script(c.nested(), manifest.Scripts[words[0]]+" "+quoted(slices.DeleteFunc(words[1:], isDashes)), unknown)
	w.steps = inner.steps
	for _, risk := range inner.Risks {
		w.listed(risk)
	}
	return w.opaque()
}

func isDashes(word string) bool { return word == "--" }

func quoted(words []string) string {
	var all []string
	for _, word := range words {
		text, err := syntax.Quote(word, syntax.LangBash)
		if err != nil || !isKnown(word) {
			text = unknown
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

// python follows a module or a script as a program of that name, such as alembic or manage.py.
func (w *walker) python(c command) result {
	o := parseLeading(c.args, "-c -W -X")
	if !o.has("-c") && len(o.operands) > 0 && (o.has("-m") || strings.HasSuffix(o.operand(0), ".py")) {
		w.command(c.nested(), o.operands, c.input)
	}
	return w.opaque()
}

// remote follows a command that runs on another machine or in a container. Its paths are not this disk's.
func (w *walker) remote(c command) result {
	inner := c.nested()
	inner.isRemote = true
	if c.name == "ssh" {
		script := strings.Join(parseLeading(c.args, "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W").after(1), " ")
		if script == "" {
			script = c.input
		}
		w.script(inner, script, c.input)
		return w.opaque()
	}
	at := slices.IndexFunc(c.args, func(word string) bool { return word == "exec" || word == "run" })
	if at < 0 {
		return w.opaque()
	}
	words := c.args[at+1:]
	if dashes := slices.Index(words, "--"); dashes >= 0 {
		words = words[dashes+1:]
	} else if c.name == "heroku" {
		words = parseLeading(words, "-a --app").operands
	} else {
		words = parseLeading(words, "-e -u -w -v -p --env --user --workdir --volume --name --network --env-file --entrypoint").after(1)
	}
	w.command(inner, words, c.input)
	return w.opaque()
}
