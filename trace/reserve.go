package trace

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// To halt and to archive both write before they free anything. So a file beside a SQLite ledger holds some of the
// disk for them, and only they let go of it.
const (
	reserveFile  = "reserve"
	leastReserve = 512 << 10
	mostReserve  = 32 << 20
	// roomToHalt is the part of it that a halt takes.
	roomToHalt = 192 << 10
	// reserveStaysFree is how long the gates leave alone what was let go.
	reserveStaysFree = 10 * time.Minute
)

// keepReserve brings the reserve up to a third of the ledger's size. On a disk without the room it takes only the least.
func (at Location) keepReserve() {
	ledger, err := os.Stat(filepath.Join(at.Dir, storeFile))
	if err != nil || at.Postgres != "" {
		return
	}
	path := filepath.Join(at.Dir, reserveFile)
	want := min(leastReserve+ledger.Size()/3, mostReserve)
	var have int64
	if info, err := os.Stat(path); err == nil {
		have = info.Size()
		if at.reserveIsFree() || 4*have >= 3*want {
			return
		}
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	// A file system may compress zeros to nothing.
	if n, err := io.CopyN(io.NewOffsetWriter(f, have), rand.NewChaCha8([32]byte{byte(have >> 16)}), want-have); err != nil {
		_ = f.Truncate(max(have, min(have+n, leastReserve))) // then it is merely larger
	}
}

// reserveIsFree reports whether the reserve has just been let go, which is noted as a time of change that is yet to come.
func (at Location) reserveIsFree() bool {
	info, err := os.Stat(filepath.Join(at.Dir, reserveFile))
	return err == nil && info.ModTime().After(time.Now()) && time.Until(info.ModTime()) <= reserveStaysFree
}

// withRoom calls do, and if the disk is full calls it again with so many bytes of the reserve.
func (at Location) withRoom(bytes int64, do func() error) error {
	failure := do()
	if !errors.Is(failure, store.ErrFull) {
		return failure
	}
	at, err := at.resolved()
	path := filepath.Join(at.Dir, reserveFile)
	info, unread := os.Stat(path)
	if err != nil || unread != nil || os.Truncate(path, max(info.Size()-bytes, 0)) != nil {
		return failure
	}
	// If either change of its time fails, the gates take the room back sooner or later than they should.
	_ = os.Chtimes(path, time.Time{}, time.Now().Add(reserveStaysFree))
	err = do()
	_ = os.Chtimes(path, time.Time{}, time.Now())
	if err == nil {
		at.keepReserve()
	}
	return err
}

// WithRoomToArchive calls archive, which opens the ledger and archives. If the disk is full, that gets all of the reserve.
func WithRoomToArchive(at Location, archive func() error) error {
	return at.withRoom(mostReserve, archive)
}
