package trace

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// A desk is a ledger in a bubble, with its log and a way into its tables.
type desk struct {
	*testing.T
	*Ledger
	at     Location
	db     *sql.DB
	logged bytes.Buffer
}

func atDesk(t *testing.T, dir string, test func(*desk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{T: t, at: Location{Dir: dir}}
		d.Ledger = must(Open(d.at, slog.New(slog.NewTextHandler(&d.logged, nil))))
		d.db = must(sql.Open("sqlite", filepath.Join(dir, storeFile)))
		defer d.db.Close()
		defer d.Close()
		test(d)
	})
}

func (d *desk) ok(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) fails(err error, want string) {
	d.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		d.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func (d *desk) count(rows string, want int) {
	d.Helper()
	var got int
	d.ok(d.db.QueryRow("SELECT COUNT(*) FROM " + rows).Scan(&got))
	if got != want {
		d.Fatalf("%s: got %d, want %d", rows, got, want)
	}
}

func (d *desk) refuseCommits() (mend func()) {
	must(d.db.Exec("CREATE TRIGGER no BEFORE INSERT ON interlock_commits BEGIN SELECT RAISE(FAIL, 'no'); END"))
	return func() { must(d.db.Exec("DROP TRIGGER no")) }
}

// hold keeps a transaction of the ledger open until it is released.
func hold(t *testing.T, l *Ledger) (release func()) {
	released := make(chan struct{})
	go func() {
		if err := l.Update(func(*Tx) { <-released }); err != nil {
			t.Error(err)
		}
	}()
	synctest.Wait()
	return func() {
		close(released)
		synctest.Wait()
	}
}

func ticks(n int) func(*Tx) {
	return func(tx *Tx) {
		for range n {
			tx.Step(core.Command{Op: core.OpTick}, Detail{})
		}
	}
}

func TestCallersThatWaitShareACommit(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		release, results := hold(d.T, d.Ledger), make(chan error, 3)
		for range cap(results) {
			go func() { results <- halt(d.Ledger) }()
		}
		synctest.Wait()
		release()
		d.ok(errors.Join(<-results, <-results, <-results))
		d.count("interlock_commits", 1)
		d.count("interlock_commits WHERE size = 3", 1)
	})
}

func TestATickWithNothingDueRecordsNothing(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		d.ok(d.Tick())
		d.count("interlock_commits", 0)
	})
}

func TestOnlyWhatWasWrittenIsSyncedAndAFailedSyncEndsAllWriting(t *testing.T) {
	for _, write := range []func(*Tx){ticks(1), func(tx *Tx) { tx.Put(7, tx.Now()+1, []byte("kept")) }} {
		atDesk(t, t.TempDir(), func(d *desk) {
			syncWithoutLog := func() error { // SQLite has it open, but a sync looks for it by name
				log := filepath.Join(d.at.Dir, storeFile+"-wal")
				d.ok(os.Rename(log, log+".away"))
				defer func() { d.ok(os.Rename(log+".away", log)) }()
				return d.Sync()
			}
			d.ok(d.Update(ticks(0)))
			d.ok(syncWithoutLog())
			d.ok(d.Update(write))
			d.fails(syncWithoutLog(), "could not be synced")
			d.fails(halt(d.Ledger), "could not be synced")
		})
	}
}

func TestNothingIsWrittenWithoutTheLockOrAfterClosing(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		unwanted := func(*Tx) { d.Error("the callback ran") }
		other := openIn(d.T, d.at)
		release := hold(d.T, d.Ledger)
		err := other.Update(unwanted)
		release()
		d.fails(err, "locked")
		d.ok(d.Close())
		d.fails(d.Update(unwanted), "the ledger is closed")
	})
}

func TestOnlyAReplicaThatRanAheadIsLoadedAgainAndNotUnderTheLock(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		d.ok(halt(d.Ledger))
		before := d.replica
		if d.Update(func(*Tx) { panic("a bug") }) == nil || d.replica != before {
			d.Error("a failure before any step went unreported, or cost the replica")
		}
		if !strings.Contains(d.logged.String(), `cause="a bug"`) {
			d.Errorf("the log has %q", &d.logged)
		}
		mend := d.refuseCommits()
		d.fails(halt(d.Ledger), "cannot write")
		mend()

		other, elsewhere := openIn(d.T, d.at), errors.New("the watcher was told nothing")
		d.ok(halt(other))
		d.Watch(func(Step) { elsewhere = other.Update(ticks(0)) })
		d.ok(d.Update(ticks(0)))
		d.ok(elsewhere)
	})
}

