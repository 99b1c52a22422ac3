package ownfiles

import (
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
	// reach is what the call does there, if that is a folder.
	reach reach
	// isPattern says that it may be expanded, and isStatement that it is no path, but a program or a query that may hold one.
	isPattern, isStatement bool
}

// reach is what a call does to a folder that it is given.
type reach int

const (
	// mentions is for a text that is more likely a word than a folder, as a label's name is.
	mentions reach = iota
	opens
	readsAll
	changesAll
)

// longestPath is what systems allow.
const longestPath = 4096

var (
	// These are names of arguments. What an agent writes into a file or a message is no path, even if it looks like one.
	shellArguments     = strings.Fields("command cmd script")
	statementArguments = strings.Fields("command cmd script code sql query statement expression")
	textArguments      = strings.Fields("content contents text body message description title comment " +
		"old_string new_string oldtext newtext new_source")

	// These are parts of such names. A path is what a tool acts on, unless it only says where the tool works, or where to.
	pathParts        = strings.Fields("path file dir folder source src from target glob uri url")
	placeParts       = strings.Fields("cwd repo project root base work")
	destinationParts = strings.Fields("dest new_ to_ out")

	// These are parts of tools' names, and whole names of programs. To list a folder, or to commit there, harms nothing in it.
	changing = strings.Fields("move rename delete remove trash rmdir rm mv shred")
	reading  = strings.Fields("grep copy zip compress archive upload content cp rg tar rsync scp")

	redirection = compiled(`[<>][|&]? *("[^"]+"|'[^']+'|[^\s;|&<>()]+)`)
	patched     = compiled(`(?m)^(?:\*\*\* (?:\w+ File|Move to): |(?:\+\+\+|---) (?:[ab]/)?)([^\t\r\n]+)`)
	braces      = compiled(`\{[^{}]*,[^{}]*\}`)
)

func compiled(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

func hasPart(name string, parts []string) bool {
	const shortest = 3 // "rm" is a part of "form"
	return slices.ContainsFunc(parts, func(part string) bool {
		return name == part || len(part) >= shortest && strings.Contains(name, part)
	})
}

func reachOf(name string) reach {
	switch {
	case hasPart(name, changing):
		return changesAll
	case hasPart(strings.ReplaceAll(name, "star", ""), reading): // which has "tar" in it
		return readsAll
	default:
		return opens
	}
}

// A speller gathers the spellings of one call.
type speller struct {
	tool  string
	reach reach
	all   []spelling
	seen  map[spelling]bool
	// sources and destinations are the two ends of a move or a copy.
	sources, destinations []string
}

func spellingsIn(c Call) []spelling {
	s := speller{tool: strings.ToLower(c.Tool), seen: map[spelling]bool{}}
	s.reach = reachOf(s.tool)
	if c.Args["regex"] != nil {
		s.reach = max(s.reach, readsAll)
	}
	s.walk("", c.Args)
	if s.sources == nil && strings.Contains(s.tool, "grep") { // it searches where it is
		s.add(".", readsAll, false)
	}
	s.addInto(s.sources, s.destinations)
	return s.all
}

func (s *speller) add(text string, r reach, mayExpand bool) {
	for _, path := range pathsOf(text) {
		x := spelling{path: path, reach: r, isPattern: (mayExpand || filepath.IsAbs(path)) && strings.ContainsAny(path, "*?[")}
		if !s.seen[x] {
			s.seen[x] = true
			s.all = append(s.all, x)
		}
	}
}

// addParts adds the paths that stand in a longer text, as items of a list or between quotes.
func (s *speller) addParts(text string) {
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(`,"'`, c) }) {
		if strings.Contains(part, "/") {
			s.add(strings.TrimPrefix(part, "@"), mentions, false)
		}
	}
}

// addInto adds where each source lands, if the destination is a folder.
func (s *speller) addInto(sources, destinations []string) {
	for _, destination := range destinations[:min(len(destinations), 4)] {
		for _, source := range sources {
			s.add(destination+"/"+filepath.Base(source), opens, false)
		}
	}
}

