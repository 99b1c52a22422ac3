package footprint

import (
	"slices"
	"strings"
)

// The words of find's expressions that only select files.
const (
	plainTests = `( ) ! -not -a -and -o -or -true -false -empty -prune -depth -xdev -mount -readable -writable -executable -nouser
		-follow -daystart -noleaf -H -L -P -E`
	valuedTests = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -type -xtype -maxdepth -mindepth -size
		-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -perm -user -group -lname -links -inum -samefile`
)

// actionMark is a word that no command can have.
const actionMark = "\x00"

// A search is find's words, with each action taken out.
type search struct {
	// words has actionMark where an action stood.
	words []string
	// actions has the command of each, in which {} is the file.
	actions [][]string
	// isPlain says that every other word is known to only select or print.
	isPlain bool
}

func readSearch(args []string) search {
	s := search{isPlain: true}
	inExpression := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case word == "-delete":
			s.words, s.actions = append(s.words, actionMark), append(s.actions, []string{"rm", "--", "{}"})
		case isOneOf(word, "-exec -execdir -ok -okdir"):
			rest := args[i+1:]
			end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				end = len(rest)
			}
			s.words, s.actions = append(s.words, actionMark), append(s.actions, rest[:end])
			i += end + 1
		case isOneOf(word, valuedTests+" -printf") && i+1 < len(args):
			s.words, inExpression = append(s.words, word, args[i+1]), true
			i++
		case isOneOf(word, plainTests+" -print -print0 -ls -quit"), !inExpression && !strings.HasPrefix(word, "-"):
			s.words = append(s.words, word)
		default:
			s.isPlain = false
		}
	}
	return s
}

// selecting returns the words with which find prints the files that one action would get, and does nothing else.
func (s search) selecting(action int) (words []string) {
	for _, word := range s.words {
		switch {
		case word == actionMark && action == 0:
			words = append(words, "-print0")
		case word == actionMark || isOneOf(word, "-print -print0 -ls"):
			words = append(words, "-true")
		default:
			words = append(words, word)
		}
		if word == actionMark {
			action--
		}
	}
	return words
}

// find asks the real find which files each action would get.
func (w *walker) find(c command) result {
	s := readSearch(c.args)
	w.Changes = w.Changes || !s.isPlain
	if len(s.actions) == 0 && s.isPlain && c.isCaptured {
		return result{output: w.ask(c, "find", c.args...)}
	}
	for i, action := range s.actions {
		found := unknown
		if s.isPlain && !slices.Contains(s.words, "-printf") {
			found = w.ask(c, "find", s.selecting(i)...)
		}
		if len(action) > 0 && isOneOf(action[0], "rm unlink shred") {
			w.doubtListing(c.dir)
		}
		w.each(c.scope, action, "{}", strings.FieldsFunc(found, func(c rune) bool { return c == 0 }))
	}
	return opaque
}

// fd follows the command that fd runs for each file. Which files those are is unknown.
func (w *walker) fd(c command) result {
	at := slices.IndexFunc(c.args, func(word string) bool { return isOneOf(word, "-x -X --exec --exec-batch") })
	if at >= 0 {
		w.each(c.scope, append(slices.Clone(c.args[at+1:]), "{}"), "{}", []string{unknown})
	}
	return opaque
}
