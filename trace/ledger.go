package trace

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Ledger is a replica of a ledger. It is safe for concurrent use.
type Ledger struct {
	*source
	log *slog.Logger

	queueMu sync.Mutex
	queue   []*job
	leading bool

	mu        sync.Mutex // guards the store and what follows
	draft     draft
	told      int64 // the events up to here have reached the watcher
	watcher   func(Step)
	missed    func()
	requests  []store.Halt // those that the last look found
	lastLook  int64        // the number of the last look that succeeded
	reported  *cursor      // the place whose loss this process has reported
	accepting bool         // it goes on despite a loss, in order to record that
	swept     core.Time
	closed    bool
	known     atomic.Pointer[cursor]    // the last place that is known to be committed
	appended  atomic.Int64              // counts the commits that wrote something
	looked    atomic.Pointer[time.Time] // when the replica last caught up
	quiet     atomic.Pointer[time.Time] // when the last commit was sent, if it ended with a look that found no news
	looks     atomic.Int64              // counts the looks that have begun
	timeout   atomic.Pointer[error]     // the last wait for the database that ran out

	keepContents atomic.Int64 // milliseconds
	// earlier counts the events of formats 1 and 2, and inClear holds the records that keep their names from then.
	// Neither changes once the ledger is open.
	earlier int64
	inClear map[core.Record]bool

	// Whoever changes these holds mu too. Peek holds stateMu alone.
	stateMu sync.Mutex
	replica *replica // nil after a failure, until it is loaded again
	clock   clock

	syncMu  sync.Mutex
	synced  int64
	syncErr atomic.Pointer[error]
	// headFailed says that a failure to write the head file has been logged.
	headFailed atomic.Bool
}

// Open opens the ledger, and creates it and its key on first use. It
// migrates a ledger of an older format.
func Open(at Location, log *slog.Logger) (*Ledger, error) { return open(at, firstUse, log) }

// OpenExisting is Open for a caller that must make no ledger. Its error may wrap ErrNoLedger.
func OpenExisting(at Location, log *slog.Logger) (*Ledger, error) { return open(at, existing, log) }

func cannotOpen(err error) error {
	if errors.Is(err, ErrNoLedger) {
		return err
	}
	return fmt.Errorf("cannot open the ledger: %w", err)
}

func open(at Location, how creation, log *slog.Logger) (*Ledger, error) {
	s, err := at.open(how)
	if err != nil {
		return nil, cannotOpen(err)
	}
	l := newLedger(s, log)
	if err := l.join(); err != nil {
		return nil, errors.Join(cannotOpen(err), s.close())
	}
	return l, nil
}

func newLedger(s *source, log *slog.Logger) *Ledger {
	l := &Ledger{source: s, log: log, missed: func() {}}
	l.known.Store(&cursor{})
	l.KeepContents(DefaultLifetime)
	return l
}

// join starts a replica, if the ledger has all that this machine has seen of it.
func (l *Ledger) join() error {
	if l.keyErr != nil {
		return l.keyErr
	}
	reach, err := l.checkHead()
	if errors.Is(err, ErrLost) {
		err = l.witness(reach, func() error {
			_, err := l.checkHead()
			return err
		})
	}
	if err == nil {
		err = l.start()
	}
	if _, cut := errors.AsType[breach](err); cut && !CouldNotRead(err) { // the snapshot is of events that are gone
		err = lossError(err)
	}
	if err != nil {
		return err
	}
	l.at.keepReserve()
	return l.notePlace()
}

func (l *Ledger) start() error {
	if err := l.catchUp(); err != nil {
		return err
	}
	if err := l.migrate(); err != nil {
		return err
	}
	return l.loadClearNames()
}

// Watch has every later step, from any process, passed to watcher once it is
// committed, in order. The watcher must neither block nor use the ledger.
func (l *Ledger) Watch(watcher func(Step)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watcher = watcher
}

// WatchGaps has missed called when steps will not reach the watcher, because they were archived or lost before this
// replica had read them. It must neither block nor use the ledger.
func (l *Ledger) WatchGaps(missed func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.missed = missed
}

// Location returns where the ledger is.
func (l *Ledger) Location() Location { return l.at }

