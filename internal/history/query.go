package history

import (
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
	Since, Until                 core.Time
	Run, Principal, Tool, Record string
	Outcome                      core.Outcome
}

// Term is one term of a query, which is both a flag and a parameter of the HTTP API.
type Term struct{ Name, Usage string }

// Terms lists them.
var Terms = []Term{
	{"since", "from this `time` on: 2026-03-01, 2026-03-01T09:30:00Z, or 90m, 24h or 30d ago"},
	{"until", "before this `time`"},
	{"run", "of this `run`, by its id or its name"},
	{"principal", "of the principal of this `name`"},
	{"tool", "of this `tool`, or TOOL.CASE"},
	{"record", "that name or found this `record`, as ID or KIND:ID"},
	{"outcome", "that ended with this `outcome`: executed, failed, refused, aborted or timed_out"},
}

var outcomes = []core.Outcome{"", core.OutcomeExecuted, core.OutcomeFailed, core.OutcomeRefused, core.OutcomeAborted, core.OutcomeTimedOut}

// ParseQuery asks for each of the Terms by name.
func ParseQuery(term func(name string) string) (q Query, err error) {
	q = Query{
		Run:       term("run"),
		Principal: handle.Label(term("principal")),
		Tool:      handle.Label(term("tool")),
		Record:    term("record"),
		Outcome:   core.Outcome(term("outcome")),
	}
	if !slices.Contains(outcomes, q.Outcome) {
		return q, fmt.Errorf("%.40q is no outcome; they are executed, failed, refused, aborted and timed_out", q.Outcome)
	}
	if text := term("since"); text != "" {
		q.Since, err = ParseTime(text)
	}
	if text := term("until"); text != "" && err == nil {
		q.Until, err = ParseTime(text)
	}
	return q, err
}

// ParseTime reads a moment, or how long ago it was. One that names no zone is in UTC, as the ledger is.
func ParseTime(text string) (core.Time, error) {
	text = strings.TrimSpace(text)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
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
		return 0, fmt.Errorf("%.40q is no time; write 2026-03-01, 2026-03-01T09:30:00Z, or 90m, 24h or 30d for that long ago", text)
	}
	return max(1, core.Time(time.Now().Add(-ago).UnixMilli())), nil
}

func (q Query) during(t core.Time) bool { return q.Since <= t && (q.Until == 0 || t < q.Until) }

// From reports whether the query's run, principal and tool are those of an origin.
func (q Query) From(o core.Origin) bool {
	return (q.Run == "" || q.Run == string(o.Run) || runName(o.Run) == q.Run) &&
		(q.Principal == "" || q.Principal == string(o.Principal)) &&
		(q.Tool == "" || q.Tool == string(o.Tool) || q.Tool == string(o.Tool)+"."+o.Case)
}

func (q Query) isRecord(r core.Record) bool {
	id, kindGiven := strings.CutPrefix(q.Record, string(r.Kind)+":")
	return handle.Label(q.Record) == string(r.ID) || kindGiven && handle.Label(id) == string(r.ID)
}

func (q Query) names(needs []core.Need, evidence []core.Evidence) bool {
	return q.Record == "" || slices.ContainsFunc(needs, func(n core.Need) bool { return q.isRecord(n.Record) }) ||
		slices.ContainsFunc(evidence, func(x core.Evidence) bool { return q.isRecord(x.Sighting.Record) })
}

func (q Query) ends(outcome core.Outcome) bool { return q.Outcome == "" || q.Outcome == outcome }

// selects applies the terms that can be judged only once a call has been folded.
func (q Query) selects(c *Call) bool { return q.ends(c.Outcome) && q.names(c.Facts.Needs, c.Read) }

// began applies the terms that the step which began a call can answer.
func (q Query) began(o core.Origin, step *trace.Step) bool {
	return q.From(o) && q.during(step.Wall()) && q.names(step.Command.Facts.Needs, nil)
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
