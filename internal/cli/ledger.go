package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) withReader(use func(*trace.Reader) error) error {
	r, err := trace.OpenReader(a.location())
	if err != nil {
		return err
	}
	return errors.Join(use(r), r.Close())
}

// withSource opens the export that --file names, or else the stored ledger.
func (a *app) withSource(file string, use func(history.Source) error) error {
	if file == "" {
		return a.withReader(func(r *trace.Reader) error { return use(r) })
	}
	export, err := trace.OpenFile(file)
	if err != nil {
		return err
	}
	return use(export)
}

const fileUsage = "read this `export`, or segment of an archive, in place of the stored ledger"

func (a *app) ledger() *cobra.Command {
	printer := func(use, short string, print func(*trace.Reader, io.Writer) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: takes(0), RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withReader(func(r *trace.Reader) error { return print(r, cmd.OutOrStdout()) })
		}}
	}
	return group("ledger", "Export, verify, archive, back up and restore the ledger, and erase its contents",
		a.export(),
		printer("checkpoint", "Print a signed checkpoint, to keep elsewhere", (*trace.Reader).Checkpoint),
		printer("key", "Print the first public key, which verifies an export through every rotation",
			func(r *trace.Reader, w io.Writer) error {
				_, err := fmt.Fprintln(w, r.PublicKey())
				return err
			}),
		a.verify(), a.archive(), a.backup(), a.restore(), a.acceptLoss(), a.erase())
}

func (a *app) export() *cobra.Command {
	var follow bool
	var checkpoint string
	var how trace.Exporting
	cmd := &cobra.Command{
		Use: "export", Short: "Print every event, one JSON object a line, and a checkpoint that signs them", Args: takes(0),
		Long: "Print every event, one JSON object a line, and a checkpoint that signs them.\n" +
			"With a filter or --follow it prints the events that match, which cannot be verified by themselves.",
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "then print each event as it comes")
	cmd.Flags().StringVar(&checkpoint, "checkpoint", "", "add the proof that the archived events extend the checkpoint in this `file`")
	cmd.Flags().BoolVar(&how.NoContents, "no-contents", false, "leave out arguments, notes and the names of records; it still verifies")
	cmd.Flags().StringVar(&how.Archive, "archive", "", "begin at event 1, with the archived segments in this `folder`")
	query := addQuery(cmd, "events")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		q, err := query()
		whole := q == history.Query{} && !follow
		if err == nil && !whole && checkpoint+how.Archive != "" {
			err = errors.New("--checkpoint and --archive go with a whole export")
		}
		if err == nil && checkpoint != "" {
			how.Checkpoint, err = readSmall(checkpoint)
		}
		if err != nil {
			return err
		}
		return a.withReader(func(r *trace.Reader) error {
			if whole {
				return r.Export(cmd.OutOrStdout(), how)
			}
			search, err := history.NewSearch(cmd.Context(), r, q)
			if err != nil {
				return err
			}
			noteGaps(cmd, search.Gaps)
			out := bufio.NewWriter(cmd.OutOrStdout())
			listing := history.Listing{Follow: follow, NoContents: how.NoContents, To: out, Flush: out.Flush}
			return history.Events(cmd.Context(), r, q, listing)
		})
	}
	return cmd
}

func noteGaps(cmd *cobra.Command, g history.Gaps) {
	if g.Archived > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "interlock:", describeArchive(g))
	}
	if g.Erased > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "interlock: the contents of %s are gone, and may have named that record\n",
			counted(g.Erased, "call"))
	}
}

func describeArchive(g history.Gaps) string {
	return fmt.Sprintf("the first %d events are archived, and were not searched; they go up to %s. "+
		"`interlock ledger export --archive DIR` prints all, for --file",
		g.Archived, timeText(g.ArchivedUntil))
}

func (a *app) archive() *cobra.Command {
	var before string
	cmd := &cobra.Command{
		Use:   "archive --before TIME DIR",
		Short: "Move old events to signed, compressed segments, while gates run",
		Args:  takes(1),
	}
	cmd.Flags().StringVar(&before, "before", "", "move the events before this `time`: 2026-03-01, 2026-03-01T09:30:00Z, or 90d ago")
	_ = cmd.MarkFlagRequired("before")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := history.ParseTime(before)
		if err != nil {
			return err
		}
		var total int64
		wrote := func(path string, events int64) {
			total += events
			fmt.Fprintln(cmd.OutOrStdout(), "wrote", value.Visible(path))
		}
		archive := func(ledger *trace.Ledger) error { return ledger.Archive(cmd.Context(), args[0], t, a.actor(), wrote) }
		if err := trace.WithRoomToArchive(a.location(), func() error { return a.withLedger(false, archive) }); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "archived %d events\n", total)
		return err
	}
	return cmd
}
