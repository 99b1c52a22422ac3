package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// addFilter lets an act take any number of operands, or a filter.
func (x *act) addFilter(cmd *cobra.Command) {
	cmd.Use += "..."
	cmd.Args = func(cmd *cobra.Command, args []string) error { return takes(len(args))(cmd, args) }
	flags, where := cmd.Flags(), &x.order.Where
	flags.BoolVar(&x.order.DryRun, "dry-run", false, "list what it would act on, and do nothing")
	flags.BoolVar(&where.All, "all", false, "in place of operands: all that it can act on")
	filter := func(field *string, name, usage string) {
		flags.Func(name, "in place of operands: "+usage, func(given string) error {
			*field = given
			if strings.TrimSpace(given) == "" { // an unset variable must not widen the filter
				return fmt.Errorf("--%s is blank", name)
			}
			return nil
		})
	}
	filter(&where.Policy, "policy", "those under the policy of this `name`")
	filter(&where.Principal, "principal", "those of the principal of this `name`")
	if x.op != core.OpClose {
		filter(&where.Run, "run", "those of this `run`, by its id or its name")
		filter(&where.Tool, "tool", "those of this `tool`, or TOOL.CASE")
	}
}

// runInBulk carries out an act on several operands, or on all that a filter selects.
func (x *act) runInBulk(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && x.order.Where == (operator.Filter{}) {
		return fmt.Errorf("usage: %s; or give a filter, such as --principal or --all", cmd.UseLine())
	}
	if x.op == core.OpClose {
		x.order.Runs = args
	} else {
		x.order.Calls = args
	}
	return x.withLedger(false, func(ledger *trace.Ledger) error {
		done, err := operator.DoBulk(ledger, x.op, x.actor(), x.order)
		out := cmd.OutOrStdout()
		count := len(done.Calls)
		noun := "call"
		if x.op == core.OpClose {
			count, noun = len(done.Runs), "run"
			if x.asJSON {
				_ = printLines(out, done.Runs)
				return err
			}
		}
		if count != 1 {
			noun += "s"
		}
		if x.order.DryRun {
			x.done = "would " + string(x.op)
		}
		x.done = fmt.Sprintf("%s %d %s", x.done, count, noun)
		err = x.report(out, done.Calls, err)
		if x.op == core.OpCancel && !x.asJSON && err == nil {
			err = noteRequests(cmd, ledger)
		}
		for _, r := range done.Runs {
			fmt.Fprintf(out, "%s: calls %d, handles %d\n", value.Word(r.Run), r.Calls, r.Handles)
		}
		return err
	})
}

// noteRequests says that a cancel has left requests open, since those outlast their calls.
func noteRequests(cmd *cobra.Command, ledger *trace.Ledger) error {
	open, err := history.List(ledger, history.Which{Pending: true})
	if len(open) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "interlock: still open: %s; `interlock reject` closes one\n", counted(len(open), "request"))
	}
	return err
}
