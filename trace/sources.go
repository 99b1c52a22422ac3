package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Each decision names the policy that made it, by the digest of its source. A source is stored once and for good, so
// that an export has it however much has been archived, and a gate that starts every day adds no copy.

// PutSource stores a policy's source, which is compact JSON, and returns the digest that a step has in Under.
func (tx *Tx) PutSource(source jsontext.Value) (under string) {
	under = digestOfSource(source)
	if tx.Source(under) == nil {
		tx.stored = true
		tx.put(sourceName(under), math.MaxInt64, nil, source, nil)
	}
	return under
}

// Source returns what PutSource stored, or nil.
func (tx *Tx) Source(under string) jsontext.Value {
	source, err := tx.ledger.sourceOf(under)
	tx.note(err)
	return source
}

func (s *source) sourceOf(under string) (jsontext.Value, error) {
	sealed, err := s.store.Get(sourceName(under))
	if sealed == nil {
		return nil, err
	}
	source, err := s.unseal(sourceName(under), sealed, nil)
	if err != nil || digestOfSource(source) != under {
		return nil, err
	}
	return source, nil
}

func digestOfSource(source []byte) string {
	sum := sha256.Sum256(source)
	return hex.EncodeToString(sum[:])
}

func sourceName(under string) int64 {
	const digits = 14
	start, _ := strconv.ParseInt(under[:min(len(under), digits)], 16, 64) // what is no digest names no source
	return sourcesFrom + start
}
