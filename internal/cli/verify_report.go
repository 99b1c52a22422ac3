package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/value"
)

// printVerified says what was checked: the period, the policies, the calls, and how many cases each invariant had.
func printVerified(out io.Writer, s audit.Summary, holds bool) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n") }
	switch {
	case !s.Replayed:
		line("verified %d events: the signatures hold; the decisions were not replayed", s.Events-s.Archived)
	case holds:
		line("verified %d events: the signatures hold, the rules allow every decision, and no invariant is broken", s.Events-s.Archived)
	}
	if s.Archived > 0 {
		line("They follow the signed base that stands for the first %d. With --archive DIR, those are checked too.", s.Archived)
	}
	if s.Replayed && s.Events > s.Archived {
		describeDerivation(line, s)
	}
	for _, c := range s.Invariants {
		line("  %-27s %8d  %s", c.Invariant, c.Cases, c.Of)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func moment(t core.Time) string { return time.UnixMilli(int64(t)).UTC().Format(time.RFC3339) }

var whyNotDerivable = map[audit.Standing]string{
	audit.NotByRules: "refused before any rule, or compensations",
	audit.Redacted:   "whose rules looked at what is redacted or cut",
	audit.NoContents: "whose contents are erased, left out, or of format 1 or 2",
	audit.NoPolicy:   "whose policy's text is missing or unreadable",
}

func describeDerivation(line func(string, ...any), s audit.Summary) {
	d := s.Derived
	line("period: %s to %s", moment(s.From), moment(s.To))
	for _, p := range d.Policies {
		var mode string
		if p.Shadow {
			mode = ", in shadow mode"
		}
		line("policy %s, digest %.12s%s: %s, %s to %s, under interlock %s", value.Word(p.Name), cmp.Or(p.Digest, "unknown"), mode,
			counted(p.Calls, "call"), moment(p.From), moment(p.To), cmp.Or(p.Program, "of an unrecorded version"))
	}
	var underivable int
	for standing := range whyNotDerivable {
		underivable += d.Calls[standing]
	}
	line("calls, derived again from their policy: %d confirmed, %d not derivable, %d contradicted",
		d.Calls[audit.Confirmed], underivable, d.Calls[audit.Contradicted])
	for standing := audit.NotByRules; standing < audit.Contradicted; standing++ {
		if d.Calls[standing] > 0 {
			line("  %d %s", d.Calls[standing], whyNotDerivable[standing])
		}
	}
	if d.Unenforced == 0 {
		line("writes that were not enforced: 0")
		return
	}
	line("writes that were not enforced: %d in shadow mode, of which the policy would have stopped %d; the invariants pass over those",
		d.Unenforced, d.Refusable)
}
