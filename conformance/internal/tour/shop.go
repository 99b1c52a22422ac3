package tour

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/interlock-gate/interlock/gate"
)

// shop is the target. It has the rows A and B, and a write ends as its argument "then" says.
type shop struct {
	ctx context.Context
	// version is that of every row. Only an outside writer moves it.
	version atomic.Int64
	broken  atomic.Bool
	writes  chan string
	// signalled hears when a hanging write is told to stop, and release lets it finish.
	signalled, release chan struct{}
}

type row struct {
	ID      string `json:"id,omitempty"`
	Version int64  `json:"version,omitempty"`
	Amount  int    `json:"amount,omitempty"`
}

func newShop(ctx context.Context) *shop {
	s := &shop{ctx: ctx, writes: make(chan string, 64), signalled: make(chan struct{}, 64), release: make(chan struct{}, 1)}
	s.version.Store(1)
	return s
}

func (s *shop) serve(g *gate.Gate) {
	gate.Wrap(g, "get", s.get)
	for _, name := range []string{"put", "undo", "wipe"} {
		gate.Wrap(g, name, func(ctx context.Context, args json.RawMessage) (row, error) {
			s.writes <- name + " " + string(args)
			return row{ID: "R1"}, s.write(ctx, args)
		})
	}
}

func (s *shop) get(_ context.Context, in row) (row, error) {
	switch {
	case s.broken.Load():
		return row{}, errors.New("the database is down")
	case in.ID != "A" && in.ID != "B":
		return row{}, nil
	}
	return row{in.ID, s.version.Load(), 100}, nil
}

// write is the target's write. Its argument "then" says how it ends.
func (s *shop) write(ctx context.Context, args json.RawMessage) error {
	var in struct{ Then string }
	if err := json.Unmarshal(args, &in); err != nil {
		return err
	}
	switch in.Then {
	case "":
		return nil
	case "give up":
		return context.DeadlineExceeded
	case "hang":
		defer context.AfterFunc(ctx, func() { s.signalled <- struct{}{} })()
		select {
		case <-s.release:
		case <-s.ctx.Done():
		}
		return nil
	}
	return errors.New(in.Then)
}
