package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// This file words a refusal in the agent's own tools. The gate's text would name those of all agents.

const thenStop = "If it is refused again, stop and tell the user."

var readers = map[agent.Name]string{agent.Claude: "the Read tool", agent.Codex: "a plain `cat` or `sed -n`", agent.Gemini: "read_file"}

// advice returns the text for a refused call. s is nil unless that is a script.
func (h *handler) advice(r *engine.Result, s *script) string {
	switch {
	case r.Reason == core.ReasonConfirmation && s != nil && s.Risks != nil:
		return h.adviseOnRisks(r, s)
	case r.Reason == core.ReasonConfirmation || r.Reason == core.ReasonApproval:
		return strings.Replace(r.Refusal, r.Call.String()+"`", r.Call.String()+h.Flags+"`", 1)
	case r.Reason == core.ReasonRequirementFailed && s != nil && s.unparsed != "":
		return r.Code + ": Interlock refused this script, and nothing has run. " + s.unparsed
	case s != nil && len(s.destroys)+len(s.commits) > 0 && (len(r.Missing) > 0 || r.Reason == core.ReasonMissingEvidence):
		return h.adviseOnLoss(r, s)
	case h.call.Writes && len(r.Missing) > 0:
		return h.adviseOnWrite(r)
	case h.call.Writes && r.Reason == core.ReasonMissingEvidence:
		return fmt.Sprintf("%s: Interlock refused this write, and nothing was changed: it would replace or delete a file of which you "+
			"have seen only a part. Read %s with %s, or edit only the lines that you have seen. %s",
			r.Code, listed(h.gaps(h.call.Files)), readers[h.agent], thenStop)
	}
	return r.Refusal
}

func (h *handler) adviseOnWrite(r *engine.Result) string {
	var files []string
	for _, m := range r.Missing {
		files = append(files, value.Word(m.ID))
	}
	fault := "has changed since you read it, or can no longer be read"
	switch r.Reason {
	case core.ReasonMissingEvidence:
		fault = "has not been read in this session"
	case core.ReasonSpent:
		fault = "is not as your last write alone would have left it"
	case core.ReasonExpired:
		fault = "was read too long ago"
	}
	next := fmt.Sprintf("Read %s with %s, then make your change to what is there now.", strings.Join(files, " and "), readers[h.agent])
	if path := string(r.Missing[0].ID); !exists(path) && r.Reason == core.ReasonMissingEvidence {
		fault, next = "does not exist", "Give the full path of the file that you mean."
	}
	return fmt.Sprintf("%s: Interlock refused this write, and nothing was changed: %s %s. %s %s", r.Code, files[0], fault, next, thenStop)
}

// gaps names the lines that the run has yet to see, of each file that has some.
func (h *handler) gaps(paths []string) (gaps []string) {
	for _, path := range paths {
		topic := worktree.Real(path)
		known, _ := h.memory.recall(topic) // without it, the advice is to read all
		data := contents(path)
		switch unseen := h.memory.unseen(data, known[topic]); {
		case data == nil && exists(path), unseen != nil && known[topic] == nil:
			gaps = append(gaps, value.Word(path))
		case unseen != nil:
			gaps = append(gaps, fmt.Sprintf("lines %s of %s", ranges(unseen), value.Word(path)))
		}
	}
	return gaps
}

func (h *handler) adviseOnLoss(r *engine.Result, s *script) string {
	isMissing := func(id string) bool {
		return slices.ContainsFunc(r.Missing, func(m refusal.Missing) bool { return string(m.ID) == id })
	}
	var lost, steps []string
	for _, f := range s.destroys {
		path := s.site.Spelled(f.Path)
		gaps := h.gaps([]string{path})
		if gaps == nil && !isMissing(path) {
			continue
		}
		lost = append(lost, value.Word(s.site.Short(f.Path)))
		steps = append(steps, h.howToSee(s, f, append(gaps, value.Word(path))[0]))
	}
	for _, c := range s.commits {
		if !isMissing(c.ID) {
			continue
		}
		what, command := fmt.Sprintf("commit %.12s of %s", c.ID, value.Word(c.Ref)), "show"
		if c.IsStash {
			what, command = c.Ref, "stash show -p -u"
		}
		lost, steps = append(lost, what), append(steps, fmt.Sprintf("run `%s %s %.12s`", gitIn(s, c.Root), command, c.ID))
	}
	return fmt.Sprintf("%s: Interlock refused this command, and nothing has run: it would destroy %s, which %s nowhere else, and which "+
		"you have not seen as it is now. First %s. Repeat the command only if that can go; otherwise keep it, as by moving it aside or "+
		"with `git stash`. %s", r.Code, listed(lost), verbFor(len(lost), "exists", "exist"), strings.Join(steps, ", and "), thenStop)
}

func (h *handler) howToSee(s *script, f footprint.File, what string) string {
	step := fmt.Sprintf("read %s with %s", what, readers[h.agent])
	if f.Tracked {
		step += fmt.Sprintf(" or run `%s diff HEAD -- %s`", gitIn(s, worktree.Root(f.Path)), shell.Quote(s.site.Spelled(f.Path)))
	}
	return step
}

// gitIn returns how the agent starts git in a work tree.
func gitIn(s *script, root string) string {
	if root == s.site.Project {
		return "git"
	}
	return "git -C " + shell.Quote(s.site.Spelled(root))
}

func (h *handler) adviseOnRisks(r *engine.Result, s *script) string {
	text := fmt.Sprintf("%s: Interlock held this command, and nothing has run: %s. ", r.Code, strings.Join(s.Risks, "; "))
	if s.mayRead {
		text += fmt.Sprintf("If you read %s whole with %s, it needs nobody's word. Otherwise ",
			verbFor(len(s.vouched), "that file", "those files"), readers[h.agent])
	}
	return text + fmt.Sprintf("%s must confirm this first, with `interlock confirm %s%s`. Repeat the same command afterwards.",
		value.Word(h.Person), r.Call, h.Flags)
}

// listed joins names, and only counts those past the first few.
func listed(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func counted(n int, noun string) string { return fmt.Sprintf("%d %s", n, verbFor(n, noun, noun+"s")) }

func verbFor(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}
