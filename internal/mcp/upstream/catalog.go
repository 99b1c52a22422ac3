package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// maxPages ends a listing whose cursors never end.
const maxPages = 1000

// catalog is the server's tools, as last listed.
type catalog struct {
	tools   []value.Object
	valid   bool
	edition int
	// expires is set if the server has said for how long its list holds.
	expires time.Time
	// listing is the one that goes on in the background, if any.
	listing *listing
}

// A listing is repeated until it succeeds.
type listing struct {
	// prompt ends with its first try, or when callers have waited long enough.
	prompt context.Context
	// missed says that a caller went on without it. The server's mutex guards it.
	missed bool
}

// Prompt is how long one of several servers may hold up a request that the others have answered.
const Prompt = 2 * time.Second

func (c *catalog) forget() { c.valid, c.edition = false, c.edition+1 }

func (c *catalog) isCurrent() bool {
	return c.valid && (c.expires.IsZero() || time.Now().Before(c.expires))
}

// heed takes in what an answer says of the list. A stateless server sends no notice of a change.
func (c *catalog) heed(call *Call, answer wire.Message) {
	const headerMismatch = -32020
	const shortest = 5 * time.Second // or each call would wait for a listing
	ttl, hasTTL := value.Number(string(answer.Result().Get("ttlMs"))).(int64)
	switch {
	case answer.Code() == headerMismatch, call.Method == wire.ListTools && hasTTL && call.For != nil:
		c.forget()
	case call.Method == wire.ListTools && hasTTL:
		c.expires = time.Now().Add(max(shortest, time.Duration(min(ttl, 1<<32))*time.Millisecond))
	}
}

// List fetches every page of a listing, whose items stand under key. A server
// that lacks the method has none.
func (s *Server) List(ctx context.Context, first wire.Message, key string) (items []value.Object, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, cursors := first, map[string]bool{}
	for range maxPages {
		r := s.Begin(m, nil).Wait(ctx)
		page := r.Result()
		if r.Code() == wire.CodeNoMethod {
			return nil, nil
		}
		if page == nil {
			return nil, fmt.Errorf("%s of %s failed: %.300s", m.Method, value.Word(s.Spec.Name), r.Failure().String("message"))
		}
		for _, item := range value.Items(page.Get(key)) {
			items = append(items, value.Members(item))
		}
		cursor := page.String("nextCursor")
		if cursor == "" {
			return items, nil
		}
		if cursors[cursor] {
			return nil, fmt.Errorf("%s of %s gives the same cursor again", m.Method, value.Word(s.Spec.Name))
		}
		cursors[cursor] = true
		m = first.WithParams(first.Params.With("cursor", page.Get("nextCursor")))
	}
	return nil, fmt.Errorf("%s of %s has more than %d pages", m.Method, value.Word(s.Spec.Name), maxPages)
}

// Tools returns the definitions of the server's tools. Unless fresh is set, they
// may date from its last notice of a change. On failure it returns the last known.
func (s *Server) Tools(ctx context.Context, fresh bool) ([]value.Object, error) {
	s.mu.Lock()
	known, up := s.catalog, s.link != nil
	s.mu.Unlock()
	if known.isCurrent() && !fresh {
		return known.tools, nil
	}
	if !up && !fresh {
		return known.tools, fmt.Errorf("the server %s is down", value.Word(s.Spec.Name))
	}
	tools, err := s.List(ctx, s.Own(wire.ListTools, nil), "tools")
	if err != nil {
		return known.tools, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog.tools = tools
	s.catalog.valid = s.catalog.edition == known.edition
	return tools, nil
}

// PromptTools is Tools for one of several servers. It returns the last known
// definitions rather than wait for a server that is down or slow, and the
// server's owner gets a notice if others arrive afterwards.
func (s *Server) PromptTools(ctx context.Context, fresh bool) ([]value.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil {
		return s.catalog.tools, fmt.Errorf("the server %s is down", value.Word(s.Spec.Name))
	}
	if s.catalog.isCurrent() && !fresh {
		return s.catalog.tools, nil
	}
	l := s.catalog.listing
	if l == nil {
		prompt, tried := context.WithTimeout(s.life, Prompt)
		l = &listing{prompt: prompt}
		s.catalog.listing = l
		go s.keepListing(l, s.catalog.tools, tried)
	}
	s.mu.Unlock()
	select {
	case <-l.prompt.Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	l.missed = l.missed || s.catalog.listing == l
	if l.missed {
		return s.catalog.tools, fmt.Errorf("the server %s has not listed its tools", value.Word(s.Spec.Name))
	}
	return s.catalog.tools, nil
}

// keepListing asks for the server's tools until it gets them. It calls tried after each attempt. If a client has
// meanwhile been given an older list, it announces the change.
func (s *Server) keepListing(l *listing, known []value.Object, tried func()) {
	defer tried()
	tools, err := s.Tools(s.life, true)
	for pause := firstPause; err != nil; pause = min(2*pause, longestPause) {
		tried()
		if pause == firstPause {
			s.Log.Warn("the server's tools could not be listed, and will be asked for again", "error", err)
		}
		select {
		case <-s.life.Done():
			return
		case <-time.After(pause):
		}
		tools, err = s.Tools(s.life, true)
	}
	s.mu.Lock()
	news := l.missed && !slices.EqualFunc(tools, known, func(a, b value.Object) bool { return Pin(a) == Pin(b) })
	s.catalog.listing = nil
	s.mu.Unlock()
	if news {
		s.Receive(Incoming{Message: wire.New(wire.ToolsChanged, nil), From: s})
	}
}

// Up reports whether the server takes requests now.
func (s *Server) Up() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link != nil
}

// Pin returns the digest of a tool's definition. Order and spacing do not count.
func Pin(definition value.Object) string {
	parsed, _ := value.Parse(definition.Raw())
	sum := sha256.Sum256(value.Append(nil, parsed))
	return "sha256:" + hex.EncodeToString(sum[:])
}
