package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/undo"
	"github.com/interlock-gate/interlock/internal/worktree"
	"github.com/interlock-gate/interlock/trace"
)

// undoing is one `interlock undo`.
type undoing struct {
	*app
	call          core.CallID
	dryRun, force bool
}

func (a *app) undo() *cobra.Command {
	u := undoing{app: a}
	cmd := &cobra.Command{
		Use: "undo [CALL]", Short: "Put back the files that a coding agent's call changed (default: the last in this folder)",
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&u.dryRun, "dry-run", false, "say what would be put back, and change nothing")
	cmd.Flags().BoolVar(&u.force, "force", false, "also put back files that have changed since that call")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && (u.call.UnmarshalText([]byte(args[0])) != nil || u.call == 0) {
			return fmt.Errorf("%.40q names no call; a call is written like c17", args[0])
		}
		err := a.withLedger(false, func(ledger *trace.Ledger) error { return u.run(cmd, ledger) })
		if _, found := errors.AsType[undo.Nothing](err); found {
			return finding{err}
		}
		return err
	}
	return cmd
}

func (u *undoing) run(cmd *cobra.Command, ledger *trace.Ledger) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	plan, err := undo.Prepare(ctx, ledger, u.call, dir, u.force)
	if err != nil {
		return err
	}
	var done core.CallID
	if !u.dryRun {
		done, err = plan.Apply(ctx, u.location(), u.quietLog(), u.actor())
	}
	if done == 0 && err != nil {
		return err
	}
	fmt.Fprintf(out, "%s %s\n", plan.Of.Call, oneLine(plan.Of.What))
	left := u.printSteps(out, worktree.At(ctx, dir), plan)
	if done != 0 && left < len(plan.Steps) {
		fmt.Fprintf(out, "`interlock undo %s%s` takes this back.\n", done, u.placeFlags())
	}
	return errors.Join(err, u.verdict(plan, left))
}

// printSteps prints a line for each step, and returns how many were not taken.
func (u *undoing) printSteps(out io.Writer, site *worktree.Site, plan *undo.Plan) (left int) {
	restored, removed := "restored", "removed"
	if u.dryRun {
		restored, removed = "would restore", "would remove"
	}
	for _, step := range plan.Steps {
		line := step.Name
		if step.Path != "" {
			line = site.Short(step.Path)
		}
		switch {
		case step.Obstacle != "":
			line = "left " + line + ": " + step.Obstacle
			left++
		case step.Removes:
			line = removed + " " + line
		default:
			line = restored + " " + line
		}
		fmt.Fprintln(out, " ", oneLine(line))
	}
	if len(plan.Steps) == 0 {
		fmt.Fprintln(out, "  all is as it was before that call")
	}
	for _, folder := range slices.Sorted(maps.Keys(plan.Of.LeftOut)) {
		fmt.Fprintln(out, " ", oneLine("not covered: "+site.Short(folder)+": "+plan.Of.LeftOut[folder]))
	}
	return left
}

func (u *undoing) verdict(plan *undo.Plan, left int) error {
	switch {
	case left == 0:
		return nil
	case slices.ContainsFunc(plan.Steps, func(s undo.Step) bool { return s.Forcible }):
		return finding{fmt.Errorf("%d of %d were left, to lose nothing; `interlock undo %s --force%s` overwrites or removes them",
			left, len(plan.Steps), plan.Of.Call, u.placeFlags())}
	}
	return finding{fmt.Errorf("%d of %d cannot be put back", left, len(plan.Steps))}
}
