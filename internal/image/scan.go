package image

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// Scope says what an image covers.
type Scope struct {
	// Dir is the agent's folder. With Project, the image covers all that git could not restore in the project there.
	Dir     string
	Project bool
	// Named are files and folders that it covers wherever they are.
	Named []string
	// Exact says that Named are files, which are covered even if they are temporary or rebuilt.
	Exact bool
}

// The limits on what is listed. docs/undo.md states them.
const (
	mostListed = 5000
	// mostInFolder is for a folder that is named, or a project outside git, and mostInIgnored for one that git does not look into.
	mostInFolder  = 2000
	mostInIgnored = 200
)

// A listing is the files in a scope at one moment, those most at risk first.
type listing struct {
	site  *worktree.Site
	state string
	// status is nil outside git.
	status *worktree.Status
	paths  []string
	// isSmall marks those that are kept only if they are small.
	isSmall, listed map[string]bool
	// leftOut has the reason for each folder that was not listed, and skipped those that are not worth it.
	leftOut map[string]string
	skipped []string
}

func (s *Store) scan(site *worktree.Site, scope Scope) *listing {
	l := &listing{
		site: site, state: worktree.Real(filepath.Dir(s.dir)),
		isSmall: map[string]bool{}, listed: map[string]bool{}, leftOut: map[string]string{},
	}
	for _, path := range scope.Named {
		if scope.Exact {
			l.add(path)
		} else if site.Temporary(path) {
			l.skipped = append(l.skipped, path)
		} else {
			l.addTree(path, mostInFolder)
		}
	}
	if scope.Project {
		l.addProject()
	}
	return l
}

func (l *listing) addProject() {
	site := l.site
	status := site.Status(site.Project)
	switch {
	case status != nil && status.Err == nil:
		l.status = status
	case worktree.Within(site.Home, site.Project) || site.Temporary(filepath.Join(site.Project, "any")):
		l.leftOut[site.Project] = "it is no project, but a home or temporary folder"
		return
	default:
		l.addTree(site.Project, mostInFolder)
		return
	}
	for _, path := range slices.Concat(status.Changed, status.Untracked) {
		l.addTree(path, mostInIgnored)
	}
	notIgnored := len(l.paths)
	for _, path := range status.Ignored {
		l.addTree(path, mostInIgnored)
	}
	for _, path := range l.paths[notIgnored:] {
		l.isSmall[path] = true
	}
}

func (l *listing) add(path string) {
	switch {
	case l.listed[path]:
	case len(l.paths) == mostListed:
		l.leftOut[l.site.Project] = "it has too many files that are not committed, so only some were kept"
	default:
		l.listed[path] = true
		l.paths = append(l.paths, path)
	}
}

// addTree adds a file, or those in a folder unless they are too many.
func (l *listing) addTree(top string, most int) {
	if len(l.paths) == mostListed { // which spares a look at each of very many files
		l.add(top)
		return
	}
	var files []string
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // each error is taken here
		isFolder := entry != nil && entry.IsDir()
		switch {
		case filepath.Base(path) == ".git" || worktree.Within(path, l.state) || entry != nil && l.isRebuilt(path, top):
			l.skipped = append(l.skipped, path)
			if isFolder {
				return filepath.SkipDir
			}
		case isFolder && err != nil:
			l.leftOut[path] = "it cannot be read"
		case isFolder:
		case len(files) == most:
			files, l.leftOut[top] = nil, "it has too many files"
			return filepath.SkipAll
		case path == top || worktree.Root(path) != l.site.Project || !l.site.Committed(path):
			files = append(files, path)
		}
		return nil
	})
	for _, path := range files {
		l.add(path)
	}
}

// isRebuilt does not ask git about a repository that lies inside the folder, which could take long.
func (l *listing) isRebuilt(path, top string) bool {
	if root := worktree.Root(path); root != l.site.Project && worktree.Within(root, top) {
		return worktree.IsCache(filepath.Base(path))
	}
	return l.site.Rebuilt(path)
}
