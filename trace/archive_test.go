package trace_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// history is a ledger that is archived, and the checkpoints that were kept of it, by size.
type history struct {
	*testing.T
	*trace.Ledger
	at       trace.Location
	dir      string
	segments []string
	kept     map[int64][]byte
}

func newHistory(t *testing.T, at trace.Location) *history {
	return &history{T: t, Ledger: open(t, at), at: at, dir: filepath.Join(t.TempDir(), "archive"), kept: map[int64][]byte{}}
}

func (h *history) grants(names ...string) {
	for _, name := range names {
		check(h, grant(h.Ledger, name))
		h.keep()
	}
}

func (h *history) keep() {
	var line bytes.Buffer
	r := reader(h.T, h.at)
	_, size, err := r.Bounds()
	check(h, errors.Join(err, r.Checkpoint(&line)))
	h.kept[size] = line.Bytes()
}

func (h *history) rotate() {
	_, _, err := h.Rotate("op", "")
	check(h, err)
	h.keep()
}

func (h *history) archive() {
	check(h, h.Archive(h.Context(), h.dir, math.MaxInt64, "op", func(path string, _ int64) { h.segments = append(h.segments, path) }))
	h.keep()
}

// twice leaves the segments 1-4 and 5-8, each with a rotation, and the events 9 and 10.
func (h *history) twice() *history {
	h.grants("a", "b")
	h.rotate()
	h.grants("c")
	h.archive()
	h.grants("d")
	h.rotate()
	h.grants("e")
	h.archive()
	h.grants("f")
	return h
}

func (h *history) lines(checkpoint []byte) []string {
	var out strings.Builder
	check(h, reader(h.T, h.at).Export(&out, trace.Exporting{Checkpoint: checkpoint}))
	return strings.Split(strings.TrimSpace(out.String()), "\n")
}

func (h *history) audit(a trace.Audit, lines []string) error {
	a.Key = reader(h.T, h.at).PublicKey()
	_, err := a.Verify(strings.NewReader(strings.Join(lines, "\n")))
	return err
}

func TestAnArchivedLedgerVerifiesAloneAndFromItsFirstEvent(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		h := newHistory(t, at).twice()
		for dir, want := range map[string]string{"": "base 8 5, 9, 10, ", h.dir: "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, "} {
			seen := ""
			check(t, h.audit(trace.Audit{
				Archive: dir,
				Base:    func(events int64, state core.View) { seen += fmt.Sprint("base ", events, len(state.Overrides), ", ") },
				Visit:   func(s trace.Step) error { seen += fmt.Sprint(s.Seq, ", "); return nil },
			}, h.lines(nil)))
			if seen != want {
				t.Errorf("saw %s", seen)
			}
		}
		for size, kept := range h.kept {
			check(t, h.audit(trace.Audit{Checkpoint: kept}, h.lines(kept)))
			check(t, h.audit(trace.Audit{Checkpoint: kept, Archive: h.dir}, h.lines(nil)))
			if size < 8 {
				fails(t, h.audit(trace.Audit{Checkpoint: kept}, h.lines(nil)), "lies among archived events")
				fails(t, h.audit(trace.Audit{Checkpoint: kept}, h.lines(h.kept[size%7+1])), "lies among archived events")
			}
		}
		check(t, h.Close())
		meddle(t, at, "DELETE FROM interlock_blobs WHERE name < 0 AND name > -1000") // the snapshots
		if again := open(t, at); !holds(t, again, "a") || !holds(t, again, "f") {
			t.Error("a grant is lost")
		}
		fails(t, trace.Read(strings.NewReader(strings.Join(h.lines(nil), "\n")), false, nil), "begins after archived events")
	})
}

