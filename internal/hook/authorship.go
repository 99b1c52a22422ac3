package hook

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/image"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// authorship says, for one call, whose work each thing was that the call touched.
type authorship struct {
	*handler
	before  *image.Image
	outcome *image.Outcome
	known   map[string]tokens
}

// credit notes what is the run's own after a call, and returns a warning if the call destroyed something unseen.
func (h *handler) credit(ctx context.Context, before *image.Image, o *image.Outcome, moved []string) (warning string, err error) {
	w := authorship{handler: h, before: before, outcome: o}
	newCommits := w.newCommits(ctx)
	if o.IsEmpty() && newCommits == nil {
		return "", nil
	}
	topics := append([]string{ownTopic}, o.Committed...)
	for _, c := range o.Changes {
		if c.Before.Exists && !c.Before.Committed {
			topics = append(topics, c.Path)
		}
	}
	w.known, err = h.memory.recall(topics...)
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(slices.Clone(o.Changes), func(c image.Change) bool { return w.wasFree(ctx, c.Path, c.Before) })
	foreignRefs := w.foreignRefs(ctx)
	// What the call took from another's work may be in anything that it made, as after a move or a `git stash pop`.
	if foreignRefs == nil && !slices.ContainsFunc(others, func(c image.Change) bool { return !c.After.Exists }) {
		_, err = h.memory.learn(map[string]tokens{ownTopic: w.own(ctx, others, newCommits)})
	}
	others = slices.DeleteFunc(others, func(c image.Change) bool {
		return slices.ContainsFunc(moved, func(from string) bool { return worktree.Within(c.Path, from) })
	})
	return w.warning(ctx, others, newCommits != nil), err
}

// wasFree reports whether a file held nothing but what git has, or what the run made or had seen.
func (w authorship) wasFree(ctx context.Context, path string, f image.File) bool {
	if !f.Exists || f.Committed || f.Link != "" || f.Size == 0 || w.known[ownTopic].has(w.memory.ownFile(path, identityOf(f))) {
		return true
	}
	return w.known[path] != nil && w.memory.isWhole(w.bytesOf(ctx, path, f), w.known[path])
}

// bytesOf returns what a file held before the call, or nil if that was not kept.
func (w authorship) bytesOf(ctx context.Context, path string, f image.File) []byte {
	if f.LeftOut != "" {
		return nil
	}
	data, _ := w.images.Bytes(ctx, w.before.Root, path, f)
	return data
}

// own returns what the run has made of nothing but its own work.
func (w authorship) own(ctx context.Context, others []image.Change, newCommits []string) (own tokens) {
	for _, c := range w.outcome.Changes {
		if c.After.Exists && !slices.ContainsFunc(others, func(other image.Change) bool { return other.Path == c.Path }) {
			own = append(own, w.memory.ownFile(c.Path, identityOf(c.After)))
		}
	}
	isForeign := func(path string) bool { return !w.wasFree(ctx, path, w.before.Files[path]) }
	if len(others) == 0 && !slices.ContainsFunc(w.outcome.Committed, isForeign) {
		for _, id := range newCommits {
			own = append(own, w.memory.ownCommit(id))
		}
	}
	return own
}

func tips(refs worktree.Refs) []string {
	all := slices.Collect(maps.Values(refs.Branches))
	for _, entry := range refs.Stashes {
		all = append(all, entry.Commit)
	}
	return all
}

// only returns the commits that one state of the refs holds, and that neither another nor a remote does.
func (w authorship) only(ctx context.Context, these, others worktree.Refs) (ids []string) {
	kept := tips(others)
	gained := slices.DeleteFunc(tips(these), func(id string) bool { return slices.Contains(kept, id) })
	if len(gained) == 0 || these.Branches == nil || others.Branches == nil {
		return nil
	}
	words := slices.Concat([]string{"rev-list", "--first-parent", "--max-count=200"}, gained, []string{"--not", "--remotes"}, kept)
	listing, _ := worktree.Git(ctx, w.before.Root, append(words, "--")...)
	return worktree.Split(listing, "\n")
}

