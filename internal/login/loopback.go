package login

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// Wait is how long a person has to log in.
const Wait = 10 * time.Minute

// Loopback is where a browser on this machine comes back to (RFC 8252).
type Loopback struct {
	URL string

	server *http.Server
	state  atomic.Pointer[string]
	back   chan url.Values
}

// Listen starts to listen for a browser's return on this machine. With port zero it takes any.
func Listen(port uint16) (*Loopback, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	l := &Loopback{URL: "http://" + listener.Addr().String() + "/callback", back: make(chan url.Values, 1)}
	l.server = &http.Server{Handler: l, ReadHeaderTimeout: patience}
	go func() { _ = l.server.Serve(listener) }() // until Close
	return l, nil
}

func (l *Loopback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if state := l.state.Load(); state == nil || r.URL.Query().Get("state") != *state {
		http.Error(w, "This is not the login that Interlock waits for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "Interlock has the answer. You can close this page, and see the result in your terminal.")
	select {
	case l.back <- r.URL.Query():
	default:
	}
}

// Await calls show, and returns the query with which the browser comes back from the page.
func (l *Loopback) Await(ctx context.Context, page string, show func()) (url.Values, error) {
	u, err := url.Parse(page)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("the provider's login page is no http:// or https:// URL")
	}
	l.state.Store(new(u.Query().Get("state")))
	show()
	select {
	case query := <-l.back:
		return query, nil
	case <-ctx.Done():
		return nil, errors.New("interrupted")
	case <-time.After(Wait):
		return nil, errors.New("nobody logged in within ten minutes")
	}
}

// Close lets the last page be sent.
func (l *Loopback) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.server.Shutdown(ctx)
}

// IsLoopback reports whether a redirect leads back to the browser's own machine.
func IsLoopback(redirect string) bool {
	u, err := url.Parse(redirect)
	return err == nil && u.Scheme == "http" && u.Hostname() == "127.0.0.1"
}
