// Package hook puts a coding agent's own tools under a policy, and installs the hook that does so.
//
// The agent starts a new process for each event: one before a call, which may refuse it, and one after, which
// records its answer. The ledger and the before-images are all that they share. They use the engine as
// the proxy does, but the agent runs the tool itself.
package hook

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/image"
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

// Options are what a hook's command line says.
type Options struct {
	Who, Person core.Principal
	// Flags are those that a person must add to a command to reach this ledger, each after a space.
	Flags string
	// Risks returns the list of commands that wait for a person.
	Risks func() (footprint.List, error)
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

	// Runs marks a script. Its Paths are the files that it may print, and Destroys those that it writes.
	Runs       bool             `json:"runs,omitzero"`
	Background bool             `json:"background,omitzero"`
	Destroys   []string         `json:"destroys,omitempty"`
	Diffs      []footprint.Diff `json:"diffs,omitempty"`
	// Moved lists what it only puts elsewhere.
	Moved []string `json:"moved,omitempty"`
	// Imaged says that the call has a before-image.
	Imaged bool `json:"imaged,omitzero"`
	// Question is what the agent was told to ask its user.
	Question string `json:"question,omitzero"`
}

// holds returns the files that no other call may write meanwhile.
func (n note) holds() []string {
	if n.Writes {
		return n.Paths
	}
	return n.Destroys
}

type admitted struct {
	engine.Admitted
	note note
}

// handler takes one event.
type handler struct {
	*Event
	Options
	engine *engine.Engine
	images *image.Store
	memory memory
	origin core.Origin
	call   agent.Call
	open   []admitted
}

// Handle takes an event, and returns what to print for the agent.
func Handle(ctx context.Context, e *engine.Engine, event *Event, options Options) (value.Raw, error) {
	h := &handler{Event: event, Options: options, engine: e, call: event.agent.Call(event.Tool, event.input(), event.Dir)}
	// What a sub-agent has read, its parent has not seen.
	run := e.Run(h.Who, strings.TrimSuffix(event.Session+"+"+event.Subagent, "+"))
	h.origin = core.Origin{Run: run, Principal: h.Who, Person: h.Person, Tool: h.call.Tool, Invocation: h.invocation()}
	h.memory = newMemory(e, run)
	if err := h.load(); err != nil {
		return nil, err
	}
	noteFiring(e.Ledger.Location().Dir, event.agent)
	switch event.moment {
	case beforeCall:
		return h.before(ctx)
	case afterCall, afterFailure:
		return h.after(ctx)
	case afterBatch:
		return nil, h.afterBatch(ctx)
	}
	err := errors.Join(h.giveUp(ctx, func(admitted) bool { return true }), h.reviewBackground(ctx))
	if err != nil || event.moment != afterRun {
		return nil, errors.Join(err, h.images.Tidy())
	}
	return nil, e.CloseRun(h.Who, run)
}

// load opens the store of images, and finds the run's calls that have not been reported.
func (h *handler) load() (err error) {
	h.images, err = image.Open(h.engine.Ledger)
	if err != nil {
		return err
	}
	calls, err := h.engine.Unanswered(h.origin.Run)
	for _, c := range calls {
		a := admitted{Admitted: c}
		err = errors.Join(err, json.Unmarshal(c.Note, &a.note))
		h.open = append(h.open, a)
	}
	return err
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
