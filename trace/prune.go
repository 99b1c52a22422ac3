package trace

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// pruneBytes bounds what one transaction deletes. SQLite overwrites all that in its log, which a full disk must have room for.
const pruneBytes = 256 << 10

// prune deletes the commits before the base's own, a few at a time, and gives their space back.
func (l *Ledger) prune(ctx context.Context, base int64) error {
	needed, err := l.stillNeeded()
	tight := l.at.reserveIsFree()
	for after, more := int64(0), true; more && err == nil; {
		var began time.Time
		err = l.Update(func(tx *Tx) {
			began = time.Now()
			before := after
			after = tx.deleteSome(after, base, needed)
			shrinking, err := l.store.Shrink()
			tx.note(err)
			more = after > before || shrinking
		})
		if err == nil && (tight || !more && after > 0) {
			l.emptyLog()
		}
		if err == nil {
			time.Sleep(time.Since(began)) // the gates get the lock for at least half of the time
			err = ctx.Err()
		}
	}
	return err
}

// stillNeeded lists the events that begin a call or a request which core still remembers. They have its arguments.
func (l *Ledger) stillNeeded() (needed []int64, err error) {
	err = l.View(func(tx *Tx) {
		tx.State().Calls(func(c *core.Call) bool {
			needed = append(needed, int64(c.ID))
			return false
		})
		for _, r := range tx.State().Requests() {
			needed = append(needed, int64(r.ID))
		}
	})
	slices.Sort(needed)
	return needed, err
}

// deleteSome deletes the next commits after a size, but for those that hold a needed event. It returns where it ended.
func (tx *Tx) deleteSome(after, base int64, needed []int64) int64 {
	db := tx.ledger.store
	commits, err := db.CommitLengths(after+1, base-1)
	tx.note(err)
	from := after + 1
	for _, c := range store.Within(commits, pruneBytes) {
		if i, _ := slices.BinarySearch(needed, after+1); i < len(needed) && needed[i] <= c.Key {
			tx.note(db.DeleteCommits(from, after))
			from = c.Key + 1
		}
		after = c.Key
	}
	tx.note(db.DeleteCommits(from, after))
	return after
}

// emptyLog moves SQLite's log into the database, which only then shrinks.
func (l *Ledger) emptyLog() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.store.Checkpoint() // SQLite does it later by itself
}
