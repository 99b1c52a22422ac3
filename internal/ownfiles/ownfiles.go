// Package ownfiles keeps calls away from the gate's own files: its state folder, its policy and its recording. An
// agent that could read the first would hold the signing key, and one that could write the second would have no rules.
//
// No argument says that it is a path, so every text that could be one is tried (spellings.go). The disk then says
// whether it leads to such a file, whatever links, case or mounts lie on the way.
package ownfiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Place is one of the gate's own files or folders.
type Place struct {
	// What it is, in words: "state folder".
	What string
	// Path is absolute.
	Path   string
	Folder bool
}

// Guard knows the gate's own places. It is safe for concurrent use.
type Guard struct {
	places []Place
	// inside remembers what isInside found, for so many folders.
	inside     sync.Map
	remembered atomic.Int64
}

// New returns a guard of those places that have a path.
func New(places ...Place) *Guard {
	g := new(Guard)
	for _, p := range places {
		if p.Path != "" {
			p.Path, _ = filepath.Abs(p.Path) // without a working folder, no relative path leads anywhere
			g.places = append(g.places, p)
		}
	}
	return g
}

// Call is what a guard is asked about.
type Call struct {
	Tool string
	Args map[string]any
	// Folders are those from which its target may take a relative path, besides the gate's working folder.
	Folders []string
}

// Reached says which of the gate's places a call would reach, or returns "".
func (g *Guard) Reached(c Call) string {
	s := search{Guard: g, spellings: spellingsIn(c)}
	if len(s.spellings) == 0 {
		return ""
	}
	s.bases = slices.Concat([]string{"."}, c.Folders)
	// One argument may be the folder of another, as in {"cwd": …, "file": …} or `cd x && cat y`.
	for _, x := range s.spellings {
		s.addBase(x, len(c.Folders))
	}
	for _, x := range s.spellings {
		if what := s.try(x); what != "" {
			return what
		}
	}
	return ""
}

