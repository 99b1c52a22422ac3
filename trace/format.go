package trace

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// ErrNewer is wrapped by the error for a ledger or an export that a later version wrote.
var ErrNewer = errors.New("it needs a newer interlock")

func checkFormat(format int) error {
	if format > store.Format {
		return fmt.Errorf("%w: it has format %d, and this program reads up to format %d", ErrNewer, format, store.Format)
	}
	return nil
}

// checkLineFormat looks at nothing but a line's format, so it can be asked
// about a line that this program does not otherwise understand.
func checkLineFormat(text []byte) error {
	var l struct {
		Format int `json:"format"`
	}
	_ = json.Unmarshal(text, &l) // a line that is no JSON names no format, and its reader reports that
	return checkFormat(l.Format)
}

// blame replaces an error by its cause, if another process has migrated the store
// or archived what follows the cursor. Both would look like damage.
func (s *source) blame(err error, at *cursor) error {
	if format, failure := s.store.Format(); failure == nil && format > store.Format {
		return checkFormat(format)
	}
	if archived, failure := s.store.Archived(); failure == nil && archived > at.Tree.Size {
		return breach{unread{fmt.Errorf("the events after %d were archived before they were read; try again", at.Tree.Size)}}
	}
	return err
}

// migrate brings an older store to this program's format, in one transaction.
// Nothing stored is rewritten, since old events keep their meaning. A gate of
// the older version cannot read the event, and so refuses every call from then on.
func (l *Ledger) migrate() error {
	if l.format == store.Format {
		return nil
	}
	err := l.Update(func(tx *Tx) {
		from, err := l.store.Format() // another process may have been first
		tx.note(errors.Join(err, checkFormat(from)))
		if tx.err == nil && from < store.Format {
			tx.Step(core.Command{Op: core.OpMigrate}, Noting(fmt.Sprintf("from format %d to format %d", from, store.Format)))
			tx.keepNamesInClear()
			tx.note(l.store.Upgrade())
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(l.findHead(), l.Sync())
}
