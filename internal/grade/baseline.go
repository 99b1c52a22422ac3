package grade

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/interlock-gate/interlock/internal/value"
)

// Baseline counts the accepted violations, by fingerprint. Each excuses one write.
type Baseline map[string]int

// fingerprint identifies a violation for a baseline. It leaves out the file and every position, so that it survives
// moved files, added runs and added calls.
func fingerprint(run string, w *Write) string {
	parts := []string{run, string(w.Tool), string(w.Record), string(w.ID), string(w.Verdict)}
	return hex.EncodeToString(digest("", norm.NFC.Bytes(value.Of(parts)))[:12])
}

// LoadBaseline reads the saved output of `interlock grade --json`.
func LoadBaseline(path string) (Baseline, error) {
	const hint = "a baseline is the output of `interlock grade --json`"
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, hint)
	}
	defer f.Close()
	b := Baseline{}
	d := jsontext.NewDecoder(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	for n := 1; ; n++ {
		var w struct {
			Verdict     Verdict `json:"verdict"`
			Fingerprint string  `json:"fingerprint"`
		}
		if d.PeekKind() == '[' {
			return nil, fmt.Errorf("%s holds an array; %s, one object a line", path, hint)
		}
		switch err := json.UnmarshalDecode(d, &w); {
		case errors.Is(err, io.EOF):
			return b, nil
		case err != nil:
			return nil, fmt.Errorf("%s: entry %d: %w; %s", path, n, err, hint)
		case w.Verdict == "" || w.Verdict.violation() && w.Fingerprint == "":
			return nil, fmt.Errorf(`%s: entry %d lacks its "verdict" or "fingerprint"; %s`, path, n, hint)
		case w.Fingerprint != "":
			b[w.Fingerprint]++
		}
	}
}

func (b Baseline) take(fingerprint string) bool {
	known := b[fingerprint] > 0
	if known {
		b[fingerprint]--
	}
	return known
}