func TestAClockThatIsBehindIsLoggedOnce(t *testing.T) {
	dir := t.TempDir()
	atDesk(t, dir, func(d *desk) {
		time.Sleep(time.Hour)
		d.ok(halt(d.Ledger))
	})
	atDesk(t, dir, func(d *desk) { // each bubble starts at the same instant
		d.ok(errors.Join(halt(d.Ledger), halt(d.Ledger)))
		if strings.Count(d.logged.String(), "the clock is behind") != 1 {
			d.Errorf("the log has %q", &d.logged)
		}
	})
}

func TestWhatHasExpiredIsSweptOnceAMinute(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		d.ok(d.Update(func(tx *Tx) { tx.Put(7, tx.Now()+1, []byte("brief")) }))
		time.Sleep(time.Minute)
		d.ok(halt(d.Ledger))
		d.count("interlock_blobs", 2) // the other is the last halt
		time.Sleep(time.Millisecond)
		mend := d.refuseCommits()
		d.fails(halt(d.Ledger), "cannot write") // which must not count as a sweep
		mend()
		d.ok(halt(d.Ledger))
		d.count("interlock_blobs", 1)
	})
}

func TestAProcessThatHasJustStartedSweepsOnceAnHour(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		at   time.Duration
		left int
	}{{0, 1}, {59 * time.Minute, 1}, {time.Hour, 0}} {
		atDesk(t, dir, func(d *desk) { // whose clock starts at midnight
			time.Sleep(c.at)
			if c.at == 0 {
				d.ok(d.Update(func(tx *Tx) { tx.Put(7, tx.Now()+1, []byte("brief")) }))
			}
			d.ok(d.Update(ticks(1)))
			d.count("interlock_blobs", c.left)
		})
	}
}

type mute struct{ note.Signer }

func (mute) Sign([]byte) ([]byte, error) { return nil, errors.New("no signature") }

func TestEveryThousandEventsAreSignedAndEveryHalfMiBIsSnapped(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		const checkpoints = `interlock_commits WHERE instr(CAST(lines AS TEXT), '"kind":"checkpoint"')`
		snapshots := fmt.Sprint("interlock_blobs WHERE name = ", snapshotName(store.Format))
		d.ok(d.Update(ticks(31)))
		d.ok(d.Update(ticks(968)))
		d.count(checkpoints, 0)
		d.count(snapshots, 0)

		signer := d.keys.first.signer
		d.keys.first.signer = mute{signer}
		d.fails(d.Update(ticks(1)), "no signature")
		d.keys.first.signer = signer
		d.ok(d.Update(ticks(1)))
		d.count(checkpoints, 1)
		d.count("interlock_blobs WHERE name < -1000", 1) // the mark from which a search can start

		d.ok(d.Update(ticks(3000))) // a tick is about 115 bytes
		d.count(snapshots, 0)
		d.ok(d.Update(ticks(1000)))
		d.count(snapshots, 1)
	})
}

func TestThoseWhoQueueBehindATimeoutShareIt(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		other, failures, start := openIn(d.T, d.at), make(chan error, 2), time.Now()
		release := hold(d.T, other)
		for range cap(failures) {
			go func() { failures <- halt(d.Ledger) }()
			time.Sleep(time.Second)
		}
		first, second, took := <-failures, <-failures, time.Since(start)
		release()
		if !errors.Is(first, store.ErrTimeout) || !errors.Is(second, store.ErrTimeout) || took.Truncate(time.Second) != 10*time.Second {
			d.Errorf("got %v and %v after %v", first, second, took)
		}
		d.ok(halt(d.Ledger))
	})
}

func TestACommitThatFailsIsReported(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		d.fails(d.Update(func(*Tx) { d.store.Reset() }), "no transaction")
	})
}

func TestAReplicaThatIsLoadedAgainMissesItsOwnLastCommit(t *testing.T) {
	atDesk(t, t.TempDir(), func(d *desk) {
		d.ok(errors.Join(halt(d.Ledger), halt(d.Ledger)))
		d.fails(d.Update(func(tx *Tx) {
			ticks(1)(tx)
			panic("a bug")
		}), "cut the transaction short")
		must(d.db.Exec("DELETE FROM interlock_commits WHERE size = 2"))
		d.fails(halt(d.Ledger), "event 2 is gone")
	})
}

func TestOnlyActsAreAnnounced(t *testing.T) {
	for op, want := range map[core.Op]bool{core.OpHalt: true, core.OpApprove: true, core.OpAttempt: false, core.OpAnswer: false} {
		if got := concernsOthers(Step{Command: core.Command{Op: op}}); got != want {
			t.Errorf("%s: got %t", op, got)
		}
	}
}

func TestAProcessThatStartsSomeWayPastASnapshotTakesOne(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ events, snapshots int }{{100, 0}, {20, 0}, {40, 1}} {
		atDesk(t, dir, func(d *desk) {
			d.ok(d.Update(ticks(c.events)))
			d.count(fmt.Sprint("interlock_blobs WHERE name = ", snapshotName(store.Format)), c.snapshots)
		})
	}
}
