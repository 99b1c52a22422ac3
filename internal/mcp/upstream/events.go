package upstream

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

// The HTTP+SSE transport of 2024-11-05 has one event stream for all that the server says. Its first event names the
// address to which messages are posted. A client falls back on it when its handshake is turned away.

var handshakeRefusals = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}

// endpoint is nil unless the link uses that transport.
func (r *remote) endpoint() *url.URL { return r.posts.Load() }

// fallBack opens that stream after a response that calls for it, and reports whether the server has one.
func (r *remote) fallBack(ctx context.Context, m wire.Message, refusal *http.Response) bool {
	if m.Method != wire.Initialize || r.endpoint() != nil || !slices.Contains(handshakeRefusals, refusal.StatusCode) {
		return false
	}
	life, hangUp := context.WithCancel(r.life)
	named := make(chan struct{})
	go func() {
		defer hangUp()
		r.readStream(life, func() { close(named) })
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-named:
		return true
	case <-life.Done():
	case <-ctx.Done():
		hangUp()
	}
	return false
}

func (r *remote) readStream(ctx context.Context, named func()) {
	req := r.request(ctx, http.MethodGet, nil)
	req.Header.Set("Accept", "text/event-stream")
	response, err := r.client.Do(req)
	if err != nil {
		return
	}
	defer response.Body.Close()
	cursor := wire.Cursor{Endpoint: func(address string) {
		// The policy's headers and the token go to no other host.
		to, err := req.URL.Parse(address)
		if err == nil && to.Scheme == req.URL.Scheme && to.Host == req.URL.Host && r.posts.CompareAndSwap(nil, to) {
			named()
		}
	}}
	if response.StatusCode == http.StatusOK {
		r.read(response, &cursor, nil)
	}
	if r.endpoint() != nil {
		r.end(errors.New("its event stream has ended"))
	}
}
