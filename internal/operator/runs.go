package operator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Run is a run of which the ledger holds something.
type Run struct {
	Run       core.RunID      `json:"run"`
	Policy    core.PolicyName `json:"policy"`
	Principal core.Principal  `json:"principal"`
	Calls     int             `json:"calls"`
	Handles   int             `json:"handles"`
}

// openRuns lists the runs of which core's state holds anything.
func openRuns(view core.View) map[core.RunID]*Run {
	runs := map[core.RunID]*Run{}
	run := func(id core.RunID) *Run {
		if runs[id] == nil {
			runs[id] = &Run{Run: id}
			runs[id].Policy, runs[id].Principal = facts.OwnerOf(string(id))
		}
		return runs[id]
	}
	for _, h := range view.Handles {
		run(h.Run).Handles++
	}
	for _, c := range view.Calls {
		if c.Live() {
			run(c.Origin.Run).Calls++
		} else if c.InDoubt() && len(c.Terms.Steps) > 0 {
			run(c.Origin.Run)
		}
	}
	for _, w := range view.Walks {
		run(w.Run)
	}
	for _, p := range view.Precedents {
		run(p.Run)
	}
	for _, x := range view.Rejections {
		run(x.Run)
	}
	for _, k := range view.Streaks {
		run(k.Run)
	}
	for _, x := range view.Charges {
		if x.Run != "" {
			run(x.Run)
		}
	}
	return runs
}

// closeRuns aborts the calls of the runs that an order names, and drops their state.
func closeRuns(ledger *trace.Ledger, by core.Principal, o Order) (done Done, err error) {
	var view core.View
	if err := ledger.View(func(tx *trace.Tx) { view = tx.State().View() }); err != nil {
		return done, err
	}
	runs := openRuns(view)
	for _, name := range o.Runs {
		if runs[core.RunID(name)] == nil {
			return done, &Denied{Reason: core.ReasonUnknownCall,
				Message: fmt.Sprintf("the ledger holds nothing of a run %s", value.Word(name)),
				Hint:    "`interlock close --all --dry-run` lists the runs"}
		}
	}
	var cmds []core.Command
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		r := runs[id]
		if slices.Contains(o.Runs, string(id)) ||
			len(o.Runs) == 0 && o.Where.selects(history.Call{Policy: r.Policy, Principal: r.Principal, Run: id}) {
			done.Runs = append(done.Runs, *r)
			cmds = append(cmds, core.Command{
				Op: core.OpClose, By: by, Origin: core.Origin{Policy: r.Policy, Run: id, Principal: r.Principal},
			})
		}
	}
	if !o.DryRun {
		done.Calls, err = o.act(ledger, cmds...)
	}
	return done, err
}
