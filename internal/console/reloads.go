package console

import (
	"context"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// Reload is a change of a policy's text, by a reload or a restart.
type Reload struct {
	Seq    int64           `json:"seq"`
	Time   core.Time       `json:"time"`
	Policy core.PolicyName `json:"policy"`
	// Differences leaves out the tools that are the same. It is what `interlock policy diff` says.
	Differences []Difference `json:"differences"`
	// Unknown says why the two texts cannot be compared, if they cannot.
	Unknown string `json:"unknown,omitzero"`

	before, after string
}

// Difference is the verdict on one tool, or on a setting of the gate.
type Difference struct {
	Name     string   `json:"name"`
	Verdict  string   `json:"verdict"`
	Findings []string `json:"findings,omitempty"`
}

// Reloads follows the policies of a ledger. Its zero value is ready, and it is safe for concurrent use.
type Reloads struct {
	mu sync.Mutex
	// next is the first event that it has not seen.
	next    int64
	inForce map[core.PolicyName]string
	latest  []*Reload
}

// Latest returns the last few reloads, the newest first.
func (r *Reloads) Latest(ctx context.Context, ledger *trace.Ledger, reader history.Source) (all []Reload, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, head, err := reader.Bounds()
	if err == nil {
		err = history.Steps(ctx, reader, r.next, head+1, trace.OfKind(core.Started), r.see)
	}
	if err != nil {
		return nil, err
	}
	r.next = max(r.next, head+1)
	for _, reload := range slices.Backward(r.latest) {
		if err := reload.compare(ledger); err != nil {
			return nil, err
		}
		all = append(all, *reload)
	}
	return all, nil
}

func (r *Reloads) see(step *trace.Step) {
	const most = 20
	name, under := step.Command.Origin.Policy, step.Detail.Under
	if step.Command.Op != core.OpStart || step.Seq < r.next {
		return
	}
	if r.inForce == nil {
		r.inForce = map[core.PolicyName]string{}
	}
	if before, isKnown := r.inForce[name]; isKnown && before != under || !isKnown && step.Command.Replaces != "" {
		reload := &Reload{Seq: step.Seq, Time: step.Wall(), Policy: name, before: before, after: under}
		r.latest = append(r.latest[max(0, len(r.latest)+1-most):], reload)
	}
	r.inForce[name], r.next = under, step.Seq+1
}

// compare fills in the differences, once.
func (r *Reload) compare(ledger *trace.Ledger) error {
	if r.Differences != nil {
		return nil
	}
	var texts [2][]byte
	if err := ledger.View(func(tx *trace.Tx) { texts = [2][]byte{tx.Source(r.before), tx.Source(r.after)} }); err != nil {
		return err
	}
	r.Differences = []Difference{}
	before, after := compiled(texts[0]), compiled(texts[1])
	if before == nil || after == nil {
		r.Unknown = "The policy before it is among the archived events, or the ledger does not have both texts."
		return nil
	}
	for _, row := range compare.Policies(before.Named(r.Policy), after.Named(r.Policy)) {
		d := Difference{Name: row.Name, Verdict: row.Verdict.String()}
		for _, f := range row.Findings {
			d.Findings = append(d.Findings, f.Text)
		}
		if row.Verdict != compare.Same {
			r.Differences = append(r.Differences, d)
		}
	}
	return nil
}

// compiled returns the policy that a ledger keeps as a text, or nil.
func compiled(text []byte) *policy.Policy {
	source, err := policy.ReadSource(text)
	if err != nil {
		return nil
	}
	p, _ := source.Compile() // an earlier release's may no longer compile
	return p
}
