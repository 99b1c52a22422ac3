package httpapi

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
)

// ServeHTTP checks a request's Host and Origin, and then routes it. A page that reaches the gate by rebinding its
// own name must send that name, so only names need to be listed, and not addresses.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy",
		"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "+
			"form-action 'none'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	listed := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(allowed string) bool { return strings.EqualFold(strings.TrimSuffix(allowed, "/"), name) })
	}
	_, err := netip.ParseAddr(host)
	if err != nil && host != "localhost" && !listed(s.Hosts, host) && !listed(s.Hosts, r.Host) && !strings.HasSuffix(s.URL, "://"+r.Host) {
		fail(w, http.StatusForbidden, "this host name is not allowed; the gate's --allow-host lists those that are")
		return
	}
	switch origin := r.Header.Get("Origin"); {
	case origin == "" || origin == "http://"+r.Host || origin == "https://"+r.Host:
	case !listed(s.Origins, origin):
		fail(w, http.StatusForbidden, "this origin is not allowed; the gate's --allow-origin lists those that are")
		return
	default:
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
			header.Set("Access-Control-Allow-Headers", "Authorization, *")
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	s.routes.ServeHTTP(w, r)
}

// holder returns who made a request, by its bearer token.
func (s *Server) holder(r *http.Request) (auth.Holder, error) {
	given := r.Header.Get("Authorization")
	if given == "" && s.Anonymous != "" {
		return auth.Holder{Name: s.Anonymous}, nil
	}
	scheme, token, _ := strings.Cut(given, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return auth.Holder{}, auth.ErrInvalid
	}
	// A harness's report and a halt must not be lost because the ledger is slow or down.
	urgent := strings.Contains(r.Pattern, "/v1/tasks/") || core.Op(r.PathValue("act")) == core.OpHalt
	return s.Verifier.Verify(r.Context(), strings.TrimSpace(token), auth.Use{Resource: s.trustedResource(r), Urgent: urgent})
}

// guard lets a request through only with the right kind of token. It takes that from the Authorization header
// alone. A browser never adds that by itself, so another site cannot act in an operator's name.
func (s *Server) guard(operator bool, serve func(http.ResponseWriter, *http.Request, auth.Holder)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch holder, err := s.holder(r); {
		case errors.Is(err, auth.ErrInvalid):
			challenge := s.challenge(r)
			if r.Header.Get("Authorization") != "" {
				challenge += `, error="invalid_token"`
			}
			w.Header().Set("WWW-Authenticate", challenge)
			advice := "`interlock token create` makes one"
			if s.Hub == nil {
				advice = "open the link that `interlock console` printed when it last started"
			}
			fail(w, http.StatusUnauthorized, "a valid bearer token is needed; "+advice)
		case errors.Is(err, auth.ErrScope):
			w.Header().Set("WWW-Authenticate", s.challenge(r)+`, error="insufficient_scope"`)
			fail(w, http.StatusForbidden, "the token needs the scopes "+strings.Join(s.Verifier.Scopes, " "))
		case errors.Is(err, auth.ErrProvider):
			fail(w, http.StatusServiceUnavailable, err.Error()+"; the gate's log says why")
		case err != nil:
			s.unavailable(w, err)
		case operator && !holder.Operator:
			fail(w, http.StatusForbidden, "this needs an operator's token")
		case !operator && holder.Operator:
			fail(w, http.StatusForbidden, "an operator's token calls no tool; use an agent's")
		default:
			serve(w, r, holder)
		}
	})
}

func (s *Server) forOperators(serve func(http.ResponseWriter, *http.Request, auth.Holder)) http.Handler {
	return s.guard(true, serve)
}

func (s *Server) forAgents(serve func(http.ResponseWriter, *http.Request, proxy.Identity)) http.Handler {
	return s.guard(false, func(w http.ResponseWriter, r *http.Request, h auth.Holder) { serve(w, r, identity(h)) })
}

func identity(h auth.Holder) proxy.Identity {
	return proxy.Identity{Principal: h.Name, Person: h.Person}
}
