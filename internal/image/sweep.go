package image

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
)

// The limits on a whole store. docs/undo.md states them.
const (
	// Restorer is the tool that an undo is in the ledger.
	Restorer = "restore_files"
	// Lifetime is how long a call can be undone.
	Lifetime = 72 * time.Hour
	capacity = 1 << 30
	// unused is how long bytes stay that nothing refers to, since a call that is starting may.
	unused = time.Hour
)

// Tidy deletes what is past the store's limits. It does that once an hour, and whenever this process has added much.
func (s *Store) Tidy() error {
	const much = 8 << 20
	isDue := s.written > 0
	if info, err := os.Stat(s.path("", "swept")); err == nil {
		isDue = s.written >= much || time.Since(info.ModTime()) >= time.Hour
	}
	if !isDue {
		return nil
	}
	return errors.Join(os.WriteFile(s.path("", "swept"), nil, 0o600), s.sweep(time.Now(), unused, capacity))
}

// Erase deletes the records of some calls, one file from all records, and the bytes that only those refer to. The path may be "".
func (s *Store) Erase(calls map[core.CallID]bool, path string) error {
	all, err := s.Calls()
	for _, call := range all {
		if calls[call] {
			err = errors.Join(err, os.Remove(s.path(callsFolder, call.String())))
		} else if path != "" {
			err = errors.Join(err, s.eraseFile(call, path))
		}
	}
	// Open images have the names of files too. A call that is running now cannot be undone without its own.
	return errors.Join(err, os.RemoveAll(s.path(openFolder, "")), s.sweep(time.Now(), 0, capacity))
}

func (s *Store) eraseFile(call core.CallID, path string) error {
	r, err := s.Record(call)
	if at := slices.IndexFunc(r.Changes, func(c Change) bool { return c.Path == path }); err == nil && at >= 0 {
		r.Changes = slices.Delete(r.Changes, at, at+1)
		return s.Save(r)
	}
	return err
}

// sweep deletes the records that are too old, and the oldest of those that do not fit. Then it deletes the bytes to
// which nothing refers, unless they were used lately and there is room.
func (s *Store) sweep(now time.Time, grace time.Duration, room int64) error {
	wanted := map[string]bool{}
	want := func(f File) (isNew bool) {
		isNew = f.Digest != "" && !wanted[f.Digest]
		if isNew {
			wanted[f.Digest] = true
			room -= f.Size
		}
		return isNew
	}
	err := s.deleteIf(openFolder, func(info fs.FileInfo) bool {
		var image Image
		if now.Sub(info.ModTime()) > Lifetime {
			return true
		}
		_ = s.decode(openFolder, info.Name(), &image) // one that cannot be read is of no use
		for _, f := range image.Files {
			want(f)
		}
		return false
	})
	calls, listErr := s.Calls()
	for _, call := range calls {
		r, unreadable := s.Record(call)
		var added []string
		for _, c := range r.Changes {
			if want(c.Before) {
				added = append(added, c.Before.Digest)
			}
		}
		if unreadable != nil || now.Sub(r.Ended) > Lifetime || room < 0 {
			err = errors.Join(err, remove(s.path(callsFolder, call.String())))
			for _, digest := range added {
				delete(wanted, digest)
			}
		}
	}
	if listErr != nil { // so it is not known which bytes are wanted
		return errors.Join(err, listErr)
	}
	return errors.Join(err, s.deleteIf(objectsFolder, func(info fs.FileInfo) bool {
		if wanted[info.Name()] {
			return false
		}
		room -= info.Size()
		return room < 0 || now.Sub(info.ModTime()) >= grace
	}))
}

func (s *Store) deleteIf(folder string, goes func(fs.FileInfo) bool) error {
	entries, err := s.list(folder)
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && goes(info) {
			err = errors.Join(err, remove(s.path(folder, entry.Name())))
		}
	}
	return err
}

// remove deletes a file, unless another process was first.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
