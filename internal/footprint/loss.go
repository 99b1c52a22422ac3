package footprint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// touch notes a file that the script changes, but does not plainly destroy.
func (w *walker) touch(s *scope, word string) {
	if path := s.path(word); !isStream(word) {
		w.Changes = true
		if !s.isRemote && isKnown(path) {
			w.name(worktree.Real(path))
		}
	}
}

func (w *walker) name(path string) {
	const most = 5000
	if len(w.Named) < most && !strings.Contains(path, fresh) {
		w.Named = appendNew(w.Named, path)
	}
}

func isStream(word string) bool {
	return isOneOf(word, "/dev/null /dev/zero /dev/stdout /dev/stderr /dev/tty") || strings.HasPrefix(word, "/dev/fd/")
}

// overwrite follows a write that replaces all that a file holds. It goes through a link.
func (w *walker) overwrite(s *scope, word string) {
	if isStream(word) {
		return
	}
	w.Changes = true
	if s.isRemote {
		return
	}
	for _, path := range w.targets(s, word) {
		path = worktree.Real(path)
		if info, err := os.Stat(path); err == nil && info.Mode().Type() == fs.ModeDevice {
			w.risk("`%.200s` would overwrite the disk %s", w.source, path)
		} else if !w.disk.isFolder(path) {
			w.replace(path, content{})
		}
	}
}

// remove follows the deletion of a file, or with whole of a folder too.
func (w *walker) remove(s *scope, word string, whole bool) {
	w.Changes = true
	if s.isRemote {
		if whole && !strings.HasPrefix(filepath.Clean(word), "/tmp/") && !worktree.IsCache(filepath.Base(word)) {
			w.risk("`%.200s` would delete files on another machine or in a container, where no copy is kept", w.source)
		}
		return
	}
	for _, path := range w.targets(s, word) {
		if w.disk.has(path) && (whole || !w.disk.isFolder(path)) {
			w.replace(path, content{isGone: true})
		}
	}
}

// targets returns the paths that a word may name. If a part of it is unknown, that is each file which could match.
func (w *walker) targets(s *scope, word string) []string {
	if word == "" {
		return nil
	}
	path := s.path(word)
	known, _, isPartial := strings.Cut(path, unknown)
	if !isPartial {
		return []string{path}
	}
	folder, name := filepath.Split(path)
	isScratch := known != "" && !strings.Contains(word[strings.Index(word, unknown)+1:], "..") && w.holdsNothing(known+fresh)
	switch {
	case isScratch || slices.ContainsFunc(strings.Split(path, "/"), worktree.IsCache):
		return nil
	case !isKnown(folder) || strings.Trim(name, unknown+"*.") == "" || strings.HasPrefix(word, unknown) && !w.asks:
		w.cannotTell()
		return nil
	}
	w.wantsOutput = true
	matches, _ := filepath.Glob(strings.ReplaceAll(path, unknown, "*"))
	return matches
}

// holdsNothing reports whether nothing of worth lies beside a path that is yet to be named.
func (w *walker) holdsNothing(path string) bool {
	folder := filepath.Dir(path)
	if w.disk.moved(folder) != nil {
		return false
	}
	_, err := os.Lstat(w.disk.origin(folder))
	isBareScratch := filepath.Base(path) == fresh && !w.site.Temporary(folder) // as in /tmp/$X, which may be all of /tmp
	return errors.Is(err, fs.ErrNotExist) || w.site.Temporary(path) && !isBareScratch || w.site.Rebuilt(folder)
}

// doubtListing is for a command that asks the disk what to destroy. The disk knows nothing of the script's own moves.
func (w *walker) doubtListing(folder string) {
	if w.disk.moved(folder) != nil {
		w.cannotTell()
	}
}

// replace puts something else at a path, and notes what is lost with that.
func (w *walker) replace(path string, c content) {
	w.name(path)
	for _, origin := range w.disk.put(path, c) {
		if origin != "" {
			w.lose(origin)
		}
	}
}

// Looking into folders stops at these limits, and a person is then asked.
const (
	mostEntries = 50_000
	mostFiles   = 1000
)

// lose notes each file at or below a path that then exists nowhere else.
func (w *walker) lose(top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // each error is taken here
		w.entries++
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			w.risk("`%.200s` would destroy %s, which cannot be looked at", w.source, w.site.Short(path))
		case w.entries > mostEntries || len(w.Files) >= mostFiles:
			w.risk("`%.200s` would destroy more files than can be checked, in %s", w.source, w.site.Short(top))
			return filepath.SkipAll
		case entry.IsDir():
			return w.loseFolder(path)
		case entry.Type().IsRegular() && !w.lost[path] && !w.isFree(path, entry):
			w.lost[path] = true
			w.Files = append(w.Files, w.describe(path, top))
		}
		return nil
	})
}

// loseFolder returns filepath.SkipDir for a folder whose files need no look.
func (w *walker) loseFolder(path string) error {
	switch {
	case w.site.Temporary(path):
	case filepath.Base(path) == ".git" || filepath.Base(filepath.Dir(path)) == ".git" && isOneOf(filepath.Base(path), "objects refs"):
		w.loseRepository(path)
	case !w.site.Rebuilt(path):
		return nil
	}
	return filepath.SkipDir
}

// loseRepository asks for a person if a repository goes that is the agent's own, or has commits which no remote has.
func (w *walker) loseRepository(path string) {
	root := worktree.Root(filepath.Dir(path))
	if w.disk.keeps(filepath.Join(root, ".git", "HEAD")) && filepath.Base(path) == ".git" {
		return
	}
	unpushed, err := worktree.Git(w.site.Context(), root, "rev-list", "--max-count=1", "--all", "--not", "--remotes")
	if root == w.site.Project || unpushed != "" || err != nil {
		w.risk("`%.200s` would delete the history of the repository in %s", w.source, w.site.Spelled(root))
	}
}

// isFree reports whether nothing is lost with a file.
func (w *walker) isFree(path string, entry fs.DirEntry) bool {
	info, err := entry.Info()
	isGitsOwn := entry.Name() == ".git" || strings.Contains(path, "/.git/") && strings.HasSuffix(path, ".lock")
	if err == nil && info.Size() == 0 || isGitsOwn || w.site.Temporary(path) || w.disk.keeps(path) {
		return true
	}
	status := w.site.Status(path)
	return status != nil && (status.Committed(path) || w.repository(status.Root).hasSaved(status, path)) || w.site.Rebuilt(path)
}

func (w *walker) describe(path, top string) File {
	file := File{Path: path, Command: w.source}
	if path != top {
		file.Folder = top
	}
	if status := w.site.Status(path); status != nil {
		file.Tracked = slices.Contains(status.Changed, path)
	}
	return file
}
