package policy

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

// The ledger files charges under a limit's key, which changes when the limit is edited. This file carries the count
// over to the edited limit, and says so where it cannot.

// LimitName is a limit's Key, with the tool that has it.
type LimitName struct {
	Tool core.ToolID
	Key  string
}

// Former returns the keys that a limit had before the policy was edited, and whose charges it goes on counting.
func (p *Policy) Former(limit LimitName) []string { return p.former[limit] }

// Charged holds the calls that a ledger counts against each limit.
type Charged map[LimitName][]core.CallID

// Recounting returns the policy with each limit counting its former keys. notes tell of each count that is not
// carried over whole.
func (p *Policy) Recounting(charged Charged) (recounting *Policy, notes []string) {
	present, gone := map[LimitName]bool{}, maps.Clone(charged)
	for _, t := range p.Operations() {
		for _, l := range t.Limits {
			present[LimitName{t.Name, l.Key}] = true
			delete(gone, LimitName{t.Name, l.Key})
		}
	}
	if len(gone) == 0 {
		return p, nil
	}
	copied := *p
	copied.former = map[LimitName][]string{}
	for _, limit := range sortedNames(present) {
		former, said := limit.inherit(charged[limit], gone)
		copied.former[limit], notes = former, append(notes, said...)
	}
	return &copied, notes
}

// inherit returns the keys whose charges a limit takes over, from among the limits that are gone. own holds the calls
// that it counts already. A limit that stood beside it, or beside one that it takes over, counted the same calls, and
// is left out.
func (n LimitName) inherit(own []core.CallID, gone Charged) (former, notes []string) {
	counted := map[core.CallID]bool{}
	for _, call := range own {
		counted[call] = true
	}
	for _, old := range sortedNames(gone) {
		switch was, is := parseKey(old.Key), parseKey(n.Key); {
		case old.Tool != n.Tool || !slices.ContainsFunc(gone[old], func(call core.CallID) bool { return !counted[call] }):
		case was.counts == is.counts && was.window <= is.window:
			former = append(former, old.Key)
			for _, call := range gone[old] {
				counted[call] = true
			}
			if was.window < is.window {
				notes = append(notes, fmt.Sprintf("%s counts the charges of %q, each until its old window ends", n, old.Key))
			}
		case own == nil:
			notes = append(notes, fmt.Sprintf("%s does not count the charges of %q", n, old.Key))
		}
	}
	return former, notes
}

func (n LimitName) String() string {
	return fmt.Sprintf("the limit %q of %s", n.Key, value.Word(n.Tool))
}

// sortedNames puts the longest window first, since such a limit counts all the calls that a shorter one beside it does.
func sortedNames[V any](names map[LimitName]V) []LimitName {
	return slices.SortedFunc(maps.Keys(names), func(a, b LimitName) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(parseKey(b.Key).window, parseKey(a.Key).window), cmp.Compare(a.Key, b.Key))
	})
}

// A meter is what a limit's key says: what is counted and for whom, and for how long.
type meter struct {
	counts string
	window time.Duration
}

var (
	keyParts = regexp.MustCompile(`^(\S+)( per \S+) in (\S+)(.*)$`)
	// index matches a field that is spelled as an index, and brackets a name or a whole sum in brackets that change nothing.
	index    = regexp.MustCompile(`\[["'](\w+)["']\]`)
	brackets = regexp.MustCompile(`(^|[^\w.])\(([\w.]+)\)|^()\(([^()]*)\)$`)
)

// parseKey reads a key back. It takes the plainest respellings of a sum for the same sum.
func parseKey(key string) meter {
	parts := keyParts.FindStringSubmatch(key)
	if parts == nil {
		return meter{counts: key}
	}
	sum := index.ReplaceAllString(parts[1], ".$1")
	for brackets.MatchString(sum) {
		sum = brackets.ReplaceAllString(sum, "$1$2$4")
	}
	window, _ := time.ParseDuration(parts[3]) // the loader wrote it
	return meter{sum + parts[2] + parts[4], cmp.Or(window, math.MaxInt64)}
}
