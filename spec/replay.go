package spec

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Replay is the model for a long ledger. The model searches its whole state at
// every step, so Replay sets aside whatever a step cannot touch. It holds
// no rule: before each step it brings in what the command or an open call
// names, and afterwards it sets that aside again.
type Replay struct {
	model Model

	handles map[core.Handle]core.HandleState
	valid   index[core.Record, core.Version, core.Handle]
	held    index[core.RunID, core.Record, core.Handle]

	calls   map[core.CallID]core.Call
	watched index[core.Record, struct{}, core.CallID] // a write or a read could mark these as rewritten
	untold  map[likeness][]core.CallID                // in ascending order

	runs       map[core.RunID]core.View
	precedents index[core.RunID, core.ToolID, core.Precedent]
	charges    charges
	news       news

	// These find the calls that block records.
	blocking  index[core.Record, struct{}, core.CallID]
	resting   index[core.Record, core.Version, core.CallID] // by their basis, until it is outdated
	identical index[core.Digest, struct{}, core.CallID]
	lifting   map[core.CallID]core.Time
	nextLift  core.Time // no later than the first in lifting

	untilSweep int // steps
}

// likeness is what twins have in common.
type likeness struct {
	principal   core.Principal
	person      core.Principal
	fingerprint core.Digest
}

func likenessOf(o core.Origin, t core.Terms) likeness {
	return likeness{o.Principal, o.Person, t.Fingerprint}
}

// index finds names by two keys. It may still list a name that is no longer set aside.
type index[A, B, N comparable] map[A]map[B]map[N]bool

func (x index[A, B, N]) add(a A, b B, name N) {
	if x[a] == nil {
		x[a] = map[B]map[N]bool{}
	}
	if x[a][b] == nil {
		x[a][b] = map[N]bool{}
	}
	x[a][b][name] = true
}

// take passes on the names under a, and under each b that is wanted, and forgets them.
func (x index[A, B, N]) take(a A, wanted func(B) bool, visit func(N)) {
	for b, names := range x[a] {
		if wanted(b) {
			for name := range names {
				visit(name)
			}
			delete(x[a], b)
		}
	}
}

// NewReplay starts from a state: the zero View for a whole ledger, or the base of an archived one. It keeps the view's slices.
func NewReplay(state core.View) *Replay {
	r := &Replay{
		model:   Model{s: state},
		runs:    map[core.RunID]core.View{},
		charges: newCharges(),
		news: news{
			seen: map[core.Record]map[core.Version]int{}, crossed: map[core.Record]crossings{}, listeners: map[core.CallID]listener{},
		},
		precedents: index[core.RunID, core.ToolID, core.Precedent]{},
	}
	slices.SortFunc(state.Calls, func(a, b core.Call) int { return cmp.Compare(a.ID, b.ID) })
	r.sweep()
	r.setAside(0)
	return r
}

// Step gives the events that Model.Step would.
func (r *Replay) Step(cmd core.Command) []core.Event {
	r.bringIn(cmd)
	events := r.model.Step(cmd)
	r.setAside(cmd.Call)
	r.untilSweep -= 1 + len(cmd.Found)
	if r.untilSweep <= 0 {
		r.sweep()
	}
	return events
}

// bringIn puts into the model all that the command could touch: the calls, handles and runs that it names, and
// those that the open calls name.
func (r *Replay) bringIn(cmd core.Command) {
	now := max(cmd.Time, r.model.s.Now)
	r.takeCall(cmd.Call)
	r.takeCall(cmd.Of)
	r.takeRun(cmd.Origin.Run)
	r.takeLifting(now)
	r.identical.take(cmd.Facts.Terms.Fingerprint, always, r.takeCall)
	named, known := r.model.call(cmd.Call)
	if known {
		r.identical.take(named.Terms.Fingerprint, always, r.takeCall)
	} else {
		named = core.Call{Origin: cmd.Origin, Terms: cmd.Facts.Terms}
	}
	written := r.takeForCalls(cmd)
	if cmd.Facts.Terms.Once {
		r.takeCall(named.Twin)
		r.takeUntold(likenessOf(named.Origin, named.Terms), now)
	}
	r.takeForFacts(named.Origin.Run, cmd.Facts)
	for _, record := range written {
		r.takeWritten(record)
	}
	r.takeFound(slices.Concat(cmd.Found, sightings(named.Spent)))
	if cmd.Op == core.OpClose {
		r.held.take(cmd.Origin.Run, always, r.takeHandle)
		r.precedents.take(cmd.Origin.Run, always, r.takePrecedent)
		delete(r.precedents, cmd.Origin.Run)
	}
	if cmd.Op == core.OpRestore {
		r.takeAll()
	}
	r.takeCharges(cmd, named.Origin.Run, now)
	r.takeNews(cmd)
}

