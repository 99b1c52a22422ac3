package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

func segmentName(first, last int64) string {
	return fmt.Sprintf("events-%012d-%012d.jsonl.gz", first, last)
}

// writeSegment replaces no file by a different one, since that may be all that is left of another ledger's events.
func writeSegment(dir string, first, last int64, data []byte) (path string, err error) {
	path = filepath.Join(dir, segmentName(first, last))
	if there, err := os.ReadFile(path); err == nil && !bytes.Equal(there, data) {
		return "", fmt.Errorf("%s is there already, with other content; give each ledger a folder of its own", path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, errors.Join(store.WriteFile(path, data), store.SyncDir(filepath.Dir(filepath.Clean(dir))))
}

type segmentFile struct {
	path        string
	first, last int64
}

// listSegments returns the segments in a folder, the earliest first.
func listSegments(dir string) (all []segmentFile, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		f := segmentFile{path: filepath.Join(dir, entry.Name())}
		_, _ = fmt.Sscanf(entry.Name(), "events-%d-%d", &f.first, &f.last) // the name is compared below
		if entry.Name() == segmentName(f.first, f.last) && 0 < f.first && f.first <= f.last {
			all = append(all, f)
		}
	}
	return all, err
}

// findSegments returns the files that hold the events from 1 to last, from an archive and from the ledger's own, if it
// has one. It goes backwards, since a kill or a restore may have left a file that leads nowhere.
func findSegments(dir, own string, last int64) (chain []segmentFile, err error) {
	all, err := listSegments(dir)
	if err != nil {
		return nil, err
	}
	more, _ := listSegments(own) // what is missing is named below
	byLast := map[int64]segmentFile{}
	for _, f := range slices.Concat(more, all) {
		byLast[f.last] = f
	}
	for last > 0 {
		f, found := byLast[last]
		if !found {
			first := int64(1)
			for end := range byLast {
				if end < last {
					first = max(first, end+1)
				}
			}
			return nil, fmt.Errorf("%s lacks the events from %d to %d: a segment such as %s is missing",
				dir, first, last, segmentName(first, last))
		}
		chain, last = append(chain, f), f.first-1
	}
	slices.Reverse(chain)
	return chain, nil
}

// eachLine hands over the lines of an archived segment.
func (f segmentFile) eachLine(visit func([]byte) error) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return eachLine(lines, visit)
}

// eachArchived hands over the signed lines of the archived events one by one, and checks that they lead to the base.
func (s *source) eachArchived(dir string, b *base, visit func(seq int64, line []byte) error) error {
	chain, err := findSegments(dir, filepath.Join(s.at.Dir, ownArchive), b.Tree.Size)
	if err != nil {
		return err
	}
	var at tree
	for _, f := range chain {
		err := f.eachLine(func(text []byte) error {
			seq := at.Size + 1
			signed, _, err := closeLine(text)
			if err != nil {
				return err
			}
			if !isCheckpoint(signed) {
				if got := seqOf(signed); got != seq {
					return fmt.Errorf("event %d stands where event %d belongs", got, seq)
				}
				at.add(signed)
			}
			return visit(seq, append(slices.Clip(signed), '\n'))
		})
		if err != nil {
			return fmt.Errorf("the segment %s: %w", f.path, err)
		}
	}
	if at.Size != b.Tree.Size || at.root() != b.Tree.root() {
		return fmt.Errorf("the segments in %s do not lead to this ledger's base", dir)
	}
	return nil
}
