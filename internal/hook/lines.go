package hook

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A run has seen a whole file once it has been shown each of its lines, in any order and by any number of reads. Going
// by the lines' text lets pages add up, and outlasts an edit that moves them.

// plainLine returns a line without what tools add or drop: space around it, a byte order mark, and bytes that are no text.
func plainLine(line string) string {
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if c == utf8.RuneError || c == '\ufeff' {
			return -1
		}
		return c
	}, line))
}

// output is the lines that a call showed.
type output map[string]bool

// outputOf takes each line as it stands, and without the number that nl, cat -n or a read tool may have put before it.
func outputOf(text string) output {
	shown := output{}
	for line := range strings.Lines(withoutColours(text)) {
		plain := plainLine(line)
		shown[plain] = true
		if rest := strings.TrimLeft(plain, "0123456789"); rest != plain && (strings.HasPrefix(rest, "\t") || strings.HasPrefix(rest, " ")) {
			shown[strings.TrimSpace(rest)] = true
		}
	}
	return shown
}

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// withoutColours adds a coloured text's lines once more, in plain. The file itself may hold the colours.
func withoutColours(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	return text + "\n" + colour().ReplaceAllString(text, "")
}

// hasAll reports whether the output shows each line of a patch, with its sign.
func (o output) hasAll(patch []string) bool {
	for _, line := range patch {
		if !o[plainLine(line)] {
			return false
		}
	}
	return true
}

// linesOf returns the lines of a text that are not blank.
func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if plain := plainLine(line); plain != "" {
			lines = append(lines, plain)
		}
	}
	return lines
}

func (m memory) tokensOf(lines []string) (all tokens) {
	for _, line := range lines {
		all = append(all, m.token(line))
	}
	return all
}

// unseen returns the numbers of the lines of a file that are not among those seen.
func (m memory) unseen(data []byte, seen tokens) (numbers []int) {
	n := 0
	for line := range strings.Lines(string(data)) {
		n++
		if plain := plainLine(line); plain != "" && (seen == nil || !seen.has(m.token(plain))) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// isWhole reports whether all of a file has been seen. data is nil for one that could not be read.
func (m memory) isWhole(data []byte, seen tokens) bool {
	return data != nil && m.unseen(data, seen) == nil
}

// ranges words some line numbers, as "1-40 and 90-120". It joins those that lie close together.
func ranges(numbers []int) string {
	const near, most = 20, 4
	var all []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && (numbers[n]-numbers[n-1] <= near || len(all) == most-1) {
			n++
		}
		all, numbers = append(all, fmt.Sprintf("%d-%d", numbers[0], numbers[n-1])), numbers[n:]
	}
	return strings.Join(all, " and ")
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }
