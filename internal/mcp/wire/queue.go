package wire

import (
	"io"
	"slices"
	"sync"
)

// A peer that stops reading may hold up this much: first its notifications are
// dropped, then other messages, and at last the errors that say so.
const (
	noticeBacklog = 16 << 20
	maxBacklog    = 2 * MaxSize
	errorBacklog  = maxBacklog + MaxSize + noticeBacklog
)

// Queue holds frames for a peer, so that no sender waits for a slow one.
type Queue struct {
	mu     sync.Mutex
	items  []*Item
	size   int
	closed bool
	ready  chan struct{}
}

// Item is a frame in a queue.
type Item struct {
	Data []byte
	// Last marks the answer that ends an HTTP response.
	Last bool
	// Delivered, if set, is for the writer to call once the peer has been sent all of the frame.
	Delivered func()
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{ready: make(chan struct{}, 1)} }

// Send adds a message. It returns nil if the queue is closed or full.
func (q *Queue) Send(m Message) *Item {
	if m.ID() == nil && m.Method != Cancelled {
		return q.put(&Item{Data: m.Raw()}, noticeBacklog)
	}
	return q.put(&Item{Data: m.Raw()}, maxBacklog)
}

// Answer adds the frame that ends a request. If the queue is full, an error for
// that id takes its place. delivered may be nil.
func (q *Queue) Answer(id, data []byte, delivered func()) {
	if q.put(&Item{Data: data, Last: true, Delivered: delivered}, maxBacklog) == nil {
		const why = "the answer was dropped, since too many others are unread; the request may have taken effect"
		q.put(&Item{Data: Error(id, CodeInternal, why).Raw(), Last: true}, errorBacklog)
	}
}

func (q *Queue) put(item *Item, most int) *Item {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || q.size > most {
		return nil
	}
	q.items = append(q.items, item)
	q.size += cost(item)
	q.signal()
	return item
}

func cost(item *Item) int { return len(item.Data) + 64 }

func (q *Queue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// Withdraw takes a frame back, and reports whether none of it was written.
func (q *Queue) Withdraw(item *Item) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.items, item)
	if i >= 0 {
		q.items = slices.Delete(q.items, i, i+1)
		q.size -= cost(item)
	}
	return i >= 0
}

// Ready yields when Take may have news.
func (q *Queue) Ready() <-chan struct{} { return q.ready }

// Take returns the next frame, or nil. open is false once none can follow.
func (q *Queue) Take() (item *Item, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return nil, !q.closed
	}
	item, q.items[0] = q.items[0], nil
	q.items, q.size = q.items[1:], q.size-cost(item)
	return item, true
}

// Close refuses further frames. Those already in can still be taken.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.signal()
}

// Closed reports whether the queue refuses frames for good.
func (q *Queue) Closed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closed
}

// WriteLines writes each frame as a line, until the queue is closed and empty.
func (q *Queue) WriteLines(w io.Writer) error {
	for {
		switch item, open := q.Take(); {
		case !open:
			return nil
		case item == nil:
			<-q.ready
		default:
			if _, err := w.Write(append(item.Data, '\n')); err != nil {
				q.Close()
				return err
			}
			if item.Delivered != nil {
				item.Delivered()
			}
		}
	}
}
