package trace

import (
	"errors"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// replica is the core's state at a cursor.
type replica struct {
	cursor
	state *core.State
	// ahead is that of the last step.
	ahead core.Span
	// dirty is set while the state is ahead of what is known to be committed.
	dirty bool
	// unsnapped counts the bytes of the events since the last known snapshot, and snapped is the weight of that one.
	unsnapped, snapped int
	// restored says that it has replayed a restore, and has yet to find the head file of what follows.
	restored bool
	// folded is the number of charges when those were last folded.
	folded int
}

// catchUp looks at the database, and takes in the news.
func (l *Ledger) catchUp() error { return l.withRejoin(l.lookOnce) }

// withRejoin takes a step that reads the news. It takes it again if the ledger has changed in a way that loses nothing.
func (l *Ledger) withRejoin(step func() error) error {
	err := step()
	for tries := 0; err != nil && tries < 3; tries++ {
		if err := l.rejoin(err); err != nil {
			return err
		}
		err = step()
	}
	return err
}

func (l *Ledger) lookOnce() error {
	if l.closed {
		return errors.New("the ledger is closed")
	}
	if l.replica == nil {
		if err := l.load(); err != nil {
			return err
		}
	}
	look := l.looks.Add(1)
	news, err := l.store.Look(l.replica.Tree.Size)
	if err == nil {
		err = l.replay(news)
	}
	if err == nil {
		l.lastLook = look
	}
	return err
}

// replay takes in what other processes appended, and checks that this
// program's rules give the recorded events.
func (l *Ledger) replay(news store.News) error {
	asked, r := time.Now(), l.replica
	if !news.Untouched {
		if err := l.followFrom(&r.cursor, news.Commits, 0, l.replayCommit); err != nil {
			return err
		}
		if r.restored { // which gave the ledger a new id
			if err := l.findHead(); err != nil {
				return err
			}
			r.restored = false
		}
		l.remember()
	}
	l.requests = news.Halts
	if len(l.requests) > 0 {
		l.quiet.Store(nil)
	}
	if _, lost, _ := reportedLoss(l.requests); lost && !l.accepting {
		return lossError(errors.New("the ledger has lost events, or is being restored"))
	}
	l.looked.Store(&asked)

	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	if l.clock.read(news.Time, asked, r.state.Now(), r.ahead) {
		l.log.Warn("the clock is behind the ledger; deadlines run on from the last event",
			"clock", news.Time, "ledger", stamp(r.state.Now()))
	}
	return nil
}

// replayCommit applies another process's commit to the replica, and checks that the rules give its events.
func (l *Ledger) replayCommit(first int64, lines []byte) error {
	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	r := l.replica
	r.dirty = true
	err := eachStep(first, lines, func(step Step) error {
		if err := step.Check(r.state.Step(step.Command)); err != nil {
			return err
		}
		r.ahead = step.Ahead
		r.restored = r.restored || step.Command.Op == core.OpRestore
		l.tell(step)
		return nil
	})
	r.dirty = err != nil
	r.grow(len(lines))
	return err
}

// grow counts a commit. It folds the charges whenever they have doubled, so that the cost for each is constant.
func (r *replica) grow(bytes int) {
	r.unsnapped += bytes
	if _, charged := r.state.Piles(); charged > 2*r.folded+1000 {
		r.fold()
	}
}

func (r *replica) fold() {
	r.state.Fold()
	_, r.folded = r.state.Piles()
}

// remember notes that the replica's place is known to be committed. Only PostgreSQL has made it durable too.
func (l *Ledger) remember() {
	if r := l.replica; r.Tree.Size > l.known.Load().Tree.Size {
		known := r.clone()
		l.known.Store(&known)
		l.noteHead(&known, l.at.Postgres != "")
	}
}

func (l *Ledger) noteHead(at *cursor, durable bool) {
	if err := l.head.write(at, durable); err != nil && !l.headFailed.Swap(true) {
		l.log.Warn("cannot note the ledger's head, so after a restart this machine would not notice lost commits", "error", err)
	}
}

func (l *Ledger) setReplica(r *replica) {
	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	l.replica = r
}

func (l *Ledger) tell(step Step) {
	if step.Seq <= l.told {
		return
	}
	l.told = step.Seq + int64(len(step.Events)) - 1
	if l.watcher != nil {
		l.watcher(step)
	}
}
