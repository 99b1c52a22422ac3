package grade

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/refusal"
)

// never stands in for the ceiling: the agent saw a recorded answer, however late.
const never core.Span = 1 << 50

// decide has core admit a call, and lists the checks that had to be assumed.
// A call that a live gate refused is judged, but must leave no mark.
func (p *replay) decide(f *pendingCall, recorded *runs.Call) (d decision, unchecked []string) {
	origin := core.Origin{Run: f.run.id, Principal: cmp.Or(recorded.Principal, "agent"), Person: recorded.Person, Tool: recorded.Tool}
	call := facts.Parse(p.policy, facts.Request{Origin: origin, Args: recorded.Args}, digest)
	in := facts.Input{Now: p.now(), Route: facts.Route{Pin: call.Tool.Pin}}
	op := core.OpAttempt
	for {
		f.derived = p.derive(f, call, in)
		cmd := f.derived.Command(op, f.id)
		unchecked = assume(&cmd.Facts)
		if f.derived.Doubted() && recorded.Gate == nil {
			cmd.Facts.Objection = cmp.Or(cmd.Facts.Objection, core.ReasonMissingEvidence) // nobody vouched for what was unseen
		}
		if recorded.Refused() { // a confirmation that never comes is the last check of all
			cmd.Facts.Shadow = false
			cmd.Facts.Idempotent = false
			cmd.Facts.Confirm = true
		}
		e := last(p.step(cmd), f.id)
		if e.Kind == core.Rechecking {
			op, in.Rechecked = core.OpProceed, p.recheck(f)
			continue
		}
		if e.Kind == core.Held {
			p.step(core.Command{Op: core.OpCancel, Call: f.id})
		}
		if e.Reason == core.ReasonConfirmation {
			e.Reason = ""
		}
		f.effect = f.derived.Effect()
		d = decision{reason: e.Reason, fault: e.Record, needs: cmd.Facts.Needs, rule: refusal.Particulars(&f.derived, e.Reason)}
		for _, b := range f.derived.Bound {
			if b.Cited() {
				d.evidence = append(d.evidence, b.Evidence)
			}
		}
		for _, n := range d.needs {
			if n.Write {
				f.writes = append(f.writes, n.Record)
			}
		}
		return d, unchecked
	}
}

// derive answers the facts' wants from the replay's own state, whose clock runs only on recorded times.
func (p *replay) derive(f *pendingCall, call *facts.Call, in facts.Input) facts.Result {
	in.LookUp = facts.OneByOne(func(w facts.Want) facts.Read {
		read := facts.Read{Citation: call.Cite(p.state, p.clock, f.id, w)}
		content, stored := f.run.contents[keyOf(read.Evidence)]
		if stored {
			read.Content = &content
		}
		if content.Notes.Part != nil {
			for _, other := range call.Siblings(p.state, p.clock, f.id, read.Record) {
				read.Siblings = append(read.Siblings, facts.Sibling{Evidence: other, Content: f.run.contents[keyOf(other)]})
			}
		}
		return read
	})
	return call.Derive(in)
}

func last(events []core.Event, call core.CallID) core.Event {
	for _, e := range slices.Backward(events) {
		if e.Call == call {
			return e
		}
	}
	return core.Event{}
}

// assume takes out of the facts what a recording cannot show.
func assume(f *core.Facts) (unchecked []string) {
	for _, check := range []struct {
		name   string
		wanted bool
	}{
		{"roles", len(f.Terms.Roles)+len(f.Terms.CaseRoles) > 0},
		{"recheck", slices.ContainsFunc(f.Needs, func(n core.Need) bool { return n.Recheck })},
		{"confirm", f.Confirm},
		{"approve", f.Approve != ""},
	} {
		if check.wanted {
			unchecked = append(unchecked, check.name)
		}
	}
	f.Terms.Roles = nil
	f.Terms.CaseRoles = nil
	f.Terms.Ceiling = never
	f.Terms.Compensable = false
	f.Terms.Once = false
	f.Confirm = false
	f.Approve = ""
	f.Wait = 0
	f.ApprovalTTL = 0
	return unchecked
}

