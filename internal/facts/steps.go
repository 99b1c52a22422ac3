package facts

import (
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
)

// ReportedStage ends the name of a stage that a run reached by a reported call.
// Only such calls have steps from it, since the report may be made up.
const ReportedStage = " (reported)"

// place gives the call its place in the workflow. A dry run, or a read to which no entry applies, does not move it.
func (d *derivation) place(dry bool) {
	t, terms := d.tool, &d.facts.Terms
	moves := terms.Effect || !dry && (d.reads != nil || t.Reads == nil)
	for _, e := range t.Steps {
		terms.Steps = append(terms.Steps, edges(e, moves, terms.Reported)...)
	}
	// A run whose state the policy no longer has goes on from the start.
	if i := slices.IndexFunc(terms.Steps, func(e core.Edge) bool { return e.From == "" }); i >= 0 && d.in.Stranded != "" {
		terms.Steps = append(terms.Steps, core.Edge{From: d.in.Stranded, To: terms.Steps[i].To})
	}
	if dry {
		return
	}
	d.facts.NotAfter = t.NotAfter
	if t.Precedent {
		terms.Precedent = t.ID()
	}
}

// edges returns one of a tool's edges as core needs it. A call that does not move the workflow stays where it is.
func edges(e core.Edge, moves, reported bool) (all []core.Edge) {
	if !moves {
		e.To = e.From
	}
	if reported {
		all = append(all, core.Edge{From: e.From + ReportedStage, To: e.To + ReportedStage})
	}
	if reported && e.To != e.From {
		e.To += ReportedStage
	}
	return append(all, e)
}

// Stranded reports whether a run's stage is none of the policy's.
func Stranded(p *policy.Policy, stage core.Stage) bool {
	return p.Workflow != nil && !p.Workflow.Has(core.Stage(strings.TrimSuffix(string(stage), ReportedStage)))
}