func (s *speller) walk(name string, v any) {
	switch v := v.(type) {
	case string:
		s.text(name, v)
	case []any:
		for _, item := range v {
			s.walk(name, item)
		}
	case map[string]any:
		for key, item := range v {
			if strings.ContainsAny(key, `./\`) { // as in {"files": {"notes/a.txt": …}}
				s.add(key, opens, false)
			}
			s.walk(strings.ToLower(key), item)
		}
	}
}

func (s *speller) text(name, text string) {
	isPatch := strings.Contains(s.tool, "patch") || name == "patch" || name == "diff"
	isFolderOfFile := strings.Contains(s.tool, "_file") && !strings.Contains(s.tool, "_files") && hasPart(name, []string{"dir", "folder"})
	switch {
	case isPatch && strings.Contains(text, "\n"):
		for _, match := range patched().FindAllStringSubmatch(text, -1) {
			s.add(match[1], opens, false)
		}
	case slices.Contains(textArguments, name), isPatch && name == "command":
	case hasPart(name, placeParts), isFolderOfFile:
		s.add(text, mentions, false)
	case hasPart(name, destinationParts) || name == "to":
		s.add(text, opens, false)
		s.destinations = append(s.destinations, text)
	case hasPart(name, pathParts):
		s.add(text, s.reach, true)
		s.addParts(text)
		s.sources = append(s.sources, text)
	default:
		s.add(text, mentions, false)
	}
	if slices.Contains(statementArguments, name) && !isPatch {
		s.all = append(s.all, spelling{path: text, isStatement: true})
		s.addParts(text)
	}
	if slices.Contains(shellArguments, name) && !isPatch {
		s.script(text)
	}
}

// script adds the words of each command of a shell script, and the files of its redirections.
func (s *speller) script(text string) {
	commands, err := shell.Commands(text)
	if err != nil {
		commands = [][]string{strings.Fields(text)}
	}
	for _, match := range redirection().FindAllStringSubmatch(text, -1) {
		s.add(match[1], opens, true)
	}
	for _, words := range commands {
		patternAt, searchesHere := searchIn(words)
		if searchesHere {
			s.add(".", readsAll, false)
		}
		for i, word := range words {
			r := mentions
			if slices.Contains(changing, words[0]) || slices.Contains(reading, words[0]) {
				r = reachOf(words[0])
			}
			if isDestination := i == len(words)-1 && slices.Contains([]string{"cp", "mv", "rsync"}, words[0]); isDestination {
				r = opens
				s.addInto(words[1:max(1, i)], words[i:])
			}
			if i == patternAt {
				r = mentions
			}
			_, afterFlag, _ := strings.Cut(word, "=")
			if isShortFlag := len(word) > 2 && word[0] == '-' && word[1] != '-'; isShortFlag && afterFlag == "" {
				afterFlag = word[2:] // as in "sort -oFILE"
			}
			for _, text := range []string{word, afterFlag} {
				s.add(braces().ReplaceAllString(strings.TrimPrefix(text, "@"), "*"), r, true)
			}
		}
	}
}

// searchIn returns which word of a grep is its pattern, or -1, and whether it searches the working folder for lack of a path.
func searchIn(words []string) (patternAt int, searchesHere bool) {
	if len(words) == 0 || words[0] != "grep" && words[0] != "rg" {
		return -1, false
	}
	var operands []int
	recurses := words[0] == "rg"
	for i, word := range words[1:] {
		switch {
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, i+1)
		case word == "--recursive", !strings.HasPrefix(word, "--") && strings.ContainsAny(word, "rR"):
			recurses = true
		}
	}
	if len(operands) == 0 {
		return -1, false
	}
	return operands[0], recurses && len(operands) == 1
}

// pathsOf returns the paths that some program may take a text for.
func pathsOf(text string) []string {
	if text == "" || len(text) > longestPath || strings.ContainsAny(strings.TrimSpace(text), "\n\x00") {
		return nil
	}
	trimmed := strings.Trim(strings.TrimSpace(text), `"'`)
	paths := []string{text, trimmed}
	if strings.ContainsAny(trimmed, `~$\%:`) {
		if u, err := url.Parse(trimmed); err == nil && u.Scheme != "" && (u.Host == "" || strings.EqualFold(u.Scheme, "file")) {
			paths = append(paths, u.Path+u.Opaque, u.Host+u.Path, strings.TrimPrefix(u.Path, "/"))
		}
		unescaped, _ := url.PathUnescape(trimmed)
		paths = append(paths, expandHome(os.Expand(trimmed, variable)), expandHome(strings.ReplaceAll(trimmed, `\`, "/")), unescaped)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// variable returns a variable's value. The target's working folder need not be the gate's, so PWD stays relative.
func variable(name string) string {
	if name == "PWD" {
		return "."
	}
	return os.Getenv(name)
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
