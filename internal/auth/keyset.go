package auth

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/interlock-gate/interlock/internal/value"
)

const (
	// keysLast is how long a copy of the provider's keys is believed, and so how long a withdrawn key works.
	keysLast = 30 * time.Second
	// keysLinger is how long the copy still serves while no new one can be had.
	keysLinger = 15 * time.Minute
	// fetchPause is the least time between two fetches, whatever tokens come.
	fetchPause = 5 * time.Second
)

// ErrProvider reports a JWT that cannot be checked, since the provider's keys cannot be had.
var ErrProvider = errors.New("the identity provider's keys cannot be fetched")

var providerClient = &http.Client{Timeout: 5 * time.Second}

// keySet is a copy of the provider's signing keys. The library's own never drops a key.
type keySet struct {
	fetch func() ([]jose.JSONWebKey, error)
	log   *slog.Logger

	mu             sync.Mutex
	keys           []jose.JSONWebKey
	fetched, tried time.Time
	failed         bool
	// fetching closes when the fetch that is under way ends.
	fetching chan struct{}
}

func discover(ctx context.Context, issuer string, log *slog.Logger) (*keySet, oauth2.Endpoint, error) {
	var metadata struct {
		Keys string `json:"jwks_uri"`
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, providerClient), issuer)
	if err != nil {
		return nil, oauth2.Endpoint{}, fmt.Errorf("cannot reach the OpenID Connect provider: %w", err)
	}
	err = provider.Claims(&metadata)
	return &keySet{log: log, fetch: func() ([]jose.JSONWebKey, error) { return fetchKeys(metadata.Keys) }}, provider.Endpoint(), err
}

// fetchKeys returns a provider's public keys for signatures.
func fetchKeys(url string) (keys []jose.JSONWebKey, err error) {
	response, err := providerClient.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var set struct {
		Keys []value.Raw `json:"keys"`
	}
	err = json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &set)
	if err != nil || response.StatusCode != http.StatusOK || set.Keys == nil {
		return nil, fmt.Errorf("%s gave status %d and no set of keys", url, response.StatusCode)
	}
	for _, raw := range set.Keys {
		var key jose.JSONWebKey // RFC 7517 has a key of an unknown type passed over
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// find returns the keys with an id, or all for a token that names none.
func (s *keySet) find(id string) ([]crypto.PublicKey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isWanting := s.matching(id) == nil || time.Since(s.fetched) >= keysLast
	if isWanting && s.fetching == nil && time.Since(s.tried) >= fetchPause {
		s.fetching = make(chan struct{})
		go s.refresh()
	}
	// Once the provider is known to be down, a known key does not wait for it again.
	if fetching := s.fetching; fetching != nil && isWanting && (!s.failed || s.matching(id) == nil || time.Since(s.fetched) >= keysLinger) {
		s.mu.Unlock()
		<-fetching
		s.mu.Lock()
	}
	found := s.matching(id)
	if s.failed && (found == nil || time.Since(s.fetched) >= keysLinger) {
		return nil, ErrProvider
	}
	return found, nil
}

func (s *keySet) refresh() {
	keys, err := s.fetch()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tried, s.failed = time.Now(), err != nil
	if s.failed {
		s.log.Error(ErrProvider.Error(), "error", err)
	} else {
		s.keys, s.fetched = keys, s.tried
	}
	close(s.fetching)
	s.fetching = nil
}

func (s *keySet) matching(id string) (found []crypto.PublicKey) {
	for _, key := range s.keys {
		if id == "" || key.KeyID == id {
			found = append(found, key.Key)
		}
	}
	return found
}
