package login

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// A site is a server and its provider in one.
type site struct {
	*testing.T
	account Account
	url     string
	// resource is what its metadata names, after its address. token answers for the token endpoint.
	resource string
	token    func(form url.Values) (status int, body string)
	page     url.Values
}

func newSite(t *testing.T) *site {
	ledger, err := trace.Open(trace.Location{Dir: t.TempDir()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ledger.Close() })
	s := &site{T: t, resource: "/mcp"}
	s.gives("first", 3600)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url, s.account = server.URL, Account{Ledger: ledger, Server: policy.Server{Name: "s", URL: server.URL + "/mcp?team=1"}}
	return s
}

func (s *site) gives(access string, seconds int) {
	s.token = func(url.Values) (int, string) {
		return http.StatusOK, fmt.Sprintf(`{"access_token":%q,"refresh_token":"r","token_type":"Bearer","expires_in":%d}`, access, seconds)
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := http.StatusOK, ""
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource":
		body = fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q]}`, s.url+s.resource, s.url+"/")
	case "/.well-known/oauth-authorization-server":
		body = fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"%[1]s/o/page","token_endpoint":"%[1]s/o/token",`+
			`"registration_endpoint":"%[1]s/o/register",`+
			`"code_challenge_methods_supported":["S256"],"response_types_supported":["code"]}`, s.url)
	case "/o/register":
		status, body = http.StatusCreated, `{"client_id":"c"}`
	case "/o/token":
		_ = r.ParseForm()
		status, body = s.token(r.Form)
	default:
		status = http.StatusNotFound
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// logIn has a browser come back with a query, and the right state.
func (s *site) logIn(back string) (time.Time, error) {
	return s.account.Login(s.Context(), "http://127.0.0.1:1/callback", func(_ context.Context, page string) (url.Values, error) {
		address, _ := url.Parse(page)
		s.page = address.Query()
		return url.ParseQuery(back + "&state=" + s.page.Get("state"))
	})
}

// due logs in, and makes the token one that is about to expire.
func (s *site) due(expires time.Duration) {
	_, err := s.logIn("code=1")
	if err == nil {
		g, _ := s.account.current(s.Context(), "")
		g.Renew, g.Expires = time.Now().Add(-time.Minute), time.Now().Add(expires)
		err = s.account.save(g)
	}
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) holds(tokens *Tokens, want string) {
	s.Helper()
	got, err := tokens.Token(s.Context())
	if err != nil {
		got = "error: " + err.Error()
	}
	if got != want && (want == "" || !strings.Contains(got, want) || err == nil) {
		s.Errorf("got %q, want %q", got, want)
	}
}

func TestTheResourceMayBeAParentOfTheURL(t *testing.T) {
	for resource, fits := range map[string]bool{"/mcp": true, "/mcp/": true, "": true, "/mc": false, "/mcp/other": false} {
		s := newSite(t)
		s.resource, s.account.Server.OAuth.Params = resource, "access_type=offline"
		lapses, err := s.logIn("code=1")
		switch {
		case !fits && (err == nil || !strings.Contains(err.Error(), s.url+resource)):
			t.Errorf("%q gave %v", resource, err)
		case fits && (err != nil || !lapses.IsZero() || s.page.Get("resource") != s.url+resource || s.page.Get("access_type") != "offline"):
			t.Errorf("%q gave %v, and the page %v", resource, err, s.page)
		}
	}
}

func TestAProvidersErrorCountsOnlyFromThatProvider(t *testing.T) {
	s := newSite(t)
	s.token = func(url.Values) (int, string) { panic("a code was redeemed") }
	for issuer, isShown := range map[string]bool{s.url: true, "https://other.invalid": false} {
		if _, err := s.logIn("error=call-us-now&iss=" + issuer); err == nil || strings.Contains(err.Error(), "call-us-now") != isShown {
			t.Errorf("from %s: %v", issuer, err)
		}
	}
}

func TestALoginWithNoRefreshTokenSaysWhenItLapses(t *testing.T) {
	s := newSite(t)
	s.token = func(url.Values) (int, string) { return http.StatusOK, `{"access_token":"a","expires_in":3600}` }
	if lapses, err := s.logIn("code=1"); err != nil || !lapses.After(time.Now()) {
		t.Errorf("got %v, %v", lapses, err)
	}
}

