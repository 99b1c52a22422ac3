package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) backup() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy the ledger to a new file, while gates run", Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			events, err := trace.Backup(a.location(), args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(),
				"wrote %s, with %d events\nIt cannot be restored without the state folder's file `key`, so keep a copy of that too.\n",
				value.Visible(args[0]), events)
			return err
		},
	}
}

func (a *app) restore() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Put a backup in the ledger's place, void all handles and consent, and halt", Args: takes(1),
	}
	return a.accepting(cmd, func(args []string, word trace.Acceptance) (trace.Restoration, error) {
		return trace.Restore(a.location(), args[0], word, a.log)
	})
}

func (a *app) acceptLoss() *cobra.Command {
	cmd := &cobra.Command{
		Use: "accept-loss", Short: "Go on with a ledger that has lost events: void all handles and consent, and halt", Args: takes(0),
	}
	return a.accepting(cmd, func(_ []string, word trace.Acceptance) (trace.Restoration, error) {
		return trace.AcceptLoss(a.location(), word, a.log)
	})
}

// accepting completes a command that has the ledger go on after a loss.
func (a *app) accepting(cmd *cobra.Command, accept func([]string, trace.Acceptance) (trace.Restoration, error)) *cobra.Command {
	var word trace.Acceptance
	addNote(cmd, &word.Note, "why, for the ledger")
	cmd.Flags().Int64Var(&word.Past, "past", 0, "number new events and calls from above this `seq`, if the lost ledger may have reached it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if word.Past < 0 || word.Past > mostPast {
			return fmt.Errorf("--past is a number from 0 to %d", mostPast)
		}
		word.By = a.actor()
		r, err := accept(args, word)
		for _, dir := range r.Replaced {
			fmt.Fprintf(cmd.OutOrStdout(), "A ledger that was replaced is kept. To see what it had: interlock calls --ledger= --state %s\n",
				value.Word(dir))
		}
		if err == nil {
			printRestoration(cmd.OutOrStdout(), r)
		}
		return err
	}
	return cmd
}

// mostPast keeps a slip of the finger from filling the disk, since each number that is passed over takes an event.
const mostPast = 100_000_000

func printRestoration(out io.Writer, r trace.Restoration) {
	if r.Kept == 0 {
		fmt.Fprintln(out, "The ledger starts empty.")
	} else {
		fmt.Fprintf(out, "The ledger has its first %d events, up to %s.\n", r.Kept, moment(r.Last))
	}
	fmt.Fprintf(out, "Event %d records the loss. All handles and consent are void, and the gate is halted.\n", r.Seq)
	if !r.Bounded {
		fmt.Fprintln(out, "Nothing here shows how far the lost ledger had come, so a call's name may be given again.\n"+
			"To rule that out, run `interlock ledger accept-loss --past SEQ` with a number above any in your notices and checkpoints.")
	}
	if r.Key != "" {
		fmt.Fprintln(out, "The key file has a later key than the ledger was using, so that is rotated to", r.Key)
		fmt.Fprintln(out, "Back up the state folder's file `key` again, and copy it to every other node.")
	}
	fmt.Fprintln(out, "Writes since then count against no limit, and acts since then are undone. "+
		"Check the targets, repeat those acts, and run `interlock resume`.")
}
