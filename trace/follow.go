package trace

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"fmt"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// follow passes on the lines of each commit after the cursor.
func (s *source) follow(at *cursor, visit func(first int64, lines []byte) error) error {
	commits, err := s.store.Since(at.Tree.Size)
	if err != nil {
		return err
	}
	return s.followFrom(at, commits, 0, visit)
}

// followFrom starts with a page that was read at the cursor, and ends at the
// goal, or without one at the head. It does not chase the head, or writers that
// are faster than this reader could keep it from ever finishing.
func (s *source) followFrom(at *cursor, commits []store.Commit, goal int64, visit func(first int64, lines []byte) error) (err error) {
	for {
		more := store.IsFull(commits)
		if more && goal == 0 {
			goal, err = s.store.Head()
			if err != nil {
				return err
			}
		}
		if err := s.followPage(at, commits, goal, visit); err != nil {
			return s.blame(err, at)
		}
		if !more || at.Tree.Size >= goal {
			return nil
		}
		commits, err = s.store.Since(at.Tree.Size)
		if err != nil {
			return err
		}
	}
}

// followPage checks each commit of a page against the tree and its seal, and passes it on. Without the keys it
// cannot check the seals.
func (s *source) followPage(at *cursor, commits []store.Commit, goal int64, visit func(first int64, lines []byte) error) error {
	if at.Tree.Size > 0 {
		if len(commits) == 0 || commits[0].Size != at.Tree.Size || !bytes.Equal(commits[0].Seal, at.Seal) {
			return errGone(at.Tree.Size)
		}
		commits = commits[1:]
	}
	for _, c := range commits {
		if at.Tree.Size == goal && goal != 0 {
			break
		}
		next := at.clone()
		for text := range bytes.Lines(c.Lines) {
			if !isCheckpoint(text) && next.add(bytes.TrimSuffix(text, []byte("\n"))) != nil {
				return errEdited(at.Tree.Size)
			}
		}
		next.Seal = c.Seal
		if next.Tree.Size != c.Size {
			return errEdited(at.Tree.Size)
		}
		if sealed, err := s.isSealed(&next); err != nil || !sealed {
			return cmp.Or(err, errEdited(at.Tree.Size))
		}
		if err := visit(at.Tree.Size+1, c.Lines); err != nil {
			return err
		}
		*at = next
	}
	return nil
}

func (s *source) isSealed(at *cursor) (bool, error) {
	k, err := s.keyInForce(at.Key)
	if k == nil {
		return err == nil, err
	}
	return hmac.Equal(k.seal(&at.Tree), at.Seal), nil
}

// keyInForce returns the key with a public half. It returns neither a key nor an error to a reader that goes on without keys.
func (s *source) keyInForce(public string) (*key, error) {
	if s.keys == nil {
		return nil, nil
	}
	k, err := s.keys.find(public)
	if err != nil && s.lenient {
		s.keys, s.keyErr = nil, err
		return nil, nil
	}
	return k, err
}

// A breach says that the store does not go on from a cursor: that commit is gone, or what follows was archived.
type breach struct{ error }

func (b breach) Unwrap() error { return b.error }

func errEdited(after int64) error {
	return fmt.Errorf("the events after %d are not those that the gate wrote: the ledger is damaged or was edited", after)
}

func errGone(seq int64) error {
	return breach{fmt.Errorf("event %d is gone: the ledger was cut or replaced", seq)}
}

// eachStep decodes a commit's lines into steps. first is the number of the first event.
func eachStep(first int64, lines []byte, visit func(Step) error) error {
	steps := assembler{visit: visit}
	for text := range bytes.Lines(lines) {
		if isCheckpoint(text) {
			continue
		}
		if err := steps.read(bytes.TrimSuffix(text, []byte("\n")), first); err != nil {
			return err
		}
		first++
	}
	return steps.flush()
}
