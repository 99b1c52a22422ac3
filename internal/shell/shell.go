// Package shell reads a shell script by its syntax, and runs nothing. Policies use it through shellCommands, and
// the hook to learn which files a command shows. It sees what a script says, and not what a variable, an alias or
// another script makes of that.
package shell

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxScript is the size of the longest script.
const MaxScript = 1 << 20

// The parser recurses, so brackets are counted before it starts.
const (
	mostNesting = 8
	mostOpen    = 1000
)

var (
	// wrappers run the command that follows their own options.
	wrappers = []string{"sudo", "doas", "env", "command", "exec", "nohup", "nice", "time", "timeout", "xargs", "setsid", "stdbuf"}
	shells   = []string{"sh", "bash", "zsh", "dash", "ksh"}
	// scriptFlag matches -c, alone or last among other letters.
	scriptFlag = regexp.MustCompile(`^-[a-z]*c$`)
	escaped    = regexp.MustCompile(`(?s)\\(.)`)
	// escapedInQuotes is the few characters that a backslash escapes between double quotes.
	escapedInQuotes = regexp.MustCompile("\\\\([$`\"\\\\])")
)

// mostJoined bounds the signs that join commands, since each of them nests the script's tree one level deeper.
const mostJoined = 20_000

// Parse reads a script in the syntax of bash, or else in that of zsh, since agents run the user's own shell. It refuses
// one that is too long or too deeply nested, which could exhaust the parser's stack.
func Parse(script string) (*syntax.File, error) {
	open := 0
	for _, c := range script[:min(len(script), MaxScript)] {
		if c == '(' || c == '{' {
			open++
		} else if (c == ')' || c == '}') && open > 0 {
			open--
		}
		if open > mostOpen {
			return nil, errors.New("the script has too many open brackets")
		}
	}
	if strings.Count(script, "&&")+strings.Count(script, "|") > mostJoined {
		return nil, errors.New("the script joins too many commands")
	}
	if len(script) > MaxScript {
		return nil, errors.New("a script may be at most 1 MiB")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		if zsh, failure := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(script), ""); failure == nil {
			return zsh, nil
		}
	}
	return file, err
}

// Commands lists the words of each command in a script, however it is nested,
// and of those that sudo, xargs, `sh -c` and their like would start. A program
// is named without its folder.
func Commands(script string) ([][]string, error) {
	var l lister
	l.script(script, 0)
	return l.commands, l.err
}

// Words lists the words of each command in a script, as they stand there.
func Words(script string) (commands [][]string, err error) {
	file, err := Parse(script)
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			commands = append(commands, words(script, call))
		}
	}
	return commands, nil
}

// Quote returns a text as one word of bash. No word can hold a zero byte, so those are dropped.
func Quote(text string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash)
	return quoted
}

type lister struct {
	commands [][]string
	err      error
}

// script adds the commands of a script, which may itself be an argument of a command.
func (l *lister) script(script string, depth int) {
	file, err := Parse(script)
	if depth > mostNesting {
		err = errors.New("scripts are nested too deeply")
	}
	if err != nil {
		l.err = err
		return
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			l.command(words(script, call), depth, true)
		}
	}
}

// command adds a command, and those that it starts. Where a wrapper's own options
// end differs by program, so each of its first words is taken for a command's start.
func (l *lister) command(all []string, depth int, unwrap bool) {
	const mostOptions = 16
	name := path.Base(all[0])
	l.commands = append(l.commands, append([]string{name}, all[1:]...))
	if name == "eval" {
		l.script(strings.Join(all[1:], " "), depth+1)
	}
	started := 0
	for i := 1; i < len(all) && started < mostOptions && l.err == nil; i++ {
		switch {
		case slices.Contains(shells, name) && scriptFlag.MatchString(all[i-1]):
			l.script(all[i], depth+1)
			return
		case unwrap && slices.Contains(wrappers, name) && !strings.HasPrefix(all[i], "-") && !strings.Contains(all[i], "="),
			unwrap && name == "find" && (all[i-1] == "-exec" || all[i-1] == "-execdir"):
			started++
			l.command(all[i:], depth, false)
		}
	}
}

// words takes the quotes off a command's words. An expansion stays as it was typed.
func words(script string, call *syntax.CallExpr) (all []string) {
	for _, word := range call.Args {
		all = append(all, unquote(script, word.Parts, escaped))
	}
	return all
}

// unquote returns the text of a word's parts, without quotes and escapes.
func unquote(script string, parts []syntax.WordPart, escapes *regexp.Regexp) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(escapes.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(script, part.Parts, escapedInQuotes))
		default:
			text.WriteString(script[part.Pos().Offset():part.End().Offset()])
		}
	}
	return text.String()
}
