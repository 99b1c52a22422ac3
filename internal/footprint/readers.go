package footprint

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
)

const (
	// viewers print the files that they are given, or parts of them.
	viewers = "cat head tail nl sed less more bat batcat tac"
	// asked are run for their output where a path depends on it. None of them has an option that writes.
	asked = "grep egrep fgrep head tail cut tr ls dirname basename realpath readlink seq"
	// lookers change nothing, and their output is not worked out.
	lookers = `wc stat file du df diff cmp comm rg ag ack jq nl tac less more bat batcat which type whereis whoami id uname hostname
		printenv ps pgrep lsof sleep column paste rev fold od hexdump strings md5sum sha1sum sha256sum shasum nproc free uptime man`
)

// reader follows the programs that change nothing.
func (w *walker) reader(c command) (r result, known bool) {
	o := parse(c.args, "")
	if c.name == "sed" && !printsOnly(c.args) || c.name == "sort" && o.has("-o", "--output") {
		return r, false
	}
	if isOneOf(c.name, viewers) {
		for _, word := range o.operands {
			w.view(c.scope, word)
		}
	}
	switch {
	case c.name == "echo":
		r.output = echo(c.args)
	case c.name == "printf":
		r.output = printf(c.args)
	case c.name == "pwd":
		r.output = c.dir + "\n"
	case c.name == "date" || c.name == "uuidgen":
		r.output = fresh + "\n"
	case c.name == "cat" || c.name == "sort" || c.name == "uniq" && len(o.operands) < 2: // their order matters to no path
		r.output = w.concatenate(c, o.operands)
	case isOneOf(c.name, asked) && c.isCaptured:
		r.output = w.ask(c, c.name, c.args...)
	case isOneOf(c.name, asked+" sed "+lookers):
		r = opaque
	default:
		return r, false
	}
	if isOneOf(c.name, "ls stat") && len(o.operands) == 1 && !c.isRemote {
		r.verdict = w.exists(c.path(o.operands[0]))
	}
	return r, true
}

// printsOnly holds for a sed that neither edits in place nor may write a file.
func printsOnly(args []string) bool {
	o := parse(args, "-e -f --expression --file")
	script := o.value("-e", "--expression") + o.operand(0)
	return !o.has("-i", "-I", "--in-place", "-f", "--file") && !strings.Contains(script, "w ")
}

func echo(args []string) string {
	o := parseLeading(args, "")
	text := strings.Join(o.operands, " ")
	if o.has("-e") {
		text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(text)
	}
	return text + "\n"
}

func printf(args []string) (output string) {
	if len(args) == 0 {
		return ""
	}
	for values := args[1:]; len(output) < mostText; {
		text, used, err := expand.Format(nil, args[0], values)
		if err != nil {
			break
		}
		output, values = output+text, values[used:]
		if used == 0 || len(values) == 0 {
			return output
		}
	}
	return unknown
}

func (w *walker) concatenate(c command, files []string) (output string) {
	if len(files) == 0 {
		return c.input
	}
	for _, file := range files {
		switch {
		case !c.isCaptured || len(output) > mostText:
			return unknown
		case file == "-":
			output += c.input
		default:
			output += w.contents(c.scope, file)
		}
	}
	return output
}

// longestAnswer is how long a program may take to give its output.
const longestAnswer = 3 * time.Second

// ask runs a program that only reads, and returns its output, or unknown.
func (w *walker) ask(c command, program string, args ...string) string {
	readsInput := isOneOf(program, "grep egrep fgrep head tail cut tr")
	if !w.asks || c.isRemote || !isKnown(c.dir) || !isKnown(strings.Join(args, "")) || readsInput && !isKnown(c.input) {
		return unknown
	}
	if slices.ContainsFunc(args, func(word string) bool { return strings.HasPrefix(filepath.Clean(word), "/dev/") }) {
		return unknown
	}
	if _, err := os.Stat(c.dir); err != nil { // the script makes this folder, so nothing in it is lost
		return ""
	}
	ctx, cancel := context.WithTimeout(w.site.Context(), longestAnswer)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	var output limitedText
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.WaitDelay = c.dir, strings.NewReader(c.input), &output, time.Second
	// A status of 1 says that grep found nothing, or that a file is missing. The script would get the same output.
	_ = cmd.Run()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() || output.isCut {
		return unknown
	}
	return output.text.String()
}

// limitedText keeps a program's output, up to mostText.
type limitedText struct {
	text  strings.Builder
	isCut bool
}

func (t *limitedText) Write(data []byte) (int, error) {
	if t.text.Len()+len(data) > mostText {
		t.isCut = true
		return 0, os.ErrClosed
	}
	return t.text.Write(data)
}
