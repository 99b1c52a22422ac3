package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Nothing can be written to SQLite while a suspended process holds its lock, so
// a halt is requested with a file. Deleting a file is no part of a transaction,
// so the database lists the files that have been recorded.
const recordedHalts = "recorded halts"

// haltsStay is how long a recorded request stays, for a process that committed
// just before it was recorded and has yet to look.
const haltsStay = time.Minute

func (e *embedded) haltFolder() string { return e.path + "-halts" }

func (e *embedded) RequestHalt(h Halt) error {
	for {
		if err := errors.Join(os.MkdirAll(e.haltFolder(), 0o700), SyncDir(filepath.Dir(e.path))); err != nil {
			return NameFullDisk(filepath.Dir(e.path), err)
		}
		// Another process may remove the folder while it is empty.
		if err := WriteFile(filepath.Join(e.haltFolder(), h.ID), h.Data); !errors.Is(err, fs.ErrNotExist) {
			return NameFullDisk(filepath.Dir(e.path), err)
		}
	}
}

// RequestHaltAt leaves a request for the database file that is at a path, or is about to be.
func RequestHaltAt(path string, h Halt) error { return (&embedded{path: path}).RequestHalt(h) }

func (e *embedded) WithdrawHalt(id string) error { return os.Remove(filepath.Join(e.haltFolder(), id)) }

// listHalts returns the names of the requests to halt.
func (e *embedded) listHalts() (ids []string, err error) {
	var files []fs.DirEntry
	_, err = os.Stat(e.haltFolder()) // there mostly is none, and this needs no file descriptor
	if err == nil {
		files, err = os.ReadDir(e.haltFolder())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, f := range files {
		if !strings.HasPrefix(f.Name(), ".") {
			ids = append(ids, f.Name())
		}
	}
	return ids, err
}

// readHalts returns all the requests in the folder, and those that are yet to be recorded.
func (e *embedded) readHalts() (ids []string, pending []Halt, err error) {
	ids, err = e.listHalts()
	if err != nil || ids == nil {
		return nil, nil, err
	}
	var recorded string
	if err := e.run(getMeta(recordedHalts, &recorded)); err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		path := filepath.Join(e.haltFolder(), id)
		if !slices.Contains(strings.Split(recorded, "/"), id) {
			data, _ := os.ReadFile(path) // one that cannot be read halts all the same
			pending = append(pending, Halt{id, data})
		} else if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()).Abs() > haltsStay && e.Sync() == nil {
			_, _ = os.Remove(path), os.Remove(e.haltFolder()) // what stays does no harm
		}
	}
	return ids, pending, nil
}

func (e *embedded) ClearHalts([]Halt) error {
	return e.run(setMeta(recordedHalts, strings.Join(e.halts, "/")))
}

// haltedSinceBegin reports whether a request to halt has come. A folder that cannot be read counts as one, and the
// next Begin reports it.
func (e *embedded) haltedSinceBegin() bool {
	ids, err := e.listHalts()
	return err != nil || slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(e.halts, id) })
}
