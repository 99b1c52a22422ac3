package timed

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"testing/synctest"
)

// Only a test can have a bubble, so `make verify` runs this one with these flags.
var (
	seed      = flag.Uint64("seed", 1, "the seed of the histories")
	histories = flag.Int("histories", 30, "how many to play")
	out       = flag.String("counts", "", "a file for what they held")
)

func TestDeadlinesAreLinearizable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counts, err := Run(t.TempDir(), Policy, *seed, *histories)
		if err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(counts)
		t.Log(string(data))
		if err == nil && *out != "" {
			err = os.WriteFile(*out, data, 0o600)
		}
		err = errors.Join(err, counts.Shortfall())
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestAGateThatKeepsOtherTimesIsCaught(t *testing.T) {
	for right, wrong := range map[string]string{
		"ceiling: 2s":     "ceiling: 2001ms",
		"handle_ttl: 3s":  "handle_ttl: 3001ms",
		"acts_within: 4s": "acts_within: 2s",
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := Run(t.TempDir(), strings.Replace(Policy, right, wrong, 1), *seed, 500); !errors.Is(err, ErrIllegal) {
				t.Errorf("with %s: %v", wrong, err)
			}
		})
	}
}
