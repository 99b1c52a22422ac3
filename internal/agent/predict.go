package agent

import (
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// Predict returns the text that a write should leave in each of its files. It leaves out a file for which that cannot be
// worked out, as when the agent's tool matches loosely. read gives a file's present text, or "" if there is none.
func (c Call) Predict(read func(path string) string) map[string]string {
	parsed, _ := value.Parse(c.Args)
	args, _ := parsed.(map[string]any)
	if patch, isPatch := args["command"].(string); isPatch {
		return predictPatch(patch, c.Dir, read)
	}
	if len(c.Files) != 1 {
		return nil
	}
	if content, isWhole := args["content"].(string); isWhole {
		return map[string]string{c.Files[0]: content}
	}
	edits := shown.EditsIn(args)
	for i := range edits {
		edits[i].Old = unixLines(edits[i].Old)
		edits[i].All = edits[i].All || args["expected_replacements"] != nil
	}
	edited, applies := shown.Apply(unixLines(read(c.Files[0])), edits)
	if !applies || edits == nil {
		return nil
	}
	return map[string]string{c.Files[0]: edited}
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Comparable returns a text without what the agents' tools change by themselves: a byte order mark,
// the kind of line end, white space at the end of a line, and empty lines.
func Comparable(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if kept := strings.TrimRight(line, " \t\r\n"); kept != "" {
			out.WriteString(kept + "\n")
		}
	}
	return out.String()
}

// predictPatch applies a patch of Codex. Each header starts a section, and "Move to" renames the file of the one before it.
func predictPatch(patch, dir string, read func(string) string) map[string]string {
	patch = unixLines(patch)
	texts := map[string]string{}
	headers := patchHeader.FindAllStringSubmatchIndex(patch, -1)
	var source string
	for i, at := range headers {
		end := len(patch)
		if i+1 < len(headers) {
			end = headers[i+1][0]
		}
		verb := patch[at[2]:at[3]]
		path := shell.Path(dir, strings.TrimSpace(patch[at[4]:at[5]]))
		if verb != "Move to" {
			source = path
		}
		var lines []string
		if verb != "Add File" {
			lines = strings.Split(strings.TrimSuffix(unixLines(read(source)), "\n"), "\n")
		}
		if patched, applies := applyHunks(lines, patch[at[1]:end]); applies {
			texts[path] = strings.Join(patched, "\n")
		}
	}
	return texts
}

// applyHunks finds each hunk's old lines after the last one's, and after the line that its "@@" quotes.
func applyHunks(lines []string, section string) (patched []string, applies bool) {
	var old, added []string
	at := 0
	flush := func() bool {
		start := len(lines) // a hunk with no old lines goes at the end
		if old != nil {
			start = indexOfLines(lines, old, at)
		}
		if start >= 0 && (old != nil || added != nil) {
			lines = slices.Replace(lines, start, start+len(old), added...)
			at = start + len(added)
		}
		old, added = nil, nil
		return start >= 0
	}
	for line := range strings.SplitSeq(strings.Trim(section, "\n"), "\n") {
		switch anchor, isHeader := strings.CutPrefix(line, "@@"); {
		case isHeader && !flush():
			return nil, false
		case isHeader && strings.TrimSpace(anchor) != "":
			at = max(at, indexOfLines(lines, []string{anchor}, at)+1)
		case isHeader, strings.HasPrefix(line, "*** "):
		case strings.HasPrefix(line, "+"):
			added = append(added, line[1:])
		case strings.HasPrefix(line, "-"):
			old = append(old, line[1:])
		default:
			context := strings.TrimPrefix(line, " ")
			old = append(old, context)
			added = append(added, context)
		}
	}
	applies = flush()
	return lines, applies
}

func indexOfLines(lines, wanted []string, from int) int {
	alike := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	for i := from; i+len(wanted) <= len(lines); i++ {
		if slices.EqualFunc(lines[i:i+len(wanted)], wanted, alike) {
			return i
		}
	}
	return -1
}
