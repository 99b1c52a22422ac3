package core

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// The queries change nothing and decide nothing. They tell a runtime what to
// put in a command, which Step then checks.

// Now returns the time of the last step.
func (s *State) Now() Time { return s.now }

// Due reports whether a tick at the given time would end or free anything.
func (s *State) Due(at Time) bool {
	return s.first(func(c *call) bool { return c.due(at) }) != nil
}

// Forgets reports whether a tick at the given time may forget anything.
func (s *State) Forgets(at Time) bool { return s.agenda.Due(at) }

// Halted reports whether an operator has halted the gate.
func (s *State) Halted() bool { return s.halted }

// Disabled reports whether an operator has disabled the tool.
func (s *State) Disabled(tool ToolID) bool { return s.disabled[tool] }

// Stage returns the run's stage in its workflow.
func (s *State) Stage(run RunID) Stage { return s.stages[run] }

// Load counts the open calls, the remembered handles and the open requests.
func (s *State) Load() (calls, handles, requests int) {
	return len(s.open) + len(s.lifted), len(s.handles), len(s.requests)
}

// Owners yields the number of remembered handles for each owner that has any.
// A run's owner is its id up to and including the last slash.
func (s *State) Owners() iter.Seq2[string, int] { return maps.All(s.owned) }

// Charges returns the charges that are remembered, in no particular order.
func (s *State) Charges() []Charge { return slices.Concat(slices.Collect(maps.Values(s.charges))...) }

// Used returns how much of a limit is gone, for a call of the run.
func (s *State) Used(run RunID, l Limit) Amount { return l.Max - s.room(run, l) }

// Untold returns the first of the caller's calls with this fingerprint whose result it has not heard, or zero.
func (s *State) Untold(o Origin, fingerprint Digest) CallID {
	if untold := s.untold[keyOf(o, fingerprint)]; len(untold) > 0 {
		return slices.Min(keys(untold))
	}
	return 0
}

// Kept yields the number of remembered calls for each owner that has any.
func (s *State) Kept() iter.Seq2[string, int] { return maps.All(s.kept) }

// Charged yields the number of charges for each limit that has any.
func (s *State) Charged() iter.Seq2[LimitKey, int] { return maps.All(s.byLimit) }

// Piles counts the remembered calls and the charges.
func (s *State) Piles() (calls, charges int) { return len(s.calls), s.allCharges }

// Reads returns the run of each call that has a remembered handle.
func (s *State) Reads() map[CallID]RunID {
	runs := map[CallID]RunID{}
	for name, h := range s.handles {
		runs[name.Call] = h.Run
	}
	return runs
}

// Call returns a call that the state remembers. Like each query for calls it leaves out Crossed and Seen: see View.
func (s *State) Call(id CallID) (Call, bool) {
	if c := s.calls[id]; c != nil {
		return c.plain(), true
	}
	return Call{}, false
}

// Open returns the open calls for which match holds, by id. A call is open
// while it is live, in doubt, or waiting for its compensation to be claimed.
func (s *State) Open(match func(*Call) bool) (calls []Call) {
	for _, list := range [][]*call{s.open, s.lifted} {
		for _, c := range list {
			if match(&c.Call) {
				calls = append(calls, c.plain())
			}
		}
	}
	slices.SortFunc(calls, func(a, b Call) int { return cmp.Compare(a.ID, b.ID) })
	return calls
}

// Requests returns the open requests, in no particular order.
func (s *State) Requests() (requests []Request) {
	for _, r := range s.requests {
		copied := *r
		copied.Calls = slices.Clone(r.Calls)
		requests = append(requests, copied)
	}
	return requests
}

// Rejections returns those that stand, in no particular order. The caller must not change their slices.
func (s *State) Rejections() (all []Rejection) {
	for _, row := range s.rejections {
		all = slices.AppendSeq(all, maps.Values(row))
	}
	return all
}

// Unfit says why a person cannot approve a request, or returns "" if they can.
func (s *State) Unfit(r *Request, who Principal) Reason {
	return s.unfit(r.Origin, r.Edition, true, r.Approve, who)
}

// Citable yields the handles that could be the From of a need on the record,
// if cmd were the next step: the last read or offered comes first.
func (s *State) Citable(cmd *Command, record Record) iter.Seq[Evidence] {
	return func(yield func(Evidence) bool) {
		c := s.calls[cmd.Call]
		if c == nil {
			c = &call{Call: Call{Origin: cmd.Origin}}
		}
		for _, h := range slices.Backward(s.candidates(c, &cmd.Facts, record)) {
			if s.usable(c, &cmd.Facts, h, max(s.now, cmd.Time)) && !yield(h.Evidence) {
				return
			}
		}
	}
}

// Latest returns the run's last read of the record that has the status.
func (s *State) Latest(run RunID, record Record, status Status) (Evidence, bool) {
	for _, h := range slices.Backward(s.held[run][record]) {
		if h.status() == status {
			return h.Evidence, true
		}
	}
	return Evidence{}, false
}
