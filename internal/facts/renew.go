package facts

import (
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/shown"
)

// Renewal judges the read that the gate makes after a write. The agent is not shown that read,
// so it is evidence only as far as the agent knows what it found.
type Renewal struct {
	Record  core.Record
	outcome shown.Outcome
	// part is what the agent had seen of the record, if that was not all and the write did not replace it.
	part *shown.Part
	// mayShow says that the result can carry a difference. With receipts, results stay as they are.
	mayShow bool
}

func (r *Result) renews() bool {
	return slices.ContainsFunc(r.Rechecks, func(x Recheck) bool { return x.Renews })
}

// Renewal returns the judge of one recheck's repeat. rechecked is what the rechecks found, and answer is the write's.
func (r *Result) Renewal(of Recheck, rechecked []Found, answer Answer) *Renewal {
	renewal := &Renewal{Record: of.Record, outcome: shown.Outcome{Args: r.Call.args, Answer: answer.Tree()}, mayShow: !r.Call.Receipts()}
	for _, x := range rechecked {
		switch {
		case x.Sighting.Record == of.Record && x.Absent():
			renewal.outcome.Before = shown.Nothing
		case x.Sighting.Record == of.Record:
			renewal.outcome.Before = x.Content.Tree()
			renewal.outcome.Text = shown.Unwrapped(x.Content.Body)
		case !x.Absent() && x.Content.Notes.Part == nil:
			renewal.outcome.Others = append(renewal.outcome.Others, x.Content.Tree())
		}
	}
	// Shadow mode can send a write that was never rechecked. There is then nothing to tell a difference from.
	if !slices.ContainsFunc(rechecked, func(x Found) bool { return x.Sighting.Record == of.Record }) {
		renewal.mayShow = false
	}
	if of.Cited != nil && of.Pages == nil {
		renewal.part = of.Cited.Content.Notes.Part
	}
	return renewal
}

// Judge takes out of a reading what the agent has not seen. It returns the difference that the agent must be shown
// with the handle, if there is one. noise is that of the answer.
func (r *Renewal) Judge(reading *Reading, noise shown.Noise) (difference string) {
	i := slices.IndexFunc(reading.Found, func(x Found) bool { return x.Sighting.Record == r.Record && !x.Absent() })
	if i < 0 {
		reading.Found = slices.DeleteFunc(reading.Found, func(x Found) bool { return !x.Absent() })
		return ""
	}
	found := reading.Found[i]
	difference, complete := shown.Describe(r.outcome.Surprises(found.Content.Tree(), noise))
	// A difference must be shown whole, and must be one of the record, for the agent to know the record from it.
	if !complete || difference != "" && (!r.mayShow || found.Content.Notes.Unsure) {
		reading.Found = nil
		return ""
	}
	// It holds what the agent wrote, so it is a record, whatever it looks like.
	found.Content.Notes.Unsure = false
	if found.Content.Notes.Part == nil {
		found.Content.Notes.Part = r.part
	}
	aliases := slices.DeleteFunc(reading.Found, func(x Found) bool {
		return !IsAlias(x.Sighting.Record) || x.Sighting.Version.Value != string(r.Record.ID)
	})
	reading.Found = slices.Insert(aliases, 0, found)
	return difference
}
