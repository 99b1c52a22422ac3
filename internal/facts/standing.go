package facts

import (
	"cmp"
	"iter"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
)

// Standing is what the ledger holds that bears on a call's facts, apart from
// its evidence. For most calls it is the zero Standing.
type Standing struct {
	// Resumes is the paused call of which this is the retry.
	Resumes core.CallID
	// Repeats is the identical call in doubt that this one could continue.
	Repeats core.CallID
	// Stranded is the run's stage, if the policy no longer has it.
	Stranded core.Stage
	// Confirmed says that an impatient call's person has confirmed it.
	Confirmed bool
	// NoRoom is why the gate takes no such call now, NoWrite why it takes none that
	// has an effect, and NoRequest why it takes none that opens a request.
	NoRoom, NoWrite, NoRequest Shortage
}

// IsShort reports whether some share or capacity has been reached.
func (s Standing) IsShort() bool { return cmp.Or(s.NoRoom, s.NoWrite, s.NoRequest) != Shortage{} }

// State is the part of a *core.State that Stand asks.
type State interface {
	Open(match func(*core.Call) bool) []core.Call
	Requests() []core.Request
	Stage(core.RunID) core.Stage
	Load() (calls, handles, requests int)
	Owners() iter.Seq2[string, int]
	Piles() (calls, charges int)
	Kept() iter.Seq2[string, int]
	Charged() iter.Seq2[core.LimitKey, int]
}

// Stand asks core's state about a call. id is zero for one that is not yet recorded.
func (c *Call) Stand(state State, now core.Time, id core.CallID) (s Standing) {
	if c.Request.Retry && id == 0 {
		s.Resumes = c.paused(state, now)
	}
	s.Repeats = c.original(state).ID
	if stage := state.Stage(c.Origin.Run); c.Tool.Steps != nil && Stranded(c.Policy, stage) {
		s.Stranded = stage
	}
	if c.Request.Impatient {
		s.Confirmed = c.request(state).Consent.Confirmed
	}
	if id == 0 && s.Resumes == 0 {
		s.NoRoom = c.shortage(state, policy.Calls)
		if s.NoRoom == (Shortage{}) && c.Tool.GivesEvidence() {
			s.NoRoom = c.shortage(state, policy.Handles)
		}
		if s.Repeats == 0 { // a repeat can only end a doubt
			s.NoWrite = cmp.Or(c.shortage(state, policy.Doubts), c.shortage(state, policy.Kept))
		}
		if s.NoRoom == (Shortage{}) && s.Repeats == 0 && len(c.Tool.Limits) > 0 {
			s.NoRoom = c.shortage(state, policy.Charges)
		}
		if c.Tool.AsksPeople() || c.Tool.TakesEvidence() {
			if short := c.shortage(state, policy.Requests); short != (Shortage{}) && c.request(state).ID == 0 {
				s.NoRequest = short
			}
		}
	}
	return s
}

// paused returns the paused call of which c is the retry, or zero.
func (c *Call) paused(state State, now core.Time) core.CallID {
	for _, w := range state.Open(func(w *core.Call) bool {
		return w.Terms.Fingerprint == c.Fingerprint && w.Phase == core.PhasePaused && w.Deadline > now &&
			w.Origin.Run == c.Origin.Run && w.Origin.Person == c.Origin.Person && w.Origin.Case == c.Origin.Case
	}) {
		return w.ID
	}
	return 0
}

// request returns the call's open request, or the zero Request.
func (c *Call) request(state State) core.Request {
	for _, r := range state.Requests() {
		if r.Fingerprint == c.Fingerprint && r.Origin.Principal == c.Origin.Principal && r.Origin.Person == c.Origin.Person {
			return r
		}
	}
	return core.Request{}
}

// Want asks which read a need can rest on, for a record as the call names it.
type Want struct {
	Need   *policy.Need
	Record core.Record
}

// OneByOne makes an Input's LookUp from a function that answers a single want.
func OneByOne(lookUp func(Want) Read) func([]Want) []Read {
	return func(wants []Want) []Read {
		reads := make([]Read, len(wants))
		for i, w := range wants {
			reads[i] = lookUp(w)
		}
		return reads
	}
}

// Citation answers a Want.
type Citation struct {
	// Record is the one that was asked for, or the one of which that is an alias.
	Record core.Record
	// Evidence has the zero handle if there is none.
	Evidence core.Evidence
	// Ambiguous says that the name is one record's id and another's alias.
	Ambiguous bool
	// Alias is the read that found the name to be an alias, if one did.
	Alias core.Handle
}

// Cited reports whether there is evidence.
func (x Citation) Cited() bool { return x.Evidence.Handle.Call != 0 }

// citable lists the evidence that the call could cite, the latest first. With
// receipts it looks at all of the run's, and otherwise at what the call offered.
func (c *Call) citable(state *core.State, now core.Time, id core.CallID, record core.Record, receipts bool) []core.Evidence {
	facts := core.Facts{Receipts: receipts, Offered: c.Offered, Terms: core.Terms{Reported: c.Request.Reported}}
	return slices.Collect(state.Citable(&core.Command{Time: now, Call: id, Origin: c.Origin, Facts: facts}, record))
}

// Cite asks core's state for a want's evidence. id is as for Stand, or the call that this one resumes.
func (c *Call) Cite(state *core.State, now core.Time, id core.CallID, w Want) Citation {
	x := c.ownCitation(state, now, id, w)
	if !x.Cited() {
		x.Evidence = c.inheritedRead(state, x.Record)
	}
	return x
}

// ownCitation finds a valid read of the record, under the name that the call gives it or under the one that that stands for.
func (c *Call) ownCitation(state *core.State, now core.Time, id core.CallID, w Want) Citation {
	own := Citation{Record: w.Record, Evidence: prefer(w.Need, c.citable(state, now, id, w.Record, c.Receipts()))}
	fallback := own
	for _, alias := range c.citable(state, now, id, aliasOf(w.Record), true) {
		other := Citation{Record: w.Record, Ambiguous: own.Cited(), Alias: alias.Handle}
		other.Record.ID = core.RecordID(alias.Sighting.Version.Value)
		// Only the read that gave the alias vouches for it: the record may have been renamed since.
		reads := c.citable(state, now, id, other.Record, c.Receipts())
		if i := slices.IndexFunc(reads, func(e core.Evidence) bool { return e.Handle.Call == alias.Handle.Call }); i >= 0 {
			other.Evidence = reads[i]
			return other
		}
		if !own.Cited() && !w.Need.MayCreate { // so that the refusal can say that the read is spent or stale
			fallback = other
		}
	}
	return fallback
}

// StillCites reports whether an earlier answer of Cite can still be decided on.
// A later read of the record does not spoil it, or busy readers could starve a write.
func (c *Call) StillCites(state *core.State, now core.Time, id core.CallID, w Want, x Citation) bool {
	return slices.Contains(c.citable(state, now, id, x.Record, c.Receipts()), x.Evidence) || c.Cite(state, now, id, w) == x
}

// Siblings lists all the run's valid reads of a record, from which the parts of a whole may be gathered.
func (c *Call) Siblings(state *core.State, now core.Time, id core.CallID, record core.Record) []core.Evidence {
	return c.citable(state, now, id, record, true)
}

// prefer returns the latest read whose version the need's recheck can compare, or else the latest.
func prefer(n *policy.Need, reads []core.Evidence) (picked core.Evidence) {
	for i, e := range reads {
		if n.Recheck != nil && e.Sighting.Version.Source == n.Recheck.Reader.Source(n.Kind) {
			return e
		}
		if i == 0 {
			picked = e
		}
	}
	return picked
}
