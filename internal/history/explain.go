package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Explanation is a call with the checks of its last decision.
type Explanation struct {
	Call   `json:",embed"`
	Checks []Check `json:"checks"`
	// Error is the start of the error that the target answered, while that is stored.
	Error string `json:"target_error,omitzero"`
}

// Check is one entry check.
type Check struct {
	Name string `json:"check"`
	// Result is "passed", "skipped", "not reached", or the reason for which it failed.
	Result string `json:"result"`
	// Facts is what it was told, and Remarks what the policy's rules had to say.
	Facts   []string       `json:"facts,omitempty"`
	Remarks []facts.Remark `json:"remarks,omitempty"`
}

// checks are core's entry checks in order, each with the reasons that it gives.
var checks = []struct{ name, reasons string }{
	{"gate, tool and caller", "halted tool_unlisted tool_disabled tool_masked irreversible role_missing"},
	{"identical calls", "duplicate"},
	{"arguments and route", "bad_arguments gate_files too_large upstream overloaded operation_unlisted " +
		"field_not_writable destination_not_allowed definition_changed"},
	{"workflow", "workflow"},
	{"evidence", "record_busy record_in_doubt missing_evidence unknown_handle other_run run_closed " +
		"reported wrong_record spent stale expired recheck_failed"},
	{"requirements", "requirement_failed"},
	{"limits", "limit_reached"},
	{"destination", "destination_changed"},
	{"people", "confirmation approval rejected"},
}

// NotFound says that the ledger does not hold a call.
type NotFound struct {
	Call core.CallID
	// Archived says that the call's events have left the store.
	Archived bool
}

func (e *NotFound) Error() string {
	if e.Archived {
		return fmt.Sprintf("%s is among the archived events", e.Call)
	}
	return fmt.Sprintf("the ledger has no call %s", e.Call)
}

// Explain finds a call in a source. It returns *NotFound if there is none. The ledger, which is nil for an export, adds
// what is stored of the call.
func Explain(ctx context.Context, ledger *trace.Ledger, reader Source, id core.CallID) (x Explanation, err error) {
	call, err := find(ctx, reader, Query{}, id)
	if err != nil {
		return x, err
	}
	if call == nil {
		first, _, err := reader.Bounds()
		return x, &NotFound{Call: id, Archived: err == nil && int64(id) < first}
	}

	x.Call = *call
	if ledger == nil {
		x.Checks = checksOf(call, nil)
		return x, nil
	}
	var remarks []facts.Remark
	var unreadable error
	err = ledger.View(func(tx *trace.Tx) {
		remarks, unreadable = engine.Remarks(tx, id)
		k, _ := tx.State().Call(id)
		x.Blocking, x.Compensable = k.Blocks(), Compensable(&k)
	})
	for _, r := range remarks {
		if r.Reason == "" {
			x.Error = r.Text
		}
	}
	x.Checks = checksOf(call, remarks)
	return x, errors.Join(err, unreadable)
}

// checksOf says how far a call got through the entry checks, going by the reason of its last decision.
func checksOf(call *Call, remarks []facts.Remark) (all []Check) {
	result := "passed"
	for _, c := range checks {
		reasons := strings.Fields(c.reasons)
		check := Check{Name: c.name, Result: result, Facts: describeFacts(c.name, call.Facts)}
		switch why := exemption(call, c.name); {
		case slices.Contains(reasons, string(call.verdict.Reason)):
			check.Result, result = string(call.verdict.Reason), "not reached"
			if call.verdict.Kind == core.Dispatched {
				result = skipped // shadow mode sent it on
			}
			if call.verdict.Related != 0 && call.verdict.Kind == core.Refused {
				check.Facts = append(check.Facts, "because of "+call.verdict.Related.String())
			}
		case why != "" && result == "passed":
			check.Result, check.Facts = skipped, []string{why}
		case call.Compensates != 0 && c.name == "gate, tool and caller":
			check.Facts = []string{"roles and irreversible: " + skipped + ", since an operator asked for it"}
		}
		for _, r := range remarks {
			if slices.Contains(reasons, string(r.Reason)) {
				check.Remarks = append(check.Remarks, r)
			}
		}
		all = append(all, check)
	}
	return all
}

const skipped = "skipped"

// exemption says why a check did not apply to a call, or returns "" if it did. docs/verification.md has the same table.
func exemption(call *Call, check string) string {
	among := func(checks ...string) bool { return slices.Contains(checks, check) }
	switch {
	case call.Compensates != 0 && !among("gate, tool and caller", "arguments and route"):
		return fmt.Sprintf("an operator asked for it, to compensate %s", call.Compensates)
	case call.probe && !among("gate, tool and caller", "arguments and route"):
		return "the gate made this read for its own information"
	case call.Continues != 0 && among("workflow", "evidence", "limits", "people"):
		return fmt.Sprintf("it continues %s, and goes on what that call had", call.Continues)
	case call.resumed && among("limits"):
		return "it was charged when it was first sent"
	case call.Facts.Terms.Effect && !call.Facts.Terms.Once && among("identical calls"):
		return "the call was repeatable"
	default:
		return ""
	}
}

func describeFacts(check string, f *core.Facts) (lines []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	switch check {
	case "gate, tool and caller":
		add(f.Terms.Roles != nil, "needs one of the roles %v", f.Terms.Roles)
		add(f.Terms.CaseRoles != nil, "its case needs one of the roles %v", f.Terms.CaseRoles)
	case "evidence":
		for _, n := range f.Needs {
			verb := "rests on"
			if n.Write {
				verb = "writes"
			}
			add(n.From.Call != 0, "%s %s %s, read by %s", verb, n.Record.Kind, value.Word(n.Record.ID), n.From.Call)
			add(n.From.Call == 0, "%s %s %s, with no valid read", verb, n.Record.Kind, value.Word(n.Record.ID))
		}
	case "limits":
		for _, l := range f.Limits {
			add(true, "takes %v of %v, in %s", float64(l.Amount)/1e6, float64(l.Max)/1e6, l.Key)
		}
	case "people":
		add(f.Confirm, "needs a confirmation")
		add(f.Approve != "", "needs approval by a holder of %s", value.Word(f.Approve))
	}
	return lines
}
