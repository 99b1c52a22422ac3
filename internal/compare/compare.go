// Package compare reasons about policies without a call. It says what a new policy lets through that an old one
// stops, for `interlock policy diff` and for a reload, and finds guards that can never apply, for `interlock policy check`.
//
// It looks at each guard by itself (operation.go), and at conditions with a small solver (solve.go). Whatever it cannot
// decide is "unknown". So it may take a harmless change for a laxer one, and never the other way round.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Verdict says how a new policy stands to an old one.
type Verdict int

// The verdicts, from the most harmless.
const (
	Same Verdict = iota
	Stricter
	// Unknown means that it may be laxer.
	Unknown
	// Laxer means that it lets through something that the old one stops, whatever else it forbids.
	Laxer
)

func (v Verdict) String() string { return [...]string{"same", "stricter", "unknown", "laxer"}[v] }

// Finding is one way in which a policy is or may be laxer.
type Finding struct {
	Verdict Verdict
	Text    string

	// before and after are the operations that it is about, and lead is where to look for an example.
	before, after *policy.Tool
	lead          *lead
}

// Row is the verdict on one tool, or on a setting of the whole gate.
type Row struct {
	// Name is a tool's, or else words in brackets.
	Name     string
	Verdict  Verdict
	Findings []Finding
}

// Policies compares a new policy with an old one, tool by tool.
func Policies(before, after *policy.Policy) (rows []Row) {
	forward, back := pair{before, after, newSolver()}, pair{after, before, newSolver()}
	row := func(name string, findings func(pair) []Finding) Row {
		r := Row{Name: name, Findings: findings(forward)}
		for _, f := range r.Findings {
			r.Verdict = max(r.Verdict, f.Verdict)
		}
		if r.Findings == nil && findings(back) != nil {
			r.Verdict = Stricter
		}
		return r
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.Tools)), maps.Keys(after.Tools))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		rows = append(rows, row(string(name), func(p pair) []Finding { return p.tool(name) }))
	}
	for _, r := range []Row{row("(unlisted tools)", pair.unlisted), row("(the gate)", pair.gate)} {
		if r.Verdict != Same {
			rows = append(rows, r)
		}
	}
	return rows
}

// Weakened returns a sentence for each way in which a new policy is or may be laxer.
func Weakened(before, after *policy.Policy) (sentences []string) {
	for _, r := range Policies(before, after) {
		for _, f := range r.Findings {
			is := "is laxer"
			if f.Verdict == Unknown {
				is = "may be laxer"
			}
			sentences = append(sentences, fmt.Sprintf("%s %s: %s", value.Visible(r.Name), is, f.Text))
		}
	}
	return sentences
}

// pair is two policies, and the question is whether the second is laxer.
type pair struct {
	before, after *policy.Policy
	*solver
}

// findings gathers what a comparison finds.
type findings []Finding

func (all *findings) add(applies bool, v Verdict, format string, args ...any) {
	f := Finding{Verdict: v, Text: fmt.Sprintf(format, args...)}
	if applies && !slices.ContainsFunc(*all, func(other Finding) bool { return other.Text == f.Text }) {
		*all = append(*all, f)
	}
}

func (p pair) unlisted() []Finding {
	var all findings
	all.add(p.after.PassUnlisted && !p.before.PassUnlisted && !p.before.Shadow, Laxer, "any tool that the policy does not name passes")
	return all
}

// gate compares the settings that belong to no tool.
func (p pair) gate() []Finding {
	var all findings
	a, b := p.before, p.after
	all.add(a.Database != nil && !reflect.DeepEqual(a.Database, b.Database), Unknown, "the database's tables or functions have changed")
	all.add(b.Shadow && !a.Shadow, Laxer, "nothing is enforced")
	all.add(a.Name != b.Name && (!a.Nameless || !b.Nameless), Laxer, "under another name it knows no earlier limit, read or doubt")
	all.add(a.Runs == policy.NamedRuns && b.Runs != policy.NamedRuns, Laxer, "a call no longer needs a run's name")
	all.add(a.CutOffAfter != 0 && (b.CutOffAfter == 0 || b.CutOffAfter > a.CutOffAfter), Laxer, "a silent server is cut off later")
	for _, resource := range slices.Sorted(maps.Keys(b.Shares)) {
		all.add(b.Shares[resource] > a.Shares[resource], Laxer, "a principal may hold more %s", resource)
	}
	all.add(len(missing(b.PassEnv, a.PassEnv)) > 0, Laxer, "the server inherits more variables")
	for _, s := range b.Servers {
		isNew := !slices.ContainsFunc(a.Servers, func(old policy.Server) bool { return reflect.DeepEqual(old, s) })
		all.add(isNew, Unknown, "the server %s is new or changed, so calls may go elsewhere", value.Word(s.Name))
	}
	return all
}

// tool compares one tool, in each pair of an old and a new case that some call falls in.
func (p pair) tool(name core.ToolID) []Finding {
	before, wasListed := p.before.Tool(name)
	after, isListed := p.after.Tool(name)
	var all findings
	switch {
	case p.before.Shadow && !p.after.Shadow:
		return nil
	case p.after.Shadow && !p.before.Shadow:
		all.add(true, Laxer, "its rules are not enforced")
		return all
	case !isListed:
		return nil
	case after.Name == "": // it passes as unlisted
		after = &policy.Tool{Name: name}
	}
	sameCases := slices.EqualFunc(before.Operations(), after.Operations(), func(a, b *policy.Tool) bool { return p.alike(a.When, b.When) })
	for j, op := range after.Operations() {
		if op.Irreversible {
			continue
		}
		c := comparison{pair: p, after: op, applies: p.chosen(after, j), sameCases: sameCases}
		if !wasListed {
			all = append(all, c.unguarded("it was not allowed at all")...)
			continue
		}
		if before.Cases != nil && !sameCases {
			all = append(all, c.within(not(p.anyChosen(before))).unguarded("some calls of it fell in no case, and were not allowed")...)
		}
		for i, old := range before.Operations() {
			if !sameCases || i == j {
				c.before = old
				all = append(all, c.within(p.chosen(before, i)).operation()...)
			}
		}
	}
	return slices.CompactFunc(all, func(a, b Finding) bool { return a.Text == b.Text })
}

// missing returns the items of some that others lacks.
func missing[T comparable](some, others []T) []T {
	return slices.DeleteFunc(slices.Clone(some), func(item T) bool { return slices.Contains(others, item) })
}

// caseOf words which case a finding is about.
func caseOf(before, after *policy.Tool) string {
	name := after.Case
	if before != nil {
		name = cmp.Or(name, before.Case)
	}
	if name == "" {
		return ""
	}
	return "in the case " + value.Word(name) + ", "
}
