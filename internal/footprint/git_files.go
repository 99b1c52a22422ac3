package footprint

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// gitFiles follows what a subcommand does to the work tree.
func (w *walker) gitFiles(g gitCommand) {
	o := parse(g.args, "-b -B -c -C -m -F -s --source --orphan --message --file")
	forced := o.has("-f", "--force", "--discard-changes")
	switch g.name {
	case "reset":
		if o.has("--hard") {
			if o.operand(0) != "" && o.operand(0) != "HEAD" { // which leaves behind a commit that the script has just made
				g.saved = savedNothing
			}
			w.discard(g, o.operand(0), everything)
		}
	case "restore":
		if o.has("-W", "--worktree") || !o.has("-S", "--staged") {
			w.discard(g, o.value("-s", "--source"), o.operands)
		}
	case "checkout":
		w.checkout(g, o)
	case "switch":
		if forced {
			w.discard(g, o.operand(0), everything)
		}
	case "read-tree":
		if o.has("--reset") && o.has("-u") {
			w.discard(g, o.operand(0), everything)
		}
	case "checkout-index":
		if forced && o.has("-a", "--all") {
			w.discard(g, "", []string{"."})
		} else if forced {
			w.discard(g, "", o.operands)
		}
	case "apply":
		isKept := strings.Trim(o.operand(0), "-") != "" && w.disk.origin(g.path(o.operand(0))) != "" // in a file from before
		if o.has("-R", "--reverse") && !o.has("--cached", "--check", "--stat") && !isKept {
			w.discard(g, "", everything)
		}
	case "rm":
		g.untracks = g.untracks || o.has("--cached")
		if forced && !o.has("--cached", "-n", "--dry-run") {
			w.discard(g, "", o.operands)
		}
	case "mv":
		if forced && !o.has("-n", "--dry-run") {
			w.command(g.scope, append([]string{"mv", "--"}, o.operands...), "")
		}
	case "clean":
		w.clean(g)
	case "worktree":
		if o.operand(0) == "remove" && forced {
			w.remove(g.scope, w.worktreeNamed(g, o.operand(1)), true)
		}
	case "submodule":
		if forced && isOneOf(o.operand(0), "deinit update") {
			w.discardSubmodules(g)
		}
	case "add":
		for _, word := range o.operands {
			g.added = append(g.added, g.path(word))
		}
		if len(o.operands) == 0 && o.has("-A", "--all") || o.operand(0) == "." && g.dir == g.root {
			g.stagedAll, g.added = true, append(g.added, g.root)
		}
	case "commit":
		if g.stagedAll {
			g.saved = savedUntracked
		} else if o.has("-a", "--all") {
			g.saved = max(g.saved, savedTracked)
		}
	}
}

// everything is the pathspec for a whole work tree.
var everything = []string{":/"}

func (w *walker) checkout(g gitCommand, o options) {
	source, paths := "", o.operands
	switch {
	case o.dashes == 0 || len(o.operands) == 0:
	case o.dashes > 0 || o.has("-b", "-B", "--orphan") || w.commitOf(g, o.operand(0)) != "" || o.operand(0) == "-":
		source, paths = o.operand(0), o.after(1)
	case len(paths) == 1 && !isKnown(paths[0]) && !o.has("-f", "--force"): // which is far more often a branch than a file
		return
	case len(paths) == 1 && o.has("-f", "--force") && !w.disk.has(g.path(paths[0])): // a branch that only a remote has
		paths = nil
	}
	if len(paths) > 0 {
		w.discard(g, source, paths)
	} else if o.has("-f", "--force", "-p", "--patch") {
		w.discard(g, source, everything)
	}
}

// isLost reports whether git cannot be asked what a command would destroy. It then notes a risk, if there may be one.
func (w *walker) isLost(g gitCommand, words []string) bool {
	if !isKnown(g.dir) || g.root != "" && !isKnown(strings.Join(words, "")) {
		w.cannotTell()
		return true
	}
	return g.root == ""
}

