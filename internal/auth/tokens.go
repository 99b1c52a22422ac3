// Package auth says who holds a bearer token: one that the gate made, or a JWT from an OpenID Connect provider.
// Package httpapi asks it about each request. The gate's own tokens are stored beside the ledger, so that all nodes
// know them.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Holder is whom a token stands for. An agent calls tools and an operator acts
// on the ledger; neither can do what the other does.
type Holder struct {
	Name core.Principal `json:"name"`
	// Person is whom an agent acts for.
	Person   core.Principal `json:"for,omitzero"`
	Operator bool           `json:"operator"`
	// Claims are those of a JWT, as JSON.
	Claims string `json:"-"`
}

// Token is what can be known of a token without its secret.
type Token struct {
	ID      string `json:"id"`
	Holder  `json:",embed"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

type stored struct {
	Token `json:",embed"`
	Hash  string `json:"hash"`
}

// The tokens lie beside the ledger, under a name that no call has, so that every
// node sees them.
const registry = 0

// prefix marks the gate's tokens, which package handle keeps out of the ledger.
const prefix = "ilk_"

// A plain hash will do, since a token has 130 random bits.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func load(tx *trace.Tx) (tokens []stored, err error) {
	if data := tx.Get(registry); data != nil {
		err = json.Unmarshal(data, &tokens)
	}
	return tokens, err
}

func now(tx *trace.Tx) time.Time { return time.UnixMilli(int64(tx.Wall())).UTC() }

// change edits the tokens, and records the act on the token that edit returns, if it returns one.
func change(ledger *trace.Ledger, op core.Op, by core.Principal, edit func([]stored, time.Time) ([]stored, Token)) error {
	var fault error
	err := ledger.Update(func(tx *trace.Tx) {
		var tokens []stored
		tokens, fault = load(tx)
		if fault != nil {
			return
		}
		tokens, t := edit(tokens, now(tx))
		if t.ID == "" {
			fault = ErrNoToken
			return
		}
		tx.Put(registry, math.MaxInt64, value.Of(tokens))
		tx.Step(core.Command{
			Op: op, By: by, Origin: core.Origin{Principal: t.Name, Person: t.Person},
		}, trace.Detail{Token: t.ID, Contents: trace.Contents{Note: t.describe()}})
	})
	return errors.Join(err, fault, ledger.Sync())
}

func (t Token) describe() string {
	text := "an agent's token"
	if t.Operator {
		text = "an operator's token"
	}
	if !t.Expires.IsZero() {
		text += ", until " + t.Expires.Format(time.RFC3339)
	}
	return text
}

// Create makes a token and returns its secret, of which only a hash is kept.
func Create(ledger *trace.Ledger, by core.Principal, holder Holder, life time.Duration) (string, error) {
	secret := prefix + rand.Text()
	return secret, change(ledger, core.OpCreateToken, by, func(tokens []stored, now time.Time) ([]stored, Token) {
		t := Token{ID: hash(secret)[:12], Holder: holder, Created: now}
		if life > 0 {
			t.Expires = now.Add(life)
		}
		return append(tokens, stored{t, hash(secret)}), t
	})
}

// ErrNoToken reports an id that no token has.
var ErrNoToken = errors.New("no token has that id; `interlock token list` shows them")

// Revoke removes the token with an id, or with a secret that has leaked. It
// returns once no node takes the token any more.
func Revoke(ledger *trace.Ledger, by core.Principal, id string) error {
	err := change(ledger, core.OpRevokeToken, by, func(tokens []stored, _ time.Time) (_ []stored, revoked Token) {
		tokens = slices.DeleteFunc(tokens, func(t stored) bool {
			meant := t.ID == id || t.Hash == hash(id)
			if meant {
				revoked = t.Token
			}
			return meant
		})
		return tokens, revoked
	})
	if err == nil {
		time.Sleep(lease)
	}
	return err
}

// List returns the tokens, the oldest first.
func List(ledger *trace.Ledger) (tokens []Token, err error) {
	all, _, err := look(ledger)
	for _, t := range all {
		tokens = append(tokens, t.Token)
	}
	return tokens, err
}

func look(ledger *trace.Ledger) (tokens []stored, at time.Time, err error) {
	var fault error
	err = ledger.View(func(tx *trace.Tx) {
		at = now(tx)
		tokens, fault = load(tx)
	})
	return tokens, at, errors.Join(err, fault)
}
