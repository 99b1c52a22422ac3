package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/scenario"
	"github.com/interlock-gate/interlock/internal/value"
)

func (a *app) diff() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "diff OLD NEW", Short: "Say of each tool whether a new policy is the same, stricter, laxer or unknown", Args: takes(2),
		Long: "Say of each tool whether a new policy is the same, stricter, laxer or unknown. It exits with 1 on the last two.\n" +
			"With --state, --ledger or --file it also counts the recorded calls that would go the other way.",
	}
	cmd.Flags().StringVar(&file, "file", "", "count the calls in this `export` that would go the other way")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		before, err := policy.Load(args[0])
		if err != nil {
			return err
		}
		after, err := policy.Load(args[1])
		if err != nil {
			return err
		}
		d := difference{before: before, after: after, rows: compare.Policies(before, after)}
		if file != "" || cmd.Flags().Changed("state") || cmd.Flags().Changed("ledger") {
			err = a.withSource(file, func(source history.Source) (err error) {
				d.turned, err = history.Otherwise(cmd.Context(), source, before, after)
				return err
			})
		}
		if err == nil {
			err = d.findExamples(cmd.Context())
		}
		if err != nil {
			return err
		}
		return d.print(cmd.OutOrStdout())
	}
	return cmd
}

// difference is what `policy diff` has found.
type difference struct {
	before, after *policy.Policy
	rows          []compare.Row
	examples      []string
	// turned is nil without a ledger.
	turned map[core.ToolID]*history.Turned
}

// findExamples looks for an example of each finding. One that has an example is no longer unknown.
func (d *difference) findExamples(ctx context.Context) error {
	for i := range d.rows {
		row := &d.rows[i]
		for j, f := range row.Findings {
			text, err := scenario.Example(ctx, d.before, d.after, row.Name+": "+f.Text, f)
			if err != nil {
				return err
			}
			if text != "" {
				d.examples = append(d.examples, text)
				row.Verdict, row.Findings[j].Verdict = compare.Laxer, compare.Laxer
			}
		}
	}
	return nil
}

func (d *difference) print(out io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n") }
	width, worst := 0, compare.Same
	for _, row := range d.rows {
		width, worst = max(width, min(len(row.Name), 40)), max(worst, row.Verdict)
	}
	for _, row := range d.rows {
		line("%-*s  %s", width, value.Visible(row.Name), row.Verdict)
		for _, f := range row.Findings {
			if f.Verdict == compare.Unknown {
				line("%*s    perhaps: %s", width, "", f.Text)
			} else {
				line("%*s    %s", width, "", f.Text)
			}
		}
		if t := d.turned[core.ToolID(row.Name)]; t != nil && row.Verdict != compare.Same {
			line("%*s    of %s, %s", width, "", counted(t.Calls, "recorded call"), describeTurned(*t))
		}
	}
	if d.turned != nil {
		var all history.Turned
		for _, t := range d.turned {
			all.Calls += t.Calls
			all.Freed += t.Freed
			all.Stopped += t.Stopped
			all.Untold += t.Untold
		}
		text.WriteString("\n")
		line("Of %s in all, %s.", counted(all.Calls, "recorded call"), describeTurned(all))
	}
	if d.examples != nil {
		text.WriteString("\n# For `interlock policy test`. The new policy sends each last call, and the old one does not.\n")
		text.WriteString(strings.Join(d.examples, ""))
	}
	if _, err := io.WriteString(out, text.String()); err != nil {
		return err
	}
	switch worst {
	case compare.Laxer:
		return finding{errors.New("the new policy is laxer")}
	case compare.Unknown:
		return finding{errors.New("the new policy may be laxer")}
	}
	return nil
}

func describeTurned(t history.Turned) string {
	text := fmt.Sprintf("%d would go the other way: %d let through, %d stopped", t.Freed+t.Stopped, t.Freed, t.Stopped)
	if t.Untold > 0 {
		text += fmt.Sprintf("; %d cannot be judged from what the ledger has", t.Untold)
	}
	return text
}
