package trace

import (
	"context"
	"time"
)

// Await is the one way to wait for a commit that another process may make.
// It calls look, which reads the ledger, until that reports true or fails, or the context ends.
//
// SQLite cannot wake a reader, so this polls. The pause starts short, since most waits are, and doubles up to a fifth of a second.
func Await(ctx context.Context, look func() (found bool, err error)) error {
	const shortest, longest = 5 * time.Millisecond, 200 * time.Millisecond
	for pause := shortest; ; pause = min(2*pause, longest) {
		if found, err := look(); found || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
