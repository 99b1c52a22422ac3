// Package hook puts a coding agent's own tools under a policy, and installs the hook that does so.
//
// The agent starts a new process for each event: one before a call, which may refuse it, and one after, which
// records its answer. The ledger is all that those processes share. They use the engine as the proxy does, but the
// agent runs the tool itself.
package hook

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// An agent runs the tool if its hook times out. So the hook gives up first, and stops waiting for a person before that.
const (
	agentTimeout = 60 * time.Second
	Deadline     = 50 * time.Second
	longestWait  = 40 * time.Second
)

// Fit returns the policy as a hook applies it. An agent's own tools carry no handles.
func Fit(p *policy.Policy) *policy.Policy {
	fit := *p
	fit.Receipts, fit.Wait = true, min(p.Wait, longestWait)
	return &fit
}

// note is what the hook keeps of an admitted call. It is stored format.
type note struct {
	BuiltIn bool     `json:"built_in,omitzero"`
	Writes  bool     `json:"writes,omitzero"`
	Paths   []string `json:"paths,omitempty"`
	// Before is the files as they were before the call.
	Before []agent.File `json:"before,omitempty"`
	// Expected has, for each path, the digest of the text that the write should leave there, where that can be worked out.
	Expected map[string]string `json:"expected,omitempty"`
}

type admitted struct {
	engine.Admitted
	note note
}

// handler takes one event.
type handler struct {
	*Event
	engine *engine.Engine
	origin core.Origin
	call   agent.Call
	open   []admitted
}

// Handle takes an event, and returns what to print for the agent.
func Handle(ctx context.Context, e *engine.Engine, event *Event, who, person core.Principal) (value.Raw, error) {
	h := &handler{Event: event, engine: e, call: event.agent.Call(event.Tool, event.Input, event.Dir)}
	// What a sub-agent has read, its parent has not seen.
	run := e.Run(who, strings.TrimSuffix(event.Session+"+"+event.Subagent, "+"))
	h.origin = core.Origin{Run: run, Principal: who, Person: person, Tool: event.Tool, Invocation: h.invocation()}
	calls, err := e.Unanswered(run)
	for _, c := range calls {
		a := admitted{Admitted: c}
		err = errors.Join(err, json.Unmarshal(c.Note, &a.note))
		h.open = append(h.open, a)
	}
	if err != nil {
		return nil, err
	}
	switch event.moment {
	case beforeCall:
		return h.before(ctx)
	case afterCall, afterFailure:
		return nil, h.after(ctx)
	case afterBatch:
		ended := map[string]bool{}
		for _, c := range event.Batch {
			ended[engine.Invocation(value.Quote(c.ID))] = true
		}
		return nil, h.giveUp(ctx, func(a admitted) bool { return ended[a.Origin.Invocation] })
	}
	if err := h.giveUp(ctx, func(admitted) bool { return true }); err != nil || event.moment == afterTurn {
		return nil, err
	}
	return nil, e.CloseRun(who, run)
}

// invocation pairs a call's events. Gemini CLI gives no id, so there it is a digest of the call.
func (h *handler) invocation() string {
	id := h.ID
	if id == "" {
		input, _ := value.Parse(h.Input)
		if h.call.Writes { // the user may alter the text before it is written
			input = strings.Join(h.call.Files, "\x00")
		}
		id = fmt.Sprintf("%.12x", sha256.Sum256(value.Append([]byte(h.Tool), input)))
	}
	return engine.Invocation(value.Quote(id))
}

