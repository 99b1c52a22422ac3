package compare

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// This file only proposes examples. The real gate then runs each under both policies, and one that does not show the
// difference is dropped. So a wrong guess here costs an example, and cannot give a false one.

// lead says what an example of a finding must have.
type lead struct {
	// from has values that the solver found.
	from         *solution
	as, approver core.Principal
	// field is an argument to set, and destination where to send the call.
	field, destination string
	limit              *policy.Limit
	recheck            recheck
}

// recheck is what a record's recheck finds.
type recheck int

const (
	unchanged recheck = iota
	changedNow
	missingNow
)

// Example is a series of calls, of which the new policy may send one that the old one stops.
type Example struct {
	As     core.Principal
	Claims any
	Calls  []Call
}

// Call is one call of an Example. Its values are in the form of package value.
type Call struct {
	Tool         core.ToolID
	Run          string
	Args, Answer any
	// Recheck, if not nil, is what the recheck finds. Missing says that it finds no record.
	Recheck            any
	Missing, Confirmed bool
	ApprovedBy         core.Principal
}

// Examples proposes examples of a finding, the plainest first.
func (f Finding) Examples(after *policy.Policy) iter.Seq[Example] {
	return func(yield func(Example) bool) {
		const most = 8
		if f.lead == nil {
			return
		}
		b := builder{Finding: f, policy: after, solver: newSolver(), random: rand.New(rand.NewPCG(1, 1))}
		b.as = cmp.Or(f.lead.as, b.caller())
		for try := range most {
			w := b.worldFor(f.after, f.lead, try)
			if w != nil && !yield(b.example(w, try)) {
				return
			}
		}
	}
}

type builder struct {
	Finding
	*solver
	policy *policy.Policy
	random *rand.Rand
	as     core.Principal
}

func (b *builder) caller() core.Principal {
	if all := callers(b.policy, b.after); all != nil {
		return all[0]
	}
	return stranger
}

// example makes the calls that lead up to one in this world. To pass a limit it repeats them, on other records.
func (b *builder) example(w world, try int) Example {
	const mostRepeats = 120
	x := Example{As: b.as, Claims: w["claims"]}
	if who, named := w["principal"].(string); named {
		x.As = core.Principal(who)
	}
	for n := range b.repeats(w, mostRepeats) {
		calls := b.callsFor(b.after, renamed(w, n))
		if n == 0 || try%2 == 1 {
			calls = append(b.wayTo(b.after, renamed(w, n)), calls...)
		}
		for _, call := range slices.CompactFunc(calls, sameCall) {
			if try%2 == 1 && n > 0 { // a workflow may allow only one in a run
				call.Run = fmt.Sprint("run ", n+1)
			}
			x.Calls = append(x.Calls, call)
		}
	}
	return x
}

func sameCall(a, b Call) bool {
	return a.Tool == b.Tool && slices.Equal(value.Append(nil, a.Args), value.Append(nil, b.Args))
}

// repeats returns how many calls it takes to pass the old limit.
func (b *builder) repeats(w world, most int) int {
	l := b.lead.limit
	if l == nil {
		return 1
	}
	share := policy.Unit
	if l.Sum != nil {
		v, _ := l.Sum.Value(w.scope())
		share, _ = policy.Amount(v)
	}
	if share <= 0 || l.Max/share >= core.Amount(most) {
		return 1
	}
	return int(l.Max/share) + 1
}

// someID is the id of every record in an example's first round.
const someID = "X1"

// renamed returns a world whose records have the ids of round n.
func renamed(w world, n int) world {
	var rename func(any) any
	rename = func(v any) any {
		switch v := v.(type) {
		case []any:
			return mapped(v, rename)
		case map[string]any:
			out := maps.Clone(v)
			for key, item := range out {
				out[key] = rename(item)
			}
			return out
		}
		if v == someID {
			return fmt.Sprint("X", n+1)
		}
		return v
	}
	return rename(map[string]any(w)).(map[string]any)
}

func mapped(items []any, change func(any) any) (out []any) {
	out = make([]any, len(items))
	for i, item := range items {
		out[i] = change(item)
	}
	return out
}

// wayTo returns the calls that take a run to a state of the workflow in which an operation may run.
func (b *builder) wayTo(t *policy.Tool, w world) []Call {
	ways := map[core.Stage][]Call{"": nil}
	isWanted := func(stage core.Stage) bool {
		isFrom := func(e core.Edge) bool { return e.From == stage }
		wasAllowed := b.before != nil && slices.ContainsFunc(b.before.Steps, isFrom) && len(missing(t.Steps, b.before.Steps)) > 0
		return t.Steps == nil || slices.ContainsFunc(t.Steps, isFrom) && !wasAllowed
	}
	for queue := []core.Stage{""}; len(queue) > 0; queue = queue[1:] {
		if isWanted(queue[0]) {
			return ways[queue[0]]
		}
		for _, op := range b.policy.Operations() {
			for _, e := range op.Steps {
				if _, reached := ways[e.To]; e.From == queue[0] && !reached {
					ways[e.To], queue = slices.Concat(ways[queue[0]], b.step(op, t, w)), append(queue, e.To)
				}
			}
		}
	}
	return nil
}

