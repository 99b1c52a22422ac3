package trace

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// A segment ends with the commit that passes one of these.
const (
	segmentEvents = 100_000
	segmentBytes  = 128 << 20
)

// Archive moves the events from before a time of day to files in dir, while
// gates run, and tells moved of each file. A segment is on disk before the
// ledger records it, and that is before its events are deleted, so a kill loses nothing.
func (l *Ledger) Archive(
	ctx context.Context, dir string, before core.Time, by core.Principal, moved func(path string, events int64),
) error {
	store.RemoveLitter(dir)
	if err := l.handOverSegments(dir, moved); err != nil {
		return err
	}
	return l.archive(ctx, dir, before, by, moved)
}

func (l *Ledger) archive(ctx context.Context, dir string, before core.Time, by core.Principal, moved func(string, int64)) error {
	r, err := OpenReader(l.at)
	if err != nil {
		return err
	}
	defer r.Close()
	old, err := r.base()
	if err != nil {
		return err
	}
	last, err := r.lastDue(ctx, old.clone(), before)
	if err != nil {
		return err
	}
	for state := old.line.resume(); ; {
		if err := l.prune(ctx, old.Tree.Size); err != nil { // the first time, what a kill left behind
			return err
		}
		next, err := r.cutSegment(ctx, old, state, last)
		if err != nil || next == nil {
			return err
		}
		path, err := writeSegment(dir, old.Tree.Size+1, next.Tree.Size, next.file)
		if err != nil {
			return err
		}
		if err := l.recordSegment(old, next, by); err != nil {
			return err
		}
		moved(path, next.Tree.Size-old.Tree.Size)
		old = next.base
	}
}

// A segment is events that are about to be archived, and the base that they leave.
type segment struct {
	*base
	file []byte
	// leaves are the events' hashes, which stay in the store for proofs.
	leaves []byte
}

var errEnough = errors.New("the segment is complete")

// lastDue returns the last event to archive. It stops at the first commit that is too new, but passes over one that is
// stamped with a time yet to come: the clock was wrong then, and the events after it show its real age.
func (r *Reader) lastDue(ctx context.Context, at cursor, before core.Time) (last int64, err error) {
	news, err := r.store.Look(math.MaxInt64)
	if err != nil {
		return 0, err
	}
	head, err := r.store.Head()
	if err != nil {
		return 0, err
	}
	limit, soon := stamp(before), stamp(core.Time(news.Time.Add(time.Hour).UnixMilli()))
	err = r.follow(&at, func(first int64, lines []byte) error {
		switch when := timeOf(lines); {
		case first > head || limit <= when && when <= soon:
			return errEnough
		case when < limit:
			last = first + countEvents(lines) - 1
		}
		return ctx.Err()
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return last, err
}

// cutSegment replays the next segment on the state. It returns nil if no event is due.
func (r *Reader) cutSegment(ctx context.Context, old *base, state *core.State, last int64) (*segment, error) {
	next := &segment{
		base: &base{cursor: old.clone(), line: baseLine{Kind: "base", Format: store.Format, Rotations: slices.Clone(old.line.Rotations)}},
	}
	var file bytes.Buffer
	packer, size := gzip.NewWriter(&file), 0
	// A segment has no contents, since nothing could erase them from it. They stay in the store.
	opener := r.newOpener(false)
	opener.sources = map[string]bool{}
	err := r.follow(&next.cursor, func(first int64, lines []byte) error {
		var steps []Step
		if err := eachStep(first, lines, func(s Step) error { steps = append(steps, s); return ctx.Err() }); err != nil {
			return err
		}
		if first > min(last, old.Tree.Size+segmentEvents) || size > segmentBytes {
			return errEnough
		}
		size += len(lines)
		opened, err := opener.open(first, lines)
		if err == nil {
			_, err = packer.Write(opened)
		}
		return cmp.Or(err, next.take(state, steps, lines))
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	if size == 0 {
		return nil, nil
	}
	if err := errors.Join(r.sign(packer, &next.cursor), packer.Close()); err != nil {
		return nil, err
	}
	next.file = file.Bytes()
	next.line.Tree = next.Tree
	state.Fold()
	snap := state.Snapshot()
	next.line.State, next.line.News = snap.View, snap.News
	next.text, err = json.Marshal(next.line)
	if err == nil && len(next.text) >= maxLine {
		err = fmt.Errorf("the state after event %d is too large for a base; choose another time", next.Tree.Size)
	}
	return next, err
}

// take adds one commit to the segment, and checks its steps against the state.
func (s *segment) take(state *core.State, steps []Step, lines []byte) error {
	for _, step := range steps {
		if err := step.Check(state.Step(step.Command)); err != nil {
			return err
		}
		s.line.Ahead = step.Ahead
		if step.Command.Op == core.OpRotate {
			s.line.Rotations = append(s.line.Rotations, step.Detail.Rotation)
		}
	}
	for text := range bytes.Lines(lines) {
		if !isCheckpoint(text) {
			hash := tlog.RecordHash(text[:len(text)-1])
			s.leaves = append(s.leaves, hash[:]...)
		}
	}
	return nil
}

// recordSegment makes the segment's end the ledger's base, in one transaction.
func (l *Ledger) recordSegment(old *base, next *segment, by core.Principal) error {
	key, err := l.keys.find(next.Key)
	if err != nil {
		return err
	}
	stored := next.encode(key)
	detail := Detail{Contents: Contents{Note: segmentName(old.Tree.Size+1, next.Tree.Size)}, Digest: next.digest()}
	var overtaken error
	err = l.Update(func(tx *Tx) {
		archived, err := l.store.Archived()
		tx.note(err)
		if archived != old.Tree.Size {
			overtaken = errors.New("another archive of this ledger is under way; run this one again when it has ended")
			return
		}
		tx.Step(core.Command{Op: core.OpArchive, By: by}, detail)
		tx.note(errors.Join(
			l.store.Put(baseName, math.MaxInt64, stored),
			l.store.Put(leavesFrom+old.Tree.Size+1, math.MaxInt64, next.leaves),
			l.store.DeleteBlobs(marksFrom, marksFrom+next.Tree.Size),
			l.store.SetArchived(next.Tree.Size)))
	})
	return cmp.Or(err, overtaken, l.Sync())
}
