package worktree

import (
	"context"
	"slices"
	"strings"
)

// Refs is where a repository's branches and stash entries point.
type Refs struct {
	// Branches maps full names to commits.
	Branches map[string]string `json:"branches,omitempty"`
	// Stashes has the newest entry first.
	Stashes []Stash `json:"stashes,omitempty"`
}

// Stash is one entry of the stash.
type Stash struct {
	Commit  string `json:"commit"`
	Message string `json:"message"`
}

// HasStash reports whether a commit is an entry of the stash.
func (r Refs) HasStash(commit string) bool {
	return slices.ContainsFunc(r.Stashes, func(s Stash) bool { return s.Commit == commit })
}

// ReadRefs asks git for the branches and the stash.
func ReadRefs(ctx context.Context, dir string) (refs Refs, err error) {
	listing, err := Git(ctx, dir, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/stash")
	refs.Branches = map[string]string{}
	for _, line := range Split(listing, "\n") {
		commit, name, _ := strings.Cut(line, " ")
		refs.Branches[name] = commit
	}
	if err != nil || refs.Branches["refs/stash"] == "" {
		return refs, err
	}
	delete(refs.Branches, "refs/stash")
	listing, err = Git(ctx, dir, "log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--")
	for _, line := range Split(listing, "\n") {
		commit, message, _ := strings.Cut(line, " ")
		refs.Stashes = append(refs.Stashes, Stash{commit, message})
	}
	return refs, err
}

// Commit returns the commit that a name stands for, or "".
func Commit(ctx context.Context, dir, name string) string {
	id, _ := Git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return strings.TrimSpace(id)
}

// Patch runs a git command that prints a patch, and returns the lines that it adds and removes, each with its sign.
// A change to a binary file is a line that no patch shows.
func Patch(ctx context.Context, dir string, command []string, operands ...string) (lines []string, err error) {
	plain := []string{"--patch", "--unified=0", "--no-ext-diff", "--no-textconv", "--no-color"}
	patch, err := Git(ctx, dir, slices.Concat(command, plain, operands)...)
	inHunk := false
	for _, line := range Split(patch, "\n") {
		switch {
		case strings.HasPrefix(line, "diff --"):
			inHunk = false
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case strings.HasPrefix(line, "Binary files "):
			lines = append(lines, "+\x00binary")
		case inHunk && (strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")):
			lines = append(lines, line)
		}
	}
	return lines, err
}