// recheck answers a call's rechecks as if nothing had changed unseen: a record is as it was cited, and one that the
// recording never showed does not exist.
func (p *replay) recheck(f *pendingCall) (found []facts.Found) {
	for _, b := range f.derived.Bound {
		x := facts.Found{Sighting: b.Evidence.Sighting, Content: f.run.contents[keyOf(b.Evidence)]}
		if !b.Cited() {
			x.Sighting = core.Sighting{Record: b.Record, Version: p.exists[b.Record]}
		}
		found = append(found, x)
	}
	return found
}

// renew stands in for the reads that a gate makes after a write, which no
// recording holds. Rules go on seeing each record as it was last read.
func (p *replay) renew(f *pendingCall) {
	var reading facts.Reading
	for _, b := range f.derived.Bound {
		if b.Need.Renew {
			version := core.Version{Source: b.Need.Recheck.Reader.Source(b.Record.Kind), Value: "after " + f.id.String()}
			if b.Need.Recheck.Tool == agent.HashFile {
				version.Value = runs.LoggedVersion
			}
			content := f.run.contents[keyOf(b.Evidence)]
			if content.Notes.Part != nil && b.Need.MayCreate { // it was replaced
				content.Notes = facts.Notes{}
			}
			if content.Body == nil {
				content.Body = map[string]any{}
			}
			reading.Found = append(reading.Found, facts.Found{
				Sighting: core.Sighting{Record: b.Record, Version: version}, Content: content,
			})
		}
	}
	reading.Reply = core.ReplyExecuted
	if reading.Found != nil {
		p.last++
		terms := core.Terms{Ceiling: never, HandleTTL: core.Span(p.policy.HandleTTL.Milliseconds())}
		p.step(core.Command{Op: core.OpAttempt, Call: p.last, Origin: core.Origin{Run: f.run.id}, Facts: core.Facts{Terms: terms}})
		p.record(p.last, f, reading)
	}
}

// recordID returns the id under which core knows a record that a gate showed to an agent.
func recordID(shown core.RecordID) core.RecordID { return core.RecordID(handle.Label(string(shown))) }

// learn notes which records an answer shows to exist.
func (p *replay) learn(f *pendingCall, reading facts.Reading) {
	if !p.creates {
		return
	}
	if reading.Reply == core.ReplyExecuted {
		for _, record := range f.writes {
			p.exists[record] = core.Version{Value: "written"}
		}
	}
	for _, x := range reading.Found {
		p.exists[x.Sighting.Record] = x.Sighting.Version
	}
}

// settleBefore ends the doubt about records for which a live gate gave or took
// evidence. The late answer or the operator that settled it is not in the log.
func (p *replay) settleBefore(c *runs.Call) {
	if c.Gate == nil || c.Gate.Shadow {
		return
	}
	for _, doubted := range p.state.Open((*core.Call).InDoubt) {
		if slices.ContainsFunc(slices.Concat(c.Gate.Evidence, c.Gate.Matched), func(e engine.Evidence) bool {
			return slices.Contains(doubted.Writes, core.Record{Policy: p.policy.Name, Kind: e.Record, ID: recordID(e.ID)})
		}) {
			p.step(core.Command{Op: core.OpSettle, Call: doubted.ID, Target: core.TargetExecuted})
		}
	}
}

// adopt takes a live gate's reason in place of the replay's, where the gate knew more than the log shows: its
// operators, a recheck, the clock, or other connections. It reports whether it did.
func adopt(d *decision, gate *engine.Report) bool {
	if gate == nil || gate.Reason == "" || gate.Reason == d.reason || gate.Target != core.TargetNotSent && !gate.Shadow {
		return false
	}
	switch gate.Reason {
	case core.ReasonHalted, core.ReasonToolDisabled, core.ReasonRoleMissing, core.ReasonDefinitionChanged,
		core.ReasonLedger, core.ReasonUpstream, core.ReasonOverloaded, core.ReasonRecordBusy, core.ReasonRecordInDoubt,
		core.ReasonDuplicate:
	default:
		if d.reason != "" {
			return false
		}
	}
	d.reason = gate.Reason
	d.rule = ""
	d.fault = core.Record{}
	for _, n := range d.needs {
		if len(gate.Missing) > 0 && gate.Missing[0].Record == n.Record.Kind && recordID(gate.Missing[0].ID) == n.Record.ID {
			d.fault = n.Record
		}
	}
	return true
}
