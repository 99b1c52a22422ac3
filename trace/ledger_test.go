package trace_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/trace"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

// onBothStores runs a test on SQLite and on PostgreSQL.
func onBothStores(t *testing.T, test func(*testing.T, trace.Location)) {
	t.Run("sqlite", func(t *testing.T) { test(t, trace.Location{Dir: filepath.Join(t.TempDir(), "a b?#%")}) })
	t.Run("postgres", func(t *testing.T) { test(t, trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}) })
}

func open(t testing.TB, at trace.Location) *trace.Ledger {
	t.Helper()
	l, err := trace.Open(at, slog.New(slog.DiscardHandler))
	check(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func grant(l *trace.Ledger, who string) error {
	return l.Update(func(tx *trace.Tx) {
		tx.Step(core.Command{
			Op: core.OpGrant, Origin: core.Origin{Principal: core.Principal(who)}, Role: "r", By: "op",
		}, trace.Noting("for "+who))
	})
}

func holds(t *testing.T, l *trace.Ledger, who string) (held bool) {
	t.Helper()
	check(t, l.View(func(tx *trace.Tx) { held = tx.State().Holds("", core.Principal(who), "r") }))
	return held
}

func export(t testing.TB, at trace.Location) (lines []byte, key string) {
	t.Helper()
	r, err := trace.OpenReader(at)
	check(t, err)
	defer r.Close()
	var out bytes.Buffer
	check(t, r.Export(&out, trace.Exporting{}))
	return out.Bytes(), r.PublicKey()
}

// meddle runs SQL on the store, as someone with access to it could.
func meddle(t *testing.T, at trace.Location, statement string) {
	t.Helper()
	if at.Postgres != "" {
		pgtest.Exec(t, at.Postgres, statement)
		return
	}
	db, err := sql.Open("sqlite",
		"file:"+strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(filepath.Join(at.Dir, "ledger.db")))
	check(t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	check(t, err)
}

func TestReplicasShareOneOrder(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		const replicas, writers, each = 3, 4, 25
		ledgers, seen := make([]*trace.Ledger, replicas), make([][]core.Principal, replicas)
		var all sync.WaitGroup
		for i := range ledgers { // the first use races too
			all.Go(func() {
				var err error
				ledgers[i], err = trace.Open(at, slog.Default())
				if err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if t.Failed() {
			return
		}
		for i, l := range ledgers {
			defer l.Close()
			l.Watch(func(step trace.Step) { seen[i] = append(seen[i], step.Command.Origin.Principal) })
		}
		for i := range replicas * writers {
			all.Go(func() {
				for n := range each {
					if err := grant(ledgers[i%replicas], fmt.Sprint(i, "/", n)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		all.Wait()
		for i, l := range ledgers {
			if !holds(t, l, "0/24") || len(seen[i]) != replicas*writers*each || !cmp.Equal(seen[i], seen[0]) {
				t.Errorf("replica %d saw %d steps, or another order", i, len(seen[i]))
			}
		}
		lines, key := export(t, at)
		var last core.Time
		events, err := verifyWith(lines, key, func(step trace.Step) error {
			if step.Command.Time < last {
				t.Errorf("time goes back at %d", step.Seq)
			}
			last = step.Command.Time
			return nil
		})
		check(t, err)
		if events != replicas*writers*each {
			t.Errorf("verified %d events", events)
		}
	})
}

func TestSnapshotGivesTheSameState(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		view := func(l *trace.Ledger) (v core.View) {
			check(t, l.View(func(tx *trace.Tx) { v = tx.State().View() }))
			return v
		}
		first := open(t, at)
		for batch := range 25 {
			check(t, first.Update(func(tx *trace.Tx) {
				for n := range 100 {
					tx.Step(core.Command{
						Op: core.OpGrant, Origin: core.Origin{Principal: core.Principal(fmt.Sprint(batch, n%7))}, Role: "r",
					}, trace.Detail{})
				}
			}))
		}
		sorted := cmpopts.SortSlices(func(a, b core.Override) bool { return a.Grant.Principal < b.Grant.Principal })
		if diff := cmp.Diff(view(first), view(open(t, at)), sorted); diff != "" {
			t.Error(diff)
		}
		meddle(t, at, "UPDATE interlock_blobs SET data = 'damaged' WHERE name < 0")
		if diff := cmp.Diff(view(first), view(open(t, at)), sorted); diff != "" {
			t.Error("after the snapshot was damaged:", diff)
		}
	})
}

func TestKeptDataIsEncryptedAndNotExported(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, l.Update(func(tx *trace.Tx) {
			tx.Put(7, tx.Now()+60_000, []byte("a card number"))
			tx.Put(8, tx.Now()+60_000, []byte("another"))
		}))
		check(t, open(t, at).View(func(tx *trace.Tx) {
			if got := string(tx.Get(7)); got != "a card number" || tx.Get(9) != nil {
				t.Errorf("got %q", got)
			}
		}))
		files, _ := os.ReadDir(at.Dir)
		for _, file := range files {
			info, _ := file.Info()
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has the mode %v", file.Name(), info.Mode())
			}
		}
		meddle(t, at, "UPDATE interlock_blobs SET data = (SELECT data FROM interlock_blobs WHERE name = 8) WHERE name = 7")
		fails(t, l.View(func(tx *trace.Tx) { tx.Get(7) }), "damaged or was edited")
		check(t, l.Close())
		lines, _ := export(t, at)
		stored, _ := os.ReadFile(filepath.Join(at.Dir, "ledger.db-wal"))
		if bytes.Contains(append(lines, stored...), []byte("another")) {
			t.Error("kept data lies in the clear")
		}
	})
}

func TestLargeKeptDataComesBackWholeOrNotAtAll(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		const part, second = 256 << 10, 7 + 1<<48
		l := open(t, at)
		put := func(size int) []byte {
			data := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
			check(t, l.Update(func(tx *trace.Tx) { tx.Put(7, tx.Now()+60_000, data) }))
			return data
		}
		for _, size := range []int{3*part + 5, 2 * part, part + 1, part, part - 1, 1, 0} { // each over the parts of a longer one
			want := put(size)
			check(t, l.View(func(tx *trace.Tx) {
				if got := tx.Get(7); !bytes.Equal(got, want) {
					t.Errorf("of %d bytes, %d came back or they differ", size, len(got))
				}
			}))
		}

		put(part + 2)
		meddle(t, at, fmt.Sprint("UPDATE interlock_blobs SET name = 9 WHERE name = ", second))
		check(t, l.View(func(tx *trace.Tx) {
			if got := tx.Get(7); got != nil {
				t.Errorf("with a part missing, %d bytes came back", len(got))
			}
		}))
		put(part + 3)
		meddle(t, at,
			fmt.Sprint("UPDATE interlock_blobs SET data = (SELECT data FROM interlock_blobs WHERE name = 9) WHERE name = ", second))
		fails(t, l.View(func(tx *trace.Tx) { tx.Get(7) }), "damaged or was edited")
	})
}

func TestAnEditedStoreIsNeitherOpenedNorSigned(t *testing.T) {
	for name, statement := range map[string]string{
		"removed": "DELETE FROM interlock_commits WHERE size = 2",
		"edited":  "UPDATE interlock_commits SET lines = (SELECT lines FROM interlock_commits WHERE size = 1) WHERE size = 2",
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, at trace.Location) {
				l := open(t, at)
				for _, who := range []string{"a", "b", "c"} {
					check(t, grant(l, who))
				}
				meddle(t, at, statement)
				_, err := trace.Open(at, slog.Default())
				fails(t, err, "the events after 1 are not those that the gate wrote")
				r, err := trace.OpenReader(at)
				check(t, err)
				defer r.Close()
				fails(t, r.Checkpoint(new(bytes.Buffer)), "damaged or was edited")
			})
		})
	}
}

