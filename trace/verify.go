package trace

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/interlock-gate/interlock/core"
)

// Audit says how to check an export.
type Audit struct {
	// Key is the ledger's first public key.
	Key string
	// Checkpoint, if not nil, is a checkpoint line that was stored elsewhere. The export must extend it.
	Checkpoint []byte
	// Visit, if not nil, gets each step in order, before the checkpoint that covers it has been seen.
	Visit func(Step) error
	// Archive, if not empty, is the folder of the archived segments. They are then checked too, from event 1.
	Archive string
	// Base, if not nil, is called before the first step of an archived ledger.
	// It gets the number of events that are passed over, and the state after them.
	Base func(events int64, state core.View)
}

// verification is an audit under way.
type verification struct {
	Audit
	at     cursor
	keys   []string // those that have been in force
	signed int64
	steps  assembler

	kept checkpointLine
	// extends says whether the ledger agrees with a root of the kept checkpoint's size. It is nil until that can be told.
	extends func(root tlog.Hash) bool
	// unvouched is the digest of the base, until an event has it.
	unvouched string
}

// Verify checks an export in flat memory, and returns the number of its events. Every event must be signed by a checkpoint.
func (a Audit) Verify(export io.Reader) (events int64, err error) {
	key := strings.TrimSpace(a.Key)
	if _, err := note.NewVerifier(key); err != nil {
		return 0, fmt.Errorf("the public key is unreadable: %w", err)
	}
	v := &verification{Audit: a, at: cursor{Key: key}, keys: []string{key}, signed: -1, steps: assembler{visit: a.Visit}}
	if a.Checkpoint != nil {
		v.kept, err = parseCheckpoint(a.Checkpoint)
		if err != nil {
			return 0, unread{fmt.Errorf("the kept checkpoint: %w", err)}
		}
	}
	v.noteRoot()
	first := true
	err = eachLine(export, func(text []byte) error {
		defer func() { first = false }()
		if first && isBase(text) {
			return v.base(text)
		}
		return v.line(text)
	})
	if err == nil {
		err = v.end()
	}
	return v.at.Tree.Size, err
}

// line takes one line of an export: an event, a checkpoint or a proof.
func (v *verification) line(text []byte) error {
	if isCheckpoint(text) {
		return v.checkpoint(text)
	}
	if isProof(text) {
		return v.proof(text)
	}
	text, opened, err := closeLine(text)
	if err != nil {
		return fmt.Errorf("event %d: %w", v.at.Tree.Size+1, err)
	}
	if err := v.at.add(text); err != nil {
		return err
	}
	if v.at.Key != v.keys[len(v.keys)-1] {
		v.keys = append(v.keys, v.at.Key)
	}
	if isKind(text, core.Archived) && detailOf(text).Digest == v.unvouched {
		v.unvouched = ""
	}
	v.noteRoot()
	if v.Visit == nil {
		return nil
	}
	return v.steps.add(text, opened, v.at.Tree.Size)
}

func (v *verification) noteRoot() {
	if v.at.Tree.Size == v.kept.Size {
		own := v.at.Tree.root()
		v.extends = func(root tlog.Hash) bool { return root == own }
	}
}

// checkpoint checks that a checkpoint is signed, and covers exactly the events so far.
func (v *verification) checkpoint(text []byte) error {
	t := &v.at.Tree
	c, err := parseCheckpoint(text)
	var root tlog.Hash
	if err == nil {
		root, err = c.open(v.at.Key)
	}
	if err != nil {
		return fmt.Errorf("the checkpoint after event %d: %w", t.Size, err)
	}
	if c.Size != t.Size || root != t.root() {
		return fmt.Errorf("the events after %d are not those that the checkpoint at %d signed", max(v.signed, 0), c.Size)
	}
	v.signed = t.Size
	return nil
}

// proof takes a proof that leads from the kept checkpoint to here, unless the events themselves have shown more.
func (v *verification) proof(text []byte) error {
	var p proofLine
	if err := json.Unmarshal(text, &p, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("the proof is unreadable: %w", err)
	}
	if size, own := v.at.Tree.Size, v.at.Tree.root(); p.Size == v.kept.Size && v.extends == nil {
		v.extends = func(root tlog.Hash) bool { return tlog.CheckTree(p.Hashes, size, own, p.Size, root) == nil }
	}
	return nil
}

// base takes the line that stands for the archived events. With the segments at hand, it checks those in its place.
func (v *verification) base(text []byte) error {
	b, err := parseBase(text, v.at.Key)
	if err != nil {
		return err
	}
	v.unvouched = b.digest()
	if v.Archive != "" {
		return v.segments(b)
	}
	v.at, v.keys = b.cursor, b.keys
	v.noteRoot()
	if v.Base != nil {
		v.Base(b.Tree.Size, b.line.view())
	}
	return nil
}

// segments checks the archived events, which must lead to the base.
func (v *verification) segments(b *base) error {
	chain, err := findSegments(v.Archive, "", b.Tree.Size)
	if err != nil {
		return err
	}
	for _, f := range chain {
		err := f.eachLine(v.line)
		if err == nil && (v.at.Tree.Size != f.last || v.signed != f.last) {
			err = fmt.Errorf("it does not end with event %d and a checkpoint", f.last)
		}
		if err == nil && f.last == b.Tree.Size && v.at.Tree.root() != b.Tree.root() {
			err = errors.New("it does not lead to this ledger's base")
		}
		if err != nil {
			return fmt.Errorf("the segment %s: %w", f.path, err)
		}
	}
	return nil
}

// end checks that nothing is left unsigned.
func (v *verification) end() error {
	switch {
	case v.signed != v.at.Tree.Size:
		return fmt.Errorf("no checkpoint signs the events after %d", max(v.signed, 0))
	case v.unvouched != "":
		return errors.New("no event vouches for the base: it was edited, or the tail was cut")
	case v.Checkpoint != nil:
		if err := v.checkKept(); err != nil {
			return err
		}
	}
	return v.steps.flush()
}

// checkKept checks that the ledger extends the checkpoint that was kept elsewhere.
func (v *verification) checkKept() error {
	size := v.at.Tree.Size
	switch root, err := v.kept.open(v.keys...); {
	case errors.Is(err, errUnsigned) && v.kept.Size > size:
		return fmt.Errorf("the kept checkpoint: %w. It is another ledger's, or the tail was cut before a rotation", err)
	case err != nil:
		return fmt.Errorf("the kept checkpoint: %w", err)
	case v.kept.Size > size:
		return fmt.Errorf("the tail was cut: the kept checkpoint signed %d events and there are %d", v.kept.Size, size)
	case v.extends == nil:
		return errors.New(
			"the kept checkpoint lies among archived events: verify with the segments, or make the export for that checkpoint")
	case !v.extends(root):
		return fmt.Errorf("the first %d events are not those that the kept checkpoint signed", v.kept.Size)
	}
	return nil
}
