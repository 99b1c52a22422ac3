package trace_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/trace"
)

var quiet = slog.New(slog.DiscardHandler)

// forgetHeads makes the machine one that has never seen the ledger.
func forgetHeads(t *testing.T, at trace.Location) {
	t.Helper()
	names, err := os.ReadDir(at.Dir)
	check(t, err)
	for _, f := range names {
		if strings.HasPrefix(f.Name(), "head-") {
			check(t, os.Remove(filepath.Join(at.Dir, f.Name())))
		}
	}
}

func backUp(t *testing.T, at trace.Location) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a backup?.db")
	_, err := trace.Backup(at, path)
	check(t, err)
	return path
}

func isLost(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, trace.ErrLost) {
		t.Fatalf("got %v, want a loss", err)
	}
}

func opening(at trace.Location) error {
	l, err := trace.Open(at, quiet)
	if err != nil {
		return err
	}
	return l.Close()
}

func nextCall(t *testing.T, l *trace.Ledger) (id core.CallID) {
	t.Helper()
	check(t, l.View(func(tx *trace.Tx) { id = tx.NewCall() }))
	return id
}

func verifies(t *testing.T, at trace.Location) {
	t.Helper()
	lines, key := export(t, at)
	_, err := trace.Audit{Key: key}.Verify(bytes.NewReader(lines))
	check(t, err)
}

// otherMachine returns the location as a second node has it.
func otherMachine(t *testing.T, at trace.Location) trace.Location {
	t.Helper()
	key, err := os.ReadFile(filepath.Join(at.Dir, "key"))
	check(t, err)
	at.Dir = t.TempDir()
	check(t, os.WriteFile(filepath.Join(at.Dir, "key"), key, 0o600))
	return at
}

func TestARestoreUnderARunningGateHaltsItAndGivesNoNameTwice(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		gaps := 0
		l.WatchGaps(func() { gaps++ })
		check(t, grant(l, "kept"))
		backup := backUp(t, at)
		for range 300 {
			check(t, grant(l, "lost"))
		}
		used := nextCall(t, l)

		r, err := trace.Restore(at, backup, trace.Acceptance{By: "op"}, quiet)
		check(t, err)
		if r.Kept != 1 || !r.Bounded || r.Key != "" || r.Seq < int64(used) {
			t.Errorf("got %+v after %s", r, used)
		}
		if !halted(t, l) || !holds(t, l, "kept") || holds(t, l, "lost") || nextCall(t, l) <= used || gaps != 1 {
			t.Errorf("the running gate has not taken up the restored ledger; it was told of %d gaps", gaps)
		}
		check(t, grant(l, "later"))
		verifies(t, at)
		if replaced := open(t, trace.Location{Dir: r.Replaced[0]}); !holds(t, replaced, "lost") {
			t.Error("the replaced ledger was not kept")
		}
	})
}

func TestALedgerThatWentBackStopsEveryGateUntilTheLossIsAccepted(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		witness := open(t, at)
		check(t, errors.Join(grant(witness, "kept"), grant(witness, "lost"), witness.Sync()))
		meddle(t, at, "DELETE FROM interlock_commits WHERE size = 2")
		isLost(t, opening(at))
		isLost(t, grant(witness, "refused"))

		forgetHeads(t, at)
		isLost(t, opening(at)) // the report is in the store

		r, err := trace.AcceptLoss(at, trace.Acceptance{By: "op", Past: 4321}, quiet)
		check(t, err)
		if r.Seq != 4322 || !halted(t, open(t, at)) || holds(t, witness, "lost") {
			t.Errorf("got %+v", r)
		}
		verifies(t, at)
	})
}

func TestANodeThatSawMoreThanWasAcceptedStopsTheGatesAgain(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		if at.Postgres == "" {
			return // SQLite has one machine
		}
		check(t, grant(open(t, at), "kept"))
		backup, far := backUp(t, at), otherMachine(t, at)
		l := open(t, far)
		for range 200 {
			check(t, grant(l, "lost"))
		}
		check(t, l.Close())
		meddle(t, at, "DROP TABLE interlock_meta, interlock_commits, interlock_blobs")
		_, err := trace.Restore(at, backup, trace.Acceptance{}, quiet)
		check(t, err)
		check(t, opening(at))

		isLost(t, opening(far))
		isLost(t, opening(at))
		_, err = trace.AcceptLoss(at, trace.Acceptance{}, quiet)
		check(t, errors.Join(err, opening(far), opening(at)))
	})
}

