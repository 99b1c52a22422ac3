package footprint

import (
	"os"
	"path/filepath"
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
