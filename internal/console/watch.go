package console

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Rejections are looked for from this many events before a request.
const lookBack = 20_000

// A watch follows the ledger for one open request, or for one call that has not ended.
type watch struct {
	of history.Call
	// next is the first event that it has not seen.
	next       int64
	changes    []Change
	rejections []Rejection
	refusal    *Refusal
	restarted  bool
}

func newWatch(c history.Call) *watch {
	if c.State == history.Pending {
		return &watch{of: c, next: int64(c.ID) - lookBack}
	}
	return &watch{of: c, next: int64(c.ID)}
}

// A watchKey tells a request from the call that opened it, which has the same id.
type watchKey struct {
	id        core.CallID
	isRequest bool
}

func keyOf(c history.Call) watchKey { return watchKey{c.ID, c.State == history.Pending} }

type watches map[watchKey]*watch

// A viewer looks at the ledger's present state.
type viewer func(look func(*trace.Tx))

// catchUp shows all watches the events up to the ledger's head, in one pass.
func (all watches) catchUp(ctx context.Context, ledger *trace.Ledger) error {
	reader, err := trace.OpenReader(ledger.Location())
	if err != nil {
		return err
	}
	defer reader.Close()
	_, head, err := reader.Bounds()
	if err != nil {
		return err
	}
	from := head + 1
	clues := slices.Concat(trace.OfKind(core.Rejected, core.Erased, core.Started), trace.Claims, trace.Stops)
	for key, w := range all {
		from = min(from, w.next)
		for _, x := range w.of.Versions {
			clues = append(clues, trace.OnRecord(x.Record.ID)...)
		}
		if key.isRequest {
			clues = append(clues, trace.Naming(string(w.of.Fingerprint))...)
		}
	}
	slices.Sort(clues)

	// The first failure to look something up is kept, and spares the rest.
	var lookFailed error
	view := func(look func(*trace.Tx)) {
		if lookFailed == nil {
			lookFailed = ledger.View(look)
		}
	}
	err = history.Steps(ctx, reader, from, head+1, slices.Compact(clues), func(step *trace.Step) { all.see(step, view) })
	if err == nil && lookFailed == nil {
		for _, w := range all {
			w.next = head + 1
		}
	}
	return cmp.Or(err, lookFailed)
}

// see shows a step to the watches that have not seen it.
func (all watches) see(step *trace.Step, view viewer) {
	lastIndex := len(step.Events) - 1
	cmd, last := &step.Command, &step.Events[lastIndex]

	// began is the first step of the call that this step sends, compensates or rejects.
	var began trace.Step
	switch {
	case last.Kind != core.Rejected && (last.Kind != core.Dispatched || !cmd.Facts.Terms.Effect):
	case cmd.Op == core.OpAttempt:
		began = *step
	default:
		view(func(tx *trace.Tx) { began = tx.Began(cmp.Or(cmd.Of, last.Call)) })
	}
	asRead := func(h core.Handle) (record value.Raw) {
		view(func(tx *trace.Tx) { record = engine.AsRead(tx, h) })
		return record
	}

	for key, w := range all {
		if step.Seq < w.next {
			continue
		}
		w.next = step.Seq + 1
		switch {
		case !key.isRequest:
			w.restarted = w.restarted || cmd.Op == core.OpStart && cmd.Replaces == "" && cmd.Origin.Policy == w.of.Policy
		case last.Kind == core.Erased:
			w.forget()
		case last.Kind == core.Rejected && step.Seq < int64(key.id):
			w.rejected(history.NewDeed(step, lastIndex), new(began.Named()))
		case step.Seq > int64(key.id):
			w.read(step, asRead)
			w.sent(step, &began)
			w.decided(step, view)
		}
	}
}

// forget drops the contents that the watch holds, since an erasure may have been of those.
func (w *watch) forget() {
	for i := range w.changes {
		c := &w.changes[i]
		c.Args, c.Now, c.Record = nil, nil, c.known
	}
	for i := range w.rejections {
		w.rejections[i].Note, w.rejections[i].Args = "", nil
	}
	if w.refusal != nil {
		w.refusal = &Refusal{Call: w.refusal.Call, Reason: w.refusal.Reason}
	}
}
