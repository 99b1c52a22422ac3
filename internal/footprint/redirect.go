package footprint

import (
	"io"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// redirect follows one redirection, and returns the command's input after it.
func (w *walker) redirect(s *scope, r *syntax.Redirect, input string) string {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return w.document(s, r)
	case syntax.WordHdoc:
		return w.text(s, r.Word, expand.Literal) + "\n"
	case syntax.DplIn:
		return unknown
	}
	if substitution, is := r.Word.Parts[0].(*syntax.ProcSubst); is && r.Op == syntax.RdrIn {
		return w.statements(s.captured(), substitution.Stmts, unknown).output
	}
	source := w.source
	targets := w.fields(s, r.Word)
	w.source = source
	for _, target := range targets {
		switch {
		case r.Op == syntax.RdrIn:
			w.view(s, target)
			return w.contents(s, target)
		case r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "":
		case strings.Contains(r.Op.String(), ">>") || r.Op == syntax.RdrInOut:
			w.touch(s, target)
		default:
			w.overwrite(s, target)
		}
	}
	return input
}

// noteText remembers what a command has written to a file that it names plainly, for a later one that reads it.
func (w *walker) noteText(s *scope, redirections []*syntax.Redirect, text string) {
	for _, r := range redirections {
		if r.Op != syntax.RdrOut || !divertsOutput(r) || hasSubstitution(r.Word) {
			continue
		}
		path := worktree.Real(s.path(w.text(s, r.Word, expand.Literal)))
		if c, written := w.disk[path]; written && c == (content{}) {
			w.disk[path] = content{text: text}
		}
	}
}

func hasSubstitution(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}

func divertsOutput(r *syntax.Redirect) bool {
	return strings.Contains(r.Op.String(), ">") && (r.N == nil || r.N.Value == "1")
}

// document returns the text of a here-document. One whose delimiter is quoted is not expanded.
func (w *walker) document(s *scope, r *syntax.Redirect) string {
	switch delimiter := r.Word.Lit(); {
	case r.Hdoc == nil:
		return ""
	case delimiter == "" || strings.Contains(delimiter, `\`):
		return r.Hdoc.Lit()
	}
	return w.text(s, r.Hdoc, expand.Document)
}

// contents returns the text of a small file as the script will find it.
func (w *walker) contents(s *scope, word string) string {
	if text := w.disk[s.path(word)].text; text != "" {
		return text
	}
	path := w.disk.origin(s.path(word))
	if info, err := os.Stat(path); s.isRemote || err != nil || !info.Mode().IsRegular() || info.Size() > mostText {
		return unknown
	}
	file, err := os.Open(path)
	if err != nil {
		return unknown
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, mostText))
	if err != nil {
		return unknown
	}
	return string(data)
}

// view notes that the script may print a file.
func (w *walker) view(s *scope, word string) {
	const most = 200
	path := s.path(word)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !s.isRemote && len(w.Viewed) < most {
		w.Viewed = appendNew(w.Viewed, path)
	}
}
