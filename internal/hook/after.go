package hook

import (
	"context"
	"errors"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// after records the answer to a call that was admitted. It tells the agent if the call destroyed something unseen.
func (h *handler) after(ctx context.Context) (value.Raw, error) {
	// Gemini CLI's identical calls have one invocation, and an earlier one may never have run.
	i := len(h.open) - 1
	for i >= 0 && h.open[i].Origin.Invocation != h.origin.Invocation {
		i--
	}
	if i < 0 { // it was refused, or has ended by an operator's act or its ceiling
		return nil, nil
	}
	a := h.open[i]
	result, reviewErr := h.review(ctx, a, true)
	answer, err := h.interpret(ctx, a)
	err = errors.Join(reviewErr, err, h.engine.Conclude(ctx, a.Admitted, disk{}, answer, result.note))
	if a.note.Imaged {
		err = errors.Join(err, h.images.Tidy())
	}
	return h.remark(result.warning), err
}

// interpret returns a call's answer as the policy must read it.
func (h *handler) interpret(ctx context.Context, a admitted) (answer facts.Answer, err error) {
	answer = h.answer()
	switch {
	case h.Interrupted, a.note.Writes && !slices.Equal(a.note.Paths, h.call.Files): // another hook may have rewritten the call
		answer = a.unreported()
	case a.note.Writes && answer.Failed && a.unchanged():
		answer.Known = core.ReplyStopped
	case a.note.Writes:
		answer.Structured = h.written(a.note)
	case a.note.Runs: // a command that ends with an error has still run, and printed what it did
		answer.Failed = false
		answer.Structured, err = h.shown(ctx, a.note)
	case a.note.BuiltIn && !answer.Failed:
		answer.Structured, err = h.shown(ctx, a.note)
	}
	return answer, err
}

// afterBatch concludes the calls of a batch that Claude Code has not reported one by one.
func (h *handler) afterBatch(ctx context.Context) (err error) {
	for _, c := range h.Batch {
		invocation := engine.Invocation(value.Quote(c.ID))
		for _, a := range h.open {
			switch {
			case a.Origin.Invocation != invocation:
			case provesDenial(c.Response, a.note.Question):
				_, _ = h.images.Release(imageName(a.Origin)) // what changed while the prompt was open is a person's work
				denied := facts.Answer{Failed: true, Lost: true, Known: core.ReplyStopped, Text: "it was denied at the agent's own prompt"}
				err = errors.Join(err, h.engine.Conclude(ctx, a.Admitted, disk{}, denied, ""))
			default:
				err = errors.Join(err, h.abandon(ctx, a))
			}
		}
	}
	return err
}

// giveUp concludes calls that the agent is past, and has not reported.
func (h *handler) giveUp(ctx context.Context, over func(admitted) bool) (err error) {
	for _, a := range h.open {
		if over(a) {
			err = errors.Join(err, h.abandon(ctx, a))
		}
	}
	return err
}

func (h *handler) abandon(ctx context.Context, a admitted) error {
	result, err := h.review(ctx, a, false)
	return errors.Join(err, h.engine.Conclude(ctx, a.Admitted, disk{}, a.unreported(), result.note))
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
		answer.Text += ", and its files are unchanged"
	case !a.note.BuiltIn && a.Terms.Effect:
		answer.Known = core.ReplyDoubt
	}
	return answer
}
