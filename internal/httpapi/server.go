// Package httpapi is the gate over HTTP, for `interlock serve` and `interlock console`. It has the MCP endpoint,
// the API for harnesses, the API for operators, and the console's files. It checks who is asking, and leaves the
// work to packages proxy, harness, operator and history. openapi.yaml describes the routes.
package httpapi

import (
	_ "embed"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/console"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/harness"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// Config is what a Server serves.
type Config struct {
	Ledger   *trace.Ledger
	Location trace.Location
	Listen   operator.Listen
	Log      *slog.Logger
	// Policy returns the policy in force, or nil.
	Policy   func() *policy.Policy
	Verifier *auth.Verifier
	// Hosts and Origins are allowed besides loopback names, addresses and the gate's own pages.
	Hosts, Origins []string
	// URL, if set, is where clients reach the gate.
	URL string

	// SignIn, if not nil, is the console's client at the OpenID Connect provider.
	SignIn *oauth2.Config

	// Without a Hub there is only the operators' side, and the rest is unused.
	Hub *proxy.Hub
	// Anonymous, if set, is the agent of a request with no token.
	Anonymous core.Principal
	Reload    func() error
	Metrics   http.Handler
}

// Server is an http.Handler.
type Server struct {
	Config
	routes   *http.ServeMux
	sessions *sessions
	harness  harness.Remote
	worklist console.Worklist
	reloads  console.Reloads
	lastPage atomic.Pointer[page]
	logins   pendingLogins
	draining atomic.Bool
}

//go:embed openapi.yaml
var openAPI []byte

// New returns a server. Drain ends it.
func New(config Config) *Server {
	s := &Server{Config: config, routes: http.NewServeMux()}
	s.worklist.Ledger = s.Ledger
	s.worklist.Policy = s.Policy
	files, _ := fs.Glob(console.Files, "*") // the pattern is well formed
	for _, name := range append(files, "{$}") {
		s.routes.Handle("GET /"+name, http.FileServerFS(console.Files))
	}
	s.routes.HandleFunc("GET /v1/signin", s.beginSignIn)
	s.routes.HandleFunc("POST /v1/signin", s.finishSignIn)
	s.routes.HandleFunc("GET /healthz", s.health)
	s.routes.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI)
	})
	s.routes.Handle("GET /v1/status", s.forOperators(s.status))
	s.routes.Handle("GET /v1/calls", s.forOperators(s.calls))
	s.routes.Handle("GET /v1/calls/{call}", s.forOperators(s.explain))
	s.routes.Handle("GET /v1/calls/{call}/compensation", s.forOperators(s.plan))
	s.routes.Handle("GET /v1/calls/{call}/undo", s.forOperators(s.planUndo))
	s.routes.Handle("POST /v1/calls/{call}/undo", s.forOperators(s.undo))
	s.routes.Handle("GET /v1/acts", s.forOperators(s.deeds))
	s.routes.Handle("GET /v1/coverage", s.forOperators(s.coverage))
	s.routes.Handle("GET /v1/shadow", s.forOperators(s.summary))
	s.routes.Handle("GET /v1/reloads", s.forOperators(s.listReloads))
	s.routes.Handle("GET /v1/timeline", s.forOperators(s.history))
	s.routes.Handle("GET /v1/ledger", s.forOperators(s.export))
	s.routes.Handle("POST /v1/acts/{act}", s.forOperators(s.act))
	if s.Hub == nil {
		return s
	}
	s.sessions = newSessions(s.Hub)
	s.routes.Handle("POST /v1/reload", s.forOperators(s.reload))
	s.routes.Handle("GET /metrics", s.Metrics)
	for _, path := range []string{"/mcp", "/mcp/{$}"} {
		s.routes.Handle("POST "+path, s.guard(false, s.post))
		s.routes.Handle("GET "+path, s.forAgents(s.get))
		s.routes.Handle("DELETE "+path, s.forAgents(s.delete))
	}
	s.routes.Handle("POST /v1/logins/{server}", s.forAgents(s.beginLogin))
	s.routes.Handle("PUT /v1/logins/{server}", s.forAgents(s.finishLogin))
	s.routes.Handle("DELETE /v1/logins/{server}", s.forAgents(s.logout))
	s.routes.Handle("POST /v1/runs", s.forAgents(s.openRun))
	s.routes.Handle("DELETE /v1/runs/{run}", s.forAgents(s.closeRun))
	s.routes.Handle("POST /v1/runs/{run}/tools", s.forAgents(s.offerTools))
	s.routes.Handle("POST /v1/runs/{run}/calls", s.guard(false, s.admit))
	s.routes.Handle("POST /v1/tasks/{task}", s.forAgents(s.report))
	s.routes.Handle("GET /v1/tasks/{task}", s.forAgents(s.watch))
	if s.Verifier.Issuer != "" {
		s.routes.HandleFunc("GET "+resourceMetadata, s.describeResource)
		s.routes.HandleFunc("GET "+resourceMetadata+"/mcp", s.describeResource)
		s.routes.HandleFunc("GET "+resourceMetadata+"/mcp/{$}", s.describeResource)
	}
	return s
}

// health answers /healthz.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.draining.Load():
		fail(w, http.StatusServiceUnavailable, "the gate is shutting down")
	case s.Ledger.View(func(*trace.Tx) {}) != nil || s.Hub != nil && s.Hub.Engine.Health() != nil:
		fail(w, http.StatusServiceUnavailable, "the ledger does not answer")
	default:
		// A near limit is no 503: taking this node out of service would help nobody.
		out := struct {
			Status string            `json:"status"`
			Near   []policy.Resource `json:"near,omitempty"`
		}{Status: "ok"}
		for _, p := range s.pressures() {
			out.Status = "near_limit"
			out.Near = slices.Compact(append(out.Near, p.Resource))
		}
		reply(w, http.StatusOK, out)
	}
}

func (s *Server) pressures() []facts.Pressure {
	if s.Hub == nil {
		return nil
	}
	return s.Hub.Engine.Pressures()
}

// Drain takes no new call, gives those under way a while to finish, and aborts the rest.
func (s *Server) Drain(grace time.Duration) {
	s.draining.Store(true)
	if s.Hub == nil {
		return
	}
	var both sync.WaitGroup
	both.Go(func() { s.sessions.close(grace) })
	both.Go(func() { s.harness.Close(grace) })
	both.Wait()
}
