package trace

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Commit is the authenticated lines that one transaction appended: events, and perhaps a checkpoint.
type Commit struct {
	// First is the number of the first event.
	First int64
	// Lines are as they were signed, if they come from a store.
	Lines []byte

	opener *opener
}

// opened returns the lines as an export has them.
func (c Commit) opened() ([]byte, error) {
	if c.opener == nil {
		return c.Lines, nil
	}
	return c.opener.open(c.First, c.Lines)
}

// Steps decodes the lines, with their contents.
func (c Commit) Steps(visit func(Step) error) error {
	lines, err := c.opened()
	if err != nil {
		return err
	}
	return eachStep(c.First, lines, visit)
}

// Next returns the number of the event that follows the commit.
func (c Commit) Next() int64 { return c.First + countEvents(c.Lines) }

// EventLines returns the line of each event as an export has it, with its line end.
func (c Commit) EventLines() ([][]byte, error) {
	lines, err := c.opened()
	return slices.DeleteFunc(slices.Collect(bytes.Lines(lines)), isCheckpoint), err
}

// Signed returns the commit without its contents.
func (c Commit) Signed() Commit { return Commit{First: c.First, Lines: c.Lines} }

// Bounds returns the numbers of the first event that is not archived, and of the last.
func (r *Reader) Bounds() (first, last int64, err error) {
	start, err := r.start()
	if err == nil {
		last, err = r.store.Head()
	}
	return start.Tree.Size + 1, last, err
}

// Commits hands over the commits from the one that holds an event to the head.
// Its time does not grow with what comes before that event.
func (r *Reader) Commits(from int64, visit func(Commit) error) error {
	if r.keyErr != nil {
		return fmt.Errorf("cannot authenticate the ledger: %w", r.keyErr)
	}
	at, err := r.start()
	if err != nil {
		return err
	}
	m, err := r.lastMark(from - 1)
	if err != nil {
		return err
	}
	for _, known := range []*cursor{&m.Cursor, &r.searched} {
		if known.Tree.Size > at.Tree.Size && known.Tree.Size < from {
			at = known.clone()
		}
	}
	defer func() { r.searched = at }()
	contents := r.newOpener(true)
	return r.follow(&at, func(first int64, lines []byte) error {
		if first+countEvents(lines) <= from {
			return nil
		}
		return visit(Commit{first, lines, contents})
	})
}

// Since returns the number of an event before which none has this time of day, or a later one.
func (r *Reader) Since(t core.Time) (from int64, err error) {
	from, high, err := r.Bounds()
	for low := from; err == nil && r.keyErr == nil && low <= high; {
		var m mark
		middle := low + (high-low)/2
		m, err = r.lastMark(middle)
		if m.Now < t {
			from, low = max(from, m.Cursor.Tree.Size+1), middle+1
		} else {
			high = min(middle, m.Cursor.Tree.Size) - 1
		}
	}
	return from, err
}
