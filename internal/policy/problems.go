package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// place is a line and column of the file.
type place struct{ line, column int }

func placeOf(n *yaml.Node) place { return place{n.Line, n.Column} }

// Problem is one fault in a policy file.
type Problem struct {
	File         string
	Line, Column int
	Message      string
	// Finding marks a file that is well formed but breaks one of its own claims.
	Finding bool
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}

// Problems is every fault found in a file, in order.
type Problems []Problem

func (ps Problems) sorted() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return ps
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// suggest names the option that a word is a slip for, else all of them.
func suggest[T ~string](word T, options []T) string {
	best, distance := "", len(word)/3+2
	var all []string
	for _, option := range options {
		all = append(all, string(option))
		d := levenshtein.ComputeDistance(strings.ToLower(string(word[:min(len(word), 100)])), strings.ToLower(string(option)))
		if d < distance {
			best, distance = string(option), d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(all) == 0:
		return "there is none to choose from"
	default:
		return "choose from " + strings.Join(all, ", ")
	}
}
