package trace

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/interlock-gate/interlock/core"
)

// PrepareKey adds a key to the key file, for the next Rotate, and returns its
// public half. The file can then go to the other nodes before they need it.
func (l *Ledger) PrepareKey() (public string, err error) {
	err = l.Update(func(tx *Tx) { // under the write lock, so that two additions do not cross
		k, err := l.keys.add()
		tx.note(err)
		if err == nil {
			public = k.public
		}
	})
	return public, err
}

// Rotate puts the last key of the key file in force, or a new one if that is in
// force already. Its event is signed by the old key and the new.
func (l *Ledger) Rotate(by core.Principal, why string) (public string, prepared bool, err error) {
	err = l.Update(func(tx *Tx) {
		keys, err := l.keys.reload()
		old := tx.key()
		tx.note(err)
		if tx.err != nil {
			return
		}
		next := keys[len(keys)-1]
		prepared = next.public != old.public
		if !prepared {
			next, err = l.keys.add()
			if err != nil {
				tx.note(err)
				return
			}
		}
		tx.tick() // so that the rotation is the very next event
		before := l.replica.clone()
		for text := range bytes.Lines(tx.lines.Bytes()) {
			tx.note(before.add(text[:len(text)-1]))
		}
		signed, err := note.Sign(&note.Note{Text: rotationText(&before.Tree, old.signer.Name(), next.public)}, old.signer, next.signer)
		tx.note(err)
		tx.Step(core.Command{Op: core.OpRotate, By: by}, Detail{Contents: Contents{Note: why}, Rotation: string(signed)})
		public = next.public
	})
	return public, prepared, errors.Join(err, l.Sync())
}

func rotationText(before *tree, name, next string) string {
	return "rotation\n" + before.text(name) + next + "\n"
}

// openRotation returns the key that follows old. With a tree it also checks that the rotation was made for that place.
func openRotation(signed, old string, before *tree) (next string, err error) {
	unsigned := errors.New("it is not signed by both the old key and the new, for this place in the ledger")
	lines := strings.SplitN(signed, "\n", 6)
	if len(lines) < 6 || lines[0] != "rotation" {
		return "", unsigned
	}
	next = lines[4]
	from, oldErr := note.NewVerifier(old)
	to, nextErr := note.NewVerifier(next)
	if oldErr != nil || nextErr != nil {
		return "", unsigned
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(from, to))
	if err != nil || len(opened.Sigs) != 2 || before != nil && opened.Text != rotationText(before, from.Name(), next) {
		return "", unsigned
	}
	return next, nil
}
