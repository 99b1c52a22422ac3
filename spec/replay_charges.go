package spec

import (
	"container/heap"
	"math"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// charges are those that a Replay has set aside. The model gets the ones of the calls that it holds, and for a limit
// one charge that stands for the sum of all the others.
type charges struct {
	byCall  map[core.CallID][]core.Charge
	byRun   map[core.RunID]map[core.CallID]bool
	sums    map[total]core.Amount
	expires expiries
	// queued is what expires holds, so that a charge that comes and goes is there once.
	queued map[expiry]bool
}

// A total names the charges that count together.
type total struct {
	key core.LimitKey
	run core.RunID
}

// theRest is the call of a charge that stands for a sum. No call has this id.
const theRest core.CallID = math.MaxInt64

func newCharges() charges {
	return charges{
		byCall: map[core.CallID][]core.Charge{}, byRun: map[core.RunID]map[core.CallID]bool{},
		sums: map[total]core.Amount{}, queued: map[expiry]bool{},
	}
}

func (a *charges) add(x core.Charge) {
	a.byCall[x.Call] = append(a.byCall[x.Call], x)
	if a.byRun[x.Run] == nil {
		a.byRun[x.Run] = map[core.CallID]bool{}
	}
	a.byRun[x.Run][x.Call] = true
	a.count(x, x.Amount)
	if e := (expiry{x.Expires, x.Call}); e.at != 0 && !a.queued[e] {
		a.queued[e] = true
		heap.Push(&a.expires, e)
	}
}

func (a *charges) take(id core.CallID) []core.Charge {
	taken := a.byCall[id]
	delete(a.byCall, id)
	for _, x := range taken {
		a.count(x, -x.Amount)
		delete(a.byRun[x.Run], id)
		if len(a.byRun[x.Run]) == 0 {
			delete(a.byRun, x.Run)
		}
	}
	return taken
}

func (a *charges) count(x core.Charge, amount core.Amount) {
	t := total{x.Key, x.Run}
	if !x.Released {
		a.sums[t] += amount
	}
	if a.sums[t] == 0 {
		delete(a.sums, t)
	}
}

// takeCharges brings in the charges that the command could change or outlive, and the sums that its limits could count.
func (r *Replay) takeCharges(cmd core.Command, run core.RunID, now core.Time) {
	s, aside := &r.model.s, &r.charges
	take := func(id core.CallID) { s.Charges = append(s.Charges, aside.take(id)...) }
	take(cmd.Call)
	for _, c := range s.Calls {
		take(c.ID)
		take(payer(c))
	}
	for len(aside.expires) > 0 && aside.expires[0].at <= now {
		e := heap.Pop(&aside.expires).(expiry)
		delete(aside.queued, e)
		take(e.call)
	}
	if cmd.Op == core.OpClose && cmd.Origin.Run != "" {
		for id := range aside.byRun[cmd.Origin.Run] {
			take(id)
		}
	}
	var totals []total
	for _, l := range cmd.Facts.Limits {
		for _, key := range slices.Concat(l.Former, []core.LimitKey{l.Key}) {
			totals = union(totals, total{key, ""}, total{key, run})
		}
	}
	for _, t := range totals {
		s.Charges = append(s.Charges, core.Charge{Call: theRest, Key: t.key, Run: t.run, Amount: aside.sums[t]})
	}
}

func (r *Replay) setChargesAside() {
	s := &r.model.s
	for _, x := range s.Charges {
		if x.Call != theRest {
			r.charges.add(x)
		}
	}
	s.Charges = s.Charges[:0]
}

type expiry struct {
	at   core.Time
	call core.CallID
}

// expiries is a heap, with the earliest first.
type expiries []expiry

func (h *expiries) Len() int           { return len(*h) }
func (h *expiries) Less(i, j int) bool { return (*h)[i].at < (*h)[j].at }
func (h *expiries) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *expiries) Push(x any)         { *h = append(*h, x.(expiry)) }

func (h *expiries) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
