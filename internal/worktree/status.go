package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Status is what git says of one work tree. All its paths are absolute.
type Status struct {
	Root string
	// Head is the commit that is checked out, or "" before the first.
	Head string
	// Changed lists the tracked files that may differ from Head. Those that git was told not to look at are among them.
	Changed []string
	// Untracked and Ignored list files, and folders into which git did not look.
	Untracked, Ignored []string
	// Err says why git could not tell. No file then counts as committed.
	Err error

	clean, ignored map[string]bool
}

// ReadStatus asks git about a work tree, or only about some paths in it.
func ReadStatus(ctx context.Context, root string, only ...string) *Status {
	s := &Status{Root: root, clean: map[string]bool{}, ignored: map[string]bool{}}
	paths := []string{"--"}
	for _, path := range only {
		paths = append(paths, ":(literal)"+path)
	}
	var index string
	var indexErr error
	var listing sync.WaitGroup
	listing.Go(func() { index, indexErr = Git(ctx, root, append([]string{"ls-files", "-v", "-z"}, paths...)...) })
	status, err := Git(ctx, root, append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignored=matching",
	}, paths...)...)
	listing.Wait()
	s.Err = errors.Join(err, indexErr)
	if s.Err == nil {
		s.readIndex(index)
		s.readStatus(status)
	}
	return s
}

// readIndex takes the output of `ls-files -v`, which tags with H each file that git watches.
func (s *Status) readIndex(listing string) {
	for _, line := range Split(listing, "\x00") {
		switch tag, name, _ := strings.Cut(line, " "); tag {
		case "H":
			s.clean[name] = true
		case "S", "s", "h":
			if _, err := os.Lstat(filepath.Join(s.Root, name)); err == nil { // a sparse checkout lacks most of them
				s.Changed = append(s.Changed, filepath.Join(s.Root, name))
			}
		}
	}
}

// fieldsOf is how many fields each kind of line has in the output of `status --porcelain=v2`. The last is the path.
var fieldsOf = map[byte]int{'1': 9, 'u': 11, '?': 2, '!': 2}

func (s *Status) readStatus(status string) {
	for _, line := range Split(status, "\x00") {
		if head, found := strings.CutPrefix(line, "# branch.oid "); found && head != "(initial)" {
			s.Head = head
		}
		fields := strings.SplitN(line, " ", fieldsOf[line[0]])
		if len(fields) == 0 {
			continue
		}
		name := fields[len(fields)-1]
		path := filepath.Join(s.Root, name)
		switch line[0] {
		case '?':
			s.Untracked = append(s.Untracked, path)
		case '!':
			s.Ignored = append(s.Ignored, path)
			s.ignored[path] = true
		default:
			s.Changed = append(s.Changed, path)
			delete(s.clean, name)
		}
	}
}

// Committed reports whether a file is as the last commit has it.
func (s *Status) Committed(path string) bool {
	name, err := filepath.Rel(s.Root, path)
	return err == nil && s.clean[filepath.ToSlash(name)]
}

// ignoredAs returns the ignored file or folder that holds a path, or "" if the path is not ignored.
func (s *Status) ignoredAs(path string) string {
	for ; Within(path, s.Root) && path != s.Root; path = filepath.Dir(path) {
		if s.ignored[path] {
			return path
		}
	}
	return ""
}

// IsIgnored reports whether git ignores a path.
func (s *Status) IsIgnored(path string) bool { return s.ignoredAs(path) != "" }
