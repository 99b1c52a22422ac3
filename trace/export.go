package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// Reader reads a ledger's history. It runs no rules and takes no lock, so it
// also opens a ledger that a replica would refuse, and leaves an older
// format as it is. It is not safe for
// concurrent use.
type Reader struct {
	*source
	next     cursor // where Steps goes on
	searched cursor // where Commits last ended
	begins   cursor // the base, as last read
}

// OpenReader opens a ledger that exists, at its first event.
func OpenReader(at Location) (*Reader, error) {
	s, err := at.open(existing)
	if err != nil {
		return nil, cannotOpen(err)
	}
	return &Reader{source: s}, nil
}

// PublicKey returns the ledger's first key, which verifies it through every rotation.
func (r *Reader) PublicKey() string { return r.public }

// start returns the place before the first event that is not archived.
func (r *Reader) start() (cursor, error) {
	archived, err := r.store.Archived()
	if err != nil {
		return cursor{}, err
	}
	if r.begins.Key == "" || r.begins.Tree.Size != archived {
		b, err := r.base()
		if err != nil {
			return cursor{}, err
		}
		r.begins = b.cursor
	}
	return r.begins.clone(), nil
}

// Steps hands over the steps that were committed since the last call.
func (r *Reader) Steps(visit func(Step) error) error {
	if r.keyErr != nil {
		return fmt.Errorf("cannot authenticate the ledger: %w", r.keyErr)
	}
	if r.next.Key == "" {
		var err error
		r.next, err = r.start()
		if err != nil {
			return err
		}
	}
	contents := r.newOpener(true)
	err := r.follow(&r.next, func(first int64, lines []byte) error { return Commit{first, lines, contents}.Steps(visit) })
	if err != nil {
		r.store.Reset()
	}
	return err
}

// Exporting says what goes in an export.
type Exporting struct {
	// Checkpoint may be nil, or one that the reader of the export has kept. If it is
	// older than the base, the export has the proof that the base extends it.
	Checkpoint []byte
	// NoContents leaves out the arguments, the notes, the names of records and the policies. Each line is then as it was signed.
	NoContents bool
	// Archive, if not empty, is the folder of the archived segments. Their events then take the place of the base.
	Archive string
}

// Export writes the base of an archived ledger, every other event, and a last checkpoint that signs them all. If the
// key is lost it writes the events without their contents, then fails.
func (r *Reader) Export(w io.Writer, how Exporting) error {
	r.lenient = true
	defer func() { r.lenient = false }()
	b, err := r.base()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	opener := r.newOpener(!how.NoContents)
	if !how.NoContents {
		opener.sources = map[string]bool{}
	}
	write := func(first int64, lines []byte) error {
		opened, err := opener.open(first, lines)
		if err == nil {
			_, err = out.Write(opened)
		}
		return err
	}
	if how.Archive != "" {
		err = r.eachArchived(how.Archive, b, write)
	} else {
		err = r.writeBase(out, b, how.Checkpoint)
	}
	if err == nil {
		err = r.follow(&b.cursor, write)
	}
	if err == nil {
		err = r.sign(out, &b.cursor)
	}
	return errors.Join(err, out.Flush())
}

// writeBase writes what stands for the archived events, if there are any.
func (r *Reader) writeBase(out *bufio.Writer, b *base, checkpoint []byte) error {
	if b.text != nil {
		_, _ = out.Write(append(b.text, '\n')) // Flush reports a failure
	}
	if checkpoint == nil {
		return nil
	}
	kept, err := parseCheckpoint(checkpoint)
	if err != nil {
		return fmt.Errorf("the kept checkpoint: %w", err)
	}
	if 0 < kept.Size && kept.Size < b.Tree.Size {
		return r.prove(out, kept.Size, b.Tree.Size)
	}
	return nil
}

// Checkpoint writes a checkpoint line for the ledger's head.
func (r *Reader) Checkpoint(w io.Writer) error {
	at, err := r.start()
	if err == nil {
		err = r.follow(&at, func(int64, []byte) error { return nil })
	}
	if err != nil {
		return err
	}
	return r.sign(w, &at)
}

// sign syncs first: a signature over events that a power cut could still take
// back would later read as proof of tampering.
func (r *Reader) sign(w io.Writer, at *cursor) error {
	if r.keyErr != nil {
		return unread{fmt.Errorf("cannot sign the ledger's head: %w", r.keyErr)}
	}
	if err := errors.Join(r.checkWhole(), r.store.Sync()); err != nil {
		return err
	}
	format, err := r.store.Format()
	err = errors.Join(err, checkFormat(format))
	if err != nil {
		return err
	}
	key, err := r.keys.find(at.Key)
	if err != nil {
		return err
	}
	signed, err := at.Tree.checkpoint(key.signer, format)
	if err == nil {
		_, err = w.Write(signed)
	}
	return err
}

// checkWhole fails if the ledger lacks a commit that this machine has seen, or if that cannot be told.
func (r *Reader) checkWhole() error {
	if r.keyErr != nil {
		return r.keyErr
	}
	_, err := r.checkHead()
	return err
}

// Close closes the store.
func (r *Reader) Close() error { return r.close() }
