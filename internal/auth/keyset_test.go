package auth

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
)

func TestTheCopyOfTheKeysFollowsTheProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		published, fetches := "a b", 0
		s := &keySet{log: slog.New(slog.NewTextHandler(&log, nil)), fetch: func() (keys []jose.JSONWebKey, err error) {
			fetches++
			if published == "down" {
				return nil, errors.New("status 502")
			}
			for id := range strings.FieldsSeq(published) {
				keys = append(keys, jose.JSONWebKey{KeyID: id, Key: id})
			}
			return keys, nil
		}}
		for i, step := range []struct {
			after               time.Duration
			published, id, want string
			fetches             int
		}{
			{0, "a b", "a", "[a]", 1}, {0, "a b", "", "[a b]", 1},
			{fetchPause - 1, "a c", "c", "[]", 1}, {1, "a c", "c", "[c]", 2}, // an unknown key costs one fetch in a pause
			{keysLast - 1, "c", "a", "[a]", 2}, {1, "c", "a", "[]", 3}, // a withdrawn key stops working
			{keysLast, "down", "c", "[c]", 4}, {0, "down", "d", "outage", 4},
			{keysLinger - keysLast - 1, "down", "c", "[c]", 5}, {1, "down", "c", "outage", 5},
			{fetchPause, "c", "c", "[c]", 6},
		} {
			time.Sleep(step.after)
			published = step.published
			keys, err := s.find(step.id)
			synctest.Wait() // for a fetch that nobody waits for
			got := fmt.Sprint(keys)
			if errors.Is(err, ErrProvider) {
				got = "outage"
			}
			if got != step.want || fetches != step.fetches {
				t.Errorf("step %d: got %s after %d fetches", i, got, fetches)
			}
		}
		if n := strings.Count(log.String(), "status 502"); n != 2 {
			t.Errorf("two fetches failed, and the log has %d", n)
		}
	})
}

func TestOnlyPublicSigningKeysAreTaken(t *testing.T) {
	const key = `"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, `{"keys":[{"kty":"new"},{"kty":"oct","k":"AAAA"},{"use":"enc",` + key + `},{` + key + `}]}`, "1 false"},
		{200, `{"keys":[]}`, "0 false"}, {200, `{}`, "0 true"}, {200, `{"keys":[]`, "0 true"}, {500, `{"keys":[]}`, "0 true"},
	} {
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		keys, err := fetchKeys(provider.URL)
		provider.Close()
		if fmt.Sprint(len(keys), err != nil) != c.want {
			t.Errorf("%d %s: got %d keys, %v", c.status, c.body, len(keys), err)
		}
	}
}
