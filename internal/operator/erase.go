package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/image"
	"github.com/interlock-gate/interlock/internal/worktree"
	"github.com/interlock-gate/interlock/trace"
)

// Erase deletes contents from a ledger, with all else that is stored of their calls. It also returns those of the calls
// that have not ended, whose later steps will have contents of their own.
func Erase(
	ctx context.Context, ledger *trace.Ledger, what trace.Erasure, by core.Principal, note string,
) (erased trace.Erasure, unfinished []core.CallID, err error) {
	if strings.TrimSpace(note) == "" {
		return what, nil, errors.New("an erasure needs a note that says why")
	}
	if err := CheckNote(note); err != nil {
		return what, nil, err
	}
	var selected map[core.CallID]bool
	erased, err = ledger.Erase(ctx, what, by, note, func(tx *trace.Tx, calls map[core.CallID]bool) {
		selected = calls
		engine.Forget(tx, calls)
		for _, c := range tx.State().Open(func(c *core.Call) bool { return calls[c.ID] && c.Live() }) {
			unfinished = append(unfinished, c.ID)
		}
	})
	if err == nil {
		err = eraseImages(ledger, selected, what.Record)
	}
	if err != nil {
		return erased, nil, fmt.Errorf("the erasure is not complete; run it again: %w", err)
	}
	return erased, unfinished, nil
}

// eraseImages deletes the copies that this machine keeps for undoing the calls, and those of the record if it is a file.
func eraseImages(ledger *trace.Ledger, calls map[core.CallID]bool, record core.Record) error {
	store, err := image.Open(ledger)
	if err != nil {
		return err
	}
	var path string
	if record.Kind == "file" {
		path = worktree.Real(string(record.ID))
	}
	return store.Erase(calls, path)
}

// unseen returns the denial of a consent to a request whose arguments were erased, or nil.
func unseen(tx *trace.Tx, cmd core.Command) *Denied {
	if cmd.Op != core.OpConfirm && cmd.Op != core.OpApprove {
		return nil
	}
	for _, r := range tx.State().Requests() {
		if slices.Contains(r.Calls, cmd.Call) && r.Expires > tx.Now() && engine.Basis(tx, r.ID) == nil {
			message := fmt.Sprintf("the arguments of %s were erased, and nobody can agree to what they cannot see", cmd.Call)
			return &Denied{Reason: core.ReasonNoRequest, Message: message, Hint: "reject it, or have the agent make the call again"}
		}
	}
	return nil
}
