package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// addQuery adds a flag for each term of a query, or for only some, and returns what reads them.
func addQuery(cmd *cobra.Command, what string, only ...string) func() (history.Query, error) {
	given := map[string]*string{}
	for _, term := range history.Terms {
		given[term.Name] = new(string)
		if only == nil || slices.Contains(only, term.Name) {
			cmd.Flags().StringVar(given[term.Name], term.Name, "", "only "+what+" "+term.Usage)
		}
	}
	return func() (history.Query, error) {
		return history.ParseQuery(func(name string) string { return *given[name] })
	}
}

func (a *app) calls() *cobra.Command {
	var which history.Which
	var last int
	var file string
	var asJSON, follow bool
	cmd := &cobra.Command{Use: "calls", Short: "List calls: all, or those that need a person", Args: takes(0)}
	flags := cmd.Flags()
	flags.BoolVar(&which.Running, "running", false, "the calls that have not ended")
	flags.BoolVar(&which.Unknown, "unknown", false, "the writes whose target is unknown, or contradicted a settlement")
	flags.BoolVar(&which.Pending, "pending", false, "the open requests, with what a person must see")
	flags.BoolVar(&which.Compensable, "compensable", false, "the executed writes that can be compensated")
	flags.IntVar(&last, "last", 0, "of all calls, only the latest `N`")
	flags.BoolVar(&follow, "follow", false, "then print each call as it waits, ends or is acted on")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object a line")
	flags.StringVar(&file, "file", "", fileUsage)
	for _, live := range []string{"running", "unknown", "pending", "compensable", "follow"} {
		cmd.MarkFlagsMutuallyExclusive("file", live)
	}
	query := addQuery(cmd, "calls")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		byState := which != history.Which{}
		out := cmd.OutOrStdout()
		q, err := query()
		which.Query = q
		if err != nil {
			return err
		}
		if byState && follow {
			return errors.New("--follow goes with the history, not with --running, --unknown, --pending or --compensable")
		}
		var calls []history.Call
		if file == "" {
			err = a.withLedger(false, func(ledger *trace.Ledger) (err error) {
				calls, err = history.List(ledger, which) // which also ends what is overdue
				return err
			})
		}
		switch {
		case err != nil:
			return err
		case !byState:
			return a.withSource(file, func(r history.Source) error { return printHistory(cmd, r, q, last, follow, asJSON) })
		case asJSON:
			return printLines(out, calls)
		}
		return printCalls(out, calls)
	}
	return cmd
}

// printHistory prints the calls that match a query, or the last few, and with follow those that come later.
func printHistory(cmd *cobra.Command, r history.Source, q history.Query, last int, follow, asJSON bool) error {
	ctx := cmd.Context()
	out := bufio.NewWriter(cmd.OutOrStdout())
	table := callTable{w: out}
	show := func(c *history.Call) error {
		if asJSON {
			return printLines(out, []*history.Call{c})
		}
		return table.add(*c)
	}
	flush := func() error { return errors.Join(table.flush(), out.Flush()) }
	search, err := history.NewSearch(ctx, r, q)
	if err != nil {
		return err
	}
	if last > 0 {
		var calls []*history.Call
		calls, err = search.Last(ctx, last, 0)
		for i := 0; i < len(calls) && err == nil; i++ {
			err = show(calls[i])
		}
	} else {
		err = search.Each(ctx, show)
	}
	if err == nil && !table.used && !asJSON && !follow {
		_, err = out.WriteString("no such calls\n")
	}
	err = cmp.Or(err, flush())
	noteGaps(cmd, search.Gaps)
	if err == nil && follow {
		return search.Follow(ctx, show, flush)
	}
	return err
}

// callTable prints calls a block at a time. A later block's columns are at least as wide as an earlier one's.
type callTable struct {
	w      io.Writer
	rows   [][]string
	widths [9]int
	used   bool
}

// add adds a call's row, and prints the block once it is full.
func (t *callTable) add(c history.Call) error {
	if !t.used {
		t.rows = [][]string{{"CALL", "PRINCIPAL", "TOOL", "STATE", "OUTCOME", "TARGET", "REASON", "WRITES", "BY"}}
		t.used = true
	}
	var records, acts []string
	for _, r := range c.Writes {
		records = append(records, fmt.Sprintf("%s %s", r.Kind, value.Word(r.ID)))
	}
	did := func(who core.Principal, what string) {
		if who != "" {
			acts = append(acts, value.Word(who)+" "+what)
		}
	}
	did(c.Confirmer, "confirmed")
	did(c.Approver, "approved")
	did(c.Rejecter, "rejected")
	did(c.Settler, "settled")
	reason := string(c.Reason)
	if c.Shadow {
		reason += " (shadow)"
	} else if c.Contradicted {
		reason += " (its late answer contradicts the settlement)"
	}
	t.rows = append(t.rows, []string{
		c.ID.String(), string(c.Principal), strings.TrimSuffix(string(c.Tool)+"."+c.Case, "."), string(c.State),
		string(c.Outcome), string(c.Target), reason, strings.Join(records, ", "), strings.Join(acts, ", "),
	})
	if len(t.rows) < 1000 {
		return nil
	}
	return t.flush()
}

func (t *callTable) flush() error {
	rows := t.rows
	t.rows = nil
	return printAligned(t.w, rows, t.widths[:])
}

// printCalls prints calls as a table, and below it each open request in full.
func printCalls(w io.Writer, calls []history.Call) error {
	table := callTable{w: w}
	var requests []string
	for _, c := range calls {
		if c.State == history.Pending {
			requests = append(requests, describeRequest(c))
		} else if err := table.add(c); err != nil {
			return err
		}
	}
	if len(calls) == 0 {
		requests = []string{"no such calls\n"}
	}
	err := table.flush()
	_, printErr := fmt.Fprint(w, value.Visible(strings.Join(requests, "\n")))
	return errors.Join(err, printErr)
}

// describeRequest returns all that a person must see before they answer a request.
func describeRequest(c history.Call) string {
	var awaited []string
	if c.Confirm {
		awaited = append(awaited, "confirmation by "+value.Word(c.Person))
	}
	if c.Approve != "" {
		awaited = append(awaited, "approval by a holder of "+value.Word(c.Approve))
	}
	if awaited == nil {
		awaited = []string{"the agent to repeat the call"}
	}
	text := fmt.Sprintf("%s: %s by %s waits for %s\n  arguments    %s\n",
		c.ID, value.Word(c.Tool), value.Word(c.Principal), strings.Join(awaited, " and "), string(c.Args))
	if why := cmp.Or(c.Why, strings.Join(c.Rules, " ")); why != "" {
		text += fmt.Sprintf("  why          %s\n", oneLine(why))
	}
	if c.Destination != nil {
		text += fmt.Sprintf("  destination  %s\n", string(c.Destination))
	}
	return text + fmt.Sprintf("  records      %s\n  expires      %s\n",
		string(c.Records), timeText(c.Expires))
}

func timeText(t core.Time) string { return time.UnixMilli(int64(t)).UTC().Format(time.RFC3339) }
