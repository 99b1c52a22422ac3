package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/policy"
)

// rule is one rule of one operation, in the words in which its not being reached is reported.
type rule struct {
	tool *policy.Tool
	what string
}

// test is a rule, and how to tell that it decided a call.
type test struct {
	what    string
	decided func(engine.Result) bool
}

const neverCalled = "was never called"

// testsOf lists a tool's rules, each with the way to see that it has decided a call.
func testsOf(t *policy.Tool) (tests []test) {
	add := func(has bool, what string, decided func(engine.Result) bool) {
		if has {
			tests = append(tests, test{what, decided})
		}
	}
	refuses := func(has bool, key string, reason core.Reason) {
		add(has, key+" never stopped a call", func(r engine.Result) bool { return r.Reason == reason })
	}
	add(true, neverCalled, func(engine.Result) bool { return true })
	refuses(t.Roles != nil || t.CaseRoles != nil, "roles", core.ReasonRoleMissing)
	refuses(t.Fields != nil, "fields", core.ReasonFieldNotWritable)
	refuses(t.Allow != nil, "destination", core.ReasonDestinationNotAllowed)
	refuses(t.Steps != nil, "the workflow", core.ReasonWorkflow)
	refuses(t.Limits != nil, "limits", core.ReasonLimitReached)
	refuses(t.Confirm != nil, "confirm", core.ReasonConfirmation)
	refuses(t.ApproveBy != "", "approve", core.ReasonApproval)
	refuses(t.MaskAfter > 0, "mask_after_empty", core.ReasonToolMasked)
	for _, n := range t.Needs {
		add(true, fmt.Sprintf("the need for a read of the %s never stopped a call", n.Name), func(r engine.Result) bool {
			return len(r.Missing) > 0 && r.Missing[0].Record == n.Kind
		})
	}
	for _, q := range t.Require {
		add(true, fmt.Sprintf("the rule `%s` never stopped a call", strings.Join(strings.Fields(q.Rule.Source), " ")),
			func(r engine.Result) bool {
				return r.Reason == core.ReasonRequirementFailed && strings.Contains(r.Refusal, q.Message)
			})
	}
	for _, read := range t.Reads {
		add(true, fmt.Sprintf("never gave evidence for a %s", read.Kind), func(r engine.Result) bool {
			return slices.ContainsFunc(r.Evidence, func(e engine.Evidence) bool { return e.Record == read.Kind })
		})
	}
	add(t.StoppedIf != nil, "stopped_if never held", func(r engine.Result) bool { return r.Target == core.TargetStopped })
	return tests
}

func (t *Tester) note(tool *policy.Tool, r engine.Result) {
	for _, test := range testsOf(tool) {
		if test.decided(r) {
			t.reached[rule{tool, test.what}] = true
		}
	}
}

// Unreached lists the rules that have decided no call so far, each with its tool's line. A preset's are not the user's to test.
func (t *Tester) Unreached() (all []Failure) {
	for _, tool := range t.policy.Operations() {
		for _, test := range testsOf(tool) {
			if tool.Preset != "" || t.reached[rule{tool, test.what}] {
				continue
			}
			all = append(all, Failure{Line: tool.Line, Message: fmt.Sprintf("%s: %s", tool.ID(), test.what)})
			if test.what == neverCalled {
				break
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Failure) int { return a.Line - b.Line })
	return all
}
