package hook

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// This file works out from a call's response what it showed. The arguments only say where to look.

// A sight is the lines that a call showed of one file.
type sight struct {
	path  string
	data  []byte
	lines []string
}

// shown returns the result of a built-in tool that read, or ran a script: the files and commits that it showed.
func (h *handler) shown(ctx context.Context, n note) (value.Raw, error) {
	text := h.shownText(n.Runs)
	out := outputOf(text)
	// Of a file that changed during the call, it is not known which version the agent saw.
	steady := slices.DeleteFunc(versions(n.Paths), func(f agent.File) bool { return f.Version == "" || !slices.Contains(n.Before, f) })
	var sights []sight
	for _, f := range steady {
		s := sight{path: f.Path, data: contents(f.Path)}
		s.lines = linesOf(string(s.data))
		isBlank := s.data != nil && s.lines == nil
		if n.Runs || !h.showsAll() {
			s.lines = slices.DeleteFunc(s.lines, func(line string) bool { return !out[line] })
		}
		// A read tool's text is of its one file, even where it cuts each line. Claude Code does not repeat a file that is unchanged.
		isRead := !n.Runs && (strings.TrimSpace(text) != "" || value.Members(h.Response).String("type") == "file_unchanged")
		if len(s.lines) > 0 || isBlank || isRead || s.data == nil && strings.TrimSpace(text) != "" {
			sights = append(sights, s)
		}
	}
	sights = h.withoutEchoes(sights)
	var commits []string
	for _, d := range n.Diffs {
		sights = append(sights, diffed(ctx, h.Dir, d, text, out)...)
		commits = append(commits, commitsShown(ctx, d, text, out)...)
	}
	files, err := h.remember(sights, steady)
	return agent.Result(files, commits...), err
}

// withoutEchoes drops each file of which only some lines were shown, if another file accounts for all of those.
func (h *handler) withoutEchoes(sights []sight) []sight {
	if len(sights) < 2 {
		return sights
	}
	sources := map[string]int{}
	for _, s := range sights {
		for _, line := range slices.Compact(slices.Sorted(slices.Values(s.lines))) {
			sources[line]++
		}
	}
	return slices.DeleteFunc(sights, func(s sight) bool {
		hasOwnLine := slices.ContainsFunc(s.lines, func(line string) bool { return sources[line] == 1 })
		return !hasOwnLine && len(s.lines) < len(linesOf(string(s.data)))
	})
}

// remember adds what a call showed to the run's memory, and returns each file with how much of it is known by now.
func (h *handler) remember(sights []sight, steady []agent.File) (files []agent.File, err error) {
	news := map[string]tokens{}
	for _, s := range sights {
		topic := worktree.Real(s.path)
		news[topic] = append(news[topic], h.memory.tokensOf(s.lines)...)
	}
	known, err := h.memory.learn(news)
	for _, s := range sights {
		f := agent.File{Path: s.path, Version: versionOf(s.data), Partial: !h.memory.isWhole(s.data, known[worktree.Real(s.path)])}
		if at := slices.IndexFunc(steady, func(other agent.File) bool { return other.Path == s.path }); at >= 0 && s.data == nil {
			f.Version = steady[at].Version
		}
		files = append(files, f)
	}
	return files, err
}

// diffed returns the files whose uncommitted changes a patch showed in full. Git has the rest of each, so the agent
// knows all that could be lost with them.
func diffed(ctx context.Context, dir string, d footprint.Diff, text string, out output) (sights []sight) {
	const most = 100
	root, site := worktree.Root(d.Dir), worktree.At(ctx, dir)
	if !strings.Contains(text, "@@ ") {
		return nil
	}
	names, _ := worktree.Git(ctx, root, "diff", "--name-only", "--no-renames", "--diff-filter=d", "-z", "HEAD", "--")
	for _, name := range worktree.Split(names, "\x00") {
		if len(sights) == most || !mentions(text, filepath.Base(name)) {
			continue
		}
		path := filepath.Join(root, name)
		data := contents(path)
		patch, err := worktree.Patch(ctx, root, []string{"diff"}, "HEAD", "--", ":(literal)"+name)
		if err == nil && data != nil && patch != nil && out.hasAll(patch) && slices.Equal(data, contents(path)) {
			sights = append(sights, sight{site.Spelled(path), data, linesOf(string(data))})
		}
	}
	return sights
}

// mentions reports whether a patch may name a file. Git escapes a name that is not plain ASCII.
func mentions(patch, name string) bool {
	return strings.Contains(patch, name) || strings.ContainsFunc(name, func(c rune) bool { return c > '~' || c == '"' || c == '\\' })
}

// commitsShown returns the commits, of those on no remote, whose changes a patch showed in full.
func commitsShown(ctx context.Context, d footprint.Diff, text string, out output) (records []string) {
	if d.Revisions == nil || strings.TrimSpace(text) == "" {
		return nil
	}
	refs, _ := worktree.ReadRefs(ctx, d.Dir)
	var candidates []footprint.Commit
	for _, name := range d.Revisions {
		tip := worktree.Commit(ctx, d.Dir, name)
		if tip == "" {
			continue
		}
		ids := []string{tip}
		if !refs.HasStash(tip) {
			listing, _ := worktree.Git(ctx, d.Dir, "rev-list", "--no-merges", "--max-count=12", tip, "--not", "--remotes", "--")
			ids = worktree.Split(listing, "\n")
		}
		for _, id := range ids {
			candidates = append(candidates, footprint.Commit{Root: d.Dir, ID: id, IsStash: refs.HasStash(id)})
		}
	}
	hasPatch := strings.Contains(text, "@@ ")
	for _, c := range candidates {
		isNamed := strings.Contains(text, "commit "+c.ID[:7])
		if !hasPatch && !isNamed || slices.Contains(records, c.ID) {
			continue
		}
		if patch, err := patchOf(ctx, c); err == nil && out.hasAll(patch) && (patch != nil || isNamed) {
			records = append(records, c.ID)
		}
	}
	return records
}

// patchOf returns the lines that a commit or a stash entry changes.
func patchOf(ctx context.Context, c footprint.Commit) ([]string, error) {
	if c.IsStash {
		return worktree.Patch(ctx, c.Root, []string{"stash", "show", "--include-untracked"}, c.ID)
	}
	return worktree.Patch(ctx, c.Root, []string{"show", "--format="}, c.ID, "--")
}

// written returns the result of a write: the files that are as it should have left them. Only those are renewed.
func (h *handler) written(n note) value.Raw {
	return agent.Result(asExpected(n.Paths, n.Expected, value.Members(h.Response)))
}

// learnWritten notes that the run knows the lines which its write brings.
func (h *handler) learnWritten(texts map[string]string) error {
	news := map[string]tokens{}
	for path, text := range texts {
		old := outputOf(string(contents(path)))
		news[worktree.Real(path)] = h.memory.tokensOf(slices.DeleteFunc(linesOf(text), func(line string) bool { return old[line] }))
	}
	_, err := h.memory.learn(news)
	return err
}