// step returns calls of an operation on the way to another. If the goal needs it as a read, they are that read.
func (b *builder) step(op, goal *policy.Tool, w world) []Call {
	for _, read := range b.readsFor(goal, w) {
		if read.Tool == op.Name {
			return []Call{read}
		}
	}
	if own := b.worldFor(op, new(lead), 0); own != nil {
		return b.callsFor(op, own)
	}
	return nil
}

// callsFor returns an operation's call, after the reads that it needs.
func (b *builder) callsFor(t *policy.Tool, w world) []Call {
	call := Call{Tool: t.Name, Args: w["args"], Confirmed: t.Confirm != nil && w.outcome(t.Confirm) == holds}
	if t.Reads != nil {
		call.Answer = answerOf(t.Reads[0], someID, nil)
	}
	if t.ApproveBy != "" && w.outcome(t.ApproveWhen) == holds {
		approvers := append(missing(holders(b.policy, t.ApproveBy), []core.Principal{b.as}), "")
		call.ApprovedBy = cmp.Or(b.lead.approver, approvers[0])
	}
	reads := b.readsFor(t, w)
	switch {
	case t != b.after:
	case b.lead.recheck == missingNow:
		reads, call.Missing = nil, true
	case b.lead.recheck == changedNow && reads != nil:
		call.Recheck = changed(reads[0].Answer)
	}
	return append(reads, call)
}

// changed returns an answer with another version, and another digest.
func changed(answer any) any {
	object, isObject := answer.(map[string]any)
	if !isObject {
		return "changed"
	}
	out := map[string]any{"changed": true}
	for key, item := range object {
		out[key] = item
		if item == someVersion {
			out[key] = "v2"
		}
	}
	return out
}

const someVersion = "v1"

// readsFor returns a read of each record that a call needs.
func (b *builder) readsFor(t *policy.Tool, w world) (reads []Call) {
	for _, n := range t.Needs {
		id, err := n.ID.Value(w.scope())
		if err != nil || w.outcome(n.When) != holds {
			continue
		}
		if ids, isList := id.([]any); isList && len(ids) > 0 {
			id = ids[0]
		}
		reader := b.policy.Readers(n.Kind)[0]
		if n.Recheck != nil {
			reader = n.Recheck.Reader
		}
		body, _ := w[n.Name].(map[string]any)
		read := reader.ReadOf(n.Kind)
		reads = append(reads, Call{Tool: reader.Name, Args: b.readArguments(reader, n, w, id), Answer: answerOf(read, id, body)})
	}
	return reads
}

// readArguments returns the arguments of a need's recheck, or else guesses them from the write's.
func (b *builder) readArguments(reader *policy.Tool, n *policy.Need, w world, id any) any {
	own := b.worldFor(reader, new(lead), 0)
	if own == nil {
		return map[string]any{}
	}
	inputs := reader.ReadOf(n.Kind).ID.Inputs
	if len(inputs) == 1 {
		own.set(setting{path: append([]string{"args"}, inputs[0]...), value: id})
	}
	if n.Recheck != nil {
		withID := maps.Clone(w)
		withID["id"] = id
		for name, e := range n.Recheck.Args {
			if v, present, _ := e.Optional(withID.scope()); present {
				own.set(setting{path: []string{"args", name}, value: v})
			}
		}
	}
	return own["args"]
}

// answerOf returns an answer in which a read finds a record.
func answerOf(r *policy.Read, id any, body map[string]any) any {
	own := "result"
	if r.Listed() {
		own = "item"
	}
	w := renamed(world{own: body}, 0)
	if len(body) == 0 {
		w[own] = map[string]any{"name": "a " + string(r.Kind)}
	}
	put := func(e *expr.Expr, v any) {
		for _, path := range e.Reads(own) {
			w.set(setting{path: append([]string{own}, path...), value: v})
		}
	}
	put(r.ID, id)
	put(r.Version, someVersion)
	if r.Find != nil {
		w.set(setting{path: []string{own, r.Find[0]}, value: id})
		return w[own]
	}
	for _, path := range r.Each.Reads("result") {
		w.set(setting{path: append([]string{"result"}, path...), value: []any{w[own]}})
	}
	return w["result"]
}
