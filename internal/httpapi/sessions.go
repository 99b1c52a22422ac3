package httpapi

import (
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

// Each session has its own process of every stdio server, and many clients
// never end theirs. So idle ones are closed: after a time, or to make room.
const (
	idleTime     = 30 * time.Minute
	maxSessions  = 512
	perPrincipal = 64
)

// session is a proxy session and who may use it.
type session struct {
	*proxy.Session
	id  string // empty if it is shared
	who proxy.Identity
	// unrelated holds the messages for the stream that GET opens.
	unrelated *wire.Queue

	// Guarded by sessions.mu.
	used     time.Time
	users    int
	listener chan struct{} // closed to end the GET stream that is open
}

type sessionKey struct {
	who proxy.Identity
	id  string
}

type sessions struct {
	hub     *proxy.Hub
	stop    chan struct{}
	closing sync.WaitGroup

	mu     sync.Mutex
	all    map[sessionKey]*session
	closed bool
}

var (
	errNoSession = errors.New("there is no such session; start a new one with initialize")
	errNoRoom    = errors.New("the gate takes no more sessions now")
)

// newSessions returns an empty table of sessions. It closes those that have been idle for long, until it is stopped.
func newSessions(hub *proxy.Hub) *sessions {
	t := &sessions{hub: hub, all: map[sessionKey]*session{}, stop: make(chan struct{})}
	t.closing.Go(func() {
		for tick := time.Tick(time.Minute); ; {
			select {
			case <-t.stop:
				return
			case <-tick:
			}
			t.mu.Lock()
			for _, s := range t.all {
				if s.users == 0 && !s.Busy() && time.Since(s.used) > idleTime {
					t.drop(s)
				}
			}
			t.mu.Unlock()
		}
	})
	return t
}

// use returns a session, which must be given back with release. Only its owner can find a session. With no id it is
// the principal's shared one, which is made if need be.
func (t *sessions) use(who proxy.Identity, id string, fresh bool) (*session, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if fresh {
		id = rand.Text()
	}
	s := t.all[sessionKey{who, id}]
	if s == nil {
		if id != "" && !fresh {
			return nil, errNoSession
		}
		if t.closed || !t.makeRoom(who) {
			return nil, errNoRoom
		}
		s = (&session{id: id, who: who})
		if fresh {
			s.unrelated = wire.NewQueue()
		}
		s.Session = t.hub.Open(who, s.unrelated)
		t.all[sessionKey{who, id}] = s
	}
	s.users++
	return s, nil
}

func (t *sessions) release(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.users--
	s.used = time.Now()
}

// makeRoom closes the principal's own longest idle session, if a limit on sessions has been reached.
func (t *sessions) makeRoom(who proxy.Identity) bool {
	var oldest *session
	own := 0
	for _, s := range t.all {
		if s.who.Principal != who.Principal {
			continue
		}
		own++
		if s.users == 0 && !s.Busy() && (oldest == nil || s.used.Before(oldest.used)) {
			oldest = s
		}
	}
	if own < perPrincipal && len(t.all) < maxSessions {
		return true
	}
	if oldest != nil {
		t.drop(oldest)
	}
	return oldest != nil
}

func (t *sessions) drop(s *session) {
	if key := (sessionKey{s.who, s.id}); t.all[key] == s && !t.closed {
		delete(t.all, key)
		t.closing.Go(func() { s.Close(0, nil) })
	}
}

func (t *sessions) end(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drop(s)
}

// listen makes the caller the session's one listener.
func (t *sessions) listen(s *session) (replaced <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.listener != nil {
		close(s.listener)
	}
	s.listener = make(chan struct{})
	return s.listener
}

// close closes all sessions. They can still be found afterwards, so that their clients' answers get through.
func (t *sessions) close(grace time.Duration) {
	t.mu.Lock()
	if !t.closed {
		t.closed = true
		close(t.stop)
		for _, s := range t.all {
			t.closing.Go(func() { s.Close(grace, engine.ErrShutdown) })
		}
	}
	t.mu.Unlock()
	t.closing.Wait()
}
