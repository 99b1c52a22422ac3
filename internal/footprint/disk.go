package footprint

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// disk is how the script has changed the files so far. With it, a file that is moved and then deleted counts as lost,
// and one that is copied and then overwritten does not.
type disk map[string]content

// content is what the script has left at a path.
type content struct {
	// from is the path that holds it before the script runs. It is "" for what the script has made.
	from             string
	isGone, isFolder bool
	// text is what the script has written there, if that is known.
	text string
}

// nearest returns the change that covers a path, and the path at which that was made.
func (d disk) nearest(path string) (c content, at string) {
	for at = path; ; at = filepath.Dir(at) {
		if c, changed := d[at]; changed {
			return c, at
		}
		if at == filepath.Dir(at) {
			return content{}, ""
		}
	}
}

// origin returns where that which the script will find at a path is now, or "" if it is not on the disk yet.
func (d disk) origin(path string) string {
	switch c, at := d.nearest(path); {
	case at == "":
		return path
	case c.from == "":
		return ""
	default:
		return c.from + strings.TrimPrefix(path, at)
	}
}

func (d disk) has(path string) bool {
	if c, changed := d[path]; changed {
		return !c.isGone
	}
	_, err := os.Lstat(d.origin(path))
	return err == nil
}

func (d disk) isFolder(path string) bool {
	info, err := os.Stat(d.origin(path))
	return d[path].isFolder || err == nil && info.IsDir()
}

// list returns what the script will find in a folder.
func (d disk) list(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(d.origin(folder))
	if err != nil && !d.isFolder(folder) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		_, changed := d[filepath.Join(folder, e.Name())]
		return changed
	})
	for path, c := range d {
		if filepath.Dir(path) == folder && !c.isGone {
			entries = append(entries, newEntry{filepath.Base(path), d.isFolder(path)})
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// A newEntry is a file or folder that the script has put in its place.
type newEntry struct {
	name     string
	isFolder bool
}

func (e newEntry) Name() string               { return e.name }
func (e newEntry) IsDir() bool                { return e.isFolder }
func (e newEntry) Info() (fs.FileInfo, error) { return nil, fs.ErrNotExist }

func (e newEntry) Type() fs.FileMode {
	if e.isFolder {
		return fs.ModeDir
	}
	return 0
}

// moved returns the origins of what the script has moved into a folder, and left nowhere else.
func (d disk) moved(folder string) (origins []string) {
	for path, c := range d {
		if c.from != "" && worktree.Within(path, folder) && d.origin(c.from) != c.from {
			origins = append(origins, c.from)
		}
	}
	return origins
}

// put replaces all that is at and below a path. It returns the origins of what was there.
func (d disk) put(path string, c content) (replaced []string) {
	replaced = append(replaced, d.origin(path))
	for below, old := range d {
		if below != path && worktree.Within(below, path) {
			replaced = append(replaced, old.from)
			delete(d, below)
		}
	}
	d[path] = c
	return replaced
}

// keeps reports whether a file as it is now will still be somewhere, in its place or as a copy.
func (d disk) keeps(file string) bool {
	if d.origin(file) == file {
		return true
	}
	for path, c := range d {
		if worktree.Within(file, c.from) && d.origin(path+strings.TrimPrefix(file, c.from)) == file {
			return true
		}
	}
	return false
}

// resolveFolders cleans a path as the system would, through the links among its folders. A link at its end stays,
// unless a slash follows it.
func resolveFolders(path string) string {
	resolved := string(filepath.Separator)
	names := strings.Split(filepath.ToSlash(path), "/")
	for i, name := range names {
		if name == ".." {
			resolved = worktree.Real(resolved)
		}
		if i == len(names)-1 {
			return filepath.Join(worktree.Real(resolved), name)
		}
		resolved = filepath.Join(resolved, name)
	}
	return resolved
}
