package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// acts returns the commands for an operator's acts.
func (a *app) acts() []*cobra.Command {
	return []*cobra.Command{
		a.act(core.OpGrant, "PRINCIPAL ROLE", "granted", "Give a principal a role"),
		a.act(core.OpRevoke, "PRINCIPAL ROLE", "revoked", "Take a role away, and abort the calls that rest on it"),
		a.act(core.OpReset, "PRINCIPAL ROLE", "reset", "Undo grant and revoke, so that the policy files say who holds the role"),
		a.act(core.OpDisable, "TOOL", "disabled", "Take a tool from everyone, and abort its calls"),
		a.act(core.OpEnable, "TOOL", "enabled", "Undo disable"),
		a.act(core.OpHalt, "", "halted", "Abort every call and refuse all others, until resume"),
		a.act(core.OpResume, "", "resumed", "Undo halt"),
		a.act(core.OpConfirm, "CALL", "confirmed", "Confirm a request, as the person that the run acts for"),
		a.act(core.OpApprove, "CALL", "approved", "Approve a request, as a second person"),
		a.act(core.OpReject, "CALL", "rejected", "Refuse requests, for the rest of their runs"),
		a.act(core.OpReconsider, "CALL", "reconsidered", "Take back your rejection, so that the agent may ask again"),
		a.act(core.OpCancel, "CALL", "cancelled", "Abort calls"),
		a.act(core.OpSettle, "CALL", "settled", "Say what the target of unknown calls did"),
		a.act(core.OpAcknowledge, "CALL", "acknowledged", "Clear the warning that a late answer contradicts a settlement"),
		a.act(core.OpCompensate, "CALL", "compensated", "Have a running gate send an executed call's compensation"),
		a.act(core.OpClose, "RUN", "closed", "Abort the calls of runs, and drop their handles, stages and limits"),
	}
}

// An act is one of the operator's commands, with its flags.
type act struct {
	*app
	op core.Op
	// done is the word that reports success.
	done   string
	order  operator.Order
	asJSON bool
}

// act returns the command for one act. done is the word that reports its success.
func (a *app) act(op core.Op, operands, done, short string) *cobra.Command {
	x := &act{app: a, op: op, done: done}
	order, names := &x.order, strings.Fields(operands)
	cmd := &cobra.Command{Use: strings.TrimSpace(string(op) + " " + operands), Short: short, Args: takes(len(names))}
	flags := cmd.Flags()
	flags.BoolVar(&x.asJSON, "json", false, "print the calls that it changed, one JSON object a line")
	flags.StringVar(&order.Note, "note", "", "why, for the ledger")
	switch op {
	case core.OpRevoke, core.OpReset:
		flags.BoolVar(&order.LetFinish, "let-finish", false, "let the calls that were already sent run on")
	case core.OpSettle:
		flags.StringVar(&order.Target, "target", "", "executed or stopped")
	case core.OpCompensate:
		flags.BoolVar(&order.Force, "force", false, "send it although a record has been written again since")
	}
	if operator.InBulk(op) {
		x.addFilter(cmd)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if operator.InBulk(op) && (len(args) != 1 || order.Bulk(op)) {
			return x.runInBulk(cmd, args)
		}
		x.takeOperands(args)
		command, err := order.Command(op, a.actor())
		if err != nil {
			return err
		}
		if op == core.OpHalt {
			return x.halt(cmd)
		}
		return a.withLedger(command.Call == 0, func(ledger *trace.Ledger) error {
			order.Guard = x.describe
			changed, err := operator.Do(cmd.Context(), ledger, operator.Follow(ledger), command, *order)
			return x.report(cmd.OutOrStdout(), changed, err)
		})
	}
	return cmd
}

// takeOperands puts the command's operands in the order, and in the line that reports success.
func (x *act) takeOperands(args []string) {
	switch x.op {
	case core.OpHalt, core.OpResume:
	case core.OpGrant, core.OpRevoke, core.OpReset:
		x.order.Principal, x.order.Role = args[0], args[1]
	case core.OpDisable, core.OpEnable:
		x.order.Tool = args[0]
	default:
		x.order.Call = args[0]
	}
	for _, operand := range args {
		x.done += " " + value.Word(operand)
	}
}

// describe adds to the report what a person has agreed to, or which halt they have lifted. It denies nothing.
func (x *act) describe(tx *trace.Tx, cmd core.Command) *operator.Denied {
	if h := tx.LastHalt(); cmd.Op == core.OpResume && h.Seq != 0 {
		x.done += oneLine(fmt.Sprintf(" after the halt by %s at %s", value.Word(h.By), timeText(h.Time)) + prefixed(": ", h.Note))
	}
	if c, isOpen := history.RequestOf(tx, cmd.Call); isOpen && (cmd.Op == core.OpConfirm || cmd.Op == core.OpApprove) {
		x.done += "\n" + oneLine(fmt.Sprintf("  %s by %s: %s", value.Word(c.Tool), value.Word(c.Principal), string(c.Args)))
	}
	return nil
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// halt halts the ledger without loading its state first, which can take seconds.
func (x *act) halt(cmd *cobra.Command) error {
	ended, h, err := operator.Halt(x.location(), x.actor(), x.order.Note, func() error {
		return x.withLedger(false, (*trace.Ledger).Tick)
	})
	if err != nil {
		return err
	}
	if h.Made {
		x.warnOfNewLedger()
	}
	if h.Unused {
		x.done += ", but no gate has ever started on the ledger in " + value.Visible(x.location().String()) +
			". If one is running, it uses another: check --state and --ledger"
	}
	switch {
	case h.Step.Seq != 0:
	case h.Unrecorded != nil:
		fmt.Fprintln(cmd.ErrOrStderr(), "interlock: no call is admitted from now on, but the halt is not recorded yet:",
			value.Visible(h.Unrecorded.Error()))
	default:
		fmt.Fprintln(cmd.ErrOrStderr(),
			"interlock: no call is admitted from now on. "+
				"The ledger is busy, so its next transaction records the halt and aborts the running calls")
	}
	return x.report(cmd.OutOrStdout(), ended, nil)
}

// report prints that the act is done, and the calls that it changed.
func (x *act) report(out io.Writer, changed []history.Call, err error) error {
	if x.asJSON {
		_ = printLines(out, changed)
		return err
	}
	if err == nil {
		fmt.Fprintln(out, x.done)
	}
	for _, c := range changed {
		fmt.Fprintf(out, "%s %s by %s: %s\n", c.ID, value.Word(c.Tool), value.Word(c.Principal), ending(c))
	}
	return err
}

func ending(c history.Call) string {
	switch {
	case c.State != core.PhaseEnded:
		return string(c.State)
	case c.Compensates != 0 && c.Compensation != "":
		return fmt.Sprintf("compensation %s, target %s", c.Compensation, c.Target)
	}
	return fmt.Sprintf("outcome %s, target %s", c.Outcome, c.Target)
}
