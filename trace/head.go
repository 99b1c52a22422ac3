package trace

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// headFile is where a node notes the latest commit that it has seen of a ledger
// on another machine. A standby that was promoted without the last commits, or
// a restored backup, is a valid ledger in itself, and only this shows the loss.
// The zero value notes nothing.
type headFile struct {
	path string
	file *os.File
}

// headLine has one length, so that each write replaces all of the last.
const headLine = "%019d %x\n"

// openHead finds the head file, if the ledger needs one.
func (s *source) openHead() error {
	if s.at.Postgres == "" {
		return nil
	}
	id, err := s.store.ID()
	if id != "" {
		s.head.path = filepath.Join(s.at.Dir, "head-"+hex.EncodeToString([]byte(id))[:min(16, 2*len(id))])
	}
	return err
}

// checkHead fails if the ledger lacks the commit that the head file names.
func (s *source) checkHead() error {
	if s.head.path == "" {
		return nil
	}
	text, err := os.ReadFile(s.head.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	var size int64
	var known []byte
	if _, err := fmt.Sscanf(string(text), "%d %x", &size, &known); err != nil {
		return fmt.Errorf("%s, which names the last commit that this node saw, is damaged; delete it to go on", s.head.path)
	}
	seal, err := s.store.Seal(size)
	if err == nil && !bytes.Equal(seal, known) {
		if b, err := s.base(); err != nil || size < b.Tree.Size {
			return err
		}
		err = fmt.Errorf("%w. This node saw it, so a failover or a restore has lost commits, and perhaps a revocation or a halt. "+
			"To go on without them, delete %s and repeat those acts", errGone(size), s.head.path)
	}
	return err
}

// write records the ledger's head. It does not sync, since the file need only outlive this process. If this machine
// crashes at the very moment of a failover, the other nodes still notice.
func (h *headFile) write(at *cursor) (err error) {
	if h.path == "" {
		return nil
	}
	if h.file == nil {
		h.file, err = os.OpenFile(h.path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			h.path = "" // so that it is reported once
			return err
		}
	}
	_, err = h.file.WriteAt(fmt.Appendf(nil, headLine, at.Tree.Size, at.Seal), 0)
	return err
}

func (h *headFile) close() error {
	if h.file == nil {
		return nil
	}
	return h.file.Close()
}
