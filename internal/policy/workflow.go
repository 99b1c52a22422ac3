package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
)

// Workflow is a state graph that each run walks.
type Workflow struct {
	Start string `json:"start"`
	Steps []Step `json:"steps"`
	// Proved holds each "never", in words. A policy with a broken one does not load.
	Proved []string `json:"proved"`
}

// Step lets a tool run in one state, and leads to the next.
type Step struct {
	From string      `json:"from"`
	Tool core.ToolID `json:"tool"`
	To   string      `json:"to"`
}

func (w *Workflow) stage(state string) core.Stage {
	if state == w.Start {
		return ""
	}
	return core.Stage(state)
}

// State returns the name of one of core's stages.
func (w *Workflow) State(stage core.Stage) string {
	if stage == "" {
		return w.Start
	}
	return string(stage)
}

// Has reports whether one of core's stages is a state of the workflow. After an edit of the policy, a run may be in one that is not.
func (w *Workflow) Has(stage core.Stage) bool {
	return stage == "" || slices.Contains(w.states()[1:], string(stage))
}

// breach returns the shortest walk on which tool runs before other, or after it, or "" if there is none. It
// searches the workflow's states, each paired with whether other has run yet. A tool that is in no step can run in
// every state.
func (w *Workflow) breach(tool, other []*Tool, after bool) string {
	type node struct {
		state string
		seen  bool
	}
	type arrival struct {
		from node
		by   Step
	}
	from, start := w.stepsByState(), node{w.Start, false}
	arrivals := map[node]arrival{start: {}}
	tools, others := ids(tool), ids(other)
	for queue := []node{start}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		steps := slices.Clip(from[at.state])
		for _, t := range slices.Concat(tool, other) {
			if len(t.Steps) == 0 && !t.Irreversible {
				steps = append(steps, Step{at.state, t.ID(), at.state})
			}
		}
		for _, s := range steps {
			if slices.Contains(tools, s.Tool) && at.seen == after {
				walk := []Step{s}
				for ; at != start; at = arrivals[at].from {
					walk = append(walk, arrivals[at].by)
				}
				slices.Reverse(walk)
				return w.spell(walk)
			}
			next := node{s.To, at.seen || slices.Contains(others, s.Tool)}
			if _, reached := arrivals[next]; !reached {
				arrivals[next], queue = arrival{at, s}, append(queue, next)
			}
		}
	}
	return ""
}

func (w *Workflow) spell(walk []Step) string {
	var text strings.Builder
	text.WriteString(w.Start)
	for _, s := range walk {
		fmt.Fprintf(&text, " -[%s]-> %s", s.Tool, s.To)
	}
	return text.String()
}

func (w *Workflow) stepsByState() map[string][]Step {
	from := map[string][]Step{}
	for _, s := range w.Steps {
		from[s.From] = append(from[s.From], s)
	}
	return from
}

// states lists the states, the start first.
func (w *Workflow) states() []string {
	states, listed := []string{w.Start}, map[string]bool{w.Start: true}
	for _, s := range w.Steps {
		for _, state := range []string{s.From, s.To} {
			if !listed[state] {
				states, listed[state] = append(states, state), true
			}
		}
	}
	return states
}

// Unreachable lists the states that no run can be in, and the tools that can
// therefore never run.
func (w *Workflow) Unreachable() (states []string, tools []core.ToolID) {
	reached := []string{w.Start}
	runs := map[core.ToolID]bool{}
	for i := 0; i < len(reached); i++ {
		for _, s := range w.Steps {
			if s.From != reached[i] {
				continue
			}
			runs[s.Tool] = true
			if !slices.Contains(reached, s.To) {
				reached = append(reached, s.To)
			}
		}
	}
	for _, s := range w.Steps {
		if !runs[s.Tool] && !slices.Contains(tools, s.Tool) {
			tools = append(tools, s.Tool)
		}
	}
	return slices.DeleteFunc(w.states(), func(s string) bool { return slices.Contains(reached, s) }), tools
}

// Mermaid draws the graph. Names appear only as labels, with everything but
// letters, digits and underscores written as entities.
func (w *Workflow) Mermaid() string {
	escape := func(name string) string {
		var b strings.Builder
		for _, r := range name {
			if identifier.MatchString("_" + string(r)) {
				b.WriteRune(r)
			} else {
				fmt.Fprintf(&b, "#%d;", r)
			}
		}
		return b.String()
	}
	var b strings.Builder
	b.WriteString("stateDiagram-v2\n")
	states := w.states()
	for i, state := range states {
		fmt.Fprintf(&b, "    state \"%s\" as s%d\n", escape(state), i)
	}
	b.WriteString("    [*] --> s0\n")
	for _, s := range w.Steps {
		fmt.Fprintf(&b, "    s%d --> s%d: %s\n", slices.Index(states, s.From), slices.Index(states, s.To), escape(string(s.Tool)))
	}
	return b.String()
}
