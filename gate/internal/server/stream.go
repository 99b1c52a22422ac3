package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/interlock-gate/interlock/gate/internal/auth"
	"github.com/interlock-gate/interlock/gate/internal/rpc"
)

const (
	// plainFor is how long a response may stay silent in the hope of being plain JSON.
	plainFor  = time.Second
	keepAlive = 15 * time.Second
	// stalled is how long a client may take over one event.
	stalled = time.Minute
)

// respond writes a queue's frames: as plain JSON if the answer comes first and
// soon, else as events. status is nil for a stream that has no answer.
func (s *Server) respond(w http.ResponseWriter, r *http.Request, queue *rpc.Queue, replaced <-chan struct{}, status func([]byte) int) {
	control, streaming := http.NewResponseController(w), false
	write := func(parts ...[]byte) bool {
		if !streaming {
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("X-Accel-Buffering", "no")
			streaming = true
		}
		_ = control.SetWriteDeadline(time.Now().Add(stalled))
		defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
		for _, part := range parts {
			_, _ = w.Write(part) // Flush reports a failure
		}
		return control.Flush() == nil
	}
	quiet := time.NewTimer(plainFor)
	defer quiet.Stop()
	for alive := status != nil || write(); alive; {
		item, open := queue.Take()
		switch {
		case !open: // cancelled, or the session has ended
			write()
			return
		case item != nil && item.Last && !streaming:
			writeJSON(w, status(item.Data), item.Data)
			return
		case item != nil:
			alive = write([]byte("event: message\ndata: "), item.Data, []byte("\n\n")) && !item.Last
			continue
		}
		select {
		case <-queue.Ready():
		case <-quiet.C:
			_, err := s.holder(r) // a stream does not outlive its token for long
			alive = (status != nil && !isListening(r) || !errors.Is(err, auth.ErrInvalid)) && write([]byte(":\n\n"))
			quiet.Reset(keepAlive)
		case <-replaced:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func isListening(r *http.Request) bool { return r.Header.Get(rpc.HeaderMethod) == rpc.Listen }
