package auth

import (
	"sync"
	"time"
)

const (
	// lease is how long a copy of the tokens is believed. Revoke waits as long, so no node takes a token once that has returned.
	lease = 500 * time.Millisecond
	// keepWarm is how long after a request the copy is renewed ahead of need.
	keepWarm = time.Minute
)

// A snapshot is the tokens as one look at the ledger found them.
type snapshot struct {
	asked time.Time     // by this machine's clock, before the look
	done  chan struct{} // closed when the rest is set
	now   time.Time     // by the ledger's
	err   error

	byHash map[string]Token
}

func (s *snapshot) holder(hashed string) (Holder, error) {
	t, known := s.byHash[hashed]
	if !known || !t.Expires.IsZero() && !t.Expires.After(s.now.Add(time.Since(s.asked))) {
		return Holder{}, ErrInvalid
	}
	return t.Holder, nil
}

// cache spares a request its own look at the ledger.
type cache struct {
	// look returns the tokens and the ledger's time of day.
	look func() ([]stored, time.Time, error)

	mu      sync.Mutex
	last    *snapshot // the latest that succeeded
	loading *snapshot
	used    time.Time
	renewal *time.Timer
}

// holder looks a token up in a copy of the list that is within its lease. A token that the copy lacks may be new,
// so the list is then read again.
//
// patience may be nil. Otherwise, if it yields first or the ledger fails, the last copy is used, however old.
func (c *cache) holder(hashed string, patience <-chan time.Time) (Holder, error) {
	arrived := time.Now()
	c.mu.Lock()
	last := c.last
	c.used = arrived
	c.mu.Unlock()
	if last != nil && arrived.Sub(last.asked) < lease {
		if holder, err := last.holder(hashed); err == nil {
			return holder, nil
		}
	}
	mayUseLast := patience != nil && last != nil && last.byHash[hashed].ID != ""
	if !mayUseLast {
		patience = nil
	}
	for {
		s := c.load()
		select {
		case <-s.done:
		case <-patience:
			return last.holder(hashed)
		}
		switch {
		case s.err != nil && mayUseLast:
			return last.holder(hashed)
		case s.err != nil:
			return Holder{}, s.err
		case !s.asked.Before(arrived):
			return s.holder(hashed)
		}
	}
}

// load starts a look, unless one is under way.
func (c *cache) load() *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loading == nil {
		c.loading = &snapshot{asked: time.Now(), done: make(chan struct{}), byHash: map[string]Token{}}
		go c.fill(c.loading)
	}
	return c.loading
}

// fill reads the tokens into a snapshot. While the cache is in use, it arranges the next look before the lease runs out.
func (c *cache) fill(s *snapshot) {
	var tokens []stored
	tokens, s.now, s.err = c.look()
	for _, t := range tokens {
		s.byHash[t.Hash] = t.Token
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(s.done)
	c.loading = nil
	if s.err != nil {
		return
	}
	c.last = s
	if c.renewal != nil {
		c.renewal.Stop()
	}
	if time.Since(c.used) < keepWarm {
		c.renewal = time.AfterFunc(lease/2, func() { c.load() })
	}
}
