package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// viewers print their files, or a part of them. Each has the options that take a value.
var viewers = map[string][]string{
	"cat": nil, "head": {"-n", "-c"}, "tail": {"-n", "-c"}, "nl": {"-b", "-w", "-s", "-v", "-n"}, "sed": nil,
}

// printsLines matches a script of sed that only prints ranges of lines.
var printsLines = regexp.MustCompile(`^(\d+(,(\+?\d+|\$))?p;? *)+$`)

// Shown lists the files whose text a script prints, whole or in part, for a
// shell that starts in dir. Where that is not plain to see, it leaves a file out.
func Shown(script, dir string) []string {
	file, err := Parse(script)
	if err != nil {
		return nil
	}
	v := viewing{script: script, dir: dir}
	for _, statement := range file.Stmts {
		v.sequence(statement)
	}
	return v.files
}

type viewing struct {
	script, dir string
	// lost says that the script has gone to a folder that cannot be told.
	lost  bool
	files []string
}

// sequence follows commands that are joined by "&&", and each plain "cd" among them. After any other change of folder it gives up.
func (v *viewing) sequence(s *syntax.Stmt) {
	if both, ok := s.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
		v.sequence(both.X)
		v.sequence(both.Y)
		return
	}
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 2 && call.Args[0].Lit() == "cd" {
		if to := words(v.script, call)[1]; literal(to) {
			v.dir = Path(v.dir, to)
			return
		}
	}
	for node := range syntax.Preorder(s) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			v.lost = v.lost || slices.Contains([]string{"cd", "pushd", "popd"}, call.Args[0].Lit())
		}
	}
	if files, ok := v.pipeline(s); ok && !v.lost {
		v.files = append(v.files, files...)
	}
}

// pipeline returns the files that a statement prints. It is ok only if the statement is made of viewers, whose
// output goes nowhere else.
func (v *viewing) pipeline(s *syntax.Stmt) (files []string, ok bool) {
	if s.Background || slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.N == nil || r.N.Value != "2" }) {
		return nil, false
	}
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		first, ok := v.pipeline(cmd.X)
		second, too := v.pipeline(cmd.Y)
		return append(first, second...), ok && too && cmd.Op == syntax.Pipe
	case *syntax.CallExpr:
		return v.viewer(words(v.script, cmd))
	}
	return nil, false
}

// viewer returns the files that one command prints, if it is a known viewer such as cat.
func (v *viewing) viewer(all []string) (files []string, ok bool) {
	if len(all) == 0 {
		return nil, false
	}
	name, operands := path.Base(all[0]), all[1:]
	valued, ok := viewers[name]
	if name == "sed" {
		if len(operands) < 2 || operands[0] != "-n" || !printsLines.MatchString(operands[1]) ||
			slices.ContainsFunc(operands[2:], isOption) {
			return nil, false
		}
		operands = operands[2:]
	}
	for i, word := range operands {
		if literal(word) && (i == 0 || !slices.Contains(valued, operands[i-1])) {
			files = append(files, Path(v.dir, word))
		}
	}
	return files, ok
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// literal reports whether a word names a file as it stands. It allows square brackets, which are commoner in a
// file's name than in a pattern.
func literal(word string) bool {
	return word != "" && !isOption(word) && word[0] != '~' && !strings.ContainsAny(word, "$`*?{<")
}

var drive = regexp.MustCompile(`^[A-Za-z]:[\\/]`)

// Path returns the clean name of a file as seen from dir. It goes by the text
// alone, so that a log from Windows is read alike everywhere.
func Path(dir, name string) string {
	if !drive.MatchString(name) && !path.IsAbs(name) && dir != "" {
		name = dir + "/" + name
	}
	if drive.MatchString(name) {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	return path.Clean(name)
}