func (w authorship) newCommits(ctx context.Context) []string {
	return w.only(ctx, w.outcome.Refs, w.before.Refs)
}

// foreignRefs returns the commits, not of the run's making, that the call has left on no branch.
func (w authorship) foreignRefs(ctx context.Context) []string {
	var foreign []string
	for _, id := range w.only(ctx, w.before.Refs, w.outcome.Refs) {
		if !w.known[ownTopic].has(w.memory.ownCommit(id)) {
			foreign = append(foreign, id)
		}
	}
	return foreign
}

// warning tells the agent which of others' work its call has destroyed, and how to get that back.
func (w authorship) warning(ctx context.Context, others []image.Change, madeCommits bool) string {
	const mostChecked = 50
	site := worktree.At(ctx, w.before.Scope.Dir)
	var lost, beyond []string
	for i, c := range others {
		if i < mostChecked && !w.lostSomething(ctx, c, madeCommits) || w.call.Writes && c.After.Exists {
			continue
		}
		name := value.Word(site.Short(c.Path))
		lost = append(lost, name)
		if c.Before.LeftOut != "" {
			beyond = append(beyond, name)
		}
	}
	if lost == nil {
		return ""
	}
	text := fmt.Sprintf("Interlock: this call destroyed content that exists nowhere else and that you had not seen, in %s. ", listed(lost))
	if len(beyond) < len(lost) {
		text += fmt.Sprintf("Unless that was meant, tell the user that `interlock undo %s%s` puts it back. ", w.outcome.Call, w.Flags)
	}
	if beyond != nil {
		text += fmt.Sprintf("No copy was kept of %s; tell the user.", listed(beyond))
	}
	return strings.TrimSpace(text)
}

// lostSomething reports whether a change took away content that the run had not seen, and that is nowhere now.
func (w authorship) lostSomething(ctx context.Context, c image.Change, madeCommits bool) bool {
	holdsIt := func(other image.Change) bool { return other.After.Exists && other.After.Same(c.Before) }
	isMoved := slices.ContainsFunc(w.outcome.Changes, holdsIt)
	old := w.bytesOf(ctx, c.Path, c.Before)
	switch {
	case isMoved, madeCommits && w.isInGit(ctx, c.Path):
		return false
	case old == nil || isBinary(old): // a database changes all day
		return !c.After.Exists || c.After.Size == 0
	}
	var committed string
	if name, inTree := strings.CutPrefix(c.Path, w.before.Root+"/"); inTree && w.before.Head != "" {
		committed, _ = worktree.Git(ctx, w.before.Root, "cat-file", "blob", w.before.Head+":"+name)
	}
	// A formatter only moves white space.
	dense := func(text string) string { return strings.Join(strings.Fields(text), "") }
	now, kept := dense(string(contents(c.Path))), outputOf(committed+"\n"+string(contents(c.Path)))
	isKnown := func(line string) bool { return kept[line] || w.known[c.Path].has(w.memory.token(line)) }
	unseen := slices.DeleteFunc(linesOf(string(old)), isKnown)
	return slices.ContainsFunc(unseen[:min(len(unseen), 200)], func(line string) bool { return !strings.Contains(now, dense(line)) })
}

// isInGit reports whether a commit or a stash entry that the call has made holds a change to a file.
func (w authorship) isInGit(ctx context.Context, path string) bool {
	old := tips(w.before.Refs)
	gained := slices.DeleteFunc(tips(w.outcome.Refs), func(id string) bool { return slices.Contains(old, id) })
	words := slices.Concat([]string{"rev-list", "--full-history", "--max-count=1"}, gained, []string{"--not", "--remotes"}, old)
	listing, _ := worktree.Git(ctx, w.before.Root, append(words, "--", ":(literal)"+path)...)
	return listing != ""
}
