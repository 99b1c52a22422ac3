package facts

import (
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
)

// Recheck is a read that the gate makes just before a dispatch.
type Recheck struct {
	Record core.Record
	// Read is the call to make. It is nil if there is none, and the recheck then fails.
	Read *Call
	// Renews says that the gate makes it again once the write has executed.
	Renews bool
	// Cited is the read that it is compared with, if the call has one.
	Cited *Sibling
	// Pages are the rechecks of the other parts that the call rests on.
	Pages []Recheck

	mayCreate bool
	now       core.Time
}

// Finding is what a recheck makes of the cited read. The zero Finding is that it still holds, or that there is none.
type Finding struct {
	// Differs says that the record is not as it was shown, and Text how.
	Differs bool
	Text    string
	// Unsure says that the read failed, and that only a person can say whether the record may be created.
	Unsure bool
}

// planRechecks lists the reads that must come before the dispatch: one for each record that has a recheck, and one
// more for each of its other pages.
func (d *derivation) planRechecks() {
	for _, b := range d.Bound {
		if b.Need.Recheck == nil {
			continue
		}
		i := slices.IndexFunc(d.Rechecks, func(x Recheck) bool { return x.Record == b.Record })
		if i < 0 {
			var cited *Sibling
			if b.Cited() && b.Content != nil {
				cited = &Sibling{b.Evidence, *b.Content}
			}
			i = len(d.Rechecks)
			d.Rechecks = append(d.Rechecks, d.planRecheck(b, cited))
		}
		d.noteReader(b.Need.Recheck.Reader)
		planned := &d.Rechecks[i]
		planned.Renews = planned.Renews || b.Need.Renew
		planned.mayCreate = planned.mayCreate && b.Need.MayCreate
		for _, page := range b.pages {
			planned.Pages = append(planned.Pages, d.planRecheck(b, &page))
		}
	}
}

// noteReader tells core of a tool that a recheck uses, by each name under which an operator can disable it.
func (d *derivation) noteReader(reader *policy.Tool) {
	terms := &d.facts.Terms
	for _, name := range []core.ToolID{reader.Name, reader.ID()} {
		if label := core.ToolID(handle.Label(string(name))); !slices.Contains(terms.Readers, label) {
			terms.Readers = append(terms.Readers, label)
		}
	}
}

// planRecheck prepares one read of a record, to be compared with the cited one. Its Read is nil if no such call can be made.
func (d *derivation) planRecheck(b Bound, cited *Sibling) Recheck {
	r := b.Need.Recheck
	recheck := Recheck{Record: b.Record, Cited: cited, mayCreate: b.Need.MayCreate, now: d.Now}
	d.scope.id = b.id
	args, failure := d.scope.arguments(r)
	switch {
	case b.Need.Write && d.Call.Statement != nil:
		args = d.rowRecheck(b, cited)
	case cited != nil && cited.Content.Notes.Args != nil && cited.Content.Notes.Tool == r.Reader.ID():
		args = cited.Content.Notes.Args // a page or a list shows the same only if it is asked for in the same way
	case r.Repeat && len(r.Args) == 0:
		return recheck
	case args == nil:
		failure.Reason = core.ReasonRecheckFailed
		d.remark(failure)
		return recheck
	}
	request := d.Call.Request
	request = Request{
		Origin: d.Call.Origin, Args: args, Claims: request.Claims, Reported: request.Reported, SharedRun: request.SharedRun, Parent: d.Call,
	}
	request.Origin.Tool = r.Tool
	// With other arguments, a tool that has cases might write.
	if read := Parse(d.Call.Policy, request, d.Call.keys); read.fault.Reason == "" && read.Tool == r.Reader {
		recheck.Read = read
	}
	return recheck
}

// FromStart returns the read that shows the record from its start. Of a record that was read in pages, that is the first page's.
func (r Recheck) FromStart() *Call {
	for _, page := range r.Pages {
		if part := page.Cited.Content.Notes.Part; page.Read != nil && (part == nil || part.From == shown.Edge) {
			return page.Read
		}
	}
	return r.Read
}

// Reads returns the entries of the read's "reads" that can show the record.
func (r Recheck) Reads() []*policy.Read {
	s := r.Read.newScope(r.now, expr.Work)
	return slices.DeleteFunc(slices.Clone(r.Read.Tool.Reads), func(entry *policy.Read) bool {
		holds, _ := entry.When.Holds(&s.Scope, true)
		return !holds || entry.Kind != r.Record.Kind
	})
}

// Saw returns what the answer to a recheck says of its record. It is not ok
// unless the answer has the record, or shows that it does not exist.
func (r Recheck) Saw(a Answer) (found Found, ok bool) {
	reads := r.Reads()
	if len(reads) == 0 {
		return Found{}, false
	}
	o := r.Read.observe(reads, false, r.now, a)
	absent := Found{Sighting: core.Sighting{Record: r.Record}}
	if r.mayCreate && a.Senses[reads[0]] == SeemsAbsent {
		return absent, true
	}
	if i := slices.IndexFunc(o.Found, func(x Found) bool { return x.Sighting.Record == r.Record && !x.Absent() }); i >= 0 {
		return r.compare(o.Found[i], o.noise(reads[0])), true
	}
	// That some other record is absent says nothing of this one.
	if slices.ContainsFunc(o.Found, func(x Found) bool { return x.Sighting.Record != r.Record }) {
		return absent, false
	}
	if !o.absent && o.doubted && !o.unsure && r.mayCreate {
		absent.Finding.Unsure = true
		return absent, true
	}
	if r.Cited != nil {
		absent.Finding = Finding{Differs: true, Text: "It no longer exists."}
	}
	return absent, o.absent
}

// compare holds the record as it now is against the cited read. Core compares only versions. So where the two show the
// same under different versions, as the answers of two tools do, core is told that the cited version was found.
func (r Recheck) compare(now Found, noise shown.Noise) Found {
	if r.Cited == nil || r.Cited.Evidence.Sighting == now.Sighting {
		return now
	}
	cited := r.Cited.Evidence.Sighting.Version
	found := &now.Sighting.Version
	var gap shown.Gap
	if cited.Source == found.Source {
		gap.Changes = shown.Changes(noise.Strip(r.Cited.Content.Tree()), noise.Strip(now.Content.Tree()))
	} else {
		gap = shown.Compare(r.Cited.Content.Tree(), now.Content.Tree(), noise)
	}
	switch {
	case gap.Changes != nil:
		now.Finding = Finding{Differs: true, Text: Changed(gap.Changes)}
		found.Source = cited.Source // so that core voids the read
	case gap.Unseen != nil:
		now.Finding = Finding{Differs: true, Text: "What you saw was not the whole record. Still unseen: " + shown.List(gap.Unseen) + "."}
	case cited.Source == found.Source && (cited.Source == "" || len(noise) == 0): // the versions know more than the trees
		now.Finding.Differs = true
	default:
		*found = cited
	}
	return now
}

// Changed tells an agent how a record differs from its read.
func Changed(changes []shown.Change) string {
	text, _ := shown.Describe(changes)
	return "What changed:\n" + text + "\n"
}
