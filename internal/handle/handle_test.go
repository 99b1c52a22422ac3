package handle_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
)

func key(secret string) handle.MAC {
	return func(purpose string, data []byte) []byte {
		h := hmac.New(sha256.New, []byte(secret+purpose))
		h.Write(data)
		return h.Sum(nil)
	}
}

func TestATokenOpensOnlyAsItWasMade(t *testing.T) {
	for _, h := range []core.Handle{{Call: 1, Index: 1}, {Call: 128, Index: 10_000}, {Call: 1<<35 - 1, Index: 1<<21 - 1}} {
		token := key("a").Token(h)
		if got, ok := key("a").Open(token); !ok || got != h || len(token) > 32 {
			t.Errorf("%v became %q, then %v", h, token, got)
		}
		if _, ok := key("b").Open(token); ok {
			t.Error("another key opens it")
		}
		altered := []string{token + "a", token[:len(token)-1], strings.ToUpper(token), token[3:], token + "\n", strings.Repeat(token, 3)}
		for i := range token {
			for _, c := range "abcdefghijklmnopqrstuvwxyz234567" {
				altered = append(altered, token[:i]+string(c)+token[i+1:])
			}
		}
		for _, other := range altered {
			if _, ok := key("a").Open(other); ok && other != token {
				t.Errorf("%q passes for %q", other, token)
			}
		}
		if scrubbed := handle.Scrub("see " + token + "."); strings.Contains(scrubbed, token[3:]) {
			t.Errorf("scrubbed to %q", scrubbed)
		}
	}
}

func FuzzHandle(f *testing.F) {
	f.Add(key("a").Token(core.Handle{Call: 17, Index: 2}))
	f.Add("/srv/dev_productionconfiguration.txt")
	f.Add("ev_\xff" + strings.Repeat("é", 300))
	f.Fuzz(func(t *testing.T, text string) {
		if h, ok := key("a").Open(text); ok && key("a").Token(h) != text {
			t.Errorf("%q is a second spelling of %v", text, h)
		}
		label := handle.Label(text)
		if !utf8.ValidString(label) || len(label) > 600 || label == handle.Label(text+"x") ||
			label != text && label == handle.Label(label) {
			t.Errorf("%q is labelled %q", text, label)
		}
	})
}
