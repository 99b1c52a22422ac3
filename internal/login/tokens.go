package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// recheck is how long a copy of a stored login is used, and so how long a logout or a new login takes to reach a gate.
const recheck = 5 * time.Second

// Tokens gives an account's access token to a connection. It is safe for concurrent use.
type Tokens struct {
	account Account
	// denied, if set, is why the connection may have no token at all.
	denied error

	mu       sync.Mutex
	grant    grant
	loaded   time.Time
	refused  string
	failure  error
	failedAt time.Time
}

// For returns the tokens of a connection whose agent acts for a person, or for nobody.
// If the server is not per_person, or with shared, it is the login that all share.
func For(a Account, shared bool) *Tokens {
	t := &Tokens{account: a}
	if shared || !a.Server.OAuth.PerPerson {
		t.account.Person = ""
	} else if a.Person == "" {
		t.denied = errors.New("it takes each person's own login, and this agent acts for nobody")
	}
	return t
}

// Advice says how a person gets a new login.
func (t *Tokens) Advice() string {
	a := t.account
	switch {
	case a.Server.OAuth.ClientCredentials:
		return "an operator must check the client's credentials and scopes"
	case a.Person != "":
		return fmt.Sprintf("%s must run `interlock login %s`", value.Word(a.Person), value.Word(a.Server.Name))
	}
	return fmt.Sprintf("an operator must run `interlock login %s`", value.Word(a.Server.Name))
}

// Refused has a token renewed before its next use.
func (t *Tokens) Refused(token string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if token == t.grant.Access {
		t.refused, t.loaded = token, time.Time{}
	}
}

// Token returns the access token, or "" if there is no login and none is required.
func (t *Tokens) Token(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	asClient := t.account.Server.OAuth.ClientCredentials
	switch fresh := time.Since(t.loaded) < recheck; {
	case t.denied != nil:
		return "", t.denied
	case t.grant.Access == "" && fresh, t.grant.Access != "" && t.grant.usable(t.refused) && (fresh || asClient):
		return t.grant.Access, nil
	case time.Since(t.failedAt) < time.Second: // those who queued behind a failure share it
		return t.despiteFailure()
	}
	// A provider may spend a refresh token once, so a renewal outlives the call that began it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*patience)
	defer cancel()
	var g grant
	var err error
	if asClient {
		g, err = t.account.asClient(ctx)
	} else {
		g, err = t.account.current(ctx, t.refused)
	}
	if !asClient && err == nil && g.Access == "" && t.account.Person != "" {
		return "", fmt.Errorf("there is no login; %s", t.Advice())
	}
	if err != nil {
		t.failure = fmt.Errorf("its login failed (%w); if that goes on, %s", err, t.Advice())
		t.failedAt = time.Now()
		if !asClient { // what is stored now counts, as after a logout
			t.grant = g
		}
		return t.despiteFailure()
	}
	t.grant, t.loaded, t.refused = g, time.Now(), ""
	return g.Access, nil
}

// despiteFailure returns the token that could not be renewed early, while that is still good.
func (t *Tokens) despiteFailure() (string, error) {
	if t.grant.Access != t.refused && time.Now().Before(t.grant.Expires) {
		return t.grant.Access, nil
	}
	return "", t.failure
}

// current returns the stored grant, renewed if need be. Only one process renews
// it, since a provider may end a login whose refresh token is used twice.
func (a Account) current(ctx context.Context, refused string) (g grant, err error) {
	if a.Ledger == nil {
		return g, nil
	}
	var fault error
	if err := a.Ledger.View(func(tx *trace.Tx) { g, fault = a.load(tx) }); err != nil || fault != nil {
		return g, cmp.Or(err, fault)
	}
	if g.Access == "" || g.Refresh == "" || g.usable(refused) {
		return g, nil
	}

	// Wait until another process has renewed the grant, or it is this one's turn to.
	stale, myTurn := g.Access, false
	err = trace.Await(ctx, func() (over bool, err error) {
		g, err = a.change(func(g *grant, now core.Time) bool {
			myTurn = g.Access == stale && g.Renewing <= now
			if myTurn {
				g.Renewing = now + core.Time(2*patience.Milliseconds())
			}
			return myTurn
		})
		return myTurn || g.Access != stale || g.Refresh == "", err
	})
	if err == nil && myTurn {
		return a.renew(ctx, g)
	}
	return g, err
}

// renew spends the refresh token, and stores the new tokens.
func (a Account) renew(ctx context.Context, old grant) (grant, error) {
	// This Config, unlike oauth2's own, can name the resource.
	config := clientcredentials.Config{
		ClientID: old.ClientID, ClientSecret: old.ClientSecret, TokenURL: old.TokenURL, AuthStyle: old.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.Refresh}, "resource": {old.Resource}},
	}
	token, failure := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	g, err := a.change(func(g *grant, _ core.Time) bool {
		if g.Access != old.Access { // there has been a new login, or a logout
			return false
		}
		g.Renewing = 0
		if failure == nil {
			g.take(token)
		}
		return true
	})
	return g, cmp.Or(a.withoutSecrets(failure), err)
}
