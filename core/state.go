package core

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/internal/container"
)

// State is the gate's state. It is not safe for concurrent use. A step costs
// time in proportion to the calls that are open, not to the handles that live.
type State struct {
	now       Time
	halted    bool
	disabled  map[ToolID]bool
	seeds     map[PolicyName][]Grant
	overrides map[Grant]bool

	handles map[Handle]*handle
	held    table[RunID, Record, []*handle] // oldest first
	cohorts map[Record][]*cohort
	owned   tally[string, int] // the number of handles, by their run's owner
	news    news

	calls    map[CallID]*call
	kept     tally[string, int] // the number of calls, by their run's owner
	open     []*call            // live, holding records or a step, or waiting to be compensated; by id
	lifted   []*call            // the other calls in doubt, which no rule has to look at; by id
	undoable table[Record, CallID, *call]
	untold   table[requestKey, CallID, bool]
	requests map[requestKey]*Request
	// rejections are by run and request.
	rejections table[RunID, CallID, Rejection]

	charges    map[CallID][]Charge
	charged    table[RunID, CallID, bool]
	used       tally[meter, Amount]
	byLimit    tally[LimitKey, int] // the number of charges
	allCharges int
	stages     map[RunID]Stage
	precedents table[RunID, Precedent, bool]
	streaks    table[RunID, ToolID, Streak]

	// A chore on the agenda forgets something. It yields no event, and checks for itself that it still applies.
	agenda  container.Agenda[Time]
	out     []Event
	earlier bool // the command in hand is of format 1 or 2
}

// New returns the state of an empty ledger.
func New() *State {
	return &State{
		disabled: map[ToolID]bool{}, seeds: map[PolicyName][]Grant{}, overrides: map[Grant]bool{},
		handles: map[Handle]*handle{}, held: table[RunID, Record, []*handle]{}, cohorts: map[Record][]*cohort{},
		owned: tally[string, int]{}, kept: tally[string, int]{}, byLimit: tally[LimitKey, int]{},
		calls: map[CallID]*call{}, undoable: table[Record, CallID, *call]{}, requests: map[requestKey]*Request{},
		charges: map[CallID][]Charge{}, charged: table[RunID, CallID, bool]{}, used: tally[meter, Amount]{},
		stages: map[RunID]Stage{}, streaks: table[RunID, ToolID, Streak]{},
		untold: table[requestKey, CallID, bool]{}, precedents: table[RunID, Precedent, bool]{},
		rejections: table[RunID, CallID, Rejection]{},
	}
}

// call is a Call whose Crossed and Seen hold only what it was restored with. The rest is the state's news after since.
type call struct {
	Call
	since  int64
	forget *container.Chore // set once the call has ended
}

// Live reports whether the call has yet to end.
func (c *Call) Live() bool { return c.Phase != PhaseEnded }

// InDoubt reports whether the call is a write that ended with no word from its
// target or from an operator.
func (c *Call) InDoubt() bool { return c.Terms.Effect && !c.Answered && c.Target == TargetUnknown }

// Blocks reports whether the call is in doubt and its target may still act, so
// that its records take no other write.
func (c *Call) Blocks() bool { return c.InDoubt() && !c.Lifted }

func (c *call) holding() bool { return c.Phase == PhaseRunning || c.Blocks() }

func (c *call) writesAny(records ...Record) bool {
	return slices.ContainsFunc(records, func(r Record) bool { return slices.Contains(c.Writes, r) })
}

// put files a new or changed call in the indexes, and arranges for an ended one to be forgotten.
func (s *State) put(c *call) {
	if s.calls[c.ID] == nil {
		s.kept.Add(c.Origin.Run.owner(), 1)
	}
	s.calls[c.ID] = c
	open := c.Live() || c.Blocks() || c.stepping() || c.Undo == UndoRequested
	s.open = include(s.open, c, open)
	s.lifted = include(s.lifted, c, !open && c.InDoubt())
	if key := keyOf(c.Origin, c.Terms.Fingerprint); c.Untold {
		s.untold.Set(key, c.ID, true)
	} else {
		s.untold.Unset(key, c.ID)
	}
	if !c.Live() {
		s.agenda.Cancel(c.forget)
		c.forget = s.agenda.Add(c.Deadline, func() { s.forgetCall(c) })
	}
}

// forgetCall drops an ended call at its deadline. It spares one that still holds records or a workflow step, since
// time does not resolve a doubt.
func (s *State) forgetCall(c *call) {
	if !c.Blocks() && !c.stepping() && c.Undo != UndoRequested {
		s.drop(c)
	}
}

func (s *State) drop(c *call) {
	if s.calls[c.ID] != nil {
		s.kept.Add(c.Origin.Run.owner(), -1)
	}
	delete(s.calls, c.ID)
	s.open = include(s.open, c, false)
	s.lifted = include(s.lifted, c, false)
	s.unwatch(c)
	s.untold.Unset(keyOf(c.Origin, c.Terms.Fingerprint), c.ID)
	s.agenda.Cancel(c.forget)
}

// include returns calls, which are ordered by id, with c or without it.
func include(calls []*call, c *call, with bool) []*call {
	i, found := slices.BinarySearchFunc(calls, c.ID, func(o *call, id CallID) int { return cmp.Compare(o.ID, id) })
	if found {
		calls = slices.Delete(calls, i, i+1)
	}
	if with {
		calls = slices.Insert(calls, i, c)
	}
	return calls
}

// first returns the open call with the lowest id for which match holds, or nil.
func (s *State) first(match func(*call) bool) *call {
	if i := slices.IndexFunc(s.open, match); i >= 0 {
		return s.open[i]
	}
	return nil
}

// all returns the open calls for which match holds, by id.
func (s *State) all(match func(*call) bool) (found []*call) {
	for _, c := range s.open {
		if match(c) {
			found = append(found, c)
		}
	}
	return found
}

func (s *State) emit(e Event) { s.out = append(s.out, e) }

func (s *State) emitFor(c *call, e Event) {
	e.Call, e.Origin = c.ID, c.Origin
	s.emit(e)
}

func (s *State) deny(cmd *Command, reason Reason) {
	s.emit(Event{Kind: Denied, Related: cmd.Call, By: cmd.By, Reason: reason})
}

type table[Row, Column comparable, Value any] = container.Table[Row, Column, Value]

type tally[Key comparable, Count ~int | ~int64] = container.Tally[Key, Count]
