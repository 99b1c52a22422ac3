package grade

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/trace"
)

// A ledger reports the decisions that an export records. It decides nothing again.
type ledger struct {
	*Grader
	underway history.Underway
	runs     map[core.RunID]*Run
	// steps holds the place in its run's timeline of each call that is under way.
	steps map[core.CallID]place
}

type place struct {
	run  *Run
	step *Step
}

func newLedger(g *Grader) *ledger {
	l := &ledger{Grader: g, runs: map[core.RunID]*Run{}, steps: map[core.CallID]place{}}
	l.underway.Wanted = func(c *history.Call) bool { return c.ByAgent } // a compensation is an operator's
	return l
}

// Step implements runs.Sink.
func (s sink) Step(step trace.Step) {
	if s.ledger == nil {
		s.ledger = newLedger(s.Grader)
		s.Summary.Ledger = true
	}
	for c, e := range s.ledger.underway.Fold(&step) {
		s.ledger.event(c, e, &step)
	}
	if cmd := step.Command; cmd.Op == core.OpClose && s.ledger.runs[cmd.Origin.Run] != nil {
		s.end(s.ledger.runs[cmd.Origin.Run])
		delete(s.ledger.runs, cmd.Origin.Run)
	}
}

// event adds one event of a call to its run.
func (l *ledger) event(c *history.Call, e *core.Event, step *trace.Step) {
	at, begun := l.steps[c.ID]
	switch {
	case e.Kind == core.Attempted && !begun:
		if l.runs[c.Run] == nil {
			l.runs[c.Run] = l.begin(runs.Run{Name: string(c.Run)})
		}
		r := l.runs[c.Run]
		l.steps[c.ID] = place{r, r.call(l.policy, c.Tool, c.Args)}
	case e.Kind == core.Dispatched:
		l.judge(c, at)
	case e.Kind == core.Refused:
		l.Summary.Refusals[c.Reason]++
		at.step.Note = "refused: " + string(c.Reason)
		l.judge(c, at)
		l.finish(c, Refused)
	case e.Kind == core.Ended:
		l.ended(c, at, e.Evidence, step.Command.Found)
	case e.Kind == core.Masked:
		l.Summary.Masks[c.Tool]++
		if r := l.runs[c.Run]; r != nil && r.timeline {
			r.Steps = append(r.Steps, &Step{Role: "gate", Text: "masked " + string(c.Tool)})
		}
	}
}

// judge records the gate's verdict on a call that is graded, unless it has one.
func (l *ledger) judge(c *history.Call, at place) {
	tool, _ := l.policy.Tool(c.Tool)
	if at.step.Write != nil || !c.Facts.Terms.Effect && !graded(tool, c.Reason) {
		return
	}
	d := decision{reason: c.Reason, fault: c.Fault, needs: c.Facts.Needs, evidence: c.Matched}
	if c.Reason == core.ReasonRequirementFailed {
		d.rule = c.Note
	}
	if c.State != core.PhaseRunning { // only a dispatch lists what it matched
		for _, n := range d.needs {
			if n.From.Call != 0 {
				d.evidence = append(d.evidence, core.Evidence{Sighting: core.Sighting{Record: n.Record}})
			}
		}
	}
	at.run.judge(l.policy, at.step, d).Recorded = true
}

// ended records how a call that was sent ended, with the handles that it got and all that its answer showed.
func (l *ledger) ended(c *history.Call, at place, issued []core.Evidence, found []core.Sighting) {
	at.step.Result = string(c.Outcome) + ", target " + string(c.Target)
	outcome := OutcomeUnknown
	switch {
	case c.Outcome == core.OutcomeExecuted:
		outcome = Executed
		at.run.found(at.step, issued)
	case c.Answered:
		outcome = Declined
	}
	if !c.Facts.Terms.Effect && (c.Empty || outcome == Declined) {
		at.run.foundNothing(at.step, c.Args, found)
	}
	l.finish(c, outcome)
}

func (l *ledger) finish(c *history.Call, outcome Outcome) {
	if at := l.steps[c.ID]; at.step.Write != nil {
		at.step.Write.Outcome = outcome
		l.conclude(at.run, at.step.Write)
	}
	delete(l.steps, c.ID)
}

// abandon reports the calls that were open when the ledger was exported.
func (l *ledger) abandon() {
	for _, c := range l.underway.Calls() {
		if c.Reason != "" { // it was held for a person
			l.judge(c, l.steps[c.ID])
		}
		l.finish(c, OutcomeUnknown)
	}
}
