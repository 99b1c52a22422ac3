package trace_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/trace"
)

// recordLarge records an event of over 100 KiB.
func recordLarge(l *trace.Ledger) error {
	return l.Update(func(tx *trace.Tx) {
		tx.Step(core.Command{Op: core.OpClose, Origin: core.Origin{Run: core.RunID(strings.Repeat("r", 50<<10))}}, trace.Detail{})
	})
}

func sizeOf(t *testing.T, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info.Size()
}

func TestLargeCommitsAreBoundedAndAnArchiveGivesTheirSpaceBack(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		h := newHistory(t, at)
		var all sync.WaitGroup
		for range 100 {
			all.Go(func() {
				if err := recordLarge(h.Ledger); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		var events int64
		check(t, reader(t, at).Commits(1, func(c trace.Commit) error {
			if len(c.Lines) > 2<<20+200<<10 {
				t.Errorf("a commit has %d bytes", len(c.Lines))
			}
			events = c.Next() - 1
			return nil
		}))
		if events != 100 {
			t.Errorf("read %d events", events)
		}
		h.grants("last")
		h.archive()
		if at.Postgres == "" && sizeOf(t, filepath.Join(at.Dir, "ledger.db")) > 1<<20 {
			t.Error("the file has not shrunk")
		}
	})
}

func TestAGateThatAnArchiveOvertakesGoesOn(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		idle := open(t, at)
		check(t, grant(idle, "first"))
		h := newHistory(t, at)
		h.grants("second", "third")
		h.archive()
		check(t, grant(idle, "fourth"))
		if !holds(t, idle, "third") {
			t.Error("it lacks an archived act")
		}
	})
}

func TestAnArchiveHidesNoLoss(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		witness := open(t, at)
		check(t, errors.Join(grant(witness, "kept"), grant(witness, "lost")))
		meddle(t, at, "DELETE FROM interlock_commits WHERE size = 2")
		forgetHeads(t, at)
		h := newHistory(t, at)
		h.grants("other", "third")
		h.archive()
		isLost(t, grant(witness, "refused"))
	})
}

func TestAReadThatAnArchiveOvertakesIsNoFinding(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	h := newHistory(t, at)
	for range 50 {
		check(t, recordLarge(h.Ledger))
	}
	archive := sync.OnceFunc(h.archive)
	err := reader(t, at).Steps(func(trace.Step) error {
		archive()
		return nil
	})
	if !trace.CouldNotRead(err) {
		t.Errorf("got %v", err)
	}
	h.grants("edited")
	meddle(t, at, "UPDATE interlock_commits SET lines = replace(lines, 'edited', 'forged')")
	if err := reader(t, at).Export(io.Discard, trace.Exporting{}); err == nil || trace.CouldNotRead(err) {
		t.Errorf("after an edit: got %v", err)
	}
}

func TestAnOldKeyFileExportsEveryEvent(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	h, path := newHistory(t, at), filepath.Join(at.Dir, "key")
	old, err := os.ReadFile(path)
	check(t, err)
	check(t, h.Update(func(tx *trace.Tx) { tx.Step(core.Command{Op: core.OpTick}, trace.Detail{}) })) // which has no contents
	h.rotate()
	h.grants("after")
	check(t, os.WriteFile(path, old, 0o600))
	var out bytes.Buffer
	err = reader(t, at).Export(&out, trace.Exporting{})
	if !trace.CouldNotRead(err) || !strings.Contains(out.String(), `"after"`) {
		t.Errorf("got %v, and\n%s", err, &out)
	}
}

func TestALedgerTidiesItself(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	h, own := newHistory(t, at), filepath.Join(at.Dir, "archive")
	segments := func() []string {
		names, err := filepath.Glob(filepath.Join(own, "events-*"))
		check(t, err)
		return names
	}
	tidy := func(how trace.Tidiness, want int) {
		t.Helper()
		h.grants("more")
		check(t, h.Tidy(t.Context(), how))
		if got := segments(); len(got) != want {
			t.Fatalf("got the segments %v, want %d", got, want)
		}
	}
	nextDay := func() { check(t, os.Remove(filepath.Join(own, ".tried"))) }
	all := trace.Tidiness{Age: -time.Minute, Lifetime: time.Hour}
	tidy(trace.DefaultTidiness, 0)
	tidy(all, 1)
	tidy(all, 1)
	nextDay()
	tidy(all, 2)

	// An operator's archive takes them over.
	h.archive()
	check(t, reader(t, at).Export(io.Discard, trace.Exporting{Archive: h.dir}))
	nextDay()
	tidy(all, 1)
	check(t, reader(t, at).Export(io.Discard, trace.Exporting{Archive: h.dir}))

	check(t, os.Chtimes(segments()[0], time.Time{}, time.Now().Add(-2*time.Hour)))
	nextDay()
	tidy(trace.Tidiness{Age: -time.Minute, Lifetime: time.Hour, ArchiveSize: 1 << 20}, 2)
	nextDay()
	tidy(all, 2) // the old one is gone, and a new one has come
}

func TestAnArchiveRemovesWhatAKilledOneLeft(t *testing.T) {
	h := newHistory(t, trace.Location{Dir: t.TempDir()})
	old, busy := filepath.Join(h.dir, ".new-old"), filepath.Join(h.dir, ".new-busy")
	check(t, errors.Join(os.Mkdir(h.dir, 0o700), os.WriteFile(old, nil, 0o600), os.WriteFile(busy, nil, 0o600)))
	check(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*time.Hour)))
	h.archive()
	if left, _ := filepath.Glob(filepath.Join(h.dir, ".new-*")); len(left) != 1 || left[0] != busy {
		t.Errorf("left %v", left)
	}
}

func TestOneJumpOfTheClockStopsNoArchive(t *testing.T) {
	at := trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}
	meddle(t, at, `CREATE TABLE skew AS SELECT interval '-200 days' AS d;
		CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS 'SELECT pg_catalog.clock_timestamp() + d FROM skew'`)
	at.Postgres += "&search_path=public,pg_catalog"
	h := newHistory(t, at)
	for _, skew := range []string{"-200 days", "3650 days", "-199 days", "-10 days", "0"} {
		meddle(t, at, "UPDATE skew SET d = '"+skew+"'")
		h.grants(skew)
	}
	var moved int64
	before := core.Time(time.Now().AddDate(0, 0, -90).UnixMilli())
	check(t, h.Archive(t.Context(), h.dir, before, "op", func(_ string, events int64) { moved += events }))
	if moved != 3 {
		t.Errorf("archived %d events", moved)
	}
}

func TestTheLockGoesByTheTablesAndNotByTheSearchPath(t *testing.T) {
	at := trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}
	first := open(t, at)
	meddle(t, at, "CREATE SCHEMA own")
	at.Postgres += "&search_path=own,public"
	var all sync.WaitGroup
	for _, l := range []*trace.Ledger{first, open(t, at)} {
		all.Go(func() {
			for range 100 {
				if err := grant(l, "x"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	verifies(t, at)
}

func TestAConnectionThatTheServerClosedWhileIdleRefusesNothing(t *testing.T) {
	at := trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}
	l := open(t, at)
	meddle(t, at, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "+
		"WHERE datname = current_database() AND pid <> pg_backend_pid()")
	check(t, errors.Join(grant(l, "first"), grant(l, "second")))
}
