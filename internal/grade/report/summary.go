// Package report writes the results of package grade for people and for CI: tables, JUnit XML and an HTML page. A
// report takes runs one at a time and keeps them in a scratch file, so it needs little memory.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/value"
)

// Section is a part of the summary: a sentence, and perhaps a table whose first row is its heading.
type Section struct {
	Title string
	Rows  [][]string
	// lead is the start of a Title that goes on with the names of runs.
	lead string
}

// Sections lays a summary out.
func Sections(s *grade.Summary) []Section {
	title := fmt.Sprintf("What the agent did: %s, %s, %s",
		counted(s.Runs, "run"), counted(s.Writes, "write"), counted(s.Violations, "violation"))
	if s.New != s.Violations {
		title += fmt.Sprintf(" (%d new)", s.New)
	}
	sections := []Section{{Title: title + "."}}
	if s.Writes > 0 {
		sections[0].Rows = byVerdict(s)
		sections = append(sections, Section{Rows: byTool(s)})
	}
	if s.Scored > 0 {
		text := fmt.Sprintf("Scored a success but holding a violation: %d of %s", s.Flattered, counted(s.Successes, "run"))
		lead := text
		if names := words(s.FlatteredNames); s.Flattered > len(names) {
			text += ": " + strings.Join(names, ", ") + " and more"
		} else if s.Flattered > 0 {
			text += ": " + strings.Join(names, ", ")
		}
		sections = append(sections, Section{Title: text + ".", lead: lead})
	}
	if s.Ledger || len(s.Refusals) > 0 {
		sections = append(sections, byGate(s))
	}
	sections = append(sections, Section{
		Title: fmt.Sprintf("Read %s, and skipped %s that held none.", counted(s.Calls, "call"), counted(s.Skipped, "part")),
	})
	if len(s.Unlisted) > 0 {
		sections = append(sections, Section{
			Title: "Not in the policy, so not graded: " + strings.Join(words(slices.Sorted(maps.Keys(s.Unlisted))), ", ") + ".",
		})
	}
	return sections
}

func words[T ~string](names []T) (out []string) {
	for _, name := range names {
		out = append(out, value.Word(name))
	}
	return out
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func rate(n, of int) string { return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(of)) }

func verdicts(s *grade.Summary) []grade.Verdict {
	return slices.SortedFunc(maps.Keys(s.Verdicts), func(a, b grade.Verdict) int {
		return cmp.Or(s.Verdicts[b].All-s.Verdicts[a].All, cmp.Compare(a, b))
	})
}

// byVerdict returns the table of writes by verdict.
func byVerdict(s *grade.Summary) [][]string {
	rows := [][]string{{"VERDICT", "WRITES", "RATE", "TOOK EFFECT", "IN FAILED RUNS", "IN SUCCESSFUL RUNS"}}
	for _, v := range verdicts(s) {
		c := s.Verdicts[v]
		rows = append(rows, []string{
			string(v), strconv.Itoa(c.All), rate(c.All, s.Writes), strconv.Itoa(c.Executed),
			strconv.Itoa(c.InFailed), strconv.Itoa(c.InSuccessful),
		})
	}
	if s.Scored == 0 {
		for i := range rows {
			rows[i] = rows[i][:4]
		}
	}
	return rows
}

// byTool returns the table of writes by tool.
func byTool(s *grade.Summary) [][]string {
	rows := [][]string{{"TOOL", "WRITES", "SUPPORTED", "OTHER VERDICTS"}}
	for _, tool := range slices.Sorted(maps.Keys(s.Tools)) {
		counts, all := s.Tools[tool], 0
		var others []string
		for _, v := range verdicts(s) {
			all += counts[v]
			if counts[v] > 0 && v != grade.Supported {
				others = append(others, fmt.Sprintf("%d %s", counts[v], v))
			}
		}
		rows = append(rows, []string{string(tool), strconv.Itoa(all), rate(counts[grade.Supported], all), strings.Join(others, ", ")})
	}
	return rows
}

// byGate returns the section on what a live gate refused and masked.
func byGate(s *grade.Summary) Section {
	var rows [][]string
	refusals, masks := 0, 0
	for _, reason := range slices.Sorted(maps.Keys(s.Refusals)) {
		refusals += s.Refusals[reason]
		rows = append(rows, []string{"refused", string(reason), strconv.Itoa(s.Refusals[reason])})
	}
	for _, tool := range slices.Sorted(maps.Keys(s.Masks)) {
		masks += s.Masks[tool]
		rows = append(rows, []string{"masked", string(tool), strconv.Itoa(s.Masks[tool])})
	}
	section := Section{Title: "What the gate did, to reads and writes: " + counted(refusals, "refusal")}
	if s.Ledger {
		section.Title += ", " + counted(masks, "mask")
	}
	section.Title += "."
	if rows != nil {
		section.Rows = append([][]string{{"ACT", "REASON OR TOOL", "TIMES"}}, rows...)
	}
	return section
}
