package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) explain() *cobra.Command {
	var asJSON bool
	var file string
	cmd := &cobra.Command{Use: "explain CALL", Short: "Show each check of a call, and the rule that failed", Args: takes(1)}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().StringVar(&file, "file", "", fileUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var id core.CallID
		if id.UnmarshalText([]byte(args[0])) != nil {
			return fmt.Errorf("%.40q names no call; a call is written like c17", args[0])
		}
		explain := func(ledger *trace.Ledger) error {
			return a.withSource(file, func(source history.Source) error {
				x, err := history.Explain(cmd.Context(), ledger, source, id)
				if missing, is := errors.AsType[*history.NotFound](err); is && missing.Until == 0 {
					return finding{fmt.Errorf("%w; `interlock calls` lists them", err)}
				} else if is {
					return finding{err}
				}
				if err != nil {
					return err
				}
				if asJSON {
					return printLines(cmd.OutOrStdout(), []history.Explanation{x})
				}
				return printExplanation(cmd.OutOrStdout(), x)
			})
		}
		if file != "" {
			return explain(nil)
		}
		return a.withLedger(false, explain)
	}
	return cmd
}

// printExplanation prints how a call ended, and then each entry check with its result.
func printExplanation(w io.Writer, x history.Explanation) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n") }
	labelled := func(label, text string) {
		if text != "" {
			line("    %s: %s", label, text)
		}
	}

	state := string(x.State)
	if x.Outcome != "" {
		state = ending(x.Call)
	}
	if x.Shadow {
		state += "; shadow mode let it through"
	} else if x.Reason != "" {
		state += ", reason " + string(x.Reason)
	}
	line("%s: %s by %s: %s", x.ID, strings.TrimSpace(value.Word(x.Tool)+" "+x.Case), value.Word(x.Principal), state)
	if x.Archived {
		line("Its attempt is among the archived events, so its checks cannot be shown.")
	} else if x.Erased {
		line("arguments: erased, or left out of this export")
	} else {
		line("arguments: %s", string(x.Args))
	}
	if x.Under != "" {
		line("policy: %s, under %s", value.Word(x.Policy), x.Under)
	}
	if x.Note != "" {
		line("note: %s", x.Note)
	}
	if x.Error != "" {
		line("the target said: %s", x.Error)
	}
	if x.Told != "" {
		line("its refusal reads: %s", x.Told)
	}
	for _, d := range slices.Concat(x.Grounds, x.Deeds) {
		line("%s: %s %s%s", timeText(d.Time), value.Word(d.By), d.Kind, prefixed(": ", d.Note))
	}
	for _, c := range x.Causes {
		line("see also %s: %s by %s: %s", c.ID, value.Word(c.Tool), value.Word(c.Principal), ending(*c))
	}
	for _, c := range x.Repeats {
		line("repeated as %s: %s%s", c.ID, ending(*c), prefixed(", reason ", string(c.Reason)))
	}
	text.WriteString("\n")
	for _, c := range x.Checks {
		line("%-22s %s", c.Name, c.Result)
		for _, fact := range c.Facts {
			line("    %s", fact)
		}
		for _, r := range c.Remarks {
			labelled("rule", strings.Join(strings.Fields(r.Rule), " "))
			labelled("says", r.Text)
			labelled("error", r.Error)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