func TestAnEmptiedLedgerIsNotTakenForANewOne(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, errors.Join(grant(l, "lost"), l.Close()))
		if at.Postgres != "" {
			meddle(t, at, "DROP TABLE interlock_meta, interlock_commits, interlock_blobs")
		} else {
			check(t, os.Truncate(filepath.Join(at.Dir, "ledger.db"), 0))
		}
		isLost(t, opening(at))
		_, err := trace.Halt(at, "op", "", func() error { return nil })
		isLost(t, err)

		r, err := trace.AcceptLoss(at, trace.Acceptance{}, quiet)
		check(t, err)
		if r.Kept != 0 || r.Seq < 2 || !halted(t, open(t, at)) {
			t.Errorf("got %+v", r)
		}
	})
}

func TestOnlyAGateOrAnActMakesALedger(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		_, reading := trace.OpenReader(at)
		_, opening := trace.OpenExisting(at, quiet)
		_, copying := trace.Backup(at, filepath.Join(t.TempDir(), "copy"))
		_, accepting := trace.AcceptLoss(at, trace.Acceptance{}, quiet)
		for _, err := range []error{reading, opening, copying, accepting, at.Missing()} {
			if !errors.Is(err, trace.ErrNoLedger) {
				t.Errorf("got %v", err)
			}
		}
		for _, first := range []bool{true, false} {
			h, err := trace.Halt(at, "op", "", func() error { return opening })
			if err != nil || h.Made != first || !h.Unused {
				t.Errorf("got %+v, %v", h, err)
			}
		}
	})
}

func TestARestoreBringsBackNoKey(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		prepared, err := l.PrepareKey()
		check(t, err)
		backup := backUp(t, at)
		retired, _, err := l.Rotate("op", "")
		check(t, err)
		r, err := trace.Restore(at, backup, trace.Acceptance{}, quiet)
		check(t, err)
		next, reused, err := l.Rotate("op", "")
		check(t, err)
		if retired != prepared || r.Key == "" || r.Key == retired || next == retired || next == r.Key || reused {
			t.Errorf("the keys were %s, %s, %s and %s", prepared, retired, r.Key, next)
		}
		verifies(t, at)
	})
}

func TestWhatIsNoBackupOfThisLedgerChangesNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, grant(l, "kept"))
		other := trace.Location{Dir: t.TempDir()}
		check(t, grant(open(t, other), "other"))
		good := backUp(t, at)
		whole, err := os.ReadFile(good)
		check(t, err)
		unfit := []string{backUp(t, other), filepath.Join(t.TempDir(), "missing"), t.TempDir()}
		edited := bytes.ReplaceAll(whole, []byte(`"kept"`), []byte(`"boss"`))
		for _, data := range [][]byte{nil, []byte("text"), whole[:len(whole)/2], edited} {
			unfit = append(unfit, filepath.Join(t.TempDir(), "copy"))
			check(t, os.WriteFile(unfit[len(unfit)-1], data, 0o600))
		}
		for _, path := range unfit {
			_, err := trace.Restore(at, path, trace.Acceptance{}, quiet)
			fails(t, err, "nothing was changed")
		}
		_, err = trace.Backup(at, good)
		fails(t, err, "is there already")
		if halted(t, l) || !holds(t, l, "kept") {
			t.Error("the ledger has changed")
		}
	})
}

func TestADamagedLedgerCanBeRestored(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	l := open(t, at)
	check(t, grant(l, "kept"))
	backup := backUp(t, at)
	check(t, errors.Join(l.Close(), os.WriteFile(filepath.Join(at.Dir, "ledger.db"), bytes.Repeat([]byte("x"), 8192), 0o600)))
	_, err := trace.Restore(at, backup, trace.Acceptance{}, quiet)
	check(t, err)
	if !holds(t, open(t, at), "kept") {
		t.Error("the backup is not in place")
	}
}