// before decides a call that the agent is about to run. It notes the versions of the call's files, so that the
// later hook can tell what changed.
func (h *handler) before(ctx context.Context) (value.Raw, error) {
	// An agent makes one write at a time, so an earlier one on these files is over.
	err := h.giveUp(ctx, func(a admitted) bool {
		return a.note.Writes && slices.ContainsFunc(a.note.Paths, func(path string) bool { return slices.Contains(h.call.Files, path) })
	})
	if err != nil {
		return nil, err
	}
	req := engine.Request{Request: facts.Request{Origin: h.origin, Args: h.call.Args, Reported: true}, Target: disk{}}
	tool, _ := h.engine.Policy().Tool(h.Tool)
	kept := note{BuiltIn: h.call.BuiltIn, Writes: h.call.Writes, Paths: h.call.Files}
	switch {
	case h.call.Writes && len(h.call.Files) == 0:
		req.Fault = core.ReasonBadArguments
		req.Flaw = "it names no file"
	case len(h.call.Files) > facts.MaxRecords:
		req.Fault = core.ReasonTooLarge
		req.Flaw = fmt.Sprintf("a call may name at most %d files", facts.MaxRecords)
	case slices.ContainsFunc(tool.Operations(), func(op *policy.Tool) bool { return len(op.Supplied) > 0 }):
		req.Fault = core.ReasonUpstream
		req.Flaw = "its policy has if_match, which a hook cannot supply. Tell the user"
	default:
		kept.Before = versions(kept.Paths)
		kept.Expected = expected(h.call)
	}
	if refused := h.engine.Admit(ctx, req, value.Of(kept)); refused != nil {
		return h.refusal(h.advice(refused)), nil
	}
	return nil, nil
}

// advice words a refusal for a file in the agent's own tools. The gate's text would name those of all agents.
func (h *handler) advice(r *engine.Result) string {
	if !h.call.Writes || len(r.Missing) == 0 {
		return r.Refusal
	}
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
	how := map[agent.Name]string{
		agent.Claude: "the Read tool", agent.Codex: "a plain `cat` or `sed -n`", agent.Gemini: "read_file",
	}[h.agent]
	return fmt.Sprintf(
		"%s: Interlock refused this write, and nothing was changed: %s %s. Read %s with %s, then make your change to what is there now. "+
			"If it is refused again, stop and tell the user.", r.Code, files[0], fault, strings.Join(files, " and "), how)
}

// after records the answer to a call that was admitted.
func (h *handler) after(ctx context.Context) error {
	i := slices.IndexFunc(h.open, func(a admitted) bool { return a.Origin.Invocation == h.origin.Invocation })
	if i < 0 { // it was refused, or has ended by an operator's act or its ceiling
		return nil
	}
	a, answer := h.open[i], h.answer()
	switch {
	case h.Interrupted, a.note.Writes && !slices.Equal(a.note.Paths, h.call.Files): // another hook may have rewritten the call
		answer = a.unreported()
	case a.note.Writes && answer.Failed && a.unchanged():
		answer.Known = core.ReplyStopped
	case a.note.Writes:
		// The agent knows a file that is as its write should have left it. Only such a one is renewed.
		answer.Structured = agent.Result(asExpected(a.note.Paths, a.note.Expected, value.Members(h.Response)))
	case a.note.BuiltIn:
		// Of a file that changed during the call, it is not known which version the agent saw.
		shown := slices.DeleteFunc(versions(a.note.Paths), func(f agent.File) bool { return !slices.Contains(a.note.Before, f) })
		answer.Structured = agent.Result(shown)
	}
	return h.engine.Conclude(ctx, a.Admitted, disk{}, answer)
}

// giveUp concludes calls that the agent is past, and has not reported.
func (h *handler) giveUp(ctx context.Context, over func(admitted) bool) (err error) {
	for _, a := range h.open {
		if over(a) {
			err = errors.Join(err, h.engine.Conclude(ctx, a.Admitted, disk{}, a.unreported()))
		}
	}
	return err
}

func (a admitted) unchanged() bool {
	return len(a.note.Before) == len(a.note.Paths) && slices.Equal(versions(a.note.Paths), a.note.Before)
}

// unreported returns what can be said of a call that got no answer. Its files can be looked at, but any other
// record that it writes stays in doubt.
func (a admitted) unreported() facts.Answer {
	answer := facts.Answer{Failed: true, Lost: true, Known: core.ReplyError, Text: "the agent went on without reporting the call"}
	switch {
	case a.note.Writes && a.unchanged():
		answer.Known = core.ReplyStopped
		answer.Text = answer.Text + ", and its files are unchanged"
	case !a.note.Writes && a.Terms.Effect:
		answer.Known = core.ReplyDoubt
	}
	return answer
}
