package footprint

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// BuiltIn is the text of the list that every hook has.
//
//go:embed risks.yaml
var BuiltIn []byte

// List names the commands whose harm no copy of a file can undo. docs/hooks.md describes its format.
type List []Entry

// Entry is some commands that destroy one kind of thing.
type Entry struct {
	Loses    string   `yaml:"loses"`
	Commands []string `yaml:"commands"`
	// Text, if set, is a regular expression that an argument, the input or a script file must match too.
	Text string `yaml:"text"`
	// Unless lists the words that make such a command harmless.
	Unless []string `yaml:"unless"`

	text func() (*regexp.Regexp, error)
}

// ReadList returns the built-in list, with the entries of a user's own file. That may be empty.
func ReadList(own []byte) (List, error) {
	list, err := decodeList(BuiltIn)
	if err != nil {
		return nil, err
	}
	added, err := decodeList(own)
	for i, entry := range added {
		if fault := entry.check(); fault != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, fault)
		}
	}
	return append(list, added...), err
}

func decodeList(data []byte) (all List, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for {
		var list List
		if err := decoder.Decode(&list); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("it must be a list of entries, each with `loses` and a list of `commands`: %w", err)
		}
		for _, entry := range list {
			entry.text = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(entry.Text) })
			all = append(all, entry)
		}
	}
}

func (e Entry) check() error {
	if strings.TrimSpace(e.Loses) == "" || len(e.Commands) == 0 {
		return errors.New("it needs `loses` and `commands`")
	}
	for _, pattern := range slices.Concat(e.Commands, e.Unless) {
		if _, err := path.Match(pattern, ""); err != nil || strings.TrimSpace(pattern) == "" {
			return fmt.Errorf("%q is no pattern", pattern)
		}
	}
	_, err := e.text()
	return err
}

// consultList notes a risk for a command that is on the list.
func (w *walker) consultList(c command) {
	if slices.ContainsFunc(c.args, isTrial) || c.name == "sqlite3" && w.isScratchDatabase(c) {
		return
	}
	for _, entry := range w.list {
		fits := func(pattern string) bool { return c.fits(strings.Fields(pattern)) }
		isHarmless := func(word string) bool { return c.hasWord(strings.Split(word, "|")) }
		if !slices.ContainsFunc(entry.Commands, fits) || slices.ContainsFunc(entry.Unless, isHarmless) {
			continue
		}
		if entry.Text == "" || w.mentions(c, entry) {
			w.listed(fmt.Sprintf("`%.200s` would destroy %s", w.source, entry.Loses))
		}
	}
}

// isTrial holds for the options with which any program only says what it would do.
func isTrial(word string) bool {
	name, given, _ := strings.Cut(word, "=")
	return isOneOf(name, "--dry-run --dryrun --what-if --pretend --help") && given != "false" && given != "none"
}

func (w *walker) isScratchDatabase(c command) bool {
	file := parse(c.args, "-cmd -init -separator").operand(0)
	path := c.path(file)
	return !c.isRemote && (file == "" || w.exists(path) == fails || isKnown(path) && w.site.Temporary(path))
}

// fits reports whether the command has a pattern's program, its operands in their order, and its options anywhere.
func (c command) fits(pattern []string) bool {
	if !matchesAny(strings.Split(path.Base(pattern[0]), "|"), c.name) {
		return false
	}
	rest := c.args
	for _, word := range pattern[1:] {
		choices := strings.Split(word, "|")
		if strings.HasPrefix(word, "-") {
			if !c.hasWord(choices) {
				return false
			}
			continue
		}
		at := slices.IndexFunc(rest, func(arg string) bool { return matchesAny(choices, arg) })
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// hasWord reports whether one of some words or options is among the arguments. A letter may stand among others.
func (c command) hasWord(choices []string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		name, given, _ := strings.Cut(arg, "=")
		isLetters := len(arg) > 2 && len(arg) <= 5 && arg[0] == '-' && arg[1] != '-'
		return matchesAny(choices, arg) || given != "false" && matchesAny(choices, name) ||
			isLetters && slices.ContainsFunc(choices, func(choice string) bool {
				return len(choice) == 2 && choice[0] == '-' && strings.Contains(arg, choice[1:])
			})
	})
}

// matchesAny reports whether a word matches one of some patterns, in which * is any text.
func matchesAny(patterns []string, word string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
		return matches
	})
}

// quotedOrComment matches what a statement only mentions.
var quotedOrComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|(?m:--\s.*$)|(?s:/\*.*?\*/)`) })

// mentions reports whether an entry's text is in a command's arguments, in its input, or in a script that it names.
func (w *walker) mentions(c command, entry Entry) bool {
	expression, err := entry.text()
	texts := []string{c.input}
	for _, word := range c.args {
		if strings.HasPrefix(word, "--") {
			_, word, _ = strings.Cut(word, "=")
		} else if len(word) > 2 && word[0] == '-' {
			word = word[2:]
		}
		texts = append(texts, word)
		if file := word[strings.LastIndex(word, " ")+1:]; isOneOf(path.Ext(file), ".sql .js") { // as in -f FILE, and ".read FILE"
			texts = append(texts, w.contents(c.scope, file))
		}
	}
	return err != nil || slices.ContainsFunc(texts, func(text string) bool {
		return expression.MatchString(quotedOrComment().ReplaceAllString(text, " "))
	})
}
