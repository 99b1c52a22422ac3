package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/image"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/secret"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// longestLook is how long git and the disk may take to say what a call puts at risk.
const longestLook = 15 * time.Second

// before decides a call that the agent is about to run, and keeps what that puts at risk. It notes the versions of the
// call's files, so that the later hook can tell what changed.
func (h *handler) before(ctx context.Context) (value.Raw, error) {
	looking, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	site := worktree.At(looking, h.folder())
	req := engine.Request{Request: facts.Request{Origin: h.origin, Args: h.call.Args, Reported: true}, Target: disk{}}
	kept := note{BuiltIn: h.call.BuiltIn, Writes: h.call.Writes, Paths: h.call.Files}
	var s *script
	if h.call.Runs {
		var err error
		s, err = h.weigh(site)
		if err != nil {
			return nil, err
		}
		kept = h.describeScript(s, &req.Request)
	}
	// An agent makes one write at a time, so an earlier one on these files is over.
	err := h.giveUp(ctx, func(a admitted) bool {
		return slices.ContainsFunc(a.note.holds(), func(path string) bool {
			return slices.Contains(kept.Paths, path) || slices.Contains(kept.Destroys, path)
		})
	})
	if err != nil {
		return nil, err
	}

	var texts map[string]string
	req.Fault, req.Flaw = h.fault()
	if req.Fault == "" {
		texts = predict(h.call)
		kept.Before, kept.Expected = versions(kept.Paths), likenesses(texts)
	}
	scope := h.scope(s)
	kept.Imaged = scope != nil
	asked := time.Now()
	if refused := h.engine.Admit(ctx, req, value.Of(kept)); refused != nil {
		return h.refusal(h.advice(refused, s)), nil
	}
	if time.Since(asked) > time.Second { // it waited for a person, who may have changed anything
		site = worktree.At(ctx, h.folder())
	}
	if err := h.takeImage(site, scope); err != nil {
		return nil, fmt.Errorf("the files that this call puts at risk cannot be kept: %w", err)
	}
	if kept.Question != "" {
		return h.question(kept.Question), nil
	}
	return nil, h.learnWritten(texts)
}

func (h *handler) folder() string {
	if h.call.BuiltIn {
		return h.call.Dir
	}
	return h.Dir
}

// describeScript completes the request for a shell call, and returns its note.
func (h *handler) describeScript(s *script, req *facts.Request) note {
	kept := note{BuiltIn: true, Runs: true, Background: h.call.Background, Destroys: s.destroyed(), Diffs: s.Diffs, Moved: s.Moved}
	if h.call.Background { // its output is not in its response
		s.Viewed, kept.Diffs = nil, nil
	}
	kept.Paths = s.viewed()
	// Consent is for this command here, in this run, and for what it would destroy now. The model's description is no part of that.
	req.Identity = value.Of([]any{h.call.Script, h.call.Dir, h.origin.Run, s.Risks, s.stamps})
	args := value.Members(h.call.Args)
	req.Args = s.describe(args, false)
	if s.Risks == nil || s.mayRead || h.engine.Policy().Shadow || !h.canPrompt() {
		return kept
	}
	if derived := h.engine.Derive(*req); derived.Command(core.OpAttempt, 0).Facts.Confirm {
		req.Args = s.describe(args, true)
		kept.Question = "Interlock: " + value.Visible(strings.Join(s.Risks, "; ")) + "."
	}
	return kept
}

// fault says why the hook cannot let a call run, whatever its policy says.
func (h *handler) fault() (core.Reason, string) {
	tool, _ := h.engine.Policy().Tool(h.call.Tool)
	switch {
	case h.call.Writes && len(h.call.Files) == 0:
		return core.ReasonBadArguments, "it names no file"
	case len(h.call.Files) > facts.MaxRecords:
		return core.ReasonTooLarge, fmt.Sprintf("a call may name at most %d files", facts.MaxRecords)
	case slices.ContainsFunc(tool.Operations(), func(op *policy.Tool) bool { return len(op.Supplied) > 0 }):
		return core.ReasonUpstream, "its policy has if_match, which a hook cannot supply. Tell the user"
	}
	return "", ""
}

// scope returns what the call's image must cover, or nil if the call changes no file. An MCP tool may change any.
func (h *handler) scope(s *script) *image.Scope {
	switch {
	case h.call.Writes:
		scope := &image.Scope{Dir: h.folder(), Exact: true}
		for _, path := range h.call.Files {
			scope.Named = append(scope.Named, worktree.Real(path))
		}
		return scope
	case s != nil && s.Changes:
		return &image.Scope{Dir: h.folder(), Project: true, Named: s.Named}
	case strings.HasPrefix(string(h.Tool), "mcp_"):
		return &image.Scope{Dir: h.folder(), Project: true}
	}
	return nil
}

func (h *handler) takeImage(site *worktree.Site, scope *image.Scope) error {
	if scope == nil {
		return nil
	}
	taken, err := h.images.Take(site, *scope)
	if err != nil {
		return err
	}
	taken.What = string(h.call.Tool)
	if h.call.Runs {
		line, _, _ := strings.Cut(strings.TrimSpace(h.call.Script), "\n")
		taken.What += fmt.Sprintf(": %.200s", secret.Text(line))
	}
	return h.images.Hold(imageName(h.origin), taken)
}
