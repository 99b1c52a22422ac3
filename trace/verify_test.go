package trace_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/encoding/unicode"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

func sample(t testing.TB, events int) (lines []string, key string, at trace.Location, l *trace.Ledger) {
	at = trace.Location{Dir: t.TempDir()}
	l = open(t, at)
	for n := range events {
		check(t, grant(l, fmt.Sprint("é", n)))
	}
	text, key := export(t, at)
	return strings.Split(strings.TrimSpace(string(text)), "\n"), key, at, l
}

func verify(lines []string, key string, kept []byte) error {
	_, err := trace.Audit{Key: key, Checkpoint: kept}.Verify(strings.NewReader(strings.Join(lines, "\n")))
	return err
}

func TestAnyChangeToAnExportIsFound(t *testing.T) {
	lines, key, _, _ := sample(t, 6)
	check(t, verify(lines, key, nil))
	for i, line := range lines {
		changes := map[string][]string{"removed": slices.Delete(slices.Clone(lines), i, i+1)}
		if i+1 < len(lines) {
			changes["repeated"] = slices.Insert(slices.Clone(lines), i, line)
			changes["swapped"] = slices.Replace(slices.Clone(lines), i, i+2, lines[i+1], line)
			for at := range line {
				changes[fmt.Sprint("edited at ", at)] = slices.Replace(slices.Clone(lines),
					i, i+1, line[:at]+string(line[at]^1)+line[at+1:])
			}
		}
		for how, changed := range changes {
			if verify(changed, key, nil) == nil {
				t.Errorf("line %d was %s, and the export verifies", i+1, how)
			}
		}
	}
	_, otherKey, _, _ := sample(t, 1)
	fails(t, verify(lines, otherKey, nil), "this key did not sign it")
	fails(t, verify(nil, key, nil), "no checkpoint signs")
}

func TestAKeptCheckpointShowsACutTail(t *testing.T) {
	early, key, at, l := sample(t, 3)
	check(t, grant(l, "later"))
	text, _ := export(t, at)
	late := strings.Split(strings.TrimSpace(string(text)), "\n")
	check(t, verify(late, key, []byte(early[3])))
	check(t, verify(late, key, []byte(late[4])))
	fails(t, verify(early, key, []byte(late[4])), "the tail was cut")

	// Whoever has the key can sign another history, but not one that extends what was kept.
	check(t, l.Close())
	meddle(t, at, "DELETE FROM interlock_commits WHERE size = 4")
	forgetHeads(t, at)
	check(t, grant(open(t, at), "another"))
	text, _ = export(t, at)
	check(t, verify([]string{string(text)}, key, nil))
	fails(t, verify([]string{string(text)}, key, []byte(late[4])), "the first 4 events are not those that the kept checkpoint signed")
}

func TestAKeyOrAKeptCheckpointThatIsUnfitIsNamed(t *testing.T) {
	lines, key, _, _ := sample(t, 2)
	fails(t, verify(lines, "no key", nil), "the public key is unreadable")
	for _, c := range []struct{ old, new, want string }{
		{`"size":2`, `"size":1`, "its size is not the signed one"},
		{`"size":2`, `"size":3`, "its size is not the signed one"},
		{`"size":2`, `"size":2,"more":1`, "it is not a checkpoint line"},
		{`"checkpoint"`, `"event"`, "it is not a checkpoint line"},
	} {
		if err := verify(lines, key, []byte(strings.Replace(lines[2], c.old, c.new, 1))); !strings.HasPrefix(fmt.Sprint(err),
			"the kept checkpoint: "+c.want) || strings.Contains(err.Error(), "tail") {
			t.Errorf("with %s: %v", c.new, err)
		}
	}
	other, _, _, _ := sample(t, 2)
	if err := verify(lines, key, []byte(other[2])); !strings.HasSuffix(fmt.Sprint(err), "this key did not sign it") {
		t.Errorf("another ledger's checkpoint of the same size gave %v", err)
	}
}

