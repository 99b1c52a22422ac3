package history

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/trace"
)

// Query selects the calls or events that match all of its terms. The zero Query selects everything.
type Query struct {
	// Since is inclusive, and Until exclusive.
	Since, Until                         core.Time
	Policy, Run, Principal, Tool, Record string
	Outcome                              core.Outcome
	Reason                               core.Reason
	Only                                 Group
}

// A Group is the calls that one of a report's figures counts.
type Group string

// The groups.
const (
	ByAgents    Group = "agents"
	WouldRefuse Group = "would-refuse"
	Waited      Group = "waited"
	Unknown     Group = "unknown"
)

// Term is one term of a query, which is both a flag and a parameter of the HTTP API.
type Term struct{ Name, Usage string }

// Terms lists them.
var Terms = []Term{
	{"since", "from this `time` on: today, 2026-03-01, 2026-03-01T09:30:00Z, or 90m, 24h or 30d ago"},
	{"until", "before this `time`"},
	{"policy", "under the policy of this `name`"},
	{"run", "of this `run`, by its id or its name"},
	{"principal", "of the principal of this `name`"},
	{"tool", "of this `tool`, or TOOL.CASE"},
	{"record", "that name or found this `record`, as ID or KIND:ID"},
	{"outcome", "that ended with this `outcome`: executed, failed, refused, aborted or timed_out"},
	{"reason", "with this `reason`, such as stale, in shadow mode too"},
	{"only", "of this `group`: agents (not the gate's own), would-refuse, waited or unknown"},
}

var outcomes = []core.Outcome{"", core.OutcomeExecuted, core.OutcomeFailed, core.OutcomeRefused, core.OutcomeAborted, core.OutcomeTimedOut}

// ParseQuery asks for each of the Terms by name.
func ParseQuery(term func(name string) string) (q Query, err error) {
	q = Query{
		Policy:    handle.Label(term("policy")),
		Run:       term("run"),
		Principal: handle.Label(term("principal")),
		Tool:      handle.Label(term("tool")),
		Record:    term("record"),
		Outcome:   core.Outcome(term("outcome")),
		Reason:    core.Reason(strings.ReplaceAll(term("reason"), " ", "_")), // as the console prints it
		Only:      Group(term("only")),
	}
	switch {
	case !slices.Contains(outcomes, q.Outcome):
		return q, fmt.Errorf("%.40q is no outcome; they are executed, failed, refused, aborted and timed_out", q.Outcome)
	case !slices.Contains([]Group{"", ByAgents, WouldRefuse, Waited, Unknown}, q.Only):
		return q, fmt.Errorf("%.40q is no group; they are agents, would-refuse, waited and unknown", q.Only)
	case q.Reason != "" && !isReason(q.Reason):
		return q, fmt.Errorf("%.40q is no reason; the manual's page on refusals lists them", q.Reason)
	}
	if text := term("since"); text != "" {
		q.Since, err = ParseTime(text)
	}
	if text := term("until"); text != "" && err == nil {
		q.Until, err = ParseTime(text)
	}
	if err == nil && q.Until != 0 && q.Until < q.Since {
		err = errors.New("the period ends before it begins")
	}
	return q, err
}

// ParseTime reads a moment, or how long ago it was. One that names no zone is in UTC, as the ledger is.
func ParseTime(text string) (core.Time, error) {
	text = strings.TrimSpace(text)
	if days, isDay := map[string]int{"today": 0, "yesterday": 1}[strings.ToLower(text)]; isDay {
		text = time.Now().UTC().AddDate(0, 0, -days).Format(time.DateOnly)
	}
	moment := strings.Replace(strings.TrimSuffix(strings.ToUpper(text), " UTC"), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, moment); err == nil {
			return max(1, core.Time(t.UnixMilli())), nil
		}
	}
	ago, err := time.ParseDuration(text)
	if days, cut := strings.CutSuffix(text, "d"); cut {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		ago = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || ago < 0 {
		return 0, fmt.Errorf("%.40q is no time; write today, 2026-03-01, 2026-03-01T09:30:00Z, or 90m, 24h or 30d for that long ago", text)
	}
	return max(1, core.Time(time.Now().Add(-ago).UnixMilli())), nil
}

func (q Query) during(t core.Time) bool { return q.Since <= t && (q.Until == 0 || t < q.Until) }

// From reports whether the query's policy, run, principal and tool are those of an origin.
func (q Query) From(o core.Origin) bool {
	return (q.Policy == "" || q.Policy == string(o.Policy)) &&
		(q.Run == "" || q.Run == string(o.Run) || runName(o.Run) == q.Run) &&
		(q.Principal == "" || q.Principal == string(o.Principal)) &&
		(q.Tool == "" || q.Tool == string(o.Tool) || q.Tool == string(o.Tool)+"."+o.Case)
}

// Joins reports whether the query's run has joined a request that another run opened.
func (q Query) Joins(c Call) bool {
	return slices.ContainsFunc(c.Joined, func(run core.RunID) bool {
		c.Run = run
		return q.From(c.Origin())
	})
}

func (q Query) ends(outcome core.Outcome) bool { return q.Outcome == "" || q.Outcome == outcome }

// fared applies the terms that are about what became of a call.
func (q Query) fared(c *Call) bool {
	reasons := append([]core.Reason{c.Reason, c.WouldRefuse}, c.Awaited...)
	switch q.Only {
	case WouldRefuse:
		reasons = []core.Reason{c.WouldRefuse}
	case Waited:
		reasons = c.Awaited
	}
	return q.ends(c.Outcome) && (q.Reason == "" || slices.Contains(reasons, q.Reason)) && c.isIn(q.Only)
}

func (c *Call) isIn(g Group) bool {
	switch g {
	case ByAgents:
		return !c.Own
	case WouldRefuse:
		return !c.Own && c.WouldRefuse != ""
	case Waited:
		return c.Awaited != nil || c.State == Pending
	case Unknown:
		return c.isEffect && c.State == core.PhaseEnded && c.Target == core.TargetUnknown
	}
	return true
}

// selects applies the terms that can be judged only once a call has been folded.
func (q Query) selects(c *Call) bool { return q.fared(c) && q.names(c.Facts.Needs, c.Read, c.Args) }

// began applies the terms that the step which began a call can answer.
func (q Query) began(o core.Origin, step *trace.Step) bool {
	return q.From(o) && q.during(step.Wall()) && q.names(step.Command.Facts.Needs, nil, step.Detail.Args)
}

// mayMatch spares the decoding of a commit whose time, principals or tools are not the query's.
func (q Query) mayMatch(c trace.Commit) bool {
	if t, ok := c.Wall(); ok && !q.during(t) {
		return false
	}
	tool, _, _ := strings.Cut(q.Tool, ".")
	return c.Has(trace.Naming(q.Principal)) && c.Has(trace.Naming(tool))
}

// runName returns the name that a caller gave a run.
func runName(run core.RunID) string {
	name, _ := url.PathUnescape(string(run[strings.LastIndex(string(run), "/")+1:])) // the engine escaped it
	return name
}
