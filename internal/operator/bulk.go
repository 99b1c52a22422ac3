package operator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/trace"
)

// Filter selects the calls or runs that match all of its fields.
type Filter struct {
	// All must be set to select everything, so that an empty filter selects nothing.
	All       bool   `json:"all"`
	Policy    string `json:"policy"`
	Principal string `json:"principal"`
	Run       string `json:"run"`
	Tool      string `json:"tool"`
}

func (f Filter) selects(c history.Call) bool {
	fits := func(want, have string) bool { return want == "" || handle.Label(want) == have }
	return fits(f.Policy, string(c.Policy)) && fits(f.Principal, string(c.Principal)) && fits(f.Tool, string(c.Tool)) &&
		(f.Run == "" || f.Run == string(c.Run))
}

// subjects says which calls a filter chooses from, for the acts on calls that take one.
var subjects = map[core.Op]history.Which{core.OpSettle: {Unknown: true}, core.OpReject: {Pending: true}, core.OpCancel: {Running: true}}

// InBulk reports whether an act takes lists, filters and dry runs.
func InBulk(op core.Op) bool { return subjects[op] != history.Which{} || op == core.OpClose }

// Bulk reports whether the order is one for DoBulk.
func (o Order) Bulk(op core.Op) bool {
	return op == core.OpClose || len(o.Calls) > 0 || len(o.Runs) > 0 || o.Where != Filter{} || o.DryRun
}

// BadOrder is an order that cannot be understood.
type BadOrder struct{ Err error }

func (b BadOrder) Error() string { return b.Err.Error() }

// Done is what an order in bulk did, or in a dry run would act on.
type Done struct {
	Calls []history.Call `json:"calls"`
	Runs  []Run          `json:"runs,omitempty"`
}

// DoBulk carries out an order on several calls or runs. Its error may be a BadOrder or *Denied.
func DoBulk(ledger *trace.Ledger, op core.Op, by core.Principal, o Order) (done Done, err error) {
	names := o.Calls
	if o.Call != "" {
		names = append([]string{o.Call}, names...)
	}
	switch named := len(names)+len(o.Runs) > 0; {
	case !InBulk(op):
		_, err := o.Command(op, by)
		return done, BadOrder{err}
	case named == (o.Where != Filter{}):
		return done, BadOrder{fmt.Errorf("%s takes names or a filter: one of the two", op)}
	case op == core.OpClose && (len(names) > 0 || o.Where.Tool != ""):
		return done, BadOrder{errors.New("close takes runs, not calls or a tool")}
	case op == core.OpClose:
		return closeRuns(ledger, by, o)
	case len(o.Runs) > 0:
		return done, BadOrder{fmt.Errorf("%s takes calls; a filter can name a run", op)}
	}
	command := func(name string) (core.Command, error) {
		o.Call = name
		return o.command(op, by)
	}
	if _, err := command("c1"); err != nil { // a faulty order is one even if it selects nothing
		return done, BadOrder{err}
	}
	candidates, err := history.List(ledger, subjects[op])
	if err != nil {
		return done, err
	}
	for _, c := range candidates {
		if o.Where != (Filter{}) && o.Where.selects(c) &&
			(op != core.OpSettle || c.Target == core.TargetUnknown && c.State == core.PhaseEnded) {
			names = append(names, c.ID.String())
		}
	}
	var cmds []core.Command
	chosen := map[core.CallID]bool{}
	for _, name := range names {
		cmd, err := command(name)
		if err != nil {
			return done, BadOrder{err}
		}
		if !chosen[cmd.Call] {
			cmds, chosen[cmd.Call] = append(cmds, cmd), true
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c history.Call) bool { return !chosen[c.ID] })
	if o.DryRun {
		if others := len(cmds) - len(candidates); others > 0 {
			err = &Denied{
				Reason:  core.ReasonUnknownCall,
				Message: fmt.Sprintf("%d of the named calls are not among those that %s acts on", others, op),
			}
		}
		return Done{Calls: candidates}, err
	}
	done.Calls, err = actAll(ledger, cmds, o.Note)
	if op == core.OpReject && err == nil {
		done.Calls = candidates // a request is no call, so no event ends it
	}
	return done, err
}
