package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/image"
)

// This file takes up a call's before-image once the call is over. It keeps what changed for `interlock undo`.

// aftermath is what a call did to the files.
type aftermath struct {
	// note is for the ledger, and warning for the agent.
	note, warning string
}

func imageName(o core.Origin) string { return string(o.Run) + "\x00" + o.Invocation }

func backgroundName(call core.CallID) string { return "background " + call.String() }

// identityOf tells one content of a file from another, also where it was too large to read.
func identityOf(f image.File) string {
	if f.Digest == "" {
		return fmt.Sprint(f.Size, f.Modified.UnixNano())
	}
	return f.Digest
}

// review compares the files with a call's image. Only a call that was reported is credited with what changed, since
// a person may have worked on for long after one that was not.
func (h *handler) review(ctx context.Context, a admitted, wasReported bool) (aftermath, error) {
	if !a.note.Imaged {
		return aftermath{}, nil
	}
	before, err := h.images.Release(imageName(a.Origin))
	if errors.Is(err, fs.ErrNotExist) {
		return aftermath{note: "its before-image is gone, so it cannot be undone"}, nil
	}
	if err != nil {
		return aftermath{}, err
	}
	if a.note.Background && wasReported {
		_, err := h.memory.learn(map[string]tokens{backgroundTopic: {token(a.ID)}})
		return aftermath{}, errors.Join(err, h.images.Hold(backgroundName(a.ID), before))
	}
	o, err := h.keep(ctx, a.ID, before)
	result := aftermath{note: summary(before, o)}
	if err == nil && wasReported {
		result.warning, err = h.credit(ctx, before, o, a.note.Moved)
	}
	return result, err
}

func (h *handler) keep(ctx context.Context, call core.CallID, before *image.Image) (*image.Outcome, error) {
	o := h.images.Compare(ctx, before)
	o.Call, o.What = call, before.What
	if o.IsEmpty() {
		return o, nil
	}
	return o, h.images.Save(&o.Record)
}

// reviewBackground keeps what the run's background commands have changed by the end of its turn.
func (h *handler) reviewBackground(ctx context.Context) error {
	calls, err := h.memory.take(backgroundTopic)
	for _, call := range calls {
		before, failure := h.images.Release(backgroundName(core.CallID(call)))
		if failure == nil {
			_, failure = h.keep(ctx, core.CallID(call), before)
		}
		if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// summary says for the ledger what a call changed, and what its image left out.
func summary(before *image.Image, o *image.Outcome) string {
	var parts, leftOut []string
	if !o.IsEmpty() {
		parts = append(parts, "changed "+counted(len(o.Changes), "file"))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Deleted.Branches)) {
		parts = append(parts, fmt.Sprintf("deleted %s at %s", name, o.Deleted.Branches[name]))
	}
	for _, entry := range o.Deleted.Stashes {
		parts = append(parts, "dropped the stash entry "+entry.Commit)
	}
	for path, why := range before.LeftOut {
		leftOut = append(leftOut, fmt.Sprintf("%s (%s)", path, why))
	}
	for path, f := range before.Files {
		if f.LeftOut != "" {
			leftOut = append(leftOut, fmt.Sprintf("%s (%s)", path, f.LeftOut))
		}
	}
	if leftOut != nil {
		parts = append(parts, "no copy was kept of "+listed(slices.Sorted(slices.Values(leftOut))))
	}
	return strings.Join(parts, "; ")
}
