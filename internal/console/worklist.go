package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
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

// ReasonChanged denies an act on something that is no longer as it was shown.
const ReasonChanged core.Reason = "changed"

// Item is a call as the console shows it.
type Item struct {
	history.Call `json:",embed"`
	// Shown is a digest of all the rest. An order gives it back, to say what its person saw.
	Shown string `json:"shown,omitzero"`
	// Changes is what has happened to a request's records since it was made.
	Changes []Change `json:"changes,omitempty"`
	// Rejections are those of the tool's earlier requests for the same record.
	// For a tool that names no record, they are those of the same agent.
	Rejections []history.Deed `json:"earlier_rejections,omitempty"`
}

// List returns the calls that [history.List] does, as items.
func (l *Worklist) List(ctx context.Context, which history.Which) (items []Item, err error) {
	calls, err := history.List(l.Ledger, which)
	for _, c := range calls {
		items = append(items, Item{Call: c})
	}
	if err == nil && which.Pending {
		err = l.follow(ctx, items, which.Query == history.Query{})
	}
	for i, item := range items {
		item.Expires = 0 // it moves with the clock
		items[i].Shown = digest(item)
	}
	return items, err
}

func digest[T any](shown T) string { return fmt.Sprintf("%.12x", sha256.Sum256(value.Of(shown))) }

// follow fills in each request's changes and rejections.
// If the items are complete, which is to say all open requests, the watches of any others are dropped.
func (l *Worklist) follow(ctx context.Context, items []Item, complete bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	open := watches{}
	for _, item := range items {
		if item.State == history.Pending {
			open[item.ID] = cmp.Or(l.watches[item.ID], &watch{request: item.Call, next: int64(item.ID) - lookBack})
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
		if item.State == history.Pending {
			items[i].Changes = slices.Clone(open[item.ID].changes)
			items[i].Rejections = slices.Clone(open[item.ID].rejections)
		}
	}
	return err
}

// Check sees to it that a person acts on what they saw. It returns *operator.Denied if the order says what was
// shown, and a call that it names has changed since.
func (l *Worklist) Check(ctx context.Context, op core.Op, o operator.Order) error {
	if o.Shown == nil {
		return nil
	}
	names := slices.DeleteFunc(append([]string{o.Call}, o.Calls...), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return operator.BadOrder{Err: errors.New(`"shown" goes with an act that names its calls`)}
	}
	now, err := l.shown(ctx, op, o.Call)
	for _, name := range names {
		if err == nil && (now[name] == "" || now[name] != o.Shown[name]) {
			err = &operator.Denied{
				Reason: ReasonChanged, Message: fmt.Sprintf("%.40s is no longer as it was shown, so nothing was done", name),
			}
		}
	}
	return err
}

// shown returns the present digest of each call that the act can apply to, by the call's name.
func (l *Worklist) shown(ctx context.Context, op core.Op, name string) (map[string]string, error) {
	var id core.CallID
	if op == core.OpCompensate && id.UnmarshalText([]byte(name)) == nil {
		plan, err := l.Plan(id)
		return map[string]string{name: plan.Shown}, err
	}
	which := history.Which{Running: true, Unknown: true}
	if op == core.OpConfirm || op == core.OpApprove || op == core.OpReject {
		which = history.Which{Pending: true}
	}
	calls, err := l.List(ctx, which)
	now := map[string]string{}
	for _, c := range calls {
		now[c.ID.String()] = c.Shown
	}
	return now, err
}
