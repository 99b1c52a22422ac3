package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// printCoverage prints a warning for each unguarded write, the other lines, and a table of
// what guards each tool. It reports whether there was a warning.
func printCoverage(out io.Writer, file string, p *policy.Policy, definitions []value.Object, lines []string) (warned bool) {
	rows := draft.Coverage(p, definitions)
	var warnings []string
	width := len("TOOL")
	for _, row := range rows {
		width = max(width, min(len(value.Word(row.Tool)), 40))
		if row.Warning != "" {
			warnings = append(warnings, fmt.Sprintf("warning: %s:%d: %s %s", file, max(row.Line, 1), value.Word(row.Tool), row.Warning))
		}
	}
	lines = append(append(warnings, lines...), "", fmt.Sprintf("%-*s  %s", width, "TOOL", "GUARDED BY"))
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("%-*s  %s", width, value.Word(row.Tool), row.Guard))
		for _, bound := range row.Bounds {
			lines = append(lines, fmt.Sprintf("%*s    %s", width, "", bound))
		}
		for _, guess := range row.Guesses {
			lines = append(lines, fmt.Sprintf("%*s    guessed: %s", width, "", guess))
		}
	}
	for _, line := range lines {
		warned = warned || strings.HasPrefix(line, "warning: ")
		fmt.Fprintln(out, value.Visible(line))
	}
	return warned
}
