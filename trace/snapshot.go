package trace

import (
	"cmp"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// snapshot is a replica as it is stored, so that a start need not replay everything.
type snapshot struct {
	Format int       `json:"format,omitzero"`
	Cursor cursor    `json:"cursor"`
	View   core.View `json:"view"`
	Ahead  core.Span `json:"ahead,omitzero"`
}

// snapshotName gives each format's snapshot a blob of its own. An older program
// therefore never starts from a place past the migration, which it must stop at.
func snapshotName(format int) int64 { return -int64(format) }

// load makes the replica anew, from the newest snapshot or the base. It first follows the
// ledger from the last place that was known up to there, which shows that the
// two have one history, and gives the watcher the steps between.
func (l *Ledger) load() error {
	r, err := l.restore()
	if err != nil {
		return err
	}
	if archived, err := l.store.Archived(); err != nil {
		return err
	} else if archived > r.Tree.Size {
		b, err := l.base()
		if err != nil {
			return err
		}
		r = &replica{cursor: b.cursor, state: core.Restore(b.line.State), ahead: b.line.Ahead}
	}
	r.Key = cmp.Or(r.Key, l.public)
	if l.known.Tree.Size > 0 {
		commits, err := l.store.Since(l.known.Tree.Size)
		if err != nil {
			return err
		}
		err = l.followFrom(&l.known, commits, max(r.Tree.Size, l.known.Tree.Size), func(first int64, lines []byte) error {
			return eachStep(first, lines, func(step Step) error {
				l.tell(step)
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	l.setReplica(r)
	return nil
}

// restore loads the newest snapshot. It passes over a damaged one, since a snapshot is only a shortcut.
func (l *Ledger) restore() (*replica, error) {
	for format := store.Format; format > 0; format-- {
		sealed, err := l.store.Get(snapshotName(format))
		if err != nil {
			return nil, err
		}
		if sealed == nil {
			continue
		}
		var snap snapshot
		data, err := l.unseal(snapshotName(format), sealed, nil)
		if err == nil {
			err = json.Unmarshal(data, &snap, json.RejectUnknownMembers(true))
		}
		if err != nil {
			l.log.Warn("the ledger's snapshot is damaged; replaying from the start", "error", err)
			break
		}
		return &replica{cursor: snap.Cursor, state: core.Restore(snap.View), ahead: snap.Ahead, snapped: snap.Cursor.Tree.Size}, nil
	}
	return &replica{state: core.New()}, nil
}

// snapshotIfDue takes a snapshot once replaying would cost about as much as
// loading one, so that their cost per event stays constant. A process's first commit
// takes a small one sooner, for the sake of hooks, which start anew for every call.
func (l *Ledger) snapshotIfDue(tx *Tx) {
	r := l.replica
	calls, handles, requests := r.state.Load()
	size := int64(calls + handles + requests)
	due := max(1000, r.spacing, 2*size)
	if l.swept == 0 && size < 10_000 {
		due = max(32, size/16)
	}
	if r.Tree.Size-r.snapped < due {
		return
	}
	view := r.state.View()
	data, err := json.Marshal(snapshot{store.Format, r.cursor, view, r.ahead})
	tx.note(err)
	tx.put(snapshotName(store.Format), math.MaxInt64, nil, data, nil) // in one part, since it is read outside any transaction
	r.snapped = r.Tree.Size
	r.spacing = 2 * int64(len(view.Calls)+len(view.Charges))
}
