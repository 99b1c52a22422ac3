package image

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/worktree"
	"github.com/interlock-gate/interlock/trace"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheOldestCallsGoWhenTheStoreIsFullOrOld(t *testing.T) {
	ledger, err := trace.Open(trace.Location{Dir: t.TempDir()}, slog.New(slog.DiscardHandler))
	check(t, err)
	defer ledger.Close()
	s, err := Open(ledger)
	check(t, err)
	path := filepath.Join(worktree.Real(t.TempDir()), "a")
	scope := Scope{Dir: filepath.Dir(path), Named: []string{path}, Exact: true}
	for call := core.CallID(1); call <= 4; call++ {
		check(t, os.WriteFile(path, []byte(strings.Repeat(call.String(), 500)), 0o600))
		before, err := s.Take(worktree.At(t.Context(), scope.Dir), scope)
		check(t, err)
		check(t, os.Remove(path))
		r := s.Compare(t.Context(), before).Record
		r.Call = call
		check(t, s.Save(&r))
	}
	for _, step := range []struct {
		after time.Duration
		room  int64
		left  []core.CallID
	}{{0, 4000, []core.CallID{4, 3, 2, 1}}, {0, 2500, []core.CallID{4, 3}}, {Lifetime + time.Minute, 4000, nil}} {
		check(t, s.sweep(time.Now().Add(step.after), unused, step.room))
		calls, err := s.Calls()
		check(t, err)
		objects, err := s.list(objectsFolder)
		check(t, err)
		if !slices.Equal(calls, step.left) || len(objects) != len(step.left) {
			t.Errorf("after %v and within %d bytes, %v are left with %d copies", step.after, step.room, calls, len(objects))
		}
	}
}
