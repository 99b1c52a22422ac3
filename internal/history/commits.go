package history

import (
	"context"
	"errors"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Source is where events are read: a *trace.Reader or a *trace.File.
type Source interface {
	Bounds() (first, last int64, err error)
	Since(core.Time) (from int64, err error)
	Commits(from int64, visit func(trace.Commit) error) error
}

// named hands over a commit's steps with the names of their records.
func named(c trace.Commit, visit func(trace.Step) error) error {
	return c.Steps(func(step trace.Step) error { return visit(step.Named()) })
}

// errFarEnough ends a walk early, and is no failure.
var errFarEnough = errors.New("far enough")

// commits hands over the commits from the one that holds an event, until the head, the context's end or errFarEnough.
func commits(ctx context.Context, reader Source, from int64, visit func(trace.Commit) error) error {
	err := reader.Commits(from, func(c trace.Commit) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(c)
	})
	if errors.Is(err, errFarEnough) {
		return nil
	}
	return err
}

// Steps hands over the steps of the commits that hold the events from one number to just before another.
// It decodes only the commits that have one of the clues. Their records are as the rules know them.
func Steps(ctx context.Context, reader Source, from, to int64, clues trace.Clues, visit func(*trace.Step)) error {
	return commits(ctx, reader, from, func(c trace.Commit) error {
		if c.First >= to {
			return errFarEnough
		}
		if !c.Has(clues) {
			return nil
		}
		return c.Steps(func(step trace.Step) error {
			visit(&step)
			return nil
		})
	})
}

// tail hands over each commit from an event on, and calls caughtUp whenever it has reached the head.
// With follow it then waits for more, until the context ends.
func tail(ctx context.Context, reader Source, from int64, follow bool, visit func(trace.Commit) error, caughtUp func() error) error {
	readOn := func() (moved bool, err error) {
		err = commits(ctx, reader, from, func(c trace.Commit) error {
			from, moved = c.Next(), true
			return visit(c)
		})
		if err != nil {
			return moved, err
		}
		return moved, caughtUp()
	}
	_, err := readOn()
	for follow && err == nil {
		err = trace.Await(ctx, readOn)
	}
	if follow && errors.Is(err, context.Canceled) { // that is how following ends
		return nil
	}
	return err
}
