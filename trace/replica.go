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
	// snapped is the length at which the last known snapshot was taken.
	snapped int64
	// spacing is the least distance to the next, given how large that one was.
	spacing int64
}

// catchUp looks at the database, and takes in the news.
func (l *Ledger) catchUp() (news store.News, err error) {
	if l.closed {
		return news, errors.New("the ledger is closed")
	}
	if l.replica == nil {
		if err := l.load(); err != nil {
			return news, err
		}
	}
	news, err = l.store.Look(l.replica.Tree.Size)
	if err != nil {
		return news, err
	}
	return news, l.replay(news)
}

// replay takes in what other processes appended, and checks that this
// program's rules give the recorded events.
func (l *Ledger) replay(news store.News) error {
	asked, r := time.Now(), l.replica
	if !news.Untouched {
		if err := l.followFrom(&r.cursor, news.Commits, 0, l.replayCommit); err != nil {
			return err
		}
		l.remember()
	}
	l.haltWaits = len(news.Halts) > 0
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
		l.tell(step)
		return nil
	})
	r.dirty = err != nil
	return err
}

// remember notes that the replica's place is known to be committed.
func (l *Ledger) remember() {
	if r := l.replica; r.Tree.Size > l.known.Tree.Size {
		l.known = r.clone()
		if err := l.head.write(&l.known); err != nil {
			l.log.Warn("cannot note the ledger's head, so after a restart this node would not notice lost commits", "error", err)
		}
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
