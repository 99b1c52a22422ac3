package httpapi

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

const (
	// plainFor is how long a response keeps its status open, in case it is an error.
	plainFor  = time.Second
	keepAlive = 15 * time.Second
	// stalled is how long a client may take over one event.
	stalled = time.Minute
)

// events writes server-sent events.
type events struct {
	w     http.ResponseWriter
	begun bool
}

// write sends a part of an event stream, and reports whether the client took it in time.
func (e *events) write(parts ...[]byte) bool {
	if !e.begun {
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("X-Accel-Buffering", "no")
		e.begun = true
	}
	control := http.NewResponseController(e.w)
	_ = control.SetWriteDeadline(time.Now().Add(stalled))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	for _, part := range parts {
		_, _ = e.w.Write(part) // Flush reports a failure
	}
	return control.Flush() == nil
}

func (e *events) send(data []byte) bool {
	return e.write([]byte("event: message\ndata: "), data, []byte("\n\n"))
}

// pump passes on a queue's frames, and nil whenever it has been quiet, for as
// long as take returns true. It reports whether the queue ran out.
func pump(r *http.Request, queue *wire.Queue, stop <-chan struct{}, take func(*wire.Item) bool) bool {
	quiet := time.NewTimer(plainFor)
	defer quiet.Stop()
	for {
		item, open := queue.Take()
		if !open {
			return true
		}
		if item == nil {
			select {
			case <-queue.Ready():
				continue
			case <-stop:
				return false
			case <-r.Context().Done():
				return false
			case <-quiet.C:
				quiet.Reset(keepAlive)
			}
		}
		if !take(item) {
			return false
		}
	}
}

// lapsed reports whether a request's token is no longer valid, so that an endless stream does not outlive it for long.
func (s *Server) lapsed(r *http.Request) bool {
	_, err := s.holder(r)
	return errors.Is(err, auth.ErrInvalid)
}

// respond answers a POST. A client that takes no events gets the answer alone.
func (s *Server) respond(w http.ResponseWriter, r *http.Request, queue *wire.Queue, stateless bool) {
	out := events{w: w}
	takesEvents := strings.Contains(strings.Join(r.Header.Values("Accept"), ","), "text/event-stream")
	unanswered := pump(r, queue, nil, func(item *wire.Item) bool {
		switch {
		case item != nil && item.Last:
			present := r.Context().Err() == nil // a client that has its answer may hang up at once
			if status := statusOf(item.Data, stateless); out.begun || takesEvents && !stateless && status == http.StatusOK {
				out.send(item.Data)
			} else {
				w.Header().Set("Content-Length", strconv.Itoa(len(item.Data)))
				writeJSON(w, status, item.Data)
			}
			if item.Delivered != nil && present && http.NewResponseController(w).Flush() == nil {
				item.Delivered()
			}
			return false
		case !takesEvents:
			return true
		case item != nil:
			return out.send(item.Data)
		default:
			return (r.Header.Get(wire.HeaderMethod) != wire.Listen || !s.lapsed(r)) && out.write([]byte(":\n\n"))
		}
	})
	if unanswered { // the client cancelled
		out.write()
	}
}

// broadcast answers a GET with the messages that belong to no request.
func (s *Server) broadcast(w http.ResponseWriter, r *http.Request, queue *wire.Queue, replaced <-chan struct{}) {
	out := events{w: w}
	out.write()
	pump(r, queue, replaced, func(item *wire.Item) bool {
		if item == nil {
			return !s.lapsed(r) && out.write([]byte(":\n\n"))
		}
		return out.send(item.Data)
	})
}
