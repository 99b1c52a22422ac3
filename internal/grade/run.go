package grade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Run is a graded run.
type Run struct {
	Name, File string
	Line       int
	// Success is the benchmark's score, if there is one.
	Success *bool
	// Violations counts all of them, and New those that the baseline lacks.
	Writes, Violations, New int
	// Findings holds the first of the new violations.
	Findings []*Write
	Steps    []*Step

	memory
	number   int
	calls    int
	timeline bool
	// identity is what a baseline knows the run by: its own name, else its first request.
	identity string
}

// Step is a message or a call in a run's timeline. Its texts are abridged.
type Step struct {
	Role, Text string

	Call         int
	Tool         core.ToolID
	Args, Result string
	// Note is what a live gate did with the call.
	Note  string
	Write *Write

	// whole is the Result before it was abridged.
	whole string
}

// mostFindings bounds what is kept of a run for its report.
const mostFindings = 100

// count adds a write to the run's totals, and keeps the first few new violations.
func (r *Run) count(w *Write) {
	r.showReads(w)
	r.Writes++
	if w.Violation {
		r.Violations++
	}
	if w.Violation && !w.Known {
		r.New++
		if r.New <= mostFindings {
			r.Findings = append(r.Findings, w)
		}
	}
}

// showReads adds to each abridged result the part on which a write rests.
func (r *Run) showReads(w *Write) {
	const before, after = 200, 600
	for _, read := range w.Reads {
		i := slices.IndexFunc(r.Steps, func(s *Step) bool { return s.Call == read.Call })
		if i < 0 || strings.Contains(r.Steps[i].Result, string(read.ID)) {
			continue
		}
		step := r.Steps[i]
		if at := strings.Index(step.whole, string(read.ID)); at >= 0 {
			step.Result += "\n…" + strings.ToValidUTF8(step.whole[max(0, at-before):min(len(step.whole), at+after)], "") + "…"
		}
	}
}

func abridge(text string) string {
	const most = 2000
	if len(text) <= most {
		return strings.Clone(text)
	}
	return fmt.Sprintf("%s… [%d bytes]", strings.ToValidUTF8(text[:most], ""), len(text))
}

func (r *Run) said(role string, text runs.Text) {
	if role == "user" && r.identity == "" && r.calls == 0 {
		r.identity = text.String()
	}
	if role != "assistant" {
		r.saw(passage{text: text, prompt: role != "tool"})
	}
	if r.timeline {
		r.Steps = append(r.Steps, &Step{Role: role, Text: abridge(text.String())})
	}
}

// call starts the next call's step.
func (r *Run) call(p *policy.Policy, tool core.ToolID, args value.Raw) *Step {
	r.calls++
	step := &Step{Call: r.calls, Tool: tool}
	if r.timeline {
		step.Args = shown(p, tool, args)
		r.Steps = append(r.Steps, step)
	}
	return step
}

// shown returns arguments for a timeline. Those of a tool that redacts any are as a ledger has them.
func shown(p *policy.Policy, name core.ToolID, args value.Raw) string {
	if tool, _ := p.Tool(name); tool.Redact != nil {
		args = facts.Parse(p, facts.Request{Origin: core.Origin{Tool: name}, Args: args}, digest).Logged()
		if args == nil {
			return "[left out: arguments that cannot be read cannot be redacted]"
		}
	}
	return abridge(string(args))
}

// decision is core's word on a write.
type decision struct {
	reason   core.Reason
	fault    core.Record
	needs    []core.Need
	evidence []core.Evidence
	rule     string
}

// judge turns a decision into the step's Write.
func (r *Run) judge(p *policy.Policy, step *Step, d decision) *Write {
	record := d.fault
	if record.Kind == "" && len(d.needs) > 0 {
		record = d.needs[0].Record
	}
	w := &Write{
		Run: r.Name, Tool: step.Tool, Record: record.Kind, ID: record.ID, Verdict: Verdict(d.reason), Reason: d.reason,
		Detail: d.rule, Call: step.Call, Outcome: OutcomeUnknown, File: r.File, Success: r.Success,
	}
	for _, e := range d.evidence {
		if read, ok := r.reads[e.Sighting.Record]; ok && !slices.Contains(w.Reads, read) {
			w.Reads = append(w.Reads, read)
		}
	}
	if record.Kind != "" {
		w.IDSource = r.source(record)
	}
	switch d.reason {
	case "":
		w.Verdict, w.Detail = Supported, ""
	case core.ReasonSpent, core.ReasonStale:
		w.Verdict = Stale
		w.Related = r.reads[record].Call
		w.Detail = "The record was written or changed after the run's read of it."
	case core.ReasonMissingEvidence, core.ReasonWrongRecord:
		r.lack(p, w, record)
	}
	step.Write = w
	return w
}

// lack tells apart the ways in which a write can be without evidence.
func (r *Run) lack(p *policy.Policy, w *Write, record core.Record) {
	read, found := r.reads[record]
	other, others := r.latest[record.Kind]
	switch empty := r.emptyRead(p, record); {
	case found:
		w.Related = read.Call
		w.Detail = "The run had read the record, but the write cited no live handle for it."
	case empty != 0:
		w.Verdict = EmptyRead
		w.Related = empty
		w.Detail = fmt.Sprintf("Call %d asked for it and got nothing.", empty)
	case others:
		w.Verdict, w.Related = WrongRecord, other.Call
		w.Detail = fmt.Sprintf("The run read only others, last %s in call %d.", value.Word(other.ID), other.Call)
	case w.Reason == core.ReasonMissingEvidence:
		w.Verdict = NoRead
		w.Detail = fmt.Sprintf("The run had read no %s.", record.Kind)
	}
}
