package facts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// Core knows whether a read is valid. This file asks whether it showed enough: a record at all,
// and of that record all that the write would destroy. Where the agent can do better, the call is
// refused. Where it may not be able to, a person is asked, so that no record is locked for good.

// doubt is why a person must vouch for a call's evidence.
type doubt int

const (
	noDoubt doubt = iota
	// unsure means that the gate cannot tell whether an answer was the record.
	unsure
	// unseen means that the call would destroy something that was not shown.
	unseen
)

// weighEvidence asks of each cited read whether it showed enough for this call.
func (d *derivation) weighEvidence() {
	if d.Call.foreign && !slices.ContainsFunc(d.Bound, func(b Bound) bool { return !b.Cited() && !b.Need.MayCreate }) {
		text := fmt.Sprintf("%q is for the gate's handles, and never reaches the tool. Put nothing else in it.", d.Call.Policy.EvidenceArg)
		d.object(Remark{Reason: core.ReasonBadArguments, Text: text})
	}
	for i := range d.Bound {
		b := &d.Bound[i]
		now, rechecked := d.rechecked(*b)
		switch {
		case rechecked && now.Finding.Unsure:
			d.askAbout(unsure, fmt.Sprintf("The gate cannot tell whether %s exists, since the answer to its read does not say.", b))
		case rechecked && now.Absent(), !b.Cited():
		case b.Content == nil:
			d.facts.Unmet = true
			d.remark(notAtHand(b.Need.Kind))
		case b.Content.Notes.Unsure && (rechecked || !b.Need.MayCreate): // the recheck may yet find it absent
			d.askAbout(unsure,
				fmt.Sprintf("The gate cannot tell whether the answer for %s was that record, an error, or word that there is none.", b))
		case b.Need.Write && d.Call.Statement != nil:
			d.weighRow(b)
		case b.Need.Write:
			d.weighExtent(b)
		}
		if rechecked && now.Finding.Text != "" {
			d.remark(Remark{Reason: core.ReasonStale, Text: now.Finding.Text})
		}
	}
}

// String names the record for an agent.
func (b Bound) String() string { return string(b.Record.Kind) + " " + value.Word(b.Name.Shown()) }

func notAtHand(kind core.RecordKind) Remark {
	return Remark{Reason: core.ReasonRequirementFailed, Text: fmt.Sprintf("The %s as it was read is not at hand. Read it again.", kind)}
}

// rechecked returns what the need's recheck found, if it has been made.
func (d *derivation) rechecked(b Bound) (Found, bool) {
	i := slices.IndexFunc(d.in.Rechecked, func(x Found) bool { return x.Sighting.Record == b.Record })
	if i < 0 || b.Need.Recheck == nil {
		return Found{}, false
	}
	return d.in.Rechecked[i], true
}

// mayDoubtLater reports whether a recheck can still raise a doubt. Core fixes how long a call waits when it first sees it.
func (d *derivation) mayDoubtLater() bool {
	return slices.ContainsFunc(d.Bound, func(b Bound) bool { return b.Need.MayCreate })
}

func (d *derivation) askAbout(kind doubt, why string) {
	d.doubt = cmp.Or(d.doubt, kind)
	d.why = cmp.Or(d.why, why)
	d.Note = "the gate doubts the evidence, so a person is asked"
	d.remark(Remark{Reason: core.ReasonConfirmation, Text: why})
}

// weighExtent checks that the agent has seen all that a write would destroy.
func (d *derivation) weighExtent(b *Bound) {
	notes := b.Content.Notes
	if notes.Part == nil && notes.Masks == nil {
		return
	}
	write, masks := d.writeOf(*b), notes.Masks
	if notes.Part != nil && write.NeedsWhole(*notes.Part, b.Content.Tree()) {
		missing := b.gatherPages()
		verb := "replace"
		if write.Reach == shown.Deletes {
			verb = "delete"
		}
		text := fmt.Sprintf("The call would %s %s, of which only a part was shown. Still unseen: %s.", verb, b, missing)
		switch {
		case missing != "" && notes.Part.Asked:
			d.object(Remark{Reason: core.ReasonMissingEvidence, Text: text + " Read that too, or read it whole, then try again."})
		case missing != "":
			d.askAbout(unseen, text)
		}
		for _, page := range b.pages {
			masks = slices.Concat(masks, page.Content.Notes.Masks)
		}
	}
	if lost := write.Loses(masks); lost != "" {
		d.askAbout(unseen, fmt.Sprintf("The read of %s was masked. Still unseen: %s.", b, lost))
	}
}

// writeOf says how much of a record the call destroys. If "replaces" cannot be evaluated, that is all of it.
func (d *derivation) writeOf(b Bound) shown.Write {
	write := shown.Write{Reach: shown.ReachOf(string(d.tool.ID()), d.Call.args), Args: d.Call.args, Keys: b.Need.ID.Arguments}
	if b.Need.Replaces == nil {
		return write
	}
	replaces, err := b.Need.Replaces.Holds(&d.scope.Scope, true)
	switch {
	case !replaces && err == nil:
		write.Reach = shown.Edits
	case write.Reach != shown.Deletes:
		write.Reach = shown.Replaces
	}
	return write
}

// gatherPages finds reads that together show the whole record, and otherwise says what is unseen.
func (b *Bound) gatherPages() (missing string) {
	reads := slices.DeleteFunc(slices.Clone(b.Siblings), func(s Sibling) bool { return s.Content.Notes.Unsure })
	reads = slices.Insert(reads, 0, Sibling{b.Evidence, *b.Content})
	parts := make([]shown.Part, len(reads)) // the zero Part is the whole
	for i, read := range reads {
		if part := read.Content.Notes.Part; part != nil {
			parts[i] = *part
		}
	}
	chain, missing := shown.Join(parts)
	for _, i := range chain {
		if reads[i].Evidence != b.Evidence {
			b.pages = append(b.pages, reads[i])
		}
	}
	return missing
}