// MAC authenticates data for one purpose. A rotation does not change the result.
func (l *Ledger) MAC(purpose string, data []byte) []byte {
	return l.keys.first.mac("user:"+purpose, data)
}

// View catches up and calls read, which must not step or put.
func (l *Ledger) View(read func(*Tx)) error { return l.viewAt(true, read) }

// Glance is View without catching up. The state may lack other processes' steps, so whatever rests on it must be
// checked again inside Update.
func (l *Ledger) Glance(read func(*Tx)) error { return l.viewAt(false, read) }

func (l *Ledger) viewAt(head bool, read func(*Tx)) (err error) {
	timeout, looks := l.timeout.Load(), l.looks.Load()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.timedOutSince(timeout); err != nil {
		return err
	}
	// Callers that queue share a look, if it began after they came.
	if head && l.lastLook <= looks || l.replica == nil || l.closed {
		err = l.catchUp()
	}
	if err == nil {
		err = l.view(read)
	}
	if err != nil {
		return l.fail(err)
	}
	return nil
}

func (l *Ledger) view(read func(*Tx)) error {
	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	tx := l.newTx(nil)
	read(tx)
	return tx.err
}

// freshLook is the age up to which the look that ended a commit serves as a last look.
const freshLook = 20 * time.Millisecond

// LastLook returns a call as it stands after the caller's last commit has become durable, and whether the gate is halted.
// PostgreSQL's commit looks once it is durable, so there this mostly needs no round trip.
func (l *Ledger) LastLook(id core.CallID) (call core.Call, halted bool, err error) {
	seen := false
	if quiet := l.quiet.Load(); quiet != nil && time.Since(*quiet) < freshLook {
		l.Peek(func(state *core.State, _ core.Time) {
			call, _ = state.Call(id)
			halted, seen = state.Halted(), true
		})
	}
	if !seen {
		err = l.View(func(tx *Tx) {
			call, _ = tx.State().Call(id)
			halted = tx.Halted()
		})
	}
	return call, halted, err
}

// Unlocked calls do while this process holds no lock on the store, and takes none.
func (l *Ledger) Unlocked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.at.Postgres != "" && !l.closed { // the last commit may have begun the next transaction
		l.store.Reset()
	}
	do()
}

// Peek calls read without asking the database, unless the replica has failed.
// The state may lack other processes' steps, or hold steps that will not be
// committed, so whatever rests on it must be checked again inside Update.
func (l *Ledger) Peek(read func(state *core.State, now core.Time)) {
	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	if r := l.replica; r != nil && !l.clock.since.IsZero() {
		read(r.state, l.clock.now(r.state.Now()))
	}
}

// timedOutSince returns the failure of a wait that ran out while the caller was
// queued behind it. Without this each caller in turn would wait as long again.
func (l *Ledger) timedOutSince(before *error) error {
	if last := l.timeout.Load(); last != before {
		return *last
	}
	return nil
}

// fail drops the replica, which may be ahead of what was committed.
func (l *Ledger) fail(err error) error {
	if !l.closed {
		l.store.Reset()
	}
	if l.replica != nil && l.replica.dirty {
		l.setReplica(nil)
	}
	if errors.Is(err, store.ErrTimeout) {
		l.timeout.Store(&err)
	}
	return err
}

// Sync makes everything that this replica has appended durable. Concurrent
// callers share a flush. After one failure the kernel may have dropped the
// pages, so no later flush is believed and the ledger stays closed to writes.
func (l *Ledger) Sync() error {
	want := l.appended.Load()
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	if failed := l.syncErr.Load(); failed != nil {
		return *failed
	}
	if l.synced >= want {
		return nil
	}
	covered, known := l.appended.Load(), l.known.Load()
	if err := l.store.Sync(); err != nil {
		err = fmt.Errorf("the ledger could not be synced to disk; check the disk, then restart: %w", err)
		l.syncErr.Store(&err)
		return err
	}
	l.synced = covered
	l.noteHead(known, true)
	return nil
}

// Close syncs and closes the ledger.
func (l *Ledger) Close() error {
	err := l.Sync()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	return errors.Join(err, l.close())
}
