package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
)

func (a *app) deeds() *cobra.Command {
	var file string
	var asJSON bool
	cmd := &cobra.Command{Use: "acts", Short: "List what people did: who approved, settled or halted, when, and why", Args: takes(0)}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print one JSON object a line")
	flags.StringVar(&file, "file", "", fileUsage)
	terms := map[string]*string{
		"since": flags.String("since", "", "only acts from this `time` on"),
		"until": flags.String("until", "", "only acts before this `time`"),
		"by":    flags.String("by", "", "only the acts of the person of this `name`"),
		"kind":  flags.String("kind", "", "only acts of this `kind`, such as approved or halted"),
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		q, err := history.ParseDeedQuery(func(name string) string { return *terms[name] })
		if err != nil {
			return err
		}
		return a.withSource(file, func(source history.Source) error {
			var all []history.Deed
			for more := true; more; more = q.Before != 0 {
				page, err := q.Page(cmd.Context(), source)
				if err != nil {
					return err
				}
				all, q.Before = append(all, page.Acts...), page.Next
				if page.Next == 0 {
					noteGaps(cmd, page.Gaps)
				}
			}
			slices.Reverse(all)
			if asJSON {
				return printLines(cmd.OutOrStdout(), all)
			}
			rows := [][]string{{"TIME", "BY", "ACT", "ON", "NOTE"}}
			for _, d := range all {
				rows = append(rows, deedRow(d))
			}
			return printTable(cmd.OutOrStdout(), rows)
		})
	}
	return cmd
}

func deedRow(d history.Deed) []string {
	act := string(d.Kind) + prefixed(" ", string(d.Act)) + prefixed(" as ", string(d.Target)) + prefixed(": ", string(d.Reason))
	on := []string{string(d.Tool), string(d.Role), string(d.Principal)}
	if d.Call != 0 {
		on = append([]string{d.Call.String()}, on...)
	}
	on = slices.DeleteFunc(on, func(part string) bool { return part == "" })
	if d.Erased {
		d.Note = "(erased, or not in this file)"
	}
	return []string{timeText(d.Time), value.Word(d.By), act, cmp.Or(strings.Join(on, " "), string(d.Run)), d.Note}
}