// discard follows a command that gives files the content which they have in a commit, or else in the index.
func (w *walker) discard(g gitCommand, source string, pathspecs []string) {
	if len(pathspecs) == 0 || w.isLost(g, pathspecs) {
		return
	}
	list := []string{"ls-files", "-z", "--full-name", "--cached"}
	if commit := w.commitOf(g, cmp.Or(source, "HEAD")); commit != "" {
		list = append(list, "--with-tree="+commit)
	}
	names, err := w.askGit(g, slices.Concat(list, []string{"--"}, pathspecs)...)
	status := w.site.Status(g.root)
	if err != nil || status.Err != nil {
		w.cannotTell()
		return
	}
	for _, name := range worktree.Split(names, "\x00") {
		path := filepath.Join(g.root, name)
		if isAsCommitted := status.Committed(path) && w.disk.origin(path) == path; !isAsCommitted && !w.disk.isFolder(path) {
			w.replace(path, content{})
		}
	}
	if g.added != nil && isOneOf(g.name, "reset rm") {
		w.discardAdded(g, pathspecs)
	}
}

// discardAdded follows the loss of files that were untracked until the script added them.
func (w *walker) discardAdded(g gitCommand, pathspecs []string) {
	names, _ := w.askGit(g, slices.Concat([]string{"ls-files", "-z", "--full-name", "--others", "--exclude-standard", "--"}, pathspecs)...)
	for _, name := range worktree.Split(names, "\x00") {
		path := filepath.Join(g.root, name)
		if slices.ContainsFunc(g.added, func(added string) bool { return worktree.Within(path, added) }) {
			w.replace(path, content{isGone: true})
		}
	}
}

// discardSubmodules follows a command that resets the work tree of each submodule.
func (w *walker) discardSubmodules(g gitCommand) {
	if w.isLost(g, nil) {
		return
	}
	for _, path := range w.site.Status(g.root).Changed {
		if w.disk.isFolder(path) {
			w.replace(path, content{isFolder: true})
		}
	}
}

// clean asks git what it would remove.
func (w *walker) clean(g gitCommand) {
	o := parse(g.args, "-e --exclude")
	if o.has("-n", "--dry-run", "-i", "--interactive") || w.isLost(g, g.args) {
		return
	}
	// The words are put together anew, so that none of them can undo the dry run.
	words := []string{"clean", "--dry-run", "--force"}
	forces := 0
	for i, word := range g.args {
		if pattern, is := strings.CutPrefix(word, "--exclude="); is || i > 0 && isOneOf(g.args[i-1], "-e --exclude") {
			words = append(words, "--exclude="+pattern)
		} else if strings.HasPrefix(word, "-") {
			forces += strings.Count(word, "f")
		}
	}
	for _, flag := range []string{"-d", "-x", "-X"} {
		if o.has(flag) {
			words = append(words, flag)
		}
	}
	if ignores := filepath.Join(g.root, ".gitignore"); w.disk.origin(ignores) != ignores && !o.has("-X") {
		words = append(words, "-x")
	}
	if g.untracks {
		w.discard(g, "", append(o.operands, ".")[:max(len(o.operands), 1)])
	}
	w.doubtListing(g.dir)
	if forces > 1 { // which takes nested repositories too
		words = append(words, "--force")
	}
	listing, err := w.askGit(g, slices.Concat(words, []string{"--"}, o.operands)...)
	if err != nil {
		w.cannotTell()
	}
	for _, line := range worktree.Split(listing, "\n") {
		if name, is := strings.CutPrefix(line, "Would remove "); is {
			w.remove(g.scope, worktree.Unquote(name), true)
		}
	}
}

// worktreeNamed returns the folder of a linked work tree, which git also knows by the end of its path.
func (w *walker) worktreeNamed(g gitCommand, word string) string {
	if g.root == "" || w.disk.has(g.path(word)) {
		return word
	}
	listing, _ := w.askGit(g, "worktree", "list", "--porcelain")
	for _, line := range worktree.Split(listing, "\n") {
		if path, is := strings.CutPrefix(line, "worktree "); is && strings.HasSuffix(path, "/"+word) {
			return path
		}
	}
	return word
}