func TestARunningGateNoticesThatItsFilesWereSwapped(t *testing.T) {
	for name, swap := range map[string]func(t *testing.T, backup, path string){
		"by a move": func(t *testing.T, backup, path string) { check(t, os.Rename(backup, path)) },
		"by a copy": func(t *testing.T, backup, path string) {
			data, err := os.ReadFile(backup)
			check(t, errors.Join(err, os.WriteFile(path, data, 0o600)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			at := trace.Location{Dir: t.TempDir()}
			l, path := open(t, at), filepath.Join(at.Dir, "ledger.db")
			backup := backUp(t, at)
			before, err := os.ReadFile(backup)
			check(t, errors.Join(err, grant(l, "lost"), os.Remove(path+"-wal"), os.Remove(path+"-shm")))
			swap(t, backup, path)
			if grant(l, "after") == nil {
				t.Error("the gate committed to the old files")
			}
			if _, _, err := l.LastLook(0); err == nil {
				t.Error("the gate went on")
			}
			_ = l.Close() // which cannot sync
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the gate wrote its old log into the new file")
			}
		})
	}
}

func TestARestoreElsewhereLeavesTheOriginalSound(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	l := open(t, at)
	check(t, grant(l, "kept"))
	spare := trace.Location{Dir: at.Dir, Postgres: pgtest.Database(t)}
	_, err := trace.Restore(spare, backUp(t, at), trace.Acceptance{}, quiet)
	check(t, errors.Join(err, grant(open(t, spare), "elsewhere"), opening(at), grant(l, "later")))
}

func TestAGateThatOutlivesAnAcceptanceStillNotesItsHead(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		r, err := trace.AcceptLoss(at, trace.Acceptance{}, quiet)
		check(t, errors.Join(err, grant(l, "lost"), l.Close()))
		meddle(t, at, fmt.Sprint("DELETE FROM interlock_commits WHERE size > ", r.Seq+1))
		isLost(t, opening(at))
	})
}

func TestAnEmptiedDatabaseStopsANewNodeToo(t *testing.T) {
	for _, running := range []bool{true, false} {
		at := trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}
		l := open(t, at)
		check(t, grant(l, "lost"))
		meddle(t, at, "DROP TABLE interlock_meta, interlock_commits, interlock_blobs")
		if running {
			isLost(t, grant(l, "refused"))
		} else {
			isLost(t, opening(at))
		}
		isLost(t, opening(otherMachine(t, at)))
	}
}

func TestABackupWithDamagedContentsOrACutTailIsRefused(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	check(t, grant(open(t, at), "kept"))
	for _, damage := range []string{"UPDATE interlock_blobs SET data = zeroblob(length(data))", "DELETE FROM interlock_commits"} {
		copied := trace.Location{Dir: t.TempDir()}
		path := filepath.Join(copied.Dir, "ledger.db")
		check(t, os.Rename(backUp(t, at), path))
		meddle(t, copied, damage)
		_, err := trace.Restore(at, path, trace.Acceptance{}, quiet)
		fails(t, err, "nothing was changed")
	}
}

func TestABackupReplacesALedgerThatWasSwappedIn(t *testing.T) {
	at, other := trace.Location{Dir: t.TempDir()}, trace.Location{Dir: t.TempDir()}
	l := open(t, at)
	check(t, errors.Join(grant(l, "kept"), l.Close(), opening(other)))
	backup := backUp(t, at)
	check(t, os.Rename(filepath.Join(other.Dir, "ledger.db"), filepath.Join(at.Dir, "ledger.db")))
	fails(t, opening(at), "is not the one that this machine used there")
	_, err := trace.Restore(at, backup, trace.Acceptance{}, quiet)
	check(t, err)
	if !holds(t, open(t, at), "kept") {
		t.Error("the backup is not in place")
	}
}

func TestTheLossOfTheEventsBehindASnapshotCanBeAccepted(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, errors.Join(recordLarge(l), l.Close()))
		meddle(t, at, "DELETE FROM interlock_commits")
		_, err := trace.AcceptLoss(at, trace.Acceptance{}, quiet)
		check(t, errors.Join(err, opening(at)))
		verifies(t, at)
	})
}
