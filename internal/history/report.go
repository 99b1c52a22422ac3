package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
)

// Report sums up a period, for the decision to enforce a policy. Each of its counts is that of a Query.
type Report struct {
	Since core.Time `json:"since,omitzero"`
	Until core.Time `json:"until"`
	// Tally counts the calls of all tools. The gate's own reads are left out.
	Tally `json:",embed"`
	Tools []ToolTally `json:"tools"`
	// WouldRefuse and Waits have the commonest first.
	WouldRefuse []Shadowed `json:"would_refuse"`
	Waits       []Wait     `json:"waits"`
	Gaps        `json:",embed"`
}

// Tally counts calls by what became of them.
type Tally struct {
	Calls int `json:"calls"`
	// Refusable are those that only shadow mode let through, and Unknown the writes whose target is still unknown.
	Refusable int `json:"refusable"`
	Waited    int `json:"waited"`
	Unknown   int `json:"unknown"`
}

// Subject is a tool under a policy.
type Subject struct {
	Policy core.PolicyName `json:"policy"`
	Tool   core.ToolID     `json:"tool"`
}

// ToolTally is the Tally of one tool.
type ToolTally struct {
	Subject `json:",embed"`
	Tally   `json:",embed"`
}

// Cause is a tool's calls for one reason.
type Cause struct {
	Subject `json:",embed"`
	Reason  core.Reason `json:"reason"`
}

// Shadowed counts the calls that only shadow mode let through, Of all the tool's.
type Shadowed struct {
	Cause `json:",embed"`
	Calls int         `json:"calls"`
	Of    int         `json:"of"`
	Last  core.CallID `json:"last"`
}

// Wait counts the calls that waited for people. The one that opened a request waited until its answer, even if it had left by then.
type Wait struct {
	Cause `json:",embed"`
	Calls int `json:"calls"`
	// Unanswered counts the requests that nobody has answered.
	Unanswered int       `json:"unanswered"`
	Median     core.Span `json:"median_ms"`
	Longest    core.Span `json:"longest_ms"`

	spans []core.Span
}

// Summarize reports on the calls that a query selects. If that has no end, it ends now.
func Summarize(ctx context.Context, reader Source, q Query) (Report, error) {
	q.Until = cmp.Or(q.Until, core.Time(time.Now().UnixMilli())+1)
	s := summary{Report: Report{Since: q.Since, Until: q.Until}}
	s.tools, s.shadowed, s.waits = map[Subject]*ToolTally{}, map[Cause]*Shadowed{}, map[Cause]*Wait{}
	search, err := NewSearch(ctx, reader, q)
	if err == nil {
		err = search.Each(ctx, s.add)
		s.Gaps = search.Gaps
	}
	return s.finish(), err
}

// A summary is a Report in the making.
type summary struct {
	Report
	tools    map[Subject]*ToolTally
	shadowed map[Cause]*Shadowed
	waits    map[Cause]*Wait
}

func (s *summary) add(c *Call) error {
	subject := Subject{c.Policy, c.Tool}
	tool := rowOf(s.tools, subject, ToolTally{Subject: subject})
	s.count(c)
	tool.count(c)
	if cause := (Cause{subject, c.WouldRefuse}); c.isIn(WouldRefuse) {
		row := rowOf(s.shadowed, cause, Shadowed{Cause: cause})
		row.Calls, row.Last = row.Calls+1, c.ID
	}
	for _, awaited := range c.Awaited {
		cause := Cause{subject, awaited}
		rowOf(s.waits, cause, Wait{Cause: cause}).add(c, s.Until)
	}
	return nil
}

func rowOf[K comparable, V any](rows map[K]*V, key K, empty V) *V {
	if rows[key] == nil {
		rows[key] = &empty
	}
	return rows[key]
}

func (t *Tally) count(c *Call) {
	for group, n := range map[Group]*int{ByAgents: &t.Calls, WouldRefuse: &t.Refusable, Waited: &t.Waited, Unknown: &t.Unknown} {
		if c.isIn(group) {
			*n++
		}
	}
}

func (w *Wait) add(c *Call, now core.Time) {
	until := cmp.Or(c.waitedUntil, now)
	answer, isAnswered := c.answerTo(w.Reason)
	if isAnswered {
		until = answer.Time
	} else if c.WaitedOn == c.ID {
		w.Unanswered++
	}
	w.Calls++
	w.spans = append(w.spans, core.Span(max(0, until-c.Time)))
}

func (s *summary) finish() Report {
	for _, subject := range slices.SortedFunc(maps.Keys(s.tools), Subject.compare) {
		if row := s.tools[subject]; row.Tally != (Tally{}) {
			s.Tools = append(s.Tools, *row)
		}
	}
	for _, row := range s.shadowed {
		row.Of = s.tools[row.Subject].Calls
		s.WouldRefuse = append(s.WouldRefuse, *row)
	}
	for _, row := range s.waits {
		slices.Sort(row.spans)
		row.Median, row.Longest = row.spans[len(row.spans)/2], row.spans[len(row.spans)-1]
		s.Waits = append(s.Waits, *row)
	}
	slices.SortFunc(s.WouldRefuse, func(a, b Shadowed) int { return cmp.Or(b.Calls-a.Calls, a.compare(b.Cause)) })
	slices.SortFunc(s.Waits, func(a, b Wait) int { return cmp.Or(b.Calls-a.Calls, a.compare(b.Cause)) })
	return s.Report
}

func (s Subject) compare(other Subject) int {
	return cmp.Or(cmp.Compare(s.Policy, other.Policy), cmp.Compare(s.Tool, other.Tool))
}

func (c Cause) compare(other Cause) int {
	return cmp.Or(c.Subject.compare(other.Subject), cmp.Compare(c.Reason, other.Reason))
}
