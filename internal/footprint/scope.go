package footprint

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// unknown stands in a text for a part that only running the script would tell. It is a character for private use.
const unknown = "\ue000"

// fresh stands for a part that is new each time, such as a date or a random name. No file has it yet.
const fresh = "\ue001"

func isKnown(text string) bool { return !strings.Contains(text, unknown) }

// A scope is the state of one shell.
type scope struct {
	dir       string
	variables map[string]expand.Variable
	functions map[string]*syntax.Stmt
	// text is the script that is being followed, and depth how many others it lies in.
	text  string
	depth int
	// optional holds the variables for which the script gives a default. It expects that they may be unset.
	optional map[string]bool
	// isRemote says that the shell runs on another machine, or in a container.
	isRemote bool
	// isCaptured says that what it prints goes to another command.
	isCaptured bool
	// stopsOnError is `set -e`, and matchesDots is `shopt -s dotglob`.
	stopsOnError, matchesDots bool
}

func (w *walker) firstScope() *scope {
	return &scope{
		dir: w.site.Dir, variables: map[string]expand.Variable{}, functions: map[string]*syntax.Stmt{}, optional: map[string]bool{},
	}
}

// child returns the scope of a subshell.
func (s *scope) child() *scope {
	child := *s
	child.variables = maps.Clone(s.variables)
	return &child
}

func (s *scope) captured() *scope {
	child := s.child()
	child.isCaptured = true
	return child
}

// forgetDifferences follows a branch that may not have run. What it has changed is unknown from there on.
func (s *scope) forgetDifferences(branch *scope) {
	if branch.dir != s.dir {
		s.dir = unknown
	}
	for name, v := range branch.variables {
		if before := s.variables[name]; before.Str != v.Str || !slices.Equal(before.List, v.List) {
			s.assign(name, unknown)
		}
	}
}

func textVariable(text string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: text}
}

func (s *scope) assign(name, text string) { s.variables[name] = textVariable(text) }

// pass sets the positional parameters.
func (s *scope) pass(arguments []string) {
	all := expand.Variable{Set: true, Kind: expand.Indexed, List: arguments}
	s.variables["@"], s.variables["*"] = all, all
	for i := range 9 {
		s.variables[strconv.Itoa(i+1)] = expand.Variable{}
		if i < len(arguments) {
			s.assign(strconv.Itoa(i+1), arguments[i])
		}
	}
}

// Get returns a variable for package expand. One that the hook's own environment lacks is unknown, and not empty,
// since the user's shell may set it.
func (s *scope) Get(name string) expand.Variable {
	if v, assigned := s.variables[name]; assigned {
		return v
	}
	inherited, isSet := os.LookupEnv(name)
	switch {
	case name == "PWD":
		return textVariable(s.dir)
	case name == "$" || name == "RANDOM" || name == "BASHPID":
		return textVariable(fresh)
	case name == "IFS" || strings.HasPrefix(name, "HOME "): // by which expand asks for another user's home
		return expand.Variable{}
	case isSet && name != "OLDPWD" && name != "_":
		return textVariable(inherited)
	case s.optional[name]:
		return expand.Variable{}
	}
	return textVariable(unknown)
}

// Set and Each complete expand.WriteEnviron.
func (s *scope) Set(name string, v expand.Variable) error {
	s.variables[name] = v
	return nil
}

func (s *scope) Each(func(string, expand.Variable) bool) {}

// path returns the file that a word names, with the links among its folders resolved.
func (s *scope) path(word string) string {
	if strings.HasPrefix(word, unknown) || !filepath.IsAbs(word) && !isKnown(s.dir) {
		return filepath.Join(unknown, strings.TrimPrefix(word, unknown))
	}
	if !filepath.IsAbs(word) {
		word = s.dir + "/" + word
	}
	return resolveFolders(word)
}

// Expanding stops at these limits, and the rest of the word is then unknown.
const (
	mostFields  = 20_000
	mostFolders = 5_000
	mostText    = 1 << 20
)

func (w *walker) expansion(s *scope) *expand.Config {
	return &expand.Config{
		Env: s, GlobStar: true, DotGlob: s.matchesDots,
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			w.folders++
			if w.folders > mostFolders {
				return nil, errors.New("too many folders")
			}
			return w.disk.list(worktree.Real(filepath.Clean(dir)))
		},
		CmdSubst: func(out io.Writer, c *syntax.CmdSubst) error {
			_, err := io.WriteString(out, w.statements(s.captured(), c.Stmts, unknown).output)
			return err
		},
		ProcSubst: func(p *syntax.ProcSubst) (string, error) {
			w.statements(s.child(), p.Stmts, unknown)
			return "/dev/fd/63", nil
		},
	}
}

// fields expands words as those of a command.
func (w *walker) fields(s *scope, words ...*syntax.Word) (all []string) {
	for _, word := range words {
		var fields []string
		complete := expands(func() error {
			for field, err := range expand.FieldsSeq(w.expansion(s), word) {
				if err != nil || len(fields) == mostFields || len(field) > mostText {
					return errors.New("it cannot be expanded")
				}
				fields = append(fields, field)
			}
			return nil
		})
		if !complete || hasQualifier(word) || w.folders > mostFolders && hasPattern(word) {
			fields = []string{unknown}
		}
		all = append(all, fields...)
	}
	return all
}

// text expands a word to one text: with expand.Literal as a value, and with expand.Document as a here-document.
func (w *walker) text(s *scope, word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) (text string) {
	complete := expands(func() (err error) {
		text, err = how(w.expansion(s), word)
		return err
	})
	if !complete || len(text) > mostText {
		return unknown
	}
	return text
}

// expands reports whether an expansion succeeded. Package expand panics at forms of zsh that it does not know.
func expands(do func() error) (ok bool) {
	defer func() { _ = recover() }()
	return do() == nil
}

func hasPattern(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		literal, is := part.(*syntax.Lit)
		return is && strings.ContainsAny(literal.Value, "*?[")
	})
}

// hasQualifier holds for a pattern of zsh such as *.go(N).
func hasQualifier(word *syntax.Word) bool {
	last, is := word.Parts[len(word.Parts)-1].(*syntax.Lit)
	return is && strings.HasSuffix(last.Value, ")") && !strings.HasSuffix(last.Value, `\)`)
}

// assignAll follows a command's assignments.
func (w *walker) assignAll(s *scope, assignments []*syntax.Assign) {
	for _, a := range assignments {
		switch {
		case a.Name == nil || a.Naked:
		case a.Array != nil:
			var items []string
			if a.Append {
				items = slices.Clone(s.variables[a.Name.Value].List)
			}
			for _, element := range a.Array.Elems {
				if element.Value != nil {
					items = append(items, w.fields(s, element.Value)...)
				}
			}
			s.variables[a.Name.Value] = expand.Variable{Set: true, Kind: expand.Indexed, List: items}
		case a.Index != nil:
			w.text(s, a.Value, expand.Literal)
			s.assign(a.Name.Value, unknown)
		case a.Append:
			s.assign(a.Name.Value, s.Get(a.Name.Value).String()+w.text(s, a.Value, expand.Literal))
		default:
			s.assign(a.Name.Value, w.text(s, a.Value, expand.Literal))
		}
	}
}

// glob expands a pattern as if it stood unquoted.
func (w *walker) glob(s *scope, pattern string) []string {
	return w.fields(s, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}})
}
