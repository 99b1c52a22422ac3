// Package image keeps what a coding agent's call puts at risk, so that it can be put back.
//
// Take copies the files that git could not restore. After the call, Compare finds what changed and makes a Record, from
// which Restore works. Git only lists files here, and stores none: its plumbing would change line ends, and `git gc`
// or `rm -rf .git` would take the copies with it.
package image

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Store is one ledger's images, in its state folder. All that it holds is encrypted under the ledger's key.
type Store struct {
	dir     string
	cipher  cipher.AEAD
	nameKey []byte
	// written is how many bytes this process has added.
	written int64
}

// The folders of a store. They and the gob encoding of their files are stored format.
const (
	objectsFolder = "objects" // the bytes of files, by digest
	openFolder    = "open"    // the Image of each call that has not ended, and the last one of each project
	callsFolder   = "calls"   // the Record of each call that changed something
)

// Open returns a ledger's store.
func Open(ledger *trace.Ledger) (*Store, error) {
	block, err := aes.NewCipher(ledger.MAC("image cipher", nil)[:32])
	if err != nil {
		return nil, err
	}
	at := ledger.Location()
	s := &Store{dir: filepath.Join(at.Dir, "images"), nameKey: ledger.MAC("image names", nil)}
	if at.Postgres != "" { // one state folder may serve several ledgers, whose calls have the same names
		s.dir += "-" + s.Digest([]byte(at.String()))[:8]
	}
	s.cipher, err = cipher.NewGCMWithRandomNonce(block)
	return s, err
}

// Digest names some bytes. Without the key, nobody can test a guess against it.
func (s *Store) Digest(data []byte) string {
	mac := hmac.New(sha256.New, s.nameKey)
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (s *Store) path(folder, name string) string { return filepath.Join(s.dir, folder, name) }

// write stores data whole or not at all. It does not wait for the disk, which would take longer than the call.
func (s *Store) write(folder, name string, data []byte) error {
	if err := os.MkdirAll(s.path(folder, ""), 0o700); err != nil {
		return err
	}
	s.written += int64(len(data))
	return replaceFile(s.path(folder, name), s.cipher.Seal(nil, nil, data, []byte(name)), 0o600)
}

func replaceFile(path string, data []byte, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".interlock-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Chmod(mode), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func (s *Store) read(folder, name string) ([]byte, error) {
	sealed, err := os.ReadFile(s.path(folder, name))
	if err != nil {
		return nil, err
	}
	data, err := s.cipher.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or is under another key", s.path(folder, name))
	}
	return data, nil
}

func (s *Store) encode(folder, name string, v any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(v); err != nil {
		return err
	}
	return s.write(folder, name, data.Bytes())
}

func (s *Store) decode(folder, name string, into any) error {
	data, err := s.read(folder, name)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(into)
}

// holds reports whether the bytes of a file are stored whole. If so, it marks them as in use.
func (s *Store) holds(f File) bool {
	path, now := s.path(objectsFolder, f.Digest), time.Now()
	info, err := os.Stat(path)
	return err == nil && info.Size() == f.Size+int64(s.cipher.Overhead()) && os.Chtimes(path, now, now) == nil
}

// Hold stores the image of a call that is about to run, under a name that its later hook knows.
func (s *Store) Hold(name string, image *Image) error {
	return s.encode(openFolder, s.Digest([]byte(name)), image)
}

// Release returns what Hold stored, and deletes it.
func (s *Store) Release(name string) (*Image, error) {
	image, stored := new(Image), s.Digest([]byte(name))
	if err := s.decode(openFolder, stored, image); err != nil {
		return nil, err
	}
	return image, os.Remove(s.path(openFolder, stored))
}

// Save stores a record.
func (s *Store) Save(r *Record) error { return s.encode(callsFolder, r.Call.String(), r) }

// Record returns what a call changed. The error is fs.ErrNotExist if there is no such record.
func (s *Store) Record(call core.CallID) (*Record, error) {
	r := new(Record)
	return r, s.decode(callsFolder, call.String(), r)
}

// Calls lists the calls that have a record, the latest first.
func (s *Store) Calls() (calls []core.CallID, err error) {
	entries, err := s.list(callsFolder)
	for _, entry := range entries {
		var call core.CallID
		if call.UnmarshalText([]byte(entry.Name())) == nil { // any other file is one that is being written
			calls = append(calls, call)
		}
	}
	slices.Sort(calls)
	slices.Reverse(calls)
	return calls, err
}

func (s *Store) list(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(s.path(folder, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
