package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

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

// isReason reports whether a call can have the reason.
func isReason(reason core.Reason) bool {
	known := strings.Fields("revoked disabled cancelled caller_left ceiling ledger")
	for _, c := range checks {
		known = append(known, strings.Fields(c.reasons)...)
	}
	return slices.Contains(known, string(reason))
}

// checksOf says how far a call got through the entry checks, going by the reason of its last decision.
func checksOf(call *Call, remarks []facts.Remark) (all []Check) {
	result := "passed"
	for _, c := range checks {
		reasons := strings.Fields(c.reasons)
		check := Check{Name: c.name, Result: result, Facts: describeFacts(c.name, call)}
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
			if slices.Contains(reasons, string(r.Reason)) && check.Result != "not reached" {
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
	case call.Tool == facts.InputTool && call.Own && !among("gate, tool and caller", "people"):
		return "it only asks people about the input of another call"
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

func describeFacts(check string, call *Call) (lines []string) {
	f := call.Facts
	isBlocked := call.verdict.Reason == core.ReasonRecordBusy || call.verdict.Reason == core.ReasonRecordInDoubt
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
			add(n.From.Call == 0 && !isBlocked, "%s %s %s, with no valid read", verb, n.Record.Kind, value.Word(n.Record.ID))
			add(n.From.Call == 0 && isBlocked, "%s %s %s", verb, n.Record.Kind, value.Word(n.Record.ID))
		}
	case "limits":
		for _, l := range f.Limits {
			add(true, "takes %s of %s, in %s", facts.Figure(l.Amount), facts.Figure(l.Max), l.Key)
		}
	case "people":
		add(f.Confirm, "needs a confirmation")
		add(f.Approve != "", "needs approval by a holder of %s", value.Word(f.Approve))
	}
	return lines
}
