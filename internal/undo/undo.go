package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/image"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
	"github.com/interlock-gate/interlock/trace"
)

// ownPolicy returns the policy under which an undo is recorded. A person asks for it, so it has no rule.
func ownPolicy() (*policy.Policy, error) {
	return policy.Parse("interlock-undo", []byte(`version: 1
name: interlock-undo
mode: receipts
ceiling: 10m
keep: 72h
tools:
  restore_files: {writes: [], repeatable: true, acts_within: 10m, compensate: {tool: restore_files}}
`))
}

// Apply carries out a plan, and returns the call that did so, or 0 if no step could be taken. A step that fails gets
// an Obstacle.
func (p *Plan) Apply(ctx context.Context, at trace.Location, log *slog.Logger, by core.Principal) (core.CallID, error) {
	e, err := engine.Join(ownPolicy, at, log)
	if err != nil {
		return 0, err
	}
	call, err := p.apply(ctx, e, p.store, by)
	return call, errors.Join(err, e.Close())
}

func (p *Plan) apply(ctx context.Context, e *engine.Engine, store *image.Store, by core.Principal) (core.CallID, error) {
	steps := p.open()
	if p.Steps == nil && p.Of.UndoneBy == 0 { // it was taken back by hand, so the next undo goes further back
		p.Of.UndoneBy = p.Of.Call
		return 0, store.Save(p.Of)
	}
	if steps == nil {
		return 0, nil
	}
	scope := image.Scope{Dir: cmp.Or(p.Of.Root, "/"), Exact: true}
	for _, step := range steps {
		if step.Path != "" {
			scope.Named = append(scope.Named, step.Path)
		}
	}
	own, err := store.Take(worktree.At(ctx, scope.Dir), scope)
	if err != nil {
		return 0, fmt.Errorf("nothing was undone, since the files as they are now cannot be kept: %w", err)
	}
	call, err := p.begin(e, by, scope.Named)
	if err != nil {
		return 0, err
	}
	taken := 0
	for _, step := range steps {
		if failure := p.take(ctx, store, own, step); failure != nil {
			step.Obstacle = failure.Error()
		} else {
			taken++
		}
	}
	return call, errors.Join(p.keep(ctx, store, own, call, taken), end(e, call, taken))
}

func (p *Plan) take(ctx context.Context, store *image.Store, own *image.Image, step *Step) error {
	if step.git != nil {
		_, err := worktree.Git(ctx, p.Of.Root, step.git...)
		return err
	}
	switch kept, listed := own.Files[step.Path]; {
	case !listed || kept.LeftOut != "":
		return errors.New("no copy could be kept of what it holds now")
	case p.isForced:
	case !kept.Same(step.change.After):
		step.Forcible = true
		return errors.New("it has just changed")
	}
	return store.Restore(ctx, p.Of.Root, step.change)
}

// keep records what the undo changed, so that it can be undone itself.
func (p *Plan) keep(ctx context.Context, store *image.Store, own *image.Image, call core.CallID, taken int) error {
	if taken == 0 {
		return nil
	}
	r := &store.Compare(ctx, own).Record
	r.Call, r.Undoes, r.Root, r.What = call, p.Of.Call, p.Of.Root, "the undo of "+p.Of.Call.String()
	p.Of.UndoneBy = call
	return errors.Join(store.Save(r), store.Save(p.Of), reinstate(store, p.Of.Undoes, false))
}

// reinstate follows an undo back to the call that it is about. Each undo on the way turns that call on or off.
func reinstate(store *image.Store, call core.CallID, isUndone bool) error {
	if call == 0 {
		return nil
	}
	r, gone := store.Record(call)
	switch {
	case gone != nil:
		return nil //nolint:nilerr // it has expired, so nothing can pick it any more
	case r.Undoes != 0:
		return reinstate(store, r.Undoes, !isUndone)
	case isUndone:
		r.UndoneBy = cmp.Or(r.UndoneBy, call)
	default:
		r.UndoneBy = 0
	}
	return store.Save(r)
}

// begin puts the undo in the ledger, and makes that durable.
func (p *Plan) begin(e *engine.Engine, by core.Principal, paths []string) (call core.CallID, err error) {
	request := facts.Request{Reported: true, Args: value.Of(map[string]any{"call": p.Of.Call, "files": paths, "force": p.isForced})}
	request.Origin = core.Origin{Run: e.Run(by, "undo"), Principal: by, Person: by, Tool: image.Restorer}
	derived := e.Derive(request)
	detail := trace.Detail{Contents: trace.Contents{Args: derived.Call.Logged()}, Under: e.Policy().Under}
	var denied error
	err = e.Ledger.Update(func(tx *trace.Tx) {
		var last core.Event
		call, last = p.dispatch(tx, by, &derived, detail)
		if last.Kind != core.Dispatched {
			first, _ := tx.State().Call(p.Of.Call)
			denied = operator.Deny(core.Command{Op: core.OpCompensate, Call: p.Of.Call, By: by}, last.Reason, first)
		}
	})
	if err := cmp.Or(err, denied); err != nil {
		return 0, err
	}
	return call, e.Ledger.Sync()
}

// dispatch has core admit the undo, and returns the last event of that.
//
// It is the call's compensation, unless core allows none: the call's policy may have no "compensate", or an earlier
// undo may have left some of its files. It is then a call of the person's own.
func (p *Plan) dispatch(tx *trace.Tx, by core.Principal, derived *facts.Result, detail trace.Detail) (core.CallID, core.Event) {
	step := func(cmd core.Command, detail trace.Detail) core.Event {
		events := tx.Step(cmd, detail)
		return events[len(events)-1]
	}
	first, known := tx.State().Call(p.Of.Call)
	if !known || !first.Terms.Compensable || first.Undo != "" || first.Target == core.TargetStopped {
		cmd := derived.Command(core.OpAttempt, tx.NewCall())
		return cmd.Call, step(cmd, detail)
	}
	if first.Target == core.TargetUnknown {
		step(core.Command{Op: core.OpSettle, Call: first.ID, Target: core.TargetExecuted, By: by}, trace.Noting("its files had changed"))
	}
	// Core knows only that a file was written again. The plan has compared each with what the call left.
	request := core.Command{Op: core.OpCompensate, Call: first.ID, By: by, Force: p.isForced || first.Rewritten, Wait: 1000}
	if e := step(request, trace.Detail{}); e.Kind == core.Denied {
		return 0, e
	}
	cmd := derived.Command(core.OpClaim, tx.NewCall())
	cmd.Of = first.ID
	return cmd.Call, step(cmd, detail)
}

func end(e *engine.Engine, call core.CallID, taken int) error {
	answer := core.Command{Op: core.OpAnswer, Call: call, Reply: core.ReplyExecuted}
	if taken == 0 {
		answer.Reply = core.ReplyStopped
	}
	err := e.Ledger.Update(func(tx *trace.Tx) { tx.Step(answer, trace.Noting(fmt.Sprintf("files and refs put back: %d", taken))) })
	return cmp.Or(err, e.Ledger.Sync())
}