func TestAnEditedBaseOrProofIsFound(t *testing.T) {
	h := newHistory(t, trace.Location{Dir: t.TempDir()}).twice()
	audit, lines := trace.Audit{Checkpoint: h.kept[3]}, h.lines(h.kept[3])
	edited := func(i int, from, to string) []string {
		return slices.Replace(slices.Clone(lines), i, i+1, strings.Replace(lines[i], from, to, 1))
	}
	fails(t, h.audit(audit, edited(0, `"principal":"a"`, `"principal":"z"`)), "no event vouches for the base")
	fails(t, h.audit(audit, edited(0, `"format":3`, `"format":4`)), "newer interlock")
	fails(t, h.audit(audit, edited(0, `"size":8`, `"size":7`)), "the base is unreadable")
	fails(t, h.audit(audit, edited(0, `rotation\n`, `rotation\n\n`)), "the base names a new key")
	fails(t, h.audit(audit, edited(1, `"hashes"`, `"hash"`)), "the proof is unreadable")
	fails(t, h.audit(audit, slices.Insert(slices.Clone(lines), 1, lines[0])), "are not those that the checkpoint")
	wrongProof := edited(1, `"hashes":[`, `"hashes":["`+strings.Repeat("A", 43)+`=",`)
	fails(t, h.audit(audit, wrongProof), "not those that the kept checkpoint signed")
	// An event of another kind may hold any digest, such as that of a policy file.
	forged := edited(0, `"principal":"a"`, `"principal":"z"`)[0]
	check(t, h.Update(func(tx *trace.Tx) {
		tx.Step(core.Command{Op: core.OpStart}, trace.Detail{Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(forged)))})
	}))
	fails(t, h.audit(trace.Audit{}, slices.Replace(h.lines(nil), 0, 1, forged)), "no event vouches for the base")
	audit.Archive = h.dir // the events outrank a proof
	check(t, h.audit(audit, wrongProof))

	meddle(t, h.at,
		fmt.Sprint("UPDATE interlock_blobs SET data = CAST(replace(CAST(data AS TEXT), '\"a\"', '\"z\"') AS BLOB) WHERE name = ", -2<<32))
	fails(t, reader(t, h.at).Export(io.Discard, trace.Exporting{}), "damaged or was edited")
}

func repack(t *testing.T, path string, edit func(lines []string) []string) {
	packed, err := os.ReadFile(path)
	check(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	text, err := io.ReadAll(r)
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, writeErr := io.WriteString(w, strings.Join(edit(strings.Split(strings.TrimSpace(string(text)), "\n")), "\n"))
	check(t, errors.Join(err, writeErr, w.Close(), os.WriteFile(path, out.Bytes(), 0o600)))
}

func TestAMissingOrSwappedSegmentIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(h *history) error
		want  string
	}{
		"first missing": {
			func(h *history) error { return os.Remove(h.segments[0]) }, "events-000000000001-000000000004.jsonl.gz is missing",
		},
		"last missing": {func(h *history) error { return os.Remove(h.segments[1]) }, "lacks the events from 5 to 8"},
		"swapped": {func(h *history) error {
			return errors.Join(os.Rename(h.segments[0], h.dir+"/x"),
				os.Rename(h.segments[1], h.segments[0]), os.Rename(h.dir+"/x", h.segments[1]))
		}, "000000000004.jsonl.gz: "},
		"another ledger's": {func(h *history) error {
			return os.Rename(newHistory(h.T, trace.Location{Dir: h.TempDir()}).twice().segments[1], h.segments[1])
		}, "000000000008.jsonl.gz: "},
		"unsigned": {func(h *history) error {
			repack(h.T, h.segments[0], func(lines []string) []string { return lines[:4] })
			return nil
		}, "000000000004.jsonl.gz: it does not end with event 4 and a checkpoint"},
		"longer": {func(h *history) error {
			repack(h.T, h.segments[0], func(lines []string) []string { return append(lines, lines[0]) })
			return nil
		}, "000000000004.jsonl.gz: it does not end with event 4"},
		"cut": {func(h *history) error { return os.Truncate(h.segments[1], 100) }, "000000000008.jsonl.gz: unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, trace.Location{Dir: t.TempDir()}).twice()
			check(t, c.spoil(h))
			fails(t, h.audit(trace.Audit{Archive: h.dir}, h.lines(nil)), c.want)
		})
	}
}

func TestASegmentOfAnotherHistoryUnderTheSameKeyIsNamed(t *testing.T) {
	h := newHistory(t, trace.Location{Dir: t.TempDir()})
	check(t, h.Close())
	fork := trace.Location{Dir: filepath.Join(t.TempDir(), "fork")}
	check(t, os.CopyFS(fork.Dir, os.DirFS(h.at.Dir)))
	h, other := newHistory(t, h.at), newHistory(t, fork)
	h.grants("a")
	other.grants("b")
	h.archive()
	fails(t, other.Archive(t.Context(), h.dir, math.MaxInt64, "op", nil), "is there already, with other content")
	other.archive()
	fails(t, h.audit(trace.Audit{Archive: other.dir}, h.lines(nil)), "it does not lead to this ledger's base")
}

func TestOnlyWhatIsOlderIsArchived(t *testing.T) {
	h := newHistory(t, trace.Location{Dir: t.TempDir()})
	var times []core.Time
	h.Watch(func(s trace.Step) { times = append(times, s.Wall()) })
	for len(times) == 0 || times[0] == times[len(times)-1] {
		h.grants("a")
	}
	for _, c := range [][2]int64{{int64(times[0]), 0}, {int64(times[0]) + 1, int64(len(times)) - 1}} {
		var moved int64
		check(t, h.Archive(t.Context(), h.dir, core.Time(c[0]), "op", func(_ string, n int64) { moved += n }))
		if moved != c[1] {
			t.Errorf("moved %d events, want %d", moved, c[1])
		}
	}
}
