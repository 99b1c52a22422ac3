package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

const (
	checkpointEvery = 1000   // events
	sweepEvery      = 60_000 // milliseconds
	hour            = 3_600_000
	// commitBytes is the size past which a commit takes no further job.
	commitBytes = 2 << 20
)

// A job is one caller's share of a transaction.
type job struct {
	write func(*Tx)
	// timeout is the ledger's last one as the job arrived.
	timeout *error
	err     error
	// turn yields true if the caller is to lead the next batch, false when done.
	turn chan bool
}

// Update calls write inside a write transaction, on the caught-up state, and
// returns once its steps are committed. Concurrent callers share a commit: the
// first leads, and hands over to the next that waits. If a callback panics, the
// transaction is rolled back and each of its callers gets an error.
func (l *Ledger) Update(write func(*Tx)) error {
	j := &job{write: write, timeout: l.timeout.Load(), turn: make(chan bool, 1)}
	l.queueMu.Lock()
	l.queue = append(l.queue, j)
	follows := l.leading
	l.leading = true
	l.queueMu.Unlock()
	if follows && !<-j.turn {
		return j.err
	}

	l.queueMu.Lock()
	batch := l.queue
	l.queue = nil
	l.queueMu.Unlock()
	defer l.handOver(batch)
	l.commit(batch)
	return j.err
}

func (l *Ledger) othersWait() bool {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	return len(l.queue) > 0
}

// handOver makes the next caller that waits the leader, and wakes those who followed.
func (l *Ledger) handOver(batch []*job) {
	l.queueMu.Lock()
	l.leading = len(l.queue) > 0
	if l.leading {
		l.queue[0].turn <- true
	}
	l.queueMu.Unlock()
	for _, other := range batch[1:] {
		other.turn <- false
	}
}

// Tick ends what is overdue, as any replica may, and records the halts that wait.
func (l *Ledger) Tick() error { return l.Update((*Tx).tick) }

// commit runs a batch, and gives each job the result.
func (l *Ledger) commit(all []*job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(all) > 0 {
		batch := make([]*job, 0, len(all))
		for _, j := range all {
			j.err = l.timedOutSince(j.timeout)
			if j.err == nil {
				batch = append(batch, j)
			}
		}
		if len(batch) == 0 {
			return
		}
		all = l.commitSome(batch)
	}
}

// commitSome commits the first jobs, and returns those that did not fit. If it fails, it leaves no transaction
// open, so no other process waits for the lock.
func (l *Ledger) commitSome(batch []*job) (rest []*job) {
	err := errors.New("a fault in the program cut the transaction short; the log has it")
	defer func() {
		if cause := recover(); cause != nil {
			l.log.Error("a transaction panicked, and was rolled back", "cause", cause, "stack", string(debug.Stack()))
		}
		if err != nil {
			err, rest = l.fail(fmt.Errorf("cannot write the ledger: %w", err)), nil
		}
		for _, j := range batch[:len(batch)-len(rest)] {
			j.err = err
		}
	}()
	rest, halted, failure := l.transact(batch)
	// A halt that came while this process held the lock must end the calls that
	// the batch admitted, before their callers go on to send them.
	if halted {
		_, _, failure = l.transact(nil)
	}
	err = failure
	return rest
}

// transact runs jobs in one transaction, and returns those that did not fit. halted says that a request to halt came meanwhile.
func (l *Ledger) transact(batch []*job) (rest []*job, halted bool, err error) {
	defer l.draft.reset()
	if err := l.withRejoin(l.begin); err != nil {
		return nil, false, err
	}
	tx, rest := l.apply(batch)
	if tx.err != nil {
		return nil, false, tx.err
	}
	sent := time.Now()
	after, err := l.store.Commit(l.replica.Tree.Size, len(rest) > 0 || l.othersWait())
	if after.Quiet {
		l.quiet.Store(&sent)
	} else {
		l.quiet.Store(nil)
	}
	if err != nil {
		return nil, after.Halted, err
	}
	l.replica.dirty = false
	l.remember()
	if len(tx.steps) > 0 || tx.stored {
		l.appended.Add(1)
	}
	for _, step := range tx.steps {
		l.tell(step)
	}
	if tx.snapped {
		l.at.keepReserve()
	}
	return rest, after.Halted, nil
}

// begin takes the write lock. It replays all that it can beforehand, so that others need not wait for that.
func (l *Ledger) begin() error {
	if failed := l.syncErr.Load(); failed != nil {
		return *failed
	}
	if l.replica == nil || l.closed {
		if err := l.lookOnce(); err != nil {
			return err
		}
	}
	news, err := l.store.Begin(l.replica.Tree.Size, func() (int64, error) {
		err := l.lookOnce()
		return l.replica.Tree.Size, err
	})
	if err != nil {
		return err
	}
	return l.replay(news)
}

// apply does all of a transaction but its commit.
func (l *Ledger) apply(batch []*job) (tx *Tx, rest []*job) {
	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	last := l.replica.state.Now()
	tx = l.newTx(&l.draft)
	if !l.accepting {
		tx.recordHalts(l.requests)
	}
	for rest = batch; len(rest) > 0 && tx.lines.Len() < commitBytes; rest = rest[1:] {
		rest[0].write(tx)
	}
	if len(tx.steps) > 0 {
		l.append(tx)
	}
	l.sweepIfDue(tx, last)
	return tx, rest
}

// concernsOthers reports whether calls in other processes may be waiting for the step.
func concernsOthers(s Step) bool {
	return !slices.Contains([]core.Op{core.OpAttempt, core.OpProceed, core.OpAnswer, core.OpTell, core.OpTick}, s.Command.Op)
}

// append adds the transaction's lines to the store, as one sealed commit.
func (l *Ledger) append(tx *Tx) {
	r := l.replica
	before := r.Tree.Size
	for text := range bytes.Lines(tx.lines.Bytes()) {
		tx.note(r.add(text[:len(text)-1]))
	}
	key := tx.key()
	if tx.err != nil {
		return
	}
	r.Seal = key.seal(&r.Tree)
	if before/checkpointEvery != r.Tree.Size/checkpointEvery {
		signed, err := r.Tree.checkpoint(key.signer, store.Format)
		tx.note(err)
		tx.lines.Write(signed)
		tx.putMark()
	}
	tx.note(l.store.Append(store.Commit{Size: r.Tree.Size, Seal: r.Seal, Lines: tx.lines.Bytes()}))
	tx.putEntries(r.Tree.Size, int64(tx.now)+l.keepContents.Load(), tx.entries)
	r.grow(tx.lines.Len())
	l.snapshotIfDue(tx)
	if slices.ContainsFunc(tx.steps, concernsOthers) {
		tx.note(l.store.Announce())
	}
}

// sweepIfDue deletes the blobs that have expired. That reads them all, so a process
// that has just started does it only if the hour has turned since the last step.
func (l *Ledger) sweepIfDue(tx *Tx, last core.Time) {
	if l.swept == 0 && last/hour == tx.now/hour {
		l.swept = tx.now
	}
	if tx.err == nil && tx.now-l.swept > sweepEvery {
		l.swept = tx.now
		tx.note(l.store.Sweep(0, math.MaxInt64, int64(tx.now)))
		tx.sweepContents()
		_, err := l.store.Shrink()
		tx.note(err)
	}
}
