package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Report is what programs are told of a call.
type Report struct {
	Call    core.CallID  `json:"call,omitzero"`
	Outcome core.Outcome `json:"outcome,omitzero"`
	Target  core.Target  `json:"target"`
	// Duplicate, if set, is the call that was made, and was not sent. All else is about the identical call whose result it got.
	Duplicate core.CallID `json:"duplicate,omitzero"`
	// Shadow says that Code and Reason are what the call would have been refused for.
	Shadow   bool              `json:"shadow,omitzero"`
	Code     string            `json:"code,omitzero"`
	Reason   core.Reason       `json:"reason,omitzero"`
	Evidence []Evidence        `json:"evidence,omitempty"`
	Matched  []Evidence        `json:"matched,omitempty"`
	Missing  []refusal.Missing `json:"missing,omitempty"`
}

// Evidence is a record at a version, and for one that was just read its handle.
type Evidence struct {
	Record  core.RecordKind `json:"record"`
	ID      core.RecordID   `json:"id"`
	Version string          `json:"version"`
	Handle  string          `json:"handle,omitzero"`
	// Unsure says that the answer may have been no record, so that a write on it needs a person.
	Unsure bool `json:"unsure,omitzero"`
	// Part says that only a part of the record was shown.
	Part bool `json:"part,omitzero"`
}

// Result is a call's end.
type Result struct {
	Report
	// Answer is the target's answer. If it is nil, Refusal says why, starting with the code.
	Answer  Answer
	Refusal string
	// Notice is what a model must be shown beside the answer: handles, and the
	// records that matched. In receipts mode it is only the Warning.
	Notice string
	// Warning says that the answer is not all that it seems: an error that proves no stop, or another call's result.
	Warning string
	// Extends says that the tool's schema for results has room for what the gate adds.
	Extends bool
	// Delivered, if set, must be called once the result has been sent to the caller. It does not block.
	Delivered func()
	// Difference is what a renewal found that the write does not explain. The Notice has it too.
	Difference string
	// Paused says that the answer asks for input, and the call goes on in a retry.
	Paused bool
}

// shown returns a record's id as the target or the agent spelled it.
func (c *activeCall) shown(record core.Record) core.RecordID {
	for _, b := range c.decided.Bound {
		if b.Name.Record == record {
			return b.Name.Shown()
		}
		if b.Record == record && b.OwnName != "" {
			return b.OwnName
		}
	}
	for _, x := range c.reading.Found {
		if x.Name.Record == record {
			return x.Name.Shown()
		}
	}
	return record.ID
}

// evidence lists records for the caller, without their aliases. With issued, they are the answer's own.
func (c *activeCall) evidence(all []core.Evidence, issued bool) (out []Evidence) {
	for _, e := range all {
		record := e.Sighting.Record
		x := Evidence{Record: record.Kind, Version: e.Sighting.Version.Value}
		if found := c.reading.Found; issued && e.Handle.Index <= len(found) && found[e.Handle.Index-1].Name.Record == record {
			own := found[e.Handle.Index-1]
			x.ID = own.Name.Shown()
			x.Unsure = own.Content.Notes.Unsure
			x.Part = own.Content.Notes.Part != nil
		} else if !facts.IsAlias(record) {
			x.ID = c.shown(record)
		}
		if issued && !c.decided.Call.Receipts() {
			x.Handle = c.engine.mac.Token(e.Handle)
		}
		if !facts.IsAlias(record) {
			out = append(out, x)
		}
	}
	return out
}

// result describes the event that ended or paused the call.
func (c *activeCall) result() Result {
	e := c.end
	r := Result{Report: Report{Call: c.id, Outcome: e.Outcome, Target: e.Target, Code: trace.Code(*e), Reason: e.Reason}}
	if e.Reason != "" {
		r.Missing = refusal.Lacking(&c.decided, *e)
		r.Refusal = r.Code + ": " + refusal.Explain(&c.decided, *e, c.stage)
		return r
	}
	if e.Kind == core.Paused {
		r.Paused, r.Target = true, core.TargetUnknown
	}
	r.Evidence = c.evidence(e.Evidence, true)
	r.Matched = c.evidence(c.dispatched.Evidence, false)
	if c.dispatched.Reason != "" {
		r.Shadow = true
		r.Code = trace.Code(*c.dispatched)
		r.Reason = c.dispatched.Reason
	}
	r.Warning = c.warning(c.reading.Reply)
	r.Notice = r.Warning
	if !c.decided.Call.Receipts() {
		r.Notice = strings.TrimSpace(c.notice(r.Report) + "\n" + r.Warning)
		r.Difference = c.difference
		r.Extends = c.extends()
	}
	r.Answer = c.response.Answer
	if c.answer.Lost {
		r.Answer = nil
		r.Shadow = false
		r.Code = "unavailable"
		r.Reason = cmp.Or(c.response.Reason, core.ReasonUpstream)
		r.Refusal = "unavailable: " + c.answer.Text
		if e.Target == core.TargetUnknown && c.decided.Effect() {
			r.Refusal += " " + refusal.Unknown
		}
		if r.Notice != "" {
			r.Refusal += "\n" + r.Notice
		}
	}
	return r
}

// extends reports whether the gate adds to the tool's schema for results, as it does where handles can come or go.
func (c *activeCall) extends() bool {
	return !c.parsed.Receipts() && (c.parsed.Tool.TakesEvidence() || c.parsed.Tool.GivesEvidence())
}

// notice returns the lines that an agent is shown beside an answer: its handles, and why it has none where it might expect one.
func (c *activeCall) notice(r Report) string {
	var lines []string
	for _, x := range r.Matched {
		lines = append(lines, fmt.Sprintf("interlock: matched %s %s, version %s", x.Record, value.Word(x.ID), value.Word(x.Version)))
	}
	for _, x := range r.Evidence {
		lines = append(lines,
			fmt.Sprintf("interlock: %s for %s %s: %s", c.decided.Call.Policy.EvidenceArg, x.Record, value.Word(x.ID), x.Handle))
		if x.Unsure {
			lines = append(lines, "interlock: that answer may be an error, or say that there is no such "+string(x.Record)+
				"; a person must confirm any change to it")
		}
	}
	if len(r.Evidence) > 0 && slices.ContainsFunc(c.decided.Reads(), func(r *policy.Read) bool { return r.Find != nil && !r.Repeated }) {
		lines = append(lines, "interlock: a handle from this answer holds only if the answer shows all of that record")
	}
	for _, x := range c.evidence(c.end.Withheld, true) {
		lines = append(lines,
			fmt.Sprintf("interlock: no evidence for %s %s, which may have changed during this call; read it again",
				x.Record, value.Word(x.ID)))
	}
	if c.reading.Trouble != "" {
		lines = append(lines, "interlock: "+c.reading.Trouble)
	}
	return strings.Join(lines, "\n")
}

// warning tells an agent what a write's error does not prove. A trial in shadow mode with receipts changes no result.
func (c *activeCall) warning(reply core.Reply) string {
	switch {
	case !c.decided.Effect() || c.answer.Lost || c.parsed.Policy.Shadow && c.parsed.Receipts():
		return ""
	case reply == core.ReplyDoubt:
		return "interlock: " + refusal.Unknown
	case reply == core.ReplyError:
		return "interlock: " + refusal.Unproved
	default:
		return ""
	}
}
