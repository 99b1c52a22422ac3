// Package login gets and keeps the gate's OAuth tokens for MCP servers. `interlock login` obtains them, and package
// upstream sends them. They lie beside the ledger, encrypted, so that all gates on it share one login.
package login

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Account is one login to a server.
type Account struct {
	// Ledger may be nil for Tokens, which then finds no stored login.
	Ledger *trace.Ledger
	// Server has its variables expanded.
	Server policy.Server
	// Person is empty for the login that all share.
	Person core.Principal
}

// grant is a login as it is stored. The zero grant is none.
type grant struct {
	// URL and Person say whose it is, since a blob's name is only a short digest of them.
	URL    string         `json:"url"`
	Person core.Principal `json:"person,omitzero"`

	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitzero"`
	Resource     string           `json:"resource"`

	Access  string `json:"access"`
	Refresh string `json:"refresh,omitzero"`
	// Renew is when the access token is about to expire, or zero if that is not known.
	Renew   time.Time `json:"renew,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// Renewing is until when one process has the sole right to use the refresh token.
	Renewing core.Time `json:"renewing,omitzero"`
}

func (g *grant) take(t *oauth2.Token) {
	g.Access = t.AccessToken
	g.Refresh = cmp.Or(t.RefreshToken, g.Refresh)
	g.Renew, g.Expires = time.Time{}, t.Expiry
	g.Renewing = 0
	if !t.Expiry.IsZero() {
		g.Renew = t.Expiry.Add(-min(time.Minute, time.Until(t.Expiry)/2))
	}
}

func (g *grant) usable(refused string) bool {
	return g.Access != refused && (g.Renew.IsZero() || time.Now().Before(g.Renew))
}

// name lies in the upper half of the blobs' names, which no call reaches. It is stored format.
func (a Account) name() uint64 {
	return 1<<47 | binary.BigEndian.Uint64(a.Ledger.MAC("login", value.Of([]string{a.Server.URL, string(a.Person)})))>>17
}

func (a Account) load(tx *trace.Tx) (g grant, err error) {
	data := tx.Get(a.name())
	if len(data) == 0 {
		return g, nil
	}
	if json.Unmarshal(data, &g) != nil || g.URL != a.Server.URL || g.Person != a.Person {
		return grant{}, errors.New("the stored login is unreadable")
	}
	return g, nil
}

// change stores what edit makes of the grant, if it returns true.
func (a Account) change(edit func(g *grant, now core.Time) bool) (g grant, err error) {
	var fault error
	err = a.Ledger.Update(func(tx *trace.Tx) {
		g, fault = a.load(tx)
		if fault == nil && edit(&g, tx.Now()) {
			tx.Put(a.name(), math.MaxInt64, value.Of(g))
		}
	})
	return g, cmp.Or(err, fault, a.Ledger.Sync())
}

func (a Account) save(g grant) error {
	g.URL, g.Person = a.Server.URL, a.Person
	return cmp.Or(a.Ledger.Update(func(tx *trace.Tx) { tx.Put(a.name(), math.MaxInt64, value.Of(g)) }), a.Ledger.Sync())
}

// Logout forgets the login, and reports whether there was one. It tells the provider nothing.
func (a Account) Logout() (was bool, err error) {
	err = a.Ledger.Update(func(tx *trace.Tx) {
		was = len(tx.Get(a.name())) > 0
		tx.Put(a.name(), tx.Now(), nil)
	})
	return was, cmp.Or(err, a.Ledger.Sync())
}
