package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// Explanation is a call with the checks of its last decision.
type Explanation struct {
	Call    `json:",embed"`
	Checks  []Check `json:"checks"`
	Context `json:",embed"`
	// Told is what the agent was told of its refusal, and Error the start of the target's error, while those are stored.
	Told  string `json:"told,omitzero"`
	Error string `json:"target_error,omitzero"`
	// Archived says that the call's attempt is in an archive. What is left is what the gate still holds of it.
	Archived bool `json:"archived,omitzero"`
	// Upheld names whoever can take back its rejection, while that stands.
	Upheld core.Principal `json:"upheld_by,omitzero"`
}

// NotFound says that the ledger does not hold a call.
type NotFound struct {
	Call core.CallID
	// Until is set if the call's events have left the store, with all others before that time.
	Until core.Time
}

func (e *NotFound) Error() string {
	if e.Until != 0 {
		return fmt.Sprintf("%s is among the archived events, which go up to %s. "+
			"`interlock ledger export --archive DIR` prints all, for `interlock explain --file`",
			e.Call, time.UnixMilli(int64(e.Until)).UTC().Format(time.RFC3339))
	}
	return fmt.Sprintf("the ledger has no call %s", e.Call)
}

// Explain finds a call in a source. It returns *NotFound if there is none. The ledger, which is nil for an export, adds
// what is stored of the call.
func Explain(ctx context.Context, ledger *trace.Ledger, reader Source, id core.CallID) (x Explanation, err error) {
	call, err := find(ctx, reader, Query{}, id)
	if err != nil {
		return x, err
	}
	if call == nil {
		return explainArchived(ctx, ledger, reader, id)
	}
	x.Call = *call
	x.Context, err = contextOf(ctx, reader, call)
	var remarks []facts.Remark
	if ledger != nil && err == nil {
		remarks, err = x.addStored(ledger)
	}
	x.Checks = checksOf(call, remarks)
	return x, err
}

func (x *Explanation) addStored(ledger *trace.Ledger) (remarks []facts.Remark, err error) {
	var unreadable error
	err = ledger.View(func(tx *trace.Tx) {
		remarks, unreadable = engine.Remarks(tx, x.ID)
		k, _ := tx.State().Call(x.ID)
		x.Blocking, x.Compensable = k.Blocks(), Compensable(&k)
		for _, r := range tx.State().Rejections() {
			if r.Request == x.ID {
				x.Upheld = r.By
			}
		}
	})
	for _, r := range remarks {
		switch r.Reason {
		case "":
			x.Error = r.Text
		case engine.Told:
			x.Told = r.Text
		}
	}
	return remarks, errors.Join(err, unreadable)
}

// explainArchived gives what the state still has of a call whose attempt is not in the source.
func explainArchived(ctx context.Context, ledger *trace.Ledger, reader Source, id core.CallID) (x Explanation, err error) {
	gaps, err := archivedSince(ctx, reader, 0)
	if err != nil || int64(id) > gaps.Archived {
		return x, errors.Join(err, &NotFound{Call: id})
	}
	if ledger != nil {
		err = ledger.View(func(tx *trace.Tx) {
			x.Call, x.Archived = RequestOf(tx, id)
			if k, known := tx.State().Call(id); known {
				x.Call, x.Archived = remembered(tx, &k, new(tx.Began(id).Named())), true
			}
		})
	}
	if err == nil && !x.Archived {
		err = &NotFound{Call: id, Until: gaps.ArchivedUntil}
	}
	return x, err
}
