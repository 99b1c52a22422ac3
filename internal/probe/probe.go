// Package probe learns from a server what its answers mean, by asking it.
//
// A server may say "not found" in any words, and need not flag that as an error. So the gate reads an id that it
// has made up, and compares (sense.go, wording.go). A server may also put a new request id in every answer. So the
// gate repeats a read, and sees which values differ (envelope.go).
//
// The package sends nothing itself. The engine gives it an Ask, which makes a recorded call of the same read.
// What it learns stays in memory, so that it asks seldom.
package probe

import (
	"sync"
	"time"

	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// Reply is an answer of the read.
type Reply struct {
	Failed bool
	// Tree is the answer as package shown has it.
	Tree any
}

// text returns the reply as one text, in which equal replies are equal.
func (r Reply) text() string {
	if text, isText := r.Tree.(string); isText {
		return text
	}
	return string(value.Append(nil, r.Tree))
}

// Ask makes the read with these arguments, after a pause. It is not ok if no answer came.
type Ask func(args map[string]any, pause time.Duration) (reply Reply, ok bool)

// The bounds on what is remembered. Past one, the gate forgets and asks again.
const (
	mostReaders  = 4096
	mostCleared  = 4096
	mostWordings = 16
	mostSpots    = 1024
)

// Memory is what a gate has learned. Its zero value is ready, and it is safe for concurrent use.
type Memory struct {
	mu      sync.Mutex
	readers map[string]*Reader
}

// Reader is what has been learned of one read at one server, for one caller.
type Reader struct {
	// turn is held while asking, so that calls which come together ask once.
	turn chan struct{}

	mu sync.Mutex
	// wordings are the server's answers to made-up ids.
	wordings []wording
	// cleared holds the forms of answer that were compared with a fresh such answer, and differed from it.
	cleared map[form]bool
	// control is the arguments of the last read that found a record.
	control map[string]any
	// givesObjects says that the read has given a record as an object with its own id. A mere sentence is then no record.
	givesObjects bool
	// noise holds the spots that differ in every answer, and steady those that were suspected and did not.
	noise, steady shown.Noise
	// suspects are the names of the spots that differed between two answers to made-up ids.
	suspects map[string]bool
}

// Reader returns what is known under a key, which names the read, its server and its caller.
func (m *Memory) Reader(key string) *Reader {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.readers[key] == nil {
		if m.readers == nil || len(m.readers) >= mostReaders {
			m.readers = map[string]*Reader{}
		}
		m.readers[key] = &Reader{turn: make(chan struct{}, 1), cleared: map[form]bool{}, steady: shown.Noise{}, suspects: map[string]bool{}}
	}
	return m.readers[key]
}

// takeTurn waits a little for another call that is asking. It does not wait long, since that one's server may hang.
func (r *Reader) takeTurn() (done func()) {
	select {
	case r.turn <- struct{}{}:
		return func() { <-r.turn }
	case <-time.After(time.Second):
		return func() {}
	}
}
