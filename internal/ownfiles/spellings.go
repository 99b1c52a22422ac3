package ownfiles

import (
	"maps"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/internal/shell"
)

// A spelling is a text of a call that may be a path.
type spelling struct {
	path string
	// isWord says that it is a word of a shell command, and isPattern that a shell would expand it.
	isWord, isPattern bool
	// isStatement says that it is no path, but a program or a query that may hold one.
	isStatement bool
}

// longestPath is what systems allow.
const longestPath = 4096

var (
	// These are names of arguments. What an agent writes into a file or a message is no path, even if it looks like one.
	shellArguments     = strings.Fields("command cmd script")
	statementArguments = strings.Fields("command cmd script code sql query statement expression")
	textArguments      = strings.Fields("content contents text body message description title comment " +
		"old_string new_string oldtext newtext new_source")

	redirection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[<>][|&]? *("[^"]+"|'[^']+'|[^\s;|&<>()]+)`) })
)

func spellingsIn(c Call) (all []spelling) {
	seen := map[spelling]bool{}
	add := func(x spelling) {
		if !seen[x] {
			seen[x] = true
			all = append(all, x)
		}
	}
	var walk func(name string, v any)
	walk = func(name string, v any) {
		switch v := v.(type) {
		case string:
			for _, x := range spellingsOf(strings.ToLower(name), v) {
				add(x)
			}
		case []any:
			for _, item := range v {
				walk(name, item)
			}
		case map[string]any:
			for key, item := range v {
				if strings.ContainsAny(key, `./\`) { // as in {"files": {"notes/a.txt": …}}
					walk("", key)
				}
				walk(key, item)
			}
		}
	}
	args := c.Args
	if strings.Contains(c.Tool, "patch") { // its "command" is the text of a patch, whose files are given beside it
		args = maps.Clone(args)
		delete(args, "command")
	}
	walk("", args)
	return all
}

func spellingsOf(name, text string) (all []spelling) {
	if slices.Contains(textArguments, name) {
		return nil
	}
	if slices.Contains(statementArguments, name) {
		all = append(all, spelling{path: text, isStatement: true})
	}
	for _, path := range pathsOf(text) {
		all = append(all, spelling{path: path, isPattern: filepath.IsAbs(path) && strings.ContainsAny(path, "*?[")})
	}
	if !slices.Contains(shellArguments, name) {
		return all
	}
	for _, word := range wordsOf(text) {
		_, afterFlag, _ := strings.Cut(word, "=")
		for _, path := range slices.Concat(pathsOf(word), pathsOf(afterFlag)) {
			all = append(all, spelling{path: path, isWord: true, isPattern: strings.ContainsAny(path, "*?[")})
		}
	}
	return all
}

// wordsOf returns a shell command's words, and the files of its redirections.
func wordsOf(script string) (words []string) {
	commands, err := shell.Commands(script)
	if err != nil {
		commands = [][]string{strings.Fields(script)}
	}
	for _, match := range redirection().FindAllStringSubmatch(script, -1) {
		words = append(words, match[1])
	}
	return append(words, slices.Concat(commands...)...)
}

// pathsOf returns the paths that some program may take a text for.
func pathsOf(text string) []string {
	if text == "" || len(text) > longestPath || strings.ContainsAny(strings.TrimSpace(text), "\n\x00") {
		return nil
	}
	trimmed := strings.Trim(strings.TrimSpace(text), `"'`)
	paths := []string{text, trimmed}
	if strings.ContainsAny(trimmed, `~$\%:`) {
		if u, err := url.Parse(trimmed); err == nil && strings.EqualFold(u.Scheme, "file") {
			paths = append(paths, u.Path+u.Opaque, u.Host+u.Path)
		}
		unescaped, _ := url.PathUnescape(trimmed)
		paths = append(paths, expandHome(os.ExpandEnv(trimmed)), expandHome(strings.ReplaceAll(trimmed, `\`, "/")), unescaped)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

func expandHome(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	name, isHome := strings.CutPrefix(first, "~")
	if !isHome {
		return path
	}
	home, err := os.UserHomeDir()
	if other, unknown := user.Lookup(name); name != "" && unknown == nil {
		home, err = other.HomeDir, nil
	}
	if err != nil {
		return path
	}
	return home + "/" + rest
}

// reach is what a tool does to all that lies in a folder which it is given.
type reach int

const (
	staysOutside reach = iota
	readsFolders
	changesFolders
)

// reachOf goes by a tool's name. To list a folder that holds the gate's files, or to commit there, harms none of them.
func reachOf(tool string) reach {
	has := func(verbs string) bool {
		return slices.ContainsFunc(strings.Fields(verbs), func(verb string) bool { return strings.Contains(strings.ToLower(tool), verb) })
	}
	switch {
	case has("move rename delete remove trash rmdir"):
		return changesFolders
	case has("grep copy zip compress archive upload content"):
		return readsFolders
	default:
		return staysOutside
	}
}
