package tlc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A tally notices lines that were lost or repeated on their way from TLC. The
// module Output numbers what the specification prints, and TLC numbers the
// states of a counterexample.
type tally struct{ printed, states, transitions int }

func damaged(format string, args ...any) error {
	return fmt.Errorf("TLC's output is damaged, which says nothing of the specification or the code: "+format, args...)
}

// advance moves a count on by one, and fails if the printed number shows that a line was lost or repeated.
func advance(count *int, what, number string) error {
	switch n, err := strconv.Atoi(number); {
	case err != nil:
		return damaged("the number of a %s was lost", what)
	case n <= *count:
		return damaged("%s %d was repeated after %d", what, n, *count)
	case n > *count+1:
		return damaged("what stood between %s %d and %d was lost", what, *count, n)
	}
	*count++
	return nil
}

func (t *tally) printedLine(line string, take func(string) error) error {
	number, text, _ := strings.Cut(line, " ")
	if err := advance(&t.printed, "printed line", number); err != nil {
		return err
	}
	if text == "transition" {
		t.transitions++
		return nil
	}
	return take(text)
}

var stateNumber = regexp.MustCompile(`^State (\d+): `)

func (t *tally) ownLine(line string) error {
	if m := stateNumber.FindStringSubmatch(line); m != nil {
		return advance(&t.states, "state", m[1])
	}
	return nil
}

// complete notices the loss of the last lines, which no later number shows. TLC
// counts the one initial state along with the transitions. For a temporal
// property it takes some transitions again, and does not count those.
func (t *tally) complete(generated int, temporal bool) error {
	if t.transitions > generated-1 && !temporal {
		return damaged("it counted %d transitions and printed %d, so some were repeated", generated-1, t.transitions)
	}
	if t.transitions > 0 && t.transitions < generated-1 {
		return damaged("of its %d transitions, those after %d were lost", generated-1, t.transitions)
	}
	return nil
}
