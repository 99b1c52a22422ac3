package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
)

func (a *app) report() *cobra.Command {
	var file string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "report", Short: "Sum up a period: what would have been refused, what waited, and what is unknown", Args: takes(0),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().StringVar(&file, "file", "", fileUsage)
	query := addQuery(cmd, "calls", "since", "until", "policy", "run", "principal", "tool")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		q, err := query()
		if err != nil {
			return err
		}
		return a.withSource(file, func(source history.Source) error {
			r, err := history.Summarize(cmd.Context(), source, q)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printLines(cmd.OutOrStdout(), []history.Report{r})
			}
			return printReport(cmd.OutOrStdout(), r)
		})
	}
	return cmd
}

func printReport(w io.Writer, r history.Report) (err error) {
	period := "Up to " + timeText(r.Until)
	if r.Since != 0 {
		period = fmt.Sprintf("From %s to %s", timeText(r.Since), timeText(r.Until))
	}
	fmt.Fprintf(w, "%s: %s. Would have been refused: %d. Waited for a person: %d. Still unknown: %d.\n",
		period, counted(r.Calls, "call"), r.Refusable, r.Waited, r.Unknown)
	if r.Archived > 0 {
		fmt.Fprintf(w, "These figures are incomplete: %s.\n", describeArchive(r.Gaps))
	}

	n := strconv.Itoa
	length := func(s core.Span) string { return (time.Duration(s) * time.Millisecond).Round(time.Second).String() }
	tools := [][]string{{"POLICY", "TOOL", "CALLS", "WOULD REFUSE", "WAITED", "UNKNOWN"}}
	for _, t := range r.Tools {
		tools = append(tools, []string{string(t.Policy), string(t.Tool), n(t.Calls), n(t.Refusable), n(t.Waited), n(t.Unknown)})
	}
	refusals := [][]string{{"POLICY", "TOOL", "WOULD REFUSE FOR", "CALLS", "LAST"}}
	for _, s := range r.WouldRefuse {
		share := n(s.Calls) + " of " + n(s.Of)
		refusals = append(refusals, []string{string(s.Policy), string(s.Tool), string(s.Reason), share, s.Last.String()})
	}
	waits := [][]string{{"POLICY", "TOOL", "WAITED FOR", "CALLS", "UNANSWERED", "MEDIAN", "LONGEST"}}
	for _, x := range r.Waits {
		waits = append(waits,
			[]string{string(x.Policy), string(x.Tool), string(x.Reason), n(x.Calls), n(x.Unanswered), length(x.Median), length(x.Longest)})
	}
	for _, table := range [][][]string{tools, refusals, waits} {
		if len(table) > 1 {
			fmt.Fprintln(w)
			err = errors.Join(err, printTable(w, table))
		}
	}
	if r.Refusable+r.Waited+r.Unknown > 0 {
		fmt.Fprintln(w, "\n`interlock calls --only would-refuse|waited|unknown`, with --tool and --reason, lists the calls behind a count.")
	}
	return err
}
