package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"

	"github.com/interlock-gate/interlock/core"
)

// File reads an export as a [Reader] reads a store. It checks contents against their digests, but no signature.
type File struct {
	path        string
	first, last int64
}

// OpenFile opens an export, which may be filtered, or a segment of an archive.
func OpenFile(path string) (*File, error) {
	f := &File{path: path}
	err := f.Commits(0, func(c Commit) error {
		if f.first == 0 {
			f.first = c.First
		}
		f.last = c.Next() - 1
		return nil
	})
	f.first = max(f.first, 1)
	return f, err
}

// Bounds returns the numbers of the first event and of the last.
func (f *File) Bounds() (first, last int64, err error) { return f.first, f.last, nil }

// Since returns the first event, since an export has no index by time.
func (f *File) Since(core.Time) (from int64, err error) { return f.first, nil }

// Commits hands over the steps from the one that holds an event to the last, each as a commit.
func (f *File) Commits(from int64, visit func(Commit) error) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	export, err := Unpacked(file)
	if err != nil {
		return err
	}
	var step Commit
	flush := func() error {
		if step.Lines == nil || step.Next() <= from {
			return nil
		}
		return visit(step)
	}
	err = eachLine(export, func(text []byte) error {
		switch {
		case isCheckpoint(text), isProof(text), isBase(text):
			return nil
		case seqOf(text) == 0:
			return fmt.Errorf("%s is no export of a ledger, or it was reformatted", f.path)
		case beginsStep(text):
			if err := flush(); err != nil {
				return err
			}
			step = Commit{First: seqOf(text)}
		case step.Lines == nil:
			return fmt.Errorf("%s lacks the event that comes before event %d; export it with no filter", f.path, seqOf(text))
		}
		step.Lines = append(append(step.Lines, text...), '\n')
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func beginsStep(text []byte) bool {
	if hasCommitments(text) { // what follows the signed members is an agent's
		text, _, _ = bytes.Cut(text, []byte(openedMember))
	}
	return bytes.Contains(text, []byte(`,"input":{"op":"`))
}

// Unpacked returns the text of an export that may be gzipped, as a segment is.
func Unpacked(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}
