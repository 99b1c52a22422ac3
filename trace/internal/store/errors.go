package store

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

var (
	// ErrTimeout is wrapped by the error of a wait that ran out.
	ErrTimeout = errors.New("no answer within " + patience.String())
	// ErrNoLedger says that a place holds no ledger.
	ErrNoLedger = errors.New("there is no ledger")
	// ErrReplaced says that the files or the tables which the connection was using are no longer in the ledger's place.
	ErrReplaced = errors.New("the ledger was replaced or deleted")
	// ErrFull is wrapped by the error of a write that the disk had no room for.
	ErrFull = errors.New("the disk is full")
	// ErrDamaged is wrapped by the error for a database that is not as it was written.
	ErrDamaged = errors.New("the ledger is damaged or was edited")
)

// Failure is an error of the database, the disk or the network. It says nothing of what the ledger holds.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// NameFullDisk returns ErrFull in the place of a failure, if the folder takes no more data. It tries that, since
// SQLite reports a full disk in several ways.
func NameFullDisk(dir string, failure error) error {
	if failure == nil {
		return nil
	}
	f, err := os.CreateTemp(dir, temporary)
	if err == nil {
		_, err = f.Write(make([]byte, 64<<10))
		err = errors.Join(err, f.Close(), os.Remove(f.Name()))
	}
	if isFull(failure) || isFull(err) {
		return fullDisk(dir)
	}
	return failure
}

func fullDisk(dir string) error {
	return Failure{fmt.Errorf("%w: %s has no room left. Free some, or run `interlock ledger archive` to another disk", ErrFull, dir)}
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
