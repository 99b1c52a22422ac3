package auth_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/trace"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) (*trace.Ledger, *auth.Verifier) {
	ledger := must(trace.Open(trace.Location{Dir: dir}, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { ledger.Close() })
	return ledger, must(auth.NewVerifier(t.Context(), ledger, auth.Provider{}, slog.Default()))
}

// holds wants the holder of a token, or with the zero holder that the token is invalid.
func holds(t *testing.T, v *auth.Verifier, secret string, want auth.Holder) {
	t.Helper()
	got, err := v.Verify(t.Context(), secret, auth.Use{})
	if got != want || errors.Is(err, auth.ErrInvalid) != (want == auth.Holder{}) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestATokenHoldsUntilItExpiresOrIsRevoked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ledger, v := open(t, t.TempDir())
		agent, boss, nobody := auth.Holder{Name: "agent", Person: "lee"}, auth.Holder{Name: "boss", Operator: true}, auth.Holder{}
		brief, lasting, leaked := must(auth.Create(ledger, "boss", agent, time.Hour)), must(auth.Create(ledger,
			"boss", boss, 0)), must(auth.Create(ledger, "boss", agent, 0))
		listed := must(auth.List(ledger))
		if len(listed) != 3 || listed[0].ID == listed[1].ID || listed[0].Holder != agent || !listed[0].Created.Equal(time.Now()) {
			t.Fatalf("the list is %+v", listed)
		}
		time.Sleep(time.Hour - time.Millisecond)
		holds(t, v, brief, agent)
		time.Sleep(time.Millisecond)
		for secret, want := range map[string]auth.Holder{
			brief: nobody, lasting: boss, lasting + "A": nobody, "no.such.jwt": nobody, v.Admit(boss): boss,
		} {
			holds(t, v, secret, want)
		}
		if err := auth.Revoke(ledger, "boss", "unheard of"); !errors.Is(err, auth.ErrNoToken) {
			t.Errorf("revoking no token gave %v", err)
		}
		for id, secret := range map[string]string{listed[1].ID: lasting, leaked: leaked} {
			if err := auth.Revoke(ledger, "boss", id); err != nil {
				t.Error(err)
			}
			holds(t, v, secret, nobody)
		}
	})
}

func TestTokensThatCannotBeReadAdmitNobodyAndAreNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	ledger, v := open(t, dir)
	secret := must(auth.Create(ledger, "boss", auth.Holder{Name: "agent"}, 0))
	db := must(sql.Open("sqlite", filepath.Join(dir, "ledger.db")))
	defer db.Close()
	for _, damage := range []func() error{
		func() error { return ledger.Update(func(tx *trace.Tx) { tx.Put(0, math.MaxInt64, []byte("{")) }) },
		func() error { _, err := db.Exec("DROP TABLE interlock_blobs"); return err },
	} {
		if err := damage(); err != nil {
			t.Fatal(err)
		}
		_, createErr := auth.Create(ledger, "boss", auth.Holder{Name: "other"}, 0)
		_, verifyErr := v.Verify(t.Context(), secret, auth.Use{})
		_, listErr := auth.List(ledger)
		for i, err := range []error{createErr, verifyErr, listErr, auth.Revoke(ledger, "boss", secret)} {
			if err == nil || errors.Is(err, auth.ErrInvalid) || errors.Is(err, auth.ErrNoToken) {
				t.Errorf("act %d gave %v", i, err)
			}
		}
	}
}

func TestAnotherNodeSeesANewTokenAndARevocationAtOnce(t *testing.T) {
	at := trace.Location{Dir: t.TempDir()}
	var ledgers [2]*trace.Ledger
	for i := range ledgers {
		l, err := trace.Open(at, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		ledgers[i] = l
	}
	node, _ := auth.NewVerifier(t.Context(), ledgers[1], auth.Provider{}, nil)
	for range 3 {
		secret, err := auth.Create(ledgers[0], "boss", auth.Holder{Name: "a"}, 0)
		if holder, verdict := node.Verify(t.Context(), secret, auth.Use{}); err != nil || verdict != nil || holder.Name != "a" {
			t.Fatalf("a new token: %v, %v, %v", holder, verdict, err)
		}
		err = auth.Revoke(ledgers[0], "boss", secret)
		if _, verdict := node.Verify(t.Context(), secret, auth.Use{}); err != nil || !errors.Is(verdict, auth.ErrInvalid) {
			t.Fatalf("a revoked token: %v, %v", verdict, err)
		}
	}
}

func TestMakingAndRevokingATokenAreEvents(t *testing.T) {
	ledger, _ := open(t, t.TempDir())
	var heard []string
	ledger.Watch(func(s trace.Step) {
		e := s.Events[0]
		heard = append(heard,
			fmt.Sprintf("%s by %s of %s for %s, %d: %.27s",
				e.Kind, e.By, e.Origin.Principal, e.Origin.Person, len(s.Detail.Token), s.Detail.Note))
	})
	secret := must(auth.Create(ledger, "boss", auth.Holder{Name: "bot", Person: "ann"}, 0))
	must(auth.Create(ledger, "boss", auth.Holder{Name: "eve", Operator: true}, time.Hour))
	err, again := auth.Revoke(ledger, "eve", secret), auth.Revoke(ledger, "eve", secret)
	if err != nil || !errors.Is(again, auth.ErrNoToken) {
		t.Fatal(err, again)
	}
	want := []string{
		"token_created by boss of bot for ann, 12: an agent's token",
		"token_created by boss of eve for , 12: an operator's token, until ",
		"token_revoked by eve of bot for ann, 12: an agent's token",
	}
	if !slices.Equal(heard, want) {
		t.Errorf("got %q", heard)
	}
}
