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
	// That must be in a statement which does not match Except.
	Text   string `yaml:"text"`
	Except string `yaml:"except"`
	// Unless lists the words that make such a command harmless.
	Unless []string `yaml:"unless"`

	text, except func() (*regexp.Regexp, error)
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
			entry.except = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(entry.Except) })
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
	_, exceptErr := e.except()
	return errors.Join(err, exceptErr)
}

// consultList notes a risk for a command that is on the list.
func (w *walker) consultList(c command) {
	if c.name == "sqlite3" && !c.isRemote { // its database is a file like any other
		return
	}
	for _, entry := range w.listing(c) {
		w.listed(fmt.Sprintf("`%.200s` would destroy %s", w.source, entry.Loses))
	}
}

// listing returns the entries of the list that hold for a command.
func (w *walker) listing(c command) (found List) {
	asksForHelp := len(c.args) > 0 && (c.args[0] == "help" || isOneOf(c.args[len(c.args)-1], "help -h"))
	if asksForHelp || slices.ContainsFunc(c.args, isTrial) {
		return nil
	}
	fits := func(pattern string) bool { return c.fits(strings.Fields(pattern)) }
	isHarmless := func(word string) bool { return c.hasWord(strings.Split(word, "|")) }
	for _, entry := range w.list {
		if slices.ContainsFunc(entry.Commands, fits) && !slices.ContainsFunc(entry.Unless, isHarmless) && w.mentions(c, entry) {
			found = append(found, entry)
		}
	}
	return found
}

// isTrial holds for the options with which any program only says what it would do.
func isTrial(word string) bool {
	name, given, _ := strings.Cut(word, "=")
	return isOneOf(name, "--dry-run --dryrun --what-if --pretend --help") && given != "false" && given != "none"
}

// fits reports whether the command has a pattern's program, its operands in their order, and its options anywhere.
func (c command) fits(pattern []string) bool {
	if !matchesAny(strings.Split(path.Base(pattern[0]), "|"), c.name) {
		return false
	}
	rest := c.args
	for i, word := range pattern[1:] {
		choices := strings.Split(word, "|")
		if strings.HasPrefix(word, "-") {
			if !c.hasWord(choices) {
				return false
			}
			continue
		}
		at := slices.IndexFunc(rest, func(arg string) bool { return matchesAny(choices, arg) })
		isValue := at > 0 && isOneOf(rest[at-1], "--title --search --label --name --body --message --query --filter")
		if at < 0 || isValue && !strings.HasPrefix(pattern[i], "-") {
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
	if entry.Text == "" {
		return true
	}
	expression, err := entry.text()
	exception, exceptErr := entry.except()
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
	var statements []string
	for _, text := range texts {
		statements = append(statements, strings.Split(quotedOrComment().ReplaceAllString(text, " "), ";")...)
	}
	return err != nil || exceptErr != nil || slices.ContainsFunc(statements, func(statement string) bool {
		return expression.MatchString(statement) && (entry.Except == "" || !exception.MatchString(statement))
	})
}
