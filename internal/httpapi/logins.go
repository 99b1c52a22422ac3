package httpapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/login"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
)

// pendingLogins holds each person's login to each server, while they are in their browser.
type pendingLogins struct{ sync.Map }

type loginKey struct {
	person core.Principal
	server string
}

type pendingLogin struct {
	cancel context.CancelFunc
	back   chan url.Values
	done   chan struct{}
	err    error
}

// account finds the server that a request names, which must take each person's own login.
func (s *Server) account(w http.ResponseWriter, r *http.Request, who proxy.Identity) (a login.Account, ok bool) {
	servers := proxy.Servers(s.Policy(), s.Hub.Command)
	i := slices.IndexFunc(servers, func(spec policy.Server) bool { return spec.Name == r.PathValue("server") && spec.OAuth.PerPerson })
	if i < 0 {
		fail(w, http.StatusNotFound, "the policy has no server of that name with oauth.per_person")
		return a, false
	}
	if who.Person == "" {
		fail(w, http.StatusForbidden, "this token acts for nobody")
		return a, false
	}
	spec, _ := upstream.Resolve(servers[i]) // it was checked before the policy came in force
	return login.Account{Ledger: s.Ledger, Server: spec, Person: who.Person}, true
}

// beginLogin starts a person's login to a server. It takes only a redirect to the browser's own machine, so someone
// who is sent another person's link cannot finish that login and give away their account.
func (s *Server) beginLogin(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	a, ok := s.account(w, r, who)
	if !ok {
		return
	}
	body, ok := decode[struct {
		Redirect string `json:"redirect"`
	}](w, r, 1<<12)
	if !ok {
		return
	}
	if !login.IsLoopback(body.Redirect) {
		fail(w, http.StatusBadRequest, `"redirect" must start with http://127.0.0.1`)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), login.Wait)
	key := loginKey{a.Person, a.Server.Name}
	pages := make(chan string, 1)
	p := &pendingLogin{cancel: cancel, back: make(chan url.Values, 1), done: make(chan struct{})}
	if earlier, was := s.logins.Swap(key, p); was {
		earlier.(*pendingLogin).cancel()
	}
	go func() {
		defer cancel()
		defer close(p.done)
		defer s.logins.CompareAndDelete(key, p)
		_, p.err = a.Login(ctx, body.Redirect, func(ctx context.Context, page string) (url.Values, error) {
			pages <- page
			select {
			case query := <-p.back:
				return query, nil
			case <-ctx.Done():
				return nil, errors.New("the login was given up")
			}
		})
	}()
	select {
	case page := <-pages:
		reply(w, http.StatusOK, struct {
			Page string `json:"page"`
		}{page})
	case <-p.done:
		fail(w, http.StatusBadGateway, p.err.Error())
	}
}

// finishLogin takes the query with which the browser came back, and waits for the login to end.
func (s *Server) finishLogin(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	body, ok := decode[struct {
		Query string `json:"query"`
	}](w, r, 1<<16)
	if !ok {
		return
	}
	query, err := url.ParseQuery(body.Query)
	if err != nil {
		fail(w, http.StatusBadRequest, `"query" must be the one with which the browser came back`)
		return
	}
	found, waits := s.logins.LoadAndDelete(loginKey{who.Person, r.PathValue("server")})
	if !waits {
		fail(w, http.StatusNotFound, "no such login is under way on this node")
		return
	}
	p := found.(*pendingLogin)
	p.back <- query
	<-p.done
	if p.err != nil {
		fail(w, http.StatusBadGateway, p.err.Error())
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// logout forgets a person's login to a server.
func (s *Server) logout(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	a, ok := s.account(w, r, who)
	if !ok {
		return
	}
	if was, err := a.Logout(); err != nil {
		s.unavailable(w, err)
	} else if !was {
		fail(w, http.StatusNotFound, "there is no such login")
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}
