package image

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// File is the state of one path. The zero File is that nothing is there, or only a folder.
type File struct {
	Exists bool
	Mode   fs.FileMode
	// FolderMode is that of the folder which holds it, in case that must be made again.
	FolderMode fs.FileMode
	Size       int64
	Modified   time.Time
	// Digest names its bytes, and Link is where it points. A file that was not read has neither.
	Digest, Link string
	// Blob is git's name for its bytes, if it was not copied because git has it.
	Blob string
	// Committed says that git has it as it is.
	Committed bool
	// LeftOut says why no copy of it was kept.
	LeftOut string
}

// stat returns all of a File but its digest.
func stat(path string) (File, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return File{}, nil
	case err != nil:
		return File{}, err
	case worktree.Real(filepath.Dir(path)) != filepath.Dir(path): // a link has taken its folder's place
		return File{}, nil
	}
	f := File{Exists: true, Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime()}
	switch info.Mode().Type() {
	case 0:
	case fs.ModeSymlink:
		f.Link, err = os.Readlink(path)
	default:
		return File{}, nil
	}
	if folder, failure := os.Stat(filepath.Dir(path)); failure == nil {
		f.FolderMode = folder.Mode().Perm()
	}
	return f, err
}

func (f File) isPlain() bool { return f.Exists && f.Link == "" }

// Same reports whether two states are one. Where either was not read, that goes by size and time.
func (f File) Same(other File) bool {
	switch {
	case !f.isPlain() || !other.isPlain():
		return f.Exists == other.Exists && f.Link == other.Link
	case f.Digest != "" && other.Digest != "":
		return f.Digest == other.Digest && f.Mode == other.Mode
	default:
		return f.sameStamp(other)
	}
}

func (f File) sameStamp(other File) bool {
	return f.Size == other.Size && f.Modified.Equal(other.Modified) && f.Mode == other.Mode
}

// settling is how old a file's time must be before it vouches for the bytes. Some disks keep times to two seconds.
const settling = 2 * time.Second

// vouchesFor reports whether a file that was read at some time must still have the same bytes.
func (f File) vouchesFor(now File, readAt time.Time) bool {
	return f.Digest != "" && f.sameStamp(now) && f.Modified.Before(readAt.Add(-settling))
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, largestFile+1))
}

// Look returns the state of a path, and stores nothing.
func (s *Store) Look(path string) (File, error) {
	f, err := stat(path)
	if err != nil || !f.isPlain() || f.Size > largestFile {
		return f, err
	}
	if data, err := readFile(path); err == nil { // one that cannot be read is known by its size and time
		f.Digest = s.Digest(data)
	}
	return f, nil
}
