package trace

import (
	"context"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/core"
)

// Poll keeps the replica at the head until the context ends, and ends the calls
// that are overdue, such as those of dead processes. After each look it calls
// looked with the ledger's failure, if any, and waits for as long as that
// returns, or until the database announces an act. A pause from sooner
// takes the place of the present one.
func (l *Ledger) Poll(ctx context.Context, sooner <-chan time.Duration, looked func(error) time.Duration) {
	announced := make(chan struct{}, 1)
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() {
		l.store.Listen(ctx, func() {
			select {
			case announced <- struct{}{}:
			default:
			}
		})
	})
	pause := 20 * time.Millisecond // before the first look
	for timer := time.NewTimer(pause); ; timer.Reset(pause) {
		select {
		case <-ctx.Done():
			return
		case pause = <-sooner:
			continue
		case <-announced:
			pause = 0
		case <-timer.C:
		}
		pause = looked(l.look(pause))
	}
}

// look spares the database if a transaction has caught up within the pause.
func (l *Ledger) look(pause time.Duration) error {
	due, fresh := false, false
	if time.Since(*l.looked.Load()) < pause/2 {
		l.Peek(func(state *core.State, now core.Time) { due, fresh = state.Due(now), true })
	}
	if !fresh {
		if err := l.View(func(tx *Tx) { due = len(l.requests) > 0 || tx.State().Due(tx.now) }); err != nil {
			return err
		}
	}
	if due {
		return l.Tick()
	}
	return nil
}
