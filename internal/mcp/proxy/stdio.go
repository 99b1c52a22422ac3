package proxy

import (
	"context"
	"io"
	"time"

	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

// parting is how long calls may finish once the client has closed its end.
const parting = 2 * time.Second

// ServeStream serves one client that speaks in lines, until it leaves or ctx ends.
func (h *Hub) ServeStream(ctx context.Context, who Identity, in io.Reader, out io.Writer) error {
	client := wire.NewQueue()
	s := h.Open(who, client)
	h.Engine.CompensateThrough(s.Target())
	read := make(chan error, 1)
	written := make(chan error, 1)
	go func() { written <- client.WriteLines(out) }()
	go func() {
		read <- wire.ReadLines(in, func(f wire.Frame) {
			messages, batch := f.Messages()
			s.Handle(messages, batch, Delivery{Stream: client})
		})
	}()
	var err, cause error
	grace := time.Duration(0)
	select {
	case err = <-read:
		grace = parting
		s.awaitHandshake(ctx)
	case <-ctx.Done():
		cause = engine.ErrShutdown
	case <-written: // nobody is reading any longer
		close(written)
	}
	h.Engine.CompensateThrough(nil)
	s.Close(grace, cause)
	select {
	case <-written:
	case <-time.After(parting):
	}
	return err
}

// awaitHandshake keeps a slow start from using up the time that calls have to
// finish, where the requests were piped in all at once.
func (s *Session) awaitHandshake(ctx context.Context) {
	s.mu.Lock()
	r := s.requests[wire.Key(s.initialize.ID())]
	s.mu.Unlock()
	if r == nil || r.Method != wire.Initialize {
		return
	}
	select {
	case <-r.ctx.Done():
	case <-ctx.Done():
	case <-time.After(straggler):
	}
}
