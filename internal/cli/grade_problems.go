package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/interlock-gate/interlock/internal/grade/runs"
)

var errNoCall = errors.New("it holds no tool call, so nothing in it was graded")

// A problemPrinter prints the first few problems of each kind, and then only counts them.
type problemPrinter struct {
	out    io.Writer
	kinds  map[string]*problemKind
	sorted []*problemKind
}

type problemKind struct {
	count int
	last  runs.Problem
}

const mostOfAKind = 3

// particulars are what differs between two problems of one kind.
var particulars = regexp.MustCompile(`"(\\.|[^"])*"|\d+`)

// add prints a problem, unless several of its kind have been printed. The rest are only counted.
func (p *problemPrinter) add(problem runs.Problem) {
	name := particulars.ReplaceAllString(problem.Err.Error(), "")
	if p.kinds == nil {
		p.kinds = map[string]*problemKind{}
	}
	kind := p.kinds[name]
	if kind == nil {
		kind = new(problemKind)
		p.kinds[name], p.sorted = kind, append(p.sorted, kind)
	}
	kind.count, kind.last = kind.count+1, problem
	if kind.count <= mostOfAKind {
		fmt.Fprintln(p.out, "interlock:", oneLine(problem.String()))
	}
}

func (p *problemPrinter) finish() {
	for _, kind := range p.sorted {
		if more := kind.count - mostOfAKind; more > 0 {
			fmt.Fprintf(p.out, "interlock: %d more of one kind, the last at %s\n", more, oneLine(kind.last.String()))
		}
	}
}
