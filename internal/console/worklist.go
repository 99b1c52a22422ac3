package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Worklist lists calls for people who will act on them, and then checks that an
// act is about what they were shown. It is safe for concurrent use.
type Worklist struct {
	Ledger *trace.Ledger
	// Policy returns the policy in force, or nil.
	Policy func() *policy.Policy

	mu      sync.Mutex
	watches watches
}

// Item is a call as the console shows it.
type Item struct {
	history.Call `json:",embed"`
	// Shown is a digest of what an act rests on. An order gives it back, to say what its person saw.
	Shown string `json:"shown,omitzero"`
	// Changes is what has happened to a request's records since it was made.
	Changes []Change `json:"changes,omitempty"`
	// Rejections are those of the tool's earlier requests for the same record, command or arguments.
	Rejections []Rejection `json:"earlier_rejections,omitempty"`
	// Refusal is what became of a request's call, if that was refused for another reason than its wait.
	Refusal *Refusal `json:"refusal,omitzero"`
	// Bars say why the viewer cannot confirm, approve or reject a request.
	Bars map[core.Op]string `json:"bars,omitempty"`
	// Restarted says that a gate of the call's policy has started since it began, so that its own may be gone.
	Restarted bool `json:"restarted,omitzero"`
}

// List returns the calls that [history.List] does, as a viewer's items.
func (l *Worklist) List(ctx context.Context, which history.Which, viewer core.Principal) (items []Item, err error) {
	calls, err := history.List(l.Ledger, which)
	for _, c := range calls {
		items = append(items, Item{Call: c})
	}
	if err == nil {
		err = l.follow(ctx, items, which.Pending && which.Running && which.Query == history.Query{})
	}
	for i, item := range items {
		item.Expires, item.Restarted = 0, false // one moves with the clock, and the other is only a hint
		items[i].Shown = Digest(item)
	}
	if err == nil && which.Pending {
		err = l.Ledger.View(func(tx *trace.Tx) { addBars(tx.State(), items, viewer) })
	}
	return items, err
}

// Digest stands for what a person was shown.
func Digest[T any](shown T) string { return fmt.Sprintf("%.12x", sha256.Sum256(value.Of(shown))) }

func addBars(state *core.State, items []Item, viewer core.Principal) {
	for _, r := range state.Requests() {
		i := slices.IndexFunc(items, func(item Item) bool { return item.ID == r.ID && item.State == history.Pending })
		if i < 0 {
			continue
		}
		items[i].Bars = map[core.Op]string{}
		for _, op := range []core.Op{core.OpConfirm, core.OpApprove, core.OpReject} {
			if bar := operator.Bar(state, &r, op, viewer); bar != "" {
				items[i].Bars[op] = bar
			}
		}
	}
}

// follow fills in what has happened since each request, or since each call that has not ended.
// If the items are complete, which is to say all of those, the watches of any others are dropped.
func (l *Worklist) follow(ctx context.Context, items []Item, complete bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	open := watches{}
	for _, item := range items {
		if key := keyOf(item.Call); item.State != core.PhaseEnded {
			open[key] = cmp.Or(l.watches[key], newWatch(item.Call))
		}
	}
	if complete {
		l.watches = open
	}
	if len(open) == 0 {
		return nil
	}
	err := open.catchUp(ctx, l.Ledger)
	for i, item := range items {
		if w := open[keyOf(item.Call)]; w != nil {
			items[i].Changes, items[i].Rejections = slices.Clone(w.changes), slices.Clone(w.rejections)
			items[i].Refusal, items[i].Restarted = w.refusal, w.restarted
		}
	}
	return err
}
