package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
)

// cursor is a place in the ledger, with all before it authenticated.
type cursor struct {
	Tree tree   `json:"tree"`
	Seal []byte `json:"seal"`
	// Key is the public key in force.
	Key string `json:"key,omitzero"`
}

func (c *cursor) clone() cursor {
	return cursor{tree{c.Tree.Size, slices.Clone(c.Tree.Peaks)}, c.Seal, c.Key}
}

// add moves past an event's line, which has no line end.
func (c *cursor) add(text []byte) error {
	if isKind(text, core.Rotated) {
		next, err := openRotation(detailOf(text).Rotation, c.Key, &c.Tree)
		if err != nil {
			return cmp.Or(checkLineFormat(text), fmt.Errorf("event %d changes the key, but %w", c.Tree.Size+1, err))
		}
		c.Key = next
	}
	c.Tree.add(text)
	return nil
}

// isKind tells an event's kind without decoding it. Only "seq" and "time" come before that.
func isKind(text []byte, kind core.Kind) bool {
	_, rest, _ := bytes.Cut(text[:min(len(text), 96)], []byte(`","kind":"`))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(name) == string(kind)
}

// seqOf returns an event's number without decoding its line, or zero.
func seqOf(text []byte) int64 {
	rest, _ := bytes.CutPrefix(text, []byte(`{"seq":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, _ := strconv.ParseInt(string(digits), 10, 64)
	return seq
}

// timeOf returns the time of a commit's events as they spell it, without decoding them. Such times sort as text.
func timeOf(lines []byte) string {
	_, rest, _ := bytes.Cut(lines, []byte(`"time":"`))
	when, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(when)
}

// detailOf returns the zero Detail for a line that is unreadable.
func detailOf(text []byte) (d Detail) {
	if json.Unmarshal(text, &d) != nil {
		return Detail{}
	}
	return d
}
