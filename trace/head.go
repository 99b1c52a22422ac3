package trace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// A restored backup, or a standby that was promoted without the last commits, is a valid ledger in itself. So each
// machine notes two things in its state folder: which ledger it found in a place, and how far that had come.
// The files are stored format.

// placeFile is the file that has the id of the ledger which this machine last used at the location.
func (at Location) placeFile() string {
	if at.Postgres == "" {
		return filepath.Join(at.Dir, "head-at-local")
	}
	return filepath.Join(at.Dir, fmt.Sprintf("head-at-%.8x", sha256.Sum256([]byte(at.String()))))
}

// lastSeen returns the path of that ledger's head file, or "" if there has been none.
func (at Location) lastSeen() (string, error) {
	id, err := os.ReadFile(at.placeFile())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return at.headPath(string(id)), err
}

func (at Location) headPath(id string) string {
	return filepath.Join(at.Dir, "head-"+hex.EncodeToString([]byte(id))[:min(16, 2*len(id))])
}

// A head is what a head file says.
type head struct {
	// size and seal are those of the last commit that is known to be durable.
	size int64
	seal []byte
	// reach is a length that the ledger has not passed, even with the commits that were not yet durable.
	reach int64
}

// The two lines of a head file each have one length, so that each is replaced in place.
const (
	headLine   = "%019d %x\n"
	headLength = 19 + 1 + 2*sealSize + 1
	reachLine  = "%019d\n"
	// reachStep is how far ahead the reach is set, so that few commits have to write it.
	reachStep = 128
)

// parseHead takes a line that has not been written yet for zero.
func parseHead(text []byte) (h head, err error) {
	first, second := text[:min(len(text), headLength)], text[min(len(text), headLength):]
	if len(bytes.Trim(first, "\x00")) > 0 {
		_, err = fmt.Sscanf(string(first), "%d %x", &h.size, &h.seal)
	}
	if err == nil && len(bytes.Trim(second, "\x00")) > 0 {
		_, err = fmt.Sscanf(string(second), "%d", &h.reach)
	}
	h.reach = max(h.reach, h.size)
	return h, err
}

// heads reads what this machine has noted of the ledger, and of the one that it last found in this place.
func (s *source) heads() (all []head, err error) {
	before, err := s.at.lastSeen()
	for _, path := range []string{s.head.name(), before} {
		text, unread := os.ReadFile(path)
		if path == "" || errors.Is(unread, fs.ErrNotExist) {
			continue
		}
		h, damaged := parseHead(text)
		if damaged != nil {
			h, damaged = head{}, lossError(fmt.Errorf("%s, which names the last commit that this machine saw, is damaged", path))
		}
		all, err = append(all, h), errors.Join(err, unread, damaged)
	}
	return all, err
}

// findHead finds the head file. A ledger of format 1 has no id, and so none.
func (s *source) findHead() error {
	id, err := s.store.ID()
	if id != "" {
		s.head.use(id, s.at.headPath(id))
	}
	return err
}

// notePlace notes that this ledger is the one in its place.
func (s *source) notePlace() error {
	if before, err := s.at.lastSeen(); err != nil || before == s.head.name() {
		return err
	}
	return store.NameFullDisk(s.at.Dir, store.WriteFile(s.at.placeFile(), []byte(s.head.id)))
}

// headFile writes a head file, which the processes of a machine share. The zero value notes nothing.
type headFile struct {
	mu       sync.Mutex
	id, path string
	file     *os.File
	reach    int64
}

func (h *headFile) use(id, path string) {
	_ = h.close() // nothing is buffered
	h.mu.Lock()
	defer h.mu.Unlock()
	h.id, h.path, h.reach = id, path, 0
}

func (h *headFile) name() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.path
}

// write notes a commit. It does not sync, since the file need only outlive this process: after a power cut an older
// head is still one that the ledger has.
func (h *headFile) write(at *cursor, durable bool) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.path == "" || !durable && at.Tree.Size <= h.reach {
		return nil
	}
	if h.file == nil {
		h.file, err = os.OpenFile(h.path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return err
		}
	}
	var text [2 * headLength]byte
	n, _ := h.file.ReadAt(text[:], 0) // the file is shorter than that
	noted, _ := parseHead(text[:n])   // what is damaged is replaced
	if at.Tree.Size > h.reach {
		h.reach = max(noted.reach, (at.Tree.Size/reachStep+1)*reachStep)
		_, err = h.file.WriteAt(fmt.Appendf(nil, reachLine, h.reach), headLength)
	}
	if err == nil && durable && at.Tree.Size > noted.size { // another process may be ahead
		_, err = h.file.WriteAt(fmt.Appendf(nil, headLine, at.Tree.Size, at.Seal), 0)
	}
	return err
}

func (h *headFile) close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file == nil {
		return nil
	}
	file := h.file
	h.file = nil
	return file.Close()
}