func TestASecretGoesOnlyToANamedIssuer(t *testing.T) {
	s := newSite(t)
	s.account.Server.OAuth = policy.OAuth{ClientID: "c", ClientSecret: "secret", ClientCredentials: true}
	s.holds(For(s.account, false), `needs "issuer"`)
	s.account.Server.OAuth.Issuer = s.url
	s.holds(For(s.account, false), "first")
}

func TestOnlyTheGateItselfGetsTheSharedLoginOfAPersonalServer(t *testing.T) {
	s := newSite(t)
	s.account.Server.OAuth.PerPerson = true
	if _, err := s.logIn("code=1"); err != nil {
		t.Fatal(err)
	}
	ann := s.account
	ann.Person = "ann"
	s.holds(For(s.account, false), "acts for nobody")
	s.holds(For(ann, false), "ann must run")
	s.holds(For(ann, true), "first")
}

func TestARenewalDoesNotUndoALogout(t *testing.T) {
	s := newSite(t)
	s.due(time.Hour)
	s.gives("second", 3600)
	renewed := s.token
	s.token = func(form url.Values) (int, string) {
		if was, err := s.account.Logout(); !was || err != nil {
			t.Error(was, err)
		}
		return renewed(form)
	}
	s.holds(For(s.account, false), "")
	s.holds(For(s.account, false), "")
}

func TestATokenIsRenewedWhenItIsDueOrRefused(t *testing.T) {
	s := newSite(t)
	s.due(time.Hour)
	s.gives("second", 3600)
	tokens := For(s.account, false)
	s.holds(tokens, "second")
	s.gives("third", 3600)
	tokens.Refused("first")
	s.holds(tokens, "second")
	tokens.Refused("second")
	s.holds(tokens, "third")
	s.holds(For(s.account, false), "third")
}

func TestAFailedEarlyRenewalLeavesAGoodTokenInUse(t *testing.T) {
	for expires, want := range map[time.Duration]string{time.Hour: "first", -time.Second: "status 503"} {
		s := newSite(t)
		s.due(expires)
		s.token = func(url.Values) (int, string) { return http.StatusServiceUnavailable, "{}" }
		tokens := For(s.account, false)
		s.holds(tokens, want)
		s.holds(tokens, want)
		tokens.Refused("first")
		s.holds(tokens, "status 503")
	}
}

func TestAResourceOnAnotherHostCoversNothing(t *testing.T) {
	server := &url.URL{Scheme: "https", Host: "a.example", Path: "/mcp"}
	for host, want := range map[string]bool{"A.example": true, "b.example": false} {
		if covers(&url.URL{Scheme: "https", Host: host}, server) != want {
			t.Errorf("%s: want %t", host, want)
		}
	}
}

func TestALoginStoredForAnotherServerIsNotUsed(t *testing.T) {
	s := newSite(t)
	if _, err := s.account.change(func(g *grant, _ core.Time) bool {
		g.URL, g.Access = "https://other.invalid", "theirs"
		return true
	}); err != nil {
		t.Fatal(err)
	}
	s.holds(For(s.account, false), "unreadable")
}

func TestAGateThatWaitsForAnothersRenewalUsesItsToken(t *testing.T) {
	s := newSite(t)
	s.due(time.Hour)
	s.token = func(url.Values) (int, string) {
		t.Error("the refresh token was spent twice")
		return http.StatusBadRequest, "{}"
	}
	other := func(edit func(g *grant)) {
		if _, err := s.account.change(func(g *grant, _ core.Time) bool { edit(g); return true }); err != nil {
			t.Error(err)
		}
	}
	other(func(g *grant) { g.Renewing = math.MaxInt64 })
	// If this comes before the wait, the token is simply found.
	renewal := time.AfterFunc(100*time.Millisecond, func() {
		other(func(g *grant) { g.Access, g.Renewing, g.Renew = "second", 0, time.Now().Add(time.Hour) })
	})
	defer renewal.Stop()
	s.holds(For(s.account, false), "second")
}
