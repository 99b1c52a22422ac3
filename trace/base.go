package trace

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/bits"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
)

// baseLine stands for the archived events, at the start of an export. The
// "archived" event has its digest, so every later checkpoint signs it.
type baseLine struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	Tree   tree   `json:"tree"`
	// Rotations are those of the archived events, in order.
	Rotations []string  `json:"rotations,omitempty"`
	Ahead     core.Span `json:"ahead,omitzero"`
	State     core.View `json:"state"`
	// News is what the live calls in State have seen, once for them all.
	News core.News `json:"news,omitzero"`
}

func (b *baseLine) resume() *core.State {
	return core.Resume(core.Snapshot{View: b.State, News: b.News})
}

func isBase(text []byte) bool { return bytes.HasPrefix(text, []byte(`{"kind":"base",`)) }

// A base is where the events of a store or an export begin.
type base struct {
	cursor
	line baseLine
	text []byte // nil if nothing is archived
	// keys are the public keys that have been in force.
	keys []string
}

func (b *base) digest() string { return fmt.Sprintf("%x", sha256.Sum256(b.text)) }

// parseBase follows the rotations from the ledger's first key. Nothing yet vouches for the rest.
func parseBase(text []byte, firstKey string) (*base, error) {
	b := &base{text: bytes.Clone(text), keys: []string{firstKey}, cursor: cursor{Key: firstKey}}
	err := json.Unmarshal(b.text, &b.line, json.RejectUnknownMembers(true))
	if t := b.line.Tree; err != nil || t.Size < 1 || len(t.Peaks) != bits.OnesCount64(uint64(t.Size)) {
		return nil, cmp.Or(checkLineFormat(text), errors.New("the base is unreadable"))
	}
	if err := checkFormat(b.line.Format); err != nil {
		return nil, err
	}
	for _, rotation := range b.line.Rotations {
		b.Key, err = openRotation(rotation, b.Key, nil)
		if err != nil {
			return nil, fmt.Errorf("the base names a new key, but %w", err)
		}
		b.keys = append(b.keys, b.Key)
	}
	b.Tree = b.line.Tree
	return b, nil
}

// In the store a base is its MAC, its commit's seal and its line. It is not
// encrypted, so that it can be exported when the key is lost.
const macSize, sealSize = sha256.Size, 16

func (b *base) encode(k *key) []byte {
	body := append(bytes.Clone(b.Seal), b.text...)
	return append(k.mac("base", body), body...)
}

// base returns the store's base, which without an archive is the empty ledger.
func (s *source) base() (*base, error) {
	stored, err := s.store.Get(baseName)
	if stored == nil {
		return &base{cursor: cursor{Key: s.public}}, err
	}
	damaged := errors.New("what stands for the archived events is damaged or was edited")
	if len(stored) < macSize+sealSize {
		return nil, damaged
	}
	b, err := parseBase(stored[macSize+sealSize:], s.public)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", damaged, err)
	}
	b.Seal = stored[macSize : macSize+sealSize]
	k, err := s.keyInForce(b.Key)
	if k != nil && !hmac.Equal(k.mac("base", stored[macSize:]), stored[:macSize]) {
		err = damaged
	}
	return b, err
}
