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
	Format int           `json:"format,omitzero"`
	Cursor cursor        `json:"cursor"`
	State  core.Snapshot `json:",embed"`
	Ahead  core.Span     `json:"ahead,omitzero"`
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
		r = &replica{cursor: b.cursor, state: b.line.resume(), ahead: b.line.Ahead}
	}
	r.Key = cmp.Or(r.Key, l.public)
	if known := l.known.Load().clone(); known.Tree.Size > 0 {
		commits, err := l.store.Since(known.Tree.Size)
		if err != nil {
			return err
		}
		err = l.followFrom(&known, commits, max(r.Tree.Size, known.Tree.Size), func(first int64, lines []byte) error {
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
			l.log.Warn("the ledger's snapshot cannot be read; replaying from the start", "error", err)
			break
		}
		r := &replica{cursor: snap.Cursor, state: core.Resume(snap.State), ahead: snap.Ahead}
		r.snapped = weight(r.state)
		return r, nil
	}
	return &replica{state: core.New()}, nil
}

// weight is about the size of a state's snapshot, in bytes.
func weight(state *core.State) int {
	_, handles, requests := state.Load()
	calls, charged := state.Piles()
	return 250*handles + 500*(calls+requests) + 100*charged
}

// snapshotIfDue takes a snapshot once a start would read much more than the state holds, so that the cost for each event
// stays constant. A process's first commit takes one sooner, for the sake of hooks, which start anew for every call.
func (l *Ledger) snapshotIfDue(tx *Tx) {
	r := l.replica
	now := weight(r.state)
	waste := r.unsnapped + max(r.snapped-now, 0)
	due := max(512<<10, 4*now)
	if l.swept == 0 {
		due = max(16<<10, now/16)
	}
	if waste < due {
		return
	}
	data, err := json.Marshal(snapshot{store.Format, r.cursor, r.state.Snapshot(), r.ahead})
	tx.note(err)
	tx.put(snapshotName(store.Format), math.MaxInt64, nil, data, nil) // in one part, since it is read outside any transaction
	r.unsnapped, r.snapped, tx.snapped = 0, now, true
}