func TestEveryStepOfAnExportIsHandedOver(t *testing.T) {
	empty, key, at, l := sample(t, 0)
	check(t, grant(l, "é0"))
	long := strings.Repeat("x", 100_000) // more than a scanner takes by default
	check(t, grant(l, long))
	text, _ := export(t, at)
	var got []core.Principal
	visit := func(step trace.Step) error {
		got = append(got, step.Command.Origin.Principal)
		return nil
	}
	_, err := trace.Audit{Key: key, Checkpoint: []byte(empty[0]), Visit: visit}.Verify(bytes.NewReader(text))
	check(t, err)
	check(t, trace.Read(bytes.NewReader(text), false, visit))
	if want := []core.Principal{"é0", core.Principal(long)}; !slices.Equal(got, slices.Repeat(want, 2)) {
		t.Errorf("got %.10q", got)
	}
}

func TestAStepIsComparedWithWhatTheRulesGive(t *testing.T) {
	halted, resumed := core.Event{Kind: core.Halted}, core.Event{Kind: core.Resumed}
	step := trace.Step{Seq: 7, Events: []core.Event{halted, halted}}
	check(t, step.Check([]core.Event{halted, halted}))
	const differs = `event %d is not what the rules allow: the ledger has %s, the rules give %s`
	const halt, resume, none = `{"kind":"halted"}`, `{"kind":"resumed"}`, "no further event"
	fails(t, step.Check([]core.Event{halted, resumed}), fmt.Sprintf(differs, 8, halt, resume))
	fails(t, step.Check([]core.Event{halted}), fmt.Sprintf(differs, 8, halt, none))
	fails(t, step.Check([]core.Event{halted, halted, resumed}), fmt.Sprintf(differs, 9, none, resume))
}

func TestAnExportVerifiesHoweverItWasSaved(t *testing.T) {
	lines, key, _, _ := sample(t, 3)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Join(lines, "\r\n"))
	check(t, err)
	for _, saved := range []string{"\ufeff" + strings.Join(lines, "\r\n\r\n") + "\r\n", wide} {
		check(t, verify([]string{saved}, key, nil))
	}
}

// The ledger keeps only the tree's peaks. An auditor may use tlog's whole tree.
// signed returns what was signed of an exported line that names no record.
func signed(line string) string {
	if before, _, isOpened := strings.Cut(line, `,"opened":`); isOpened {
		return before + "}"
	}
	return line
}

func TestTheRootIsThatOfTlog(t *testing.T) {
	for _, size := range []int{1, 2, 7, 8, 13} {
		lines, _, _, _ := sample(t, size)
		var stored []tlog.Hash
		reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
			for _, i := range indexes {
				hashes = append(hashes, stored[i])
			}
			return hashes, nil
		})
		for n, line := range lines[:size] {
			hashes, err := tlog.StoredHashes(int64(n), []byte(signed(line)), reader)
			check(t, err)
			stored = append(stored, hashes...)
		}
		root, err := tlog.TreeHash(int64(size), reader)
		check(t, err)
		if !strings.Contains(lines[size], base64.StdEncoding.EncodeToString(root[:])) {
			t.Errorf("at %d events, %s lacks the root %v", size, lines[size], root)
		}
	}
}

// Whatever verifies holds a prefix of the events that were signed.
func FuzzVerify(f *testing.F) {
	lines, key, _, _ := sample(f, 4)
	f.Add([]byte(strings.Join(lines, "\n")))
	f.Add([]byte(lines[4]))
	f.Fuzz(func(t *testing.T, text []byte) {
		var notes []string
		_ = trace.Read(bytes.NewReader(text), false, func(trace.Step) error { return nil })
		_, err := verifyWith(text, key, func(step trace.Step) error {
			notes = append(notes, step.Detail.Note)
			return nil
		})
		if want := []string{"for é0", "for é1", "for é2", "for é3"}; err == nil && !slices.Equal(notes, want) {
			t.Errorf("verified %q", notes)
		}
	})
}

func TestAReformattedExportIsToldAsThat(t *testing.T) {
	lines, key, _, _ := sample(t, 2)
	for _, change := range [][2]string{{`Z","kind"`, `+00:00","kind"`}, {`{"kind":"checkpoint",`, `{"kind": "checkpoint",`}} {
		text := strings.ReplaceAll(strings.Join(lines, "\n"), change[0], change[1])
		_, err := verifyWith([]byte(text), key, func(trace.Step) error { return nil })
		fails(t, err, "edited or reformatted")
	}
}

func verifyWith(export []byte, key string, visit func(trace.Step) error) (int64, error) {
	return trace.Audit{Key: key, Visit: visit}.Verify(bytes.NewReader(export))
}
