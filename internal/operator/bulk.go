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
	q := history.Query{Policy: handle.Label(f.Policy), Principal: handle.Label(f.Principal), Run: f.Run, Tool: handle.Label(f.Tool)}
	return q.From(c.Origin()) || q.Joins(c)
}

// subjects says, for each act that takes a filter, which calls the filter chooses from.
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
	if err := o.checkBulk(op, by); err != nil {
		return done, BadOrder{err}
	}
	if op == core.OpClose {
		return closeRuns(ledger, by, o)
	}
	candidates, err := history.List(ledger, subjects[op])
	if err != nil {
		return done, err
	}

	var cmds []core.Command
	chosen := map[core.CallID]bool{}
	for _, name := range append(o.names(), o.filter(op, candidates)...) {
		o.Call = name
		cmd, err := o.command(op, by)
		if err != nil {
			return done, BadOrder{err}
		}
		if !chosen[cmd.Call] {
			chosen[cmd.Call] = true
			cmds = append(cmds, cmd)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c history.Call) bool { return !chosen[c.ID] })

	if o.DryRun {
		if others := len(cmds) - len(candidates); others > 0 {
			message := fmt.Sprintf("%d of the named calls are not among those that %s acts on", others, op)
			err = &Denied{Reason: core.ReasonUnknownCall, Message: message}
		}
		return Done{Calls: candidates}, err
	}
	done.Calls, err = o.act(ledger, cmds...)
	if op == core.OpReject && err == nil {
		done.Calls = candidates // a request is no call, so no event ends it
		for i := range done.Calls {
			done.Calls[i].State = "rejected"
		}
	}
	return done, err
}

// names returns the calls that the order names.
func (o Order) names() []string {
	if o.Call == "" {
		return slices.Clone(o.Calls)
	}
	return append([]string{o.Call}, o.Calls...)
}

// checkBulk finds what is wrong with an order, even if it would select nothing.
func (o Order) checkBulk(op core.Op, by core.Principal) (err error) {
	named, filtered := len(o.names())+len(o.Runs) > 0, o.Where != Filter{}
	switch {
	case !InBulk(op):
		_, err = o.Command(op, by)
	case named == filtered:
		err = fmt.Errorf("%s takes names or a filter: one of the two", op)
	case op == core.OpClose && (len(o.names()) > 0 || o.Where.Tool != ""):
		err = errors.New("close takes runs, not calls or a tool")
	case op == core.OpClose:
		err = CheckNote(o.Note)
	case len(o.Runs) > 0:
		err = fmt.Errorf("%s takes calls; a filter can name a run", op)
	default:
		o.Call = "c1" // any call will do to check the other operands
		_, err = o.command(op, by)
	}
	return err
}

// filter returns the names of the candidates that the order's filter selects.
func (o Order) filter(op core.Op, candidates []history.Call) (names []string) {
	for _, c := range candidates {
		// The list of unknown calls also has contradicted ones, which cannot be settled.
		applies := op != core.OpSettle || c.Target == core.TargetUnknown && c.State == core.PhaseEnded
		if o.Where != (Filter{}) && o.Where.selects(c) && applies {
			names = append(names, c.ID.String())
		}
	}
	return names
}
