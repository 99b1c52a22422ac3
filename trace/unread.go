package trace

import (
	"errors"
	"io/fs"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// unread marks an error that kept a ledger from being read, and says nothing against it.
type unread struct{ error }

func (u unread) Unwrap() error { return u.error }

// CouldNotRead reports whether an error is trouble with the database, the disk, the keys or the program's version.
// Any other says that something is wrong with the ledger itself.
func CouldNotRead(err error) bool {
	_, marked := errors.AsType[unread](err)
	_, failed := errors.AsType[store.Failure](err)
	_, ofFile := errors.AsType[*fs.PathError](err)
	return marked || failed || ofFile || errors.Is(err, ErrNewer)
}