func (s *search) addBase(x spelling, given int) {
	const most = 16
	if x.isStatement || len(s.spellings) < 2 || x.reach > opens {
		return
	}
	paths := []string{x.path}
	if !filepath.IsAbs(x.path) {
		paths = nil
		for _, base := range s.bases {
			paths = append(paths, filepath.Join(base, x.path))
		}
	}
	for _, path := range paths {
		if len(s.bases) < given+most && !slices.Contains(s.bases, path) && isFolder(path) {
			s.bases = append(s.bases, path)
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// search is the look at one call.
type search struct {
	*Guard
	spellings []spelling
	bases     []string
	// found holds the places as they are on disk, once that is needed.
	found []onDisk
}

// onDisk is a place, with what the disk says of it.
type onDisk struct {
	Place
	// same are the place itself and, of a folder, its files, which a hard link may lead to.
	same []os.FileInfo
	// above are the folders that hold it.
	above []os.FileInfo
}

func (s *search) try(x spelling) string {
	if x.isStatement {
		return s.mentioned(x.path)
	}
	paths := []string{x.path}
	if !filepath.IsAbs(x.path) {
		paths = s.from(x)
	}
	for _, path := range paths {
		// The system resolves ".." after a link, and many programs before it.
		candidates := []string{path, filepath.Clean(path)}
		if x.isPattern {
			matches, _ := filepath.Glob(path) // a malformed pattern matches nothing
			candidates = append(candidates, matches...)
		}
		for _, candidate := range slices.Compact(candidates) {
			if what := s.at(candidate, x.reach); what != "" {
				return what
			}
		}
	}
	return ""
}

// mentioned looks for a place's own path in a program or a query.
func (s *search) mentioned(statement string) string {
	for _, p := range s.places {
		_, after, found := strings.Cut(statement, p.Path)
		if found && (after == "" || strings.ContainsAny(after[:1], `/\"' );`+"`\n")) {
			return p.What
		}
	}
	return ""
}

// from returns what a relative path may mean. A target may have a folder that the gate does not know of, so a path
// with several parts is also tried from each folder above the state folder, and counts if something is there.
func (s *search) from(x spelling) (paths []string) {
	relative := x.path
	isName := !strings.ContainsAny(relative, `/\*?[`) && relative != ".."
	for _, base := range s.bases {
		path := base + string(filepath.Separator) + relative
		if !isName || s.mayMatter(x, base, path) {
			paths = append(paths, path)
		}
	}
	for _, p := range s.places {
		for above := filepath.Dir(p.Path); p.Folder && !isName && above != filepath.Dir(above); above = filepath.Dir(above) {
			path := filepath.Join(above, relative)
			if _, err := os.Lstat(path); err == nil && strings.HasPrefix(path, p.Path+string(filepath.Separator)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// mayMatter spares most texts, which are no paths, all but one question to the disk.
func (s *search) mayMatter(x spelling, base, path string) bool {
	if _, err := os.Lstat(path); err == nil {
		return true
	}
	if s.isInside(base) { // a word that only happens to be the folder's name leads to no file that is not there
		return x.reach > mentions
	}
	return slices.ContainsFunc(s.places, func(p Place) bool { return strings.EqualFold(filepath.Base(p.Path), x.path) })
}

// isInside reports whether a folder is one of the places, or lies in one.
func (s *search) isInside(base string) bool {
	if known, has := s.inside.Load(base); has {
		return known.(bool)
	}
	inside := s.at(base, opens) != ""
	const most = 1024 // an agent can name any number of folders
	if s.remembered.Add(1) <= most {
		s.inside.Store(base, inside)
	}
	return inside
}

// at says which place a path leads to or into. A path that does not exist yet counts by the folder that it would be made in.
func (s *search) at(path string, r reach) string {
	const mostLinks = 40
	var missing string
	for links := 0; links < mostLinks; {
		if info, err := os.Stat(path); err == nil {
			return s.judge(path, info, missing, r)
		}
		parent, name := filepath.Split(strings.TrimRight(path, `/\`))
		if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
			path, links = target, links+1
		} else if err == nil {
			path, links = parent+target, links+1
		} else if parent == "" || parent == path {
			return ""
		} else {
			path, missing = parent, filepath.Join(name, missing)
		}
	}
	return ""
}

// judge looks at a file that exists. missing is the rest of the path below it, which does not.
func (s *search) judge(path string, info os.FileInfo, missing string, r reach) string {
	is := func(other os.FileInfo) bool { return os.SameFile(info, other) }
	above := foldersAbove(path)
	for _, p := range s.onDisk() {
		wouldBe := len(p.above) > 0 && is(p.above[0]) && strings.EqualFold(missing, filepath.Base(p.Path))
		isInside := p.Folder && len(p.same) > 0 && slices.ContainsFunc(above, func(f os.FileInfo) bool { return os.SameFile(f, p.same[0]) })
		takesAlong := missing == "" && (r == changesAll || r == readsAll && p.Folder)
		isMention := r == mentions && missing == "" && info.IsDir()
		if wouldBe || isInside || slices.ContainsFunc(p.same, is) && !isMention || takesAlong && slices.ContainsFunc(p.above, is) {
			return p.What
		}
	}
	return ""
}

func (s *search) onDisk() []onDisk {
	for _, p := range s.places[len(s.found):] {
		found := onDisk{Place: p, above: foldersAbove(p.Path)}
		paths := []string{p.Path}
		if p.Folder {
			entries, _ := os.ReadDir(p.Path) // the folder itself is still guarded
			for _, entry := range entries {
				paths = append(paths, filepath.Join(p.Path, entry.Name()))
			}
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				found.same = append(found.same, info)
			}
		}
		s.found = append(s.found, found)
	}
	return s.found
}

// foldersAbove returns the folders that really hold a path, the nearest first.
func foldersAbove(path string) (above []os.FileInfo) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	path, _ = filepath.Abs(path)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(filepath.Dir(path)); err == nil {
			above = append(above, info)
		}
	}
	return above
}
