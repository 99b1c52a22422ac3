package image

import (
	"context"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// The limits on what is copied for one call. docs/undo.md states them.
const (
	largestFile    = 32 << 20
	largestIgnored = 1 << 20
	mostBytes      = 128 << 20
	longestCopying = 5 * time.Second
)

// Image is the files of a scope before a call.
type Image struct {
	// What names the call for a person, without its secrets.
	What  string
	Scope Scope
	Taken time.Time
	Files map[string]File
	// LeftOut has the reason for each folder whose files are unknown. Skipped lists those that are not worth keeping.
	LeftOut map[string]string
	Skipped []string

	// Root and Head are the work tree and its commit, from which a file that was committed comes back.
	Root, Head string
	Refs       worktree.Refs
}

// Take copies the files in a scope. It fails only if the store cannot be written.
func (s *Store) Take(site *worktree.Site, scope Scope) (*Image, error) {
	image := &Image{Scope: scope, Taken: time.Now(), Files: map[string]File{}}
	l := s.scanWithRefs(site, scope, &image.Refs)
	image.LeftOut, image.Skipped = l.leftOut, l.skipped
	if l.status != nil {
		image.Root, image.Head = l.status.Root, l.status.Head
	}

	// The project's last image spares reading the files that have not changed since.
	var last Image
	lastName := s.Digest([]byte("last\x00" + site.Project))
	if scope.Project {
		_ = s.decode(openFolder, lastName, &last)
	}
	c := copier{Store: s, deadline: time.Now().Add(longestCopying)}
	for _, path := range l.paths {
		f, err := stat(path)
		switch known := last.Files[path]; {
		case err != nil:
			image.LeftOut[path] = "it cannot be read"
			continue
		case !f.isPlain():
		case known.vouchesFor(f, last.Taken) && s.holds(known):
			f.Digest = known.Digest
		default:
			if err := c.copy(path, &f, l.isSmall[path]); err != nil {
				return nil, err
			}
		}
		f.Committed = f.Exists && isCommitted(site, scope, path)
		image.Files[path] = f
	}
	if scope.Project && c.copied > 0 {
		return image, s.encode(openFolder, lastName, image)
	}
	return image, nil
}

// scanWithRefs lists a scope's files, and meanwhile reads the project's refs. Those stay empty if git cannot tell.
func (s *Store) scanWithRefs(site *worktree.Site, scope Scope, refs *worktree.Refs) *listing {
	var reading sync.WaitGroup
	defer reading.Wait()
	if scope.Project && worktree.Root(site.Project) != "" {
		reading.Go(func() {
			if found, err := worktree.ReadRefs(site.Context(), site.Project); err == nil {
				*refs = found
			}
		})
	}
	return s.scan(site, scope)
}

func isCommitted(site *worktree.Site, scope Scope, path string) bool {
	switch root := worktree.Root(path); {
	case root == "":
		return false
	case scope.Project:
		return root == site.Project && site.Committed(path)
	case len(scope.Named) > 8: // git would take too long over each
		return site.Committed(path)
	default:
		return worktree.ReadStatus(site.Context(), root, path).Committed(path)
	}
}

// A copier stores files, within one call's limits.
type copier struct {
	*Store
	deadline time.Time
	copied   int64
}

// copy stores a file's bytes, and gives it its Digest, or else the reason why it is left out.
func (c *copier) copy(path string, f *File, onlyIfSmall bool) error {
	switch {
	case f.Size > largestFile:
		f.LeftOut = "it is larger than 32 MiB"
	case f.Size > largestIgnored && onlyIfSmall:
		f.LeftOut = "git ignores it, and it is larger than 1 MiB"
	case c.copied+f.Size > mostBytes || time.Now().After(c.deadline):
		f.LeftOut = "there was too much to copy"
	}
	if f.LeftOut != "" {
		return nil
	}
	data, unreadable := readFile(path)
	if unreadable != nil || len(data) > largestFile {
		f.LeftOut = "it cannot be read"
	} else {
		f.Digest, f.Size = c.Digest(data), int64(len(data))
		c.copied += f.Size
	}
	if f.LeftOut != "" || c.holds(*f) {
		return nil
	}
	return c.write(objectsFolder, f.Digest, data)
}

// Bytes returns what a file of an image held. root is the image's.
func (s *Store) Bytes(ctx context.Context, root, path string, f File) ([]byte, error) {
	if f.Blob == "" {
		return s.read(objectsFolder, f.Digest)
	}
	// The filters make of the blob what a checkout did.
	text, err := worktree.Git(ctx, root, "cat-file", "--filters", "--path="+relative(root, path), f.Blob)
	return []byte(text), err
}
