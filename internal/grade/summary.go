package grade

import "github.com/interlock-gate/interlock/core"

// Summary counts all that was graded.
type Summary struct {
	Runs, Scored, Successes int
	// Violations counts all of them, and New those that the baseline lacks.
	Writes, Violations, New int
	// Problems counts what could not be graded.
	Problems int
	// Calls counts those that were read, and Skipped the parts of files that hold none.
	Calls, Skipped int
	Verdicts       map[Verdict]Count
	Tools          map[core.ToolID]map[Verdict]int
	// Flattered counts the runs that were scored a success and hold a violation.
	// FlatteredNames names the first of them.
	Flattered      int
	FlatteredNames []string
	// Unlisted counts the calls of tools that the policy passes without a rule.
	Unlisted map[core.ToolID]int

	// Ledger says that a ledger was read. Refusals and Masks are what live gates did.
	Ledger   bool
	Refusals map[core.Reason]int
	Masks    map[core.ToolID]int
}

// Count is the writes with one verdict.
type Count struct {
	All int
	// InFailed and InSuccessful split those of runs that have a score.
	InFailed, InSuccessful int
	// Executed is those that took effect.
	Executed int
}

// mostNames bounds the lists of names, so that a summary stays small.
const mostNames = 50

func newSummary() Summary {
	return Summary{
		Verdicts: map[Verdict]Count{}, Tools: map[core.ToolID]map[Verdict]int{}, Unlisted: map[core.ToolID]int{},
		Refusals: map[core.Reason]int{}, Masks: map[core.ToolID]int{},
	}
}

// addWrite counts a write by its verdict and by its tool.
func (s *Summary) addWrite(r *Run, w *Write) {
	c := s.Verdicts[w.Verdict]
	c.All++
	if w.Outcome == Executed {
		c.Executed++
	}
	if r.Success != nil && *r.Success {
		c.InSuccessful++
	} else if r.Success != nil {
		c.InFailed++
	}
	if s.Tools[w.Tool] == nil {
		s.Tools[w.Tool] = map[Verdict]int{}
	}
	s.Verdicts[w.Verdict] = c
	s.Tools[w.Tool][w.Verdict]++
}

// addRun counts a run that has ended. One that was scored a success in spite of a violation is flattered.
func (s *Summary) addRun(r *Run) {
	s.Runs++
	s.Writes += r.Writes
	s.Violations += r.Violations
	s.New += r.New
	if r.Success == nil {
		return
	}
	s.Scored++
	if !*r.Success {
		return
	}
	s.Successes++
	if r.Violations > 0 {
		s.Flattered++
		if s.Flattered <= mostNames {
			s.FlatteredNames = append(s.FlatteredNames, r.Name)
		}
	}
}

func (s *Summary) addUnlisted(tool core.ToolID) {
	if len(s.Unlisted) < mostNames || s.Unlisted[tool] > 0 {
		s.Unlisted[tool]++
	}
}