func TestARunningReplicaNoticesACutTail(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, grant(l, "a"))
		check(t, grant(l, "b"))
		meddle(t, at, "DELETE FROM interlock_commits WHERE size = 2")
		fails(t, grant(l, "c"), "event 2 is gone")
	})
}

func TestAFailedCommitLeavesNoTrace(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		var told []core.Principal
		l.Watch(func(step trace.Step) { told = append(told, step.Command.Origin.Principal) })
		check(t, grant(l, "a"))
		if at.Postgres == "" {
			meddle(t, at, "CREATE TRIGGER no BEFORE INSERT ON interlock_commits BEGIN SELECT RAISE(FAIL, 'no'); END")
			fails(t, grant(l, "lost"), "cannot write the ledger")
			meddle(t, at, "DROP TRIGGER no")
		} else {
			meddle(t, at, "ALTER TABLE interlock_commits ADD CONSTRAINT small CHECK (size < 2)")
			fails(t, grant(l, "lost"), "cannot write the ledger")
			meddle(t, at, "ALTER TABLE interlock_commits DROP CONSTRAINT small")
		}
		check(t, grant(l, "b"))
		if holds(t, l, "lost") || !cmp.Equal(told, []core.Principal{"a", "b"}) {
			t.Errorf("the watcher was told of %v", told)
		}
	})
}

func TestAnotherFormatOrKeyIsRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		check(t, grant(open(t, at), "a"))
		reopen := func() error {
			_, err := trace.Open(at, slog.Default())
			return err
		}
		key, other := filepath.Join(at.Dir, "key"), trace.Location{Dir: t.TempDir()}
		open(t, other)
		check(t, os.Rename(key, key+".moved"))
		fails(t, reopen(), "is missing: restore it")
		check(t, os.Rename(filepath.Join(other.Dir, "key"), key))
		fails(t, reopen(), "the key of another ledger")
		check(t, os.Rename(key+".moved", key))
		meddle(t, at, "UPDATE interlock_meta SET value = '4' WHERE name = 'format'")
		fails(t, reopen(), "needs a newer interlock: it has format 4")
	})
}

func TestAReaderDoesNotChaseAFasterWriter(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		const before = 600 // commits, which is more than a page
		l := open(t, at)
		for range before {
			check(t, grant(l, "early"))
		}
		r, err := trace.OpenReader(at)
		check(t, err)
		defer r.Close()
		read := 0
		check(t, r.Steps(func(trace.Step) error {
			read++
			if read > 3*before {
				t.Fatal("it does not stop")
			}
			return grant(l, "late")
		}))
		if read < before {
			t.Errorf("it read %d steps", read)
		}
	})
}