// takeAll brings in every handle and call.
func (r *Replay) takeAll() {
	for name := range r.handles {
		r.takeHandle(name)
	}
	for _, id := range slices.Sorted(maps.Keys(r.calls)) {
		r.takeCall(id)
	}
}

// takeForCalls brings in what the end of any call in the model would touch. It returns the records of the calls that
// the command names or may continue.
func (r *Replay) takeForCalls(cmd core.Command) (written []core.Record) {
	var compensated []core.CallID
	for i := range r.model.s.Calls {
		c := &r.model.s.Calls[i]
		r.takeRun(c.Origin.Run)
		if c.Terms.Precedent != "" {
			r.takePrecedent(precedentOf(*c, c.ID))
		}
		if c.Compensates != 0 {
			compensated = append(compensated, c.Compensates)
		}
		if c.ID == cmd.Call || c.ID == cmd.Of || c.Terms.Fingerprint == cmd.Facts.Terms.Fingerprint {
			written = append(written, c.Writes...)
		}
	}
	for _, id := range compensated {
		r.takeCall(id)
	}
	return written
}

// takeForFacts brings in what could admit or bar a call with these facts, and what its writes would touch.
func (r *Replay) takeForFacts(run core.RunID, f core.Facts) {
	for _, name := range f.Offered {
		r.takeHandle(name)
	}
	for _, need := range f.Needs {
		r.blocking.take(need.Record, always, r.takeCall)
		if need.Write {
			r.takeWritten(need.Record)
		}
		if f.Receipts {
			for name := range r.held[run][need.Record] {
				r.takeHandle(name)
			}
			delete(r.held[run], need.Record)
		}
	}
	for _, tool := range f.NotAfter {
		for p := range r.precedents[run][tool] {
			r.takePrecedent(p)
			break // one bars a call as well as many
		}
	}
}

// takeWritten brings in what a write of the record would wait for or mark.
func (r *Replay) takeWritten(record core.Record) {
	r.valid.take(record, always, r.takeHandle)
	r.watched.take(record, always, r.takeCall)
	r.blocking.take(record, always, r.takeCall)
	r.resting.take(record, always, r.takeCall)
}

// takeFound brings in what these sightings would refute, and the calls that hold their records or take note of them.
func (r *Replay) takeFound(found []core.Sighting) {
	of := byRecord(found)
	for _, x := range found {
		refuted := func(v core.Version) bool { return disagrees(core.Sighting{Record: x.Record, Version: v}, of[x.Record]) }
		r.valid.take(x.Record, refuted, r.takeHandle)
		r.watched.take(x.Record, always, r.takeCall)
		r.blocking.take(x.Record, always, r.takeCall)
		r.resting.take(x.Record, refuted, r.takeCall)
	}
}

// takeUntold brings in the first of some twins whose result is still untold. A duplicate names no other.
func (r *Replay) takeUntold(like likeness, now core.Time) {
	for i, id := range r.untold[like] {
		if c := r.calls[id]; c.Untold && now < c.Deadline {
			r.untold[like] = r.untold[like][i:]
			r.takeCall(id)
			return
		}
	}
	delete(r.untold, like)
}

// takeLifting brings in the calls in doubt whose "acts_within" has run out.
func (r *Replay) takeLifting(now core.Time) {
	if now < r.nextLift {
		return
	}
	r.nextLift = math.MaxInt64
	for id, at := range r.lifting {
		if now >= at {
			delete(r.lifting, id)
			r.takeCall(id)
		} else {
			r.nextLift = min(r.nextLift, at)
		}
	}
}

func (r *Replay) takeHandle(name core.Handle) {
	if h, aside := r.handles[name]; aside {
		delete(r.handles, name)
		r.model.s.Handles = append(r.model.s.Handles, h)
	}
}

func (r *Replay) takeCall(id core.CallID) {
	if c, aside := r.calls[id]; aside {
		delete(r.calls, id)
		r.model.put(c)
	}
}

