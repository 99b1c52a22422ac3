package trace_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/trace"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

func reader(t *testing.T, at trace.Location) *trace.Reader {
	r, err := trace.OpenReader(at)
	check(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func TestAChangeToTheLastCommitIsNoticed(t *testing.T) {
	for _, change := range []string{"size = 3", "seal = x'00'"} {
		_, _, at, running := sample(t, 2)
		meddle(t, at, "UPDATE interlock_commits SET "+change+" WHERE size = 2")
		fails(t, grant(running, "c"), "event 2 is gone")
		_, err := trace.Open(at, slog.Default())
		fails(t, err, "the events after 1 are not those that the gate wrote")
	}
}

func TestAStoreThatCannotBeReadIsNotSignedAsAShorterOne(t *testing.T) {
	for _, damage := range []string{
		"DROP TABLE interlock_commits",
		// The first page is whole, but the head is no number.
		"ALTER TABLE interlock_commits RENAME TO old; CREATE TABLE interlock_commits AS SELECT * FROM old; " +
			"INSERT INTO interlock_commits VALUES ('x', x'', x'')",
	} {
		_, _, at, _ := sample(t, store.Page+1)
		meddle(t, at, damage)
		var signed bytes.Buffer
		if err := reader(t, at).Checkpoint(&signed); err == nil {
			t.Errorf("after %s it signed %s", damage, &signed)
		}
	}
}

func TestAReaderStopsAtItsVisitorsError(t *testing.T) {
	at, enough, visits := trace.Location{Dir: t.TempDir()}, errors.New("enough"), 0
	check(t, open(t, at).Update(func(tx *trace.Tx) {
		tx.Step(core.Command{Op: core.OpHalt}, trace.Detail{})
		tx.Step(core.Command{Op: core.OpResume}, trace.Detail{})
	}))
	err := reader(t, at).Steps(func(trace.Step) error {
		visits++
		return enough
	})
	if !errors.Is(err, enough) || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
}

func TestWithoutTheKeyAnExportHasTheEventsButFails(t *testing.T) {
	lines, _, at, _ := sample(t, 2)
	check(t, os.Remove(filepath.Join(at.Dir, "key")))
	var out strings.Builder
	fails(t, reader(t, at).Export(&out, trace.Exporting{}), "cannot sign")
	if want := signed(lines[0]) + "\n" + signed(lines[1]) + "\n"; out.String() != want {
		t.Errorf("got %s, want %s", &out, want)
	}
}

func TestAReaderStopsAtTheHeadThatItFirstSawOrWhereTheLedgerEnds(t *testing.T) {
	_, _, at, l := sample(t, store.Page)
	steps := func(first func()) (read int) {
		check(t, reader(t, at).Steps(func(trace.Step) error {
			read++
			if read == 1 {
				first()
			}
			return nil
		}))
		return read
	}
	if read := steps(func() { check(t, errors.Join(grant(l, "a"), grant(l, "b"))) }); read != store.Page {
		t.Errorf("of a ledger that grew it read %d steps", read)
	}
	if read := steps(func() { meddle(t, at, "DELETE FROM interlock_commits WHERE size = 514") }); read != store.Page+1 {
		t.Errorf("of a ledger that shrank it read %d steps", read)
	}
}

func TestAReaderStopsInsideAPageAndReportsOneThatItCannotRead(t *testing.T) {
	_, _, at, l := sample(t, store.Page+2)
	read := 0
	check(t, reader(t, at).Steps(func(trace.Step) error {
		read++
		if read == 1 {
			return grant(l, "a")
		}
		return nil
	}))
	if read != store.Page+2 {
		t.Errorf("of a ledger that grew it read %d steps", read)
	}
	fails(t, reader(t, at).Steps(func(step trace.Step) error {
		if step.Seq == 1 {
			meddle(t, at, "DROP TABLE interlock_commits")
		}
		return nil
	}), "no such table")
}

func TestAnActWakesAnotherNode(t *testing.T) {
	at := trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}
	l, other, looks := open(t, at), open(t, at), 0
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		for ctx.Err() == nil && grant(other, "a") == nil { // until the listener has connected
			time.Sleep(10 * time.Millisecond)
		}
	}()
	l.Poll(ctx, nil, func(error) time.Duration {
		looks++
		if looks == 4 {
			stop()
		}
		return time.Hour
	})
	if looks < 4 {
		t.Errorf("it looked %d times", looks)
	}
}
