package hook

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// An agent is asked to read at most this much of what a script would destroy. Past it, a person is asked.
const (
	mostToRead    = 10
	largestToRead = 256 << 10
)

// A script is a shell call, weighed against what its run has seen and made.
type script struct {
	*footprint.Footprint
	site *worktree.Site
	// unparsed says why the script cannot be checked at all.
	unparsed string
	// destroys and commits need evidence.
	destroys []footprint.File
	commits  []footprint.Commit
	// vouched are the files for which a person is asked instead. mayRead says that reading them would make that needless.
	vouched []footprint.File
	mayRead bool
	// stamps tell one state of all that would be lost from another.
	stamps []string
}

// weigh works out what a shell call would destroy.
func (h *handler) weigh(site *worktree.Site) (*script, error) {
	s := &script{Footprint: &footprint.Footprint{Changes: true}, site: site}
	text := h.call.Script
	if h.Tool == "PowerShell" {
		text = footprint.FromPowerShell(text)
	}
	list, err := h.Risks()
	if err != nil {
		return nil, err
	}
	found, syntax := footprint.Of(text, site, list)
	switch {
	case syntax != nil && h.Tool == "PowerShell":
		s.Risks = []string{"the hook reads only plain commands of PowerShell, so what this script would destroy is unknown"}
	case syntax != nil:
		s.unparsed = fmt.Sprintf("It cannot be parsed (%v). Write it in the syntax of bash.", syntax)
	case slices.ContainsFunc(found.Commands, func(words []string) bool { return agent.IsPatcher(words[0]) }):
		s.unparsed = "A patch cannot be checked among other commands. Send apply_patch by itself."
		h.call.Args = value.Members(h.call.Args).With("command", value.Quote("[a script with a patch]")).Raw()
	default:
		s.Footprint = found
	}
	if len(s.Files)+len(s.Commits) == 0 {
		return s, nil
	}
	topics := []string{ownTopic}
	for _, f := range s.Files {
		topics = append(topics, f.Path)
	}
	known, err := h.memory.recall(topics...)
	h.weighFiles(s, known)
	h.weighCommits(s, known[ownTopic])
	s.mayRead = s.mayRead && len(s.Risks) == 1
	return s, err
}

func (h *handler) weighFiles(s *script, known map[string]tokens) {
	var unseen []footprint.File
	isBulk, isReadable := false, true
	for _, f := range s.Files {
		if h.isOwn(f.Path, known[ownTopic]) {
			continue
		}
		if info, err := os.Stat(f.Path); err == nil {
			s.stamps = append(s.stamps, fmt.Sprint(f.Path, " ", info.Size(), " ", info.ModTime().UnixNano()))
		}
		isOnlyStaged := false
		if f.Tracked && len(s.stamps) <= mostToRead {
			f.Tracked, isOnlyStaged = diffOf(s.site.Context(), f.Path)
		}
		if !isOnlyStaged && known[f.Path] != nil && h.memory.isWhole(contents(f.Path), known[f.Path]) {
			s.destroys = append(s.destroys, f)
			continue
		}
		unseen = append(unseen, f)
		isBulk = isBulk || f.Folder != ""
		isReadable = isReadable && len(unseen) <= mostToRead && !isOnlyStaged && canBeRead(f)
	}
	if isReadable && !isBulk {
		s.destroys = append(s.destroys, unseen...)
		return
	}
	s.vouched, s.mayRead = unseen, isReadable
	s.Risks = append(s.Risks, fmt.Sprintf("%s would destroy %s that %s nowhere else, and that the agent has not seen: %s",
		commandsOf(unseen), counted(len(unseen), "file"), verbFor(len(unseen), "exists", "exist"), s.names(unseen)))
}

func commandsOf(files []footprint.File) string {
	var commands []string
	for _, f := range files {
		commands = append(commands, fmt.Sprintf("`%.200s`", f.Command))
	}
	return listed(slices.Compact(commands))
}

// diffOf reports whether a diff would show a tracked file's changes, and whether those are in the index alone.
func diffOf(ctx context.Context, path string) (shows, isOnlyStaged bool) {
	root, only := worktree.Root(path), ":(literal)"+path
	patch, _ := worktree.Patch(ctx, root, []string{"diff"}, "HEAD", "--", only)
	if patch != nil {
		return !isBinary([]byte(strings.Join(patch, ""))), false
	}
	staged, _ := worktree.Patch(ctx, root, []string{"diff", "--cached"}, "--", only)
	return false, staged != nil
}

func (h *handler) isOwn(path string, own tokens) bool {
	if own == nil {
		return false
	}
	now, err := h.images.Look(path)
	return err == nil && own.has(h.memory.ownFile(path, identityOf(now)))
}

// canBeRead reports whether an agent can be shown all that would be lost with a file.
func canBeRead(f footprint.File) bool {
	info, err := os.Stat(f.Path)
	if err != nil || info.Size() > largestToRead && !f.Tracked {
		return false
	}
	data := contents(f.Path)
	return data != nil && !isBinary(data)
}

func (h *handler) weighCommits(s *script, own tokens) {
	s.commits = slices.DeleteFunc(slices.Clone(s.Commits), func(c footprint.Commit) bool { return own.has(h.memory.ownCommit(c.ID)) })
	var refs []string
	isReadable := len(s.commits) <= mostToRead
	for _, c := range s.commits {
		s.stamps, refs = append(s.stamps, c.ID), append(refs, value.Word(c.Ref))
		if isReadable {
			patch, err := patchOf(s.site.Context(), c)
			text := strings.Join(patch, "\n")
			isReadable = err == nil && len(text) <= largestToRead && !isBinary([]byte(text))
		}
	}
	if !isReadable {
		s.Risks = append(s.Risks, fmt.Sprintf("it would drop %s that no other branch has, from %s",
			counted(len(s.commits), "commit"), listed(slices.Compact(refs))))
		s.commits = nil
	}
}

// describe adds to a shell call's arguments what the policy must know of it. A member that does not apply is left out.
func (s *script) describe(args value.Object, prompts bool) value.Raw {
	var commits []string
	for _, c := range s.commits {
		commits = append(commits, c.ID)
	}
	args = args.With("files", agent.List(s.viewed())).With("destroys", agent.List(s.destroyed()))
	args = args.With("operates", value.Of(slices.ContainsFunc(s.Commands, agent.Operates)))
	for _, member := range []struct {
		name    string
		applies bool
		value   value.Raw
	}{
		{"changes", s.Changes, value.Of(true)}, {"unparsed", s.unparsed != "", value.Quote(s.unparsed)},
		{"commits", commits != nil, agent.List(commits)}, {"risks", s.Risks != nil, agent.List(s.Risks)},
		{"prompts", prompts, value.Of(true)},
	} {
		args = args.Without(member.name)
		if member.applies {
			args = args.With(member.name, member.value)
		}
	}
	return args.Raw()
}

func (s *script) viewed() (paths []string) {
	for _, path := range s.Viewed {
		paths = append(paths, s.site.Spelled(path))
	}
	return paths
}

func (s *script) destroyed() (paths []string) {
	for _, f := range s.destroys {
		paths = append(paths, s.site.Spelled(f.Path))
	}
	return paths
}

func (s *script) names(files []footprint.File) string {
	var names []string
	for _, f := range files {
		names = append(names, value.Word(s.site.Short(f.Path)))
	}
	return listed(names)
}
