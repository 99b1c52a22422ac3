package trace

import (
	"bytes"
	"database/sql"
	"errors"
	"log/slog"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openIn(t *testing.T, at Location) *Ledger {
	l := must(Open(at, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { l.Close() })
	return l
}

func halt(l *Ledger) error {
	return l.Update(func(tx *Tx) { tx.Step(core.Command{Op: core.OpHalt}, Detail{}) })
}

func TestANewerLedgerIsToldAsThat(t *testing.T) {
	const future = `{"seq":2,"time":"2030-01-01T00:00:00.000Z","kind":"rotated","format":4,"next_key":"k"}` + "\n"
	newer := func(where string, err error) {
		t.Helper()
		if !errors.Is(err, ErrNewer) || strings.Contains(err.Error(), "edited") {
			t.Errorf("%s: got %v", where, err)
		}
	}
	at := Location{Dir: t.TempDir()}
	running := openIn(t, at)
	reader := must(OpenReader(at))
	defer reader.Close()
	var export bytes.Buffer
	if err := errors.Join(halt(running), reader.Export(&export, Exporting{})); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(export.String(), `"format":3`); n != 2 {
		t.Errorf("an event and a checkpoint name their format %d times in %s", n, &export)
	}

	// The later version seals its commits in a way that this one does not know.
	db := must(sql.Open("sqlite", filepath.Join(at.Dir, storeFile)))
	defer db.Close()
	must(db.Exec("UPDATE interlock_meta SET value = '4' WHERE name = 'format'"))
	must(db.Exec("INSERT INTO interlock_commits VALUES (2, x'00', $1)", []byte(future)))
	newer("a running gate", halt(running))
	newer("a reader", reader.Export(new(bytes.Buffer), Exporting{}))
	_, err := Open(at, slog.Default())
	newer("a start", err)

	_, err = Audit{Key: reader.PublicKey(), Visit: func(Step) error { return nil }}.Verify(strings.NewReader(export.String() + future))
	newer("an event", err)
	_, err = Audit{Key: reader.PublicKey()}.Verify(strings.NewReader(`{"kind":"checkpoint","format":4,"signatures":[]}`))
	newer("a checkpoint", err)
	newer("a known event of a newer format",
		Read(strings.NewReader(strings.Replace(export.String(), `"format":3`, `"format":4`, 1)), false, func(Step) error { return nil }))
}

func TestRacingStartsMigrateOnce(t *testing.T) {
	at := Location{Dir: t.TempDir()}
	first, second := openIn(t, at), openIn(t, at)
	db := must(sql.Open("sqlite", filepath.Join(at.Dir, storeFile)))
	defer db.Close()
	must(db.Exec("UPDATE interlock_meta SET value = '1' WHERE name = 'format'"))
	first.format, second.format = 1, 1
	if err := errors.Join(first.migrate(), second.migrate()); err != nil {
		t.Fatal(err)
	}
	if size, format := must(first.store.Head()), must(first.store.Format()); size != 1 || format != store.Format {
		t.Errorf("%d events, and format %d", size, format)
	}
}

func TestACallbackThatDoesNotReturnLeavesNoLock(t *testing.T) {
	at := Location{Dir: t.TempDir()}
	l, other := openIn(t, at), openIn(t, at)
	for _, leave := range []func(){func() { panic("a bug") }, runtime.Goexit} {
		left := make(chan struct{})
		go func() {
			defer close(left)
			if l.Update(func(tx *Tx) {
				tx.Step(core.Command{Op: core.OpDisable, Origin: core.Origin{Tool: "t"}}, Detail{})
				leave()
			}) == nil {
				t.Error("the transaction counts as committed")
			}
		}()
		<-left
		err := errors.Join(halt(other), halt(l), l.View(func(tx *Tx) {
			if tx.State().Disabled("t") {
				t.Error("the step was not rolled back")
			}
		}))
		if err != nil {
			t.Fatal(err)
		}
	}
}