func (r *Replay) takePrecedent(p core.Precedent) {
	if aside := r.precedents[p.Run][p.Tool]; aside[p] {
		delete(aside, p)
		r.model.s.Precedents = append(r.model.s.Precedents, p)
	}
}

func (r *Replay) takeRun(run core.RunID) {
	if v, aside := r.runs[run]; aside {
		delete(r.runs, run)
		s := &r.model.s
		s.Walks = append(s.Walks, v.Walks...)
		s.Streaks = append(s.Streaks, v.Streaks...)
	}
}

// setAside takes out of the model all that no step can touch without naming it.
func (r *Replay) setAside(named core.CallID) {
	s := &r.model.s
	r.setNewsAside(named)
	r.setChargesAside()
	for _, h := range s.Handles {
		r.setHandleAside(h)
	}
	remove(&s.Calls, func(c core.Call) bool {
		dormant := !live(c) && c.Undo != core.UndoRequested && (!repeated(c) || c.Target == core.TargetExecuted) &&
			(!inDoubt(c) || len(c.Terms.Steps) == 0 && c.Compensates == 0 && c.Root == 0)
		if dormant {
			r.setCallAside(c)
		}
		return dormant
	})
	for _, p := range s.Precedents {
		r.precedents.add(p.Run, p.Tool, p)
	}
	ofRun := func(run core.RunID, add func(*core.View)) {
		v := r.runs[run]
		add(&v)
		r.runs[run] = v
	}
	for _, w := range s.Walks {
		ofRun(w.Run, func(v *core.View) { v.Walks = append(v.Walks, w) })
	}
	for _, k := range s.Streaks {
		ofRun(k.Run, func(v *core.View) { v.Streaks = append(v.Streaks, k) })
	}
	s.Handles = s.Handles[:0]
	s.Walks = s.Walks[:0]
	s.Precedents = s.Precedents[:0]
	s.Streaks = s.Streaks[:0]
}

func (r *Replay) setHandleAside(h core.HandleState) {
	name, x := h.Evidence.Handle, h.Evidence.Sighting
	r.handles[name] = h
	r.held.add(h.Run, x.Record, name)
	if h.Status == core.StatusValid {
		r.valid.add(x.Record, x.Version, name)
	}
}

func (r *Replay) setCallAside(c core.Call) {
	r.calls[c.ID] = c
	for _, record := range c.Writes {
		if c.Terms.Compensable && !c.Rewritten {
			r.watched.add(record, struct{}{}, c.ID)
		}
	}
	if c.Untold {
		like := likenessOf(c.Origin, c.Terms)
		if i, listed := slices.BinarySearch(r.untold[like], c.ID); !listed {
			r.untold[like] = slices.Insert(r.untold[like], i, c.ID)
		}
	}
	if !blocks(c) {
		return
	}
	if !c.Outdated {
		for _, x := range c.Basis {
			r.resting.add(x.Record, x.Version, c.ID)
		}
	}
	for _, record := range c.Writes {
		r.blocking.add(record, struct{}{}, c.ID)
	}
	r.identical.add(c.Terms.Fingerprint, struct{}{}, c.ID)
	if c.Lifts != 0 {
		r.lifting[c.ID] = c.Lifts
		r.nextLift = min(r.nextLift, c.Lifts)
	}
}

// sweep builds what is set aside anew, without what the model would have forgotten.
func (r *Replay) sweep() {
	now := r.model.s.Now
	handles := r.handles
	calls := r.calls
	r.handles = map[core.Handle]core.HandleState{}
	r.calls = map[core.CallID]core.Call{}
	r.valid = index[core.Record, core.Version, core.Handle]{}
	r.held = index[core.RunID, core.Record, core.Handle]{}
	r.watched = index[core.Record, struct{}, core.CallID]{}
	r.untold = map[likeness][]core.CallID{}
	r.resting = index[core.Record, core.Version, core.CallID]{}
	r.blocking = index[core.Record, struct{}, core.CallID]{}
	r.identical = index[core.Digest, struct{}, core.CallID]{}
	r.lifting = map[core.CallID]core.Time{}
	for _, h := range handles {
		if now < h.Forget {
			r.setHandleAside(h)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(calls)) {
		if c := calls[id]; now < c.Deadline || blocks(c) {
			r.setCallAside(c)
		}
	}
	r.untilSweep = 2*(len(r.handles)+len(r.calls)+r.news.sweep()) + 16
}
