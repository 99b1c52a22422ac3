package image

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// Record is what one call changed.
type Record struct {
	Call core.CallID
	// What names the call for a person, without its secrets.
	What         string
	Began, Ended time.Time
	// Root is the work tree from which committed files and refs come back.
	Root    string
	Changes []Change
	// Deleted holds the branches and stash entries that it took away.
	Deleted worktree.Refs
	// LeftOut has the reason for each folder in which it may have changed files unnoticed.
	LeftOut map[string]string

	// Undoes is the call that this one took back, and UndoneBy the last that took back this one, or
	// this one itself if it was found to be undone already.
	Undoes, UndoneBy core.CallID
}

// Change is one file before and after a call.
type Change struct {
	Path          string
	Before, After File
}

// IsEmpty reports whether the call is known to have changed nothing that could be put back.
func (r *Record) IsEmpty() bool {
	return len(r.Changes)+len(r.Deleted.Branches)+len(r.Deleted.Stashes) == 0
}

// Outcome is a Record, with what else the call did to its repository.
type Outcome struct {
	Record
	Refs worktree.Refs
	// Committed lists the files of the image that had changes which git now has.
	Committed []string
}

// Compare finds what has changed since an image was taken. It leaves out a file that is committed both before and
// after, as when a branch is switched: git has both.
func (s *Store) Compare(ctx context.Context, image *Image) *Outcome {
	site := worktree.At(ctx, image.Scope.Dir)
	o := &Outcome{Record: Record{Began: image.Taken, Ended: time.Now(), Root: image.Root, LeftOut: image.LeftOut}}
	l := s.scanWithRefs(site, image.Scope, &o.Refs)
	before := maps.Clone(image.Files)
	if before == nil {
		before = map[string]File{}
	}
	if image.Root == "" && l.status != nil { // the call made the repository, so git's list is not of the same files
		l.addTree(site.Project, mostInFolder)
	}
	maps.Copy(before, image.unlisted(ctx, slices.DeleteFunc(l.paths, image.accountsFor)))

	for _, path := range slices.Sorted(maps.Keys(before)) {
		if after, changed := s.since(ctx, image, path, before[path]); changed {
			o.Changes = append(o.Changes, Change{path, before[path], after})
		} else if l.status != nil && after.Exists && !before[path].Committed && l.status.Committed(path) {
			o.Committed = append(o.Committed, path)
		}
	}
	o.Changes = s.withoutOthers(o.Changes, image.Taken)
	if o.Refs.Branches != nil {
		o.Deleted = deleted(image.Refs, o.Refs)
	}
	return o
}

// accountsFor reports whether the image has a path, or did not look there.
func (image *Image) accountsFor(path string) bool {
	_, has := image.Files[path]
	holds := func(folder string) bool { return worktree.Within(path, folder) }
	return has || slices.ContainsFunc(image.Skipped, holds) || slices.ContainsFunc(slices.Collect(maps.Keys(image.LeftOut)), holds)
}

// unlisted returns the earlier state of files that the image had no cause to list: they were committed, or absent.
func (image *Image) unlisted(ctx context.Context, paths []string) map[string]File {
	before := map[string]File{}
	var names []string
	for _, path := range paths {
		before[path] = File{}
		if image.Head != "" && worktree.Within(path, image.Root) {
			names = append(names, relative(image.Root, path))
		}
	}
	for some := range slices.Chunk(names, 500) {
		list := []string{"--literal-pathspecs", "ls-tree", "-z", image.Head, "--"}
		listing, err := worktree.Git(ctx, image.Root, append(list, some...)...)
		if err != nil { // then none of them may be taken for new
			return nil
		}
		for _, line := range worktree.Split(listing, "\x00") {
			// Git also lists the other files of a folder that is named.
			if about, name, _ := strings.Cut(line, "\t"); strings.Contains(about, " blob ") && slices.Contains(some, name) {
				before[filepath.Join(image.Root, name)] = committedFile(ctx, image.Root, about)
			}
		}
	}
	return before
}

// committedFile reads the mode, the type and the name of a blob, as `git ls-tree` prints them.
func committedFile(ctx context.Context, root, about string) File {
	mode, blob, _ := strings.Cut(about, " blob ")
	f := File{Exists: true, Committed: true, Blob: blob, Mode: 0o644}
	switch mode {
	case "100755":
		f.Mode = 0o755
	case "120000":
		f.Mode = fs.ModeSymlink
		f.Link, _ = worktree.Git(ctx, root, "cat-file", "blob", blob)
	}
	return f
}

func relative(root, path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, strings.TrimSuffix(root, "/")+string(filepath.Separator)))
}

// since returns a file's state, and whether that differs from the one before the call.
func (s *Store) since(ctx context.Context, image *Image, path string, before File) (after File, changed bool) {
	after, err := stat(path)
	if err != nil || before.vouchesFor(after, image.Taken) {
		return before, false
	}
	if before.LeftOut != "" && before.sameStamp(after) {
		return before, false
	}
	after, err = s.Look(path)
	if err != nil {
		return before, false
	}
	// Git may list a file that the call never touched, if the call moved the branch or the index.
	if before.Blob != "" && before.isPlain() && after.isPlain() && after.Modified.Before(image.Taken) {
		blob, _ := worktree.Git(ctx, image.Root, "hash-object", "--", path)
		return after, strings.TrimSpace(blob) != before.Blob || before.Mode&0o100 != after.Mode&0o100
	}
	return after, !before.Same(after)
}

// withoutOthers takes out the changes that another call, which ended meanwhile, is known to have made.
func (s *Store) withoutOthers(changes []Change, since time.Time) []Change {
	const mostOverlapping = 200
	if changes == nil {
		return nil
	}
	calls, _ := s.Calls() // without them, a change is only recorded twice
	for _, call := range calls[:min(len(calls), mostOverlapping)] {
		if info, err := os.Stat(s.path(callsFolder, call.String())); err != nil || info.ModTime().Before(since.Add(-settling)) {
			continue
		}
		if other, err := s.Record(call); err == nil && other.Ended.After(since) {
			changes = slices.DeleteFunc(changes, func(c Change) bool {
				isTheirs := func(theirs Change) bool { return theirs.Path == c.Path && theirs.After.Same(c.After) }
				return slices.ContainsFunc(other.Changes, isTheirs)
			})
		}
	}
	return changes
}

// deleted returns the refs that are gone. A branch that only has another name is not.
func deleted(before, after worktree.Refs) (gone worktree.Refs) {
	gone.Branches = map[string]string{}
	for name, commit := range before.Branches {
		isRenamed := false
		for other, tip := range after.Branches {
			isRenamed = isRenamed || tip == commit && before.Branches[other] == ""
		}
		if after.Branches[name] == "" && !isRenamed {
			gone.Branches[name] = commit
		}
	}
	for _, entry := range before.Stashes {
		if !after.HasStash(entry.Commit) {
			gone.Stashes = append(gone.Stashes, entry)
		}
	}
	return gone
}
