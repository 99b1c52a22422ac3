// Package undo puts back the files that a coding agent's call changed, as a compensation in the ledger.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/image"
	"github.com/interlock-gate/interlock/internal/worktree"
	"github.com/interlock-gate/interlock/trace"
)

// Nothing is the error for an undo that finds no call to take back.
type Nothing struct{ error }

// Plan is what an undo would do.
type Plan struct {
	Of    *image.Record
	Steps []Step

	store    *image.Store
	isForced bool
}

// Step is one file or ref of a plan.
type Step struct {
	// Path is a file's. A ref has a Name in its place.
	Path string `json:"path,omitzero"`
	Name string `json:"name,omitzero"`
	// Removes says that the call made the file.
	Removes bool `json:"removes,omitzero"`
	// Obstacle says why the step is not taken. Forcible says that force would take it.
	Obstacle string `json:"obstacle,omitzero"`
	Forcible bool   `json:"forcible,omitzero"`

	change image.Change
	git    []string
}

// Prepare plans the undo of a call. For call 0 it takes the last in the project at dir. Its error may be Nothing.
func Prepare(ctx context.Context, ledger *trace.Ledger, call core.CallID, dir string, force bool) (*Plan, error) {
	store, err := image.Open(ledger)
	if err != nil {
		return nil, err
	}
	record, err := find(ctx, store, call, dir)
	if err != nil {
		return nil, err
	}
	return planFor(ctx, store, record, force)
}

// find returns the record of a call. For call 0, that is the last one which changed files in the project at dir, and
// which is no undo and has not been undone. So each undo goes one call further back.
func find(ctx context.Context, store *image.Store, call core.CallID, dir string) (*image.Record, error) {
	if call != 0 {
		r, err := store.Record(call)
		if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(r.Ended) > image.Lifetime {
			const why = "Copies go after 3 days, or when they are erased"
			return nil, Nothing{fmt.Errorf("%s changed no file of which a copy is kept. %s", call, why)}
		}
		return r, err
	}
	project := worktree.At(ctx, dir).Project
	isHere := func(c image.Change) bool { return worktree.Within(c.Path, project) }
	calls, err := store.Calls()
	if err != nil {
		return nil, err
	}
	var hint string
	for _, call := range calls {
		r, err := store.Record(call)
		switch {
		case err != nil:
			return nil, err
		case r.Root != project && !slices.ContainsFunc(r.Changes, isHere), time.Since(r.Ended) > image.Lifetime:
		case r.Undoes == 0 && r.UndoneBy == 0:
			return r, nil
		case r.Undoes != 0 && hint == "":
			hint = fmt.Sprintf(". `interlock undo %s` takes back the last undo", r.Call)
		}
	}
	return nil, Nothing{fmt.Errorf("no call that changed files in %s is left to undo%s", project, hint)}
}

// planFor works out how to take a call back. It leaves out what is already as it was before that call.
func planFor(ctx context.Context, store *image.Store, r *image.Record, force bool) (*Plan, error) {
	p := &Plan{Of: r, store: store, isForced: force}
	comesBack := sync.OnceValue(func() map[string]bool { return restorable(ctx, store, r) })
	lostOne := slices.ContainsFunc(r.Changes, func(c image.Change) bool { return c.Before.LeftOut != "" && !c.After.Exists })
	for _, c := range r.Changes {
		now, err := store.Look(c.Path)
		step := Step{Path: c.Path, Removes: !c.Before.Exists, change: c}
		switch {
		case err != nil:
			step.Obstacle = "it cannot be looked at"
		case isAsBefore(ctx, store, r, c, now):
			continue
		case c.Before.LeftOut != "":
			step.Obstacle = "no copy was kept, since " + c.Before.LeftOut
		case now.Exists && now.Link == "" && now.Digest == "": // not even force destroys what could not be put back
			step.Obstacle = "no copy can be kept of what it holds now"
		case force:
		case !now.Same(c.After):
			step.Obstacle, step.Forcible = "it has changed since "+r.Call.String(), true
		case now.Digest != "" && (now.Modified.Before(r.Began) || lostOne && step.Removes) && !comesBack()[now.Digest]:
			step.Obstacle, step.Forcible = "it may hold the only copy of a file that the call moved", true
		}
		p.Steps = append(p.Steps, step)
	}
	// A file that the call made may stand where a folder was, or in a folder that stands where a file was.
	slices.SortStableFunc(p.Steps, func(a, b Step) int { return rank(a) - rank(b) })
	return p, p.addRefs(ctx)
}

// restorable returns the digests of all that an undo can put back.
func restorable(ctx context.Context, store *image.Store, r *image.Record) map[string]bool {
	digests := map[string]bool{}
	for _, c := range r.Changes {
		digests[c.Before.Digest] = true
		if c.Before.Blob == "" {
			continue
		}
		if data, err := store.Bytes(ctx, r.Root, c.Path, c.Before); err == nil {
			digests[store.Digest(data)] = true
		}
	}
	return digests
}

func rank(s Step) int {
	if s.Removes {
		return 0
	}
	return 1
}

func isAsBefore(ctx context.Context, store *image.Store, r *image.Record, c image.Change, now image.File) bool {
	if c.Before.Blob == "" || c.Before.Link != "" || now.Digest == "" || now.Same(c.After) {
		return now.Same(c.Before)
	}
	data, err := store.Bytes(ctx, r.Root, c.Path, c.Before)
	return err == nil && store.Digest(data) == now.Digest
}

func (p *Plan) addRefs(ctx context.Context) error {
	gone := p.Of.Deleted
	if len(gone.Branches)+len(gone.Stashes) == 0 {
		return nil
	}
	now, err := worktree.ReadRefs(ctx, p.Of.Root)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(gone.Branches)) {
		step := Step{Name: "branch " + strings.TrimPrefix(name, "refs/heads/"), git: []string{"update-ref", name, gone.Branches[name], ""}}
		if now.Branches[name] != "" {
			step.Obstacle = "there is another of that name; it was at " + gone.Branches[name]
		}
		if now.Branches[name] != gone.Branches[name] {
			p.Steps = append(p.Steps, step)
		}
	}
	for _, entry := range slices.Backward(gone.Stashes) {
		if !now.HasStash(entry.Commit) {
			store := []string{"stash", "store", "--message=" + entry.Message, entry.Commit}
			p.Steps = append(p.Steps, Step{Name: "stash entry " + entry.Message, git: store})
		}
	}
	return nil
}

// open returns the steps that nothing stands in the way of.
func (p *Plan) open() (steps []*Step) {
	for i := range p.Steps {
		if p.Steps[i].Obstacle == "" {
			steps = append(steps, &p.Steps[i])
		}
	}
	return steps
}
