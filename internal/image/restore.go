package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// Restore puts one file back as it was before the call. It leaves git's index as it is.
func (s *Store) Restore(ctx context.Context, root string, c Change) error {
	folder := filepath.Dir(c.Path)
	if worktree.Real(folder) != folder {
		return errors.New("one of its folders is now a link")
	}
	if !c.Before.Exists {
		return os.Remove(c.Path)
	}
	var data []byte
	var err error
	if c.Before.Link == "" {
		data, err = s.Bytes(ctx, root, c.Path, c.Before)
	}
	if err != nil {
		return fmt.Errorf("its copy cannot be read: %w", err)
	}
	if err := makeFolder(folder, cmp.Or(c.Before.FolderMode, 0o755)); err != nil {
		return err
	}
	now, err := os.Lstat(c.Path)
	if err == nil && (now.IsDir() || c.Before.Link != "") {
		if err := removeBare(c.Path); err != nil {
			return err
		}
	}
	if c.Before.Link != "" {
		return os.Symlink(c.Before.Link, c.Path)
	}
	return replaceFile(c.Path, data, modeFor(c))
}

// removeBare removes a file, or a folder that holds nothing but folders.
func removeBare(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(path) // if that fails, so does the removal
		for _, entry := range entries {
			if entry.IsDir() {
				_ = removeBare(filepath.Join(path, entry.Name()))
			}
		}
	}
	return os.Remove(path)
}

func makeFolder(path string, mode fs.FileMode) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, mode|0o700)
}

// modeFor returns the mode that a file had. Git keeps only whether it could be run, so the rest stays as it is.
func modeFor(c Change) fs.FileMode {
	if c.Before.Blob != "" && c.After.isPlain() && c.Before.Mode&0o100 == c.After.Mode&0o100 {
		return c.After.Mode
	}
	return c.Before.Mode
}
