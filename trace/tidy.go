package trace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// ownArchive is the folder, in the state folder, to which a ledger archives by itself.
const ownArchive = "archive"

// Tidiness says when a ledger that nobody looks after archives by itself, and how much of that it keeps.
type Tidiness struct {
	// Past this size of the database, the events older than Age are archived.
	Size int64
	Age  time.Duration
	// Past this size of the archive, its oldest segments are deleted, but none that was written within Lifetime.
	ArchiveSize int64
	Lifetime    time.Duration
}

// DefaultTidiness is that of proxies and hooks.
var DefaultTidiness = Tidiness{Size: 256 << 20, Age: 30 * 24 * time.Hour, ArchiveSize: 1 << 30, Lifetime: DefaultLifetime}

// Tidy keeps a SQLite ledger's state folder bounded. It does something at most once a day, whichever process asks.
// What it has done by the time that the context ends stays done.
func (l *Ledger) Tidy(ctx context.Context, t Tidiness) error {
	if info, err := os.Stat(filepath.Join(l.at.Dir, storeFile)); l.at.Postgres != "" || err != nil || info.Size() <= t.Size {
		return nil //nolint:nilerr // a ledger that is gone is reported by each call
	}
	dir := filepath.Join(l.at.Dir, ownArchive)
	tried := filepath.Join(dir, ".tried")
	if info, err := os.Stat(tried); err == nil && time.Since(info.ModTime()).Abs() < 24*time.Hour {
		return nil
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), store.WriteFile(tried, nil)); err != nil {
		return err
	}
	before := core.Time(time.Now().Add(-t.Age).UnixMilli())
	if err := l.archive(ctx, dir, before, "interlock", func(string, int64) {}); err != nil {
		return err
	}
	return dropOldSegments(dir, t)
}

func dropOldSegments(dir string, t Tidiness) error {
	segments, err := listSegments(dir)
	var size int64
	for _, f := range slices.Backward(segments) {
		info, unread := os.Stat(f.path)
		if unread != nil {
			return unread
		}
		size += info.Size()
		if size > t.ArchiveSize && time.Since(info.ModTime()) > t.Lifetime {
			err = errors.Join(err, os.Remove(f.path))
		}
	}
	return err
}

// handOverSegments moves the segments that the ledger wrote by itself to an operator's folder, so that one folder has them all.
func (l *Ledger) handOverSegments(dir string, moved func(path string, events int64)) error {
	own := filepath.Join(l.at.Dir, ownArchive)
	from, err := os.Stat(own)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if to, _ := os.Stat(dir); err != nil || os.SameFile(from, to) {
		return err
	}
	segments, err := listSegments(own)
	if err != nil {
		return err
	}
	for _, f := range segments {
		data, err := os.ReadFile(f.path)
		if err != nil {
			return err
		}
		path, err := writeSegment(dir, f.first, f.last, data)
		if err == nil {
			err = os.Remove(f.path)
		}
		if err != nil {
			return err
		}
		moved(path, f.last-f.first+1)
	}
	return nil
}
