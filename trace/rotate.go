package trace

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/interlock-gate/interlock/core"
)

// preparedFor is how long a prepared key waits for its rotation. One that has lain in the file for longer may have been
// stolen with it.
const preparedFor = 24 * hour

// PrepareKey adds a key to the key file, for the next Rotate, and returns its
// public half. The file can then go to the other nodes before they need it.
func (l *Ledger) PrepareKey() (public string, err error) {
	err = l.Update(func(tx *Tx) { // under the write lock, so that two additions do not cross
		k, err := l.keys.add()
		tx.note(err)
		if err == nil {
			public, tx.stored = k.public, true
			tx.put(preparedName, int64(tx.now+preparedFor), nil, []byte(public), nil)
		}
	})
	return public, errors.Join(err, l.Sync())
}

// Rotate puts a new key in force, or the one that was just prepared. Its event is signed by the old key and the new.
func (l *Ledger) Rotate(by core.Principal, why string) (public string, prepared bool, err error) {
	err = l.Update(func(tx *Tx) { public, prepared = tx.rotate(by, why) })
	return public, prepared, errors.Join(err, l.Sync())
}

func (tx *Tx) rotate(by core.Principal, why string) (public string, prepared bool) {
	old := tx.key()
	next, prepared, err := tx.nextKey()
	tx.note(err)
	if tx.err != nil {
		return "", false
	}
	tx.tick() // so that the rotation is the very next event
	before := tx.ledger.replica.clone()
	for text := range bytes.Lines(tx.lines.Bytes()) {
		tx.note(before.add(text[:len(text)-1]))
	}
	signed, err := note.Sign(&note.Note{Text: rotationText(&before.Tree, old.signer.Name(), next.public)}, old.signer, next.signer)
	tx.note(errors.Join(err, tx.ledger.store.DeleteBlobs(preparedName, preparedName)))
	tx.Step(core.Command{Op: core.OpRotate, By: by}, Detail{Contents: Contents{Note: why}, Rotation: string(signed)})
	return next.public, prepared
}

// nextKey takes a key from the file only on the ledger's word that it was prepared. Any other may have been in force before.
func (tx *Tx) nextKey() (next *key, prepared bool, err error) {
	l := tx.ledger
	blobs, err := l.store.Blobs(preparedName, preparedName, 1)
	if err != nil {
		return nil, false, err
	}
	if len(blobs) == 0 || blobs[0].Expires <= int64(tx.now) {
		next, err = l.keys.add()
		return next, false, err
	}
	public, err := l.unseal(preparedName, blobs[0].Data, nil)
	if err == nil {
		next, err = l.keys.find(string(public))
	}
	return next, true, err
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
