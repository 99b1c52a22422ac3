package footprint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// repository is what the script's own git commands have done to one repository so far.
type repository struct {
	// stagedAll says that every file was added. saved is what a commit or a stash then holds.
	stagedAll bool
	saved     saving
	// added lists the files and folders that it has added, and untracks says that it has taken some out of the index.
	added    []string
	untracks bool
	// stashed has what each stash that the script has made holds, the newest last.
	stashed []saving
	// branch is the one that the script has switched to.
	branch string
	// keepers name commits that the script has put on a branch or pushed, and dropped the refs that it has taken away.
	keepers, dropped []string
	// stashesGone is how many of the earlier stash entries it has taken off the top.
	stashesGone int
}

// saving is how much of the work tree is saved.
type saving int

const (
	savedNothing saving = iota
	savedTracked
	savedUntracked
	savedIgnored
)

func (w *walker) repository(root string) *repository {
	if w.repositories[root] == nil {
		w.repositories[root] = new(repository)
	}
	return w.repositories[root]
}

func (r *repository) hasSaved(status *worktree.Status, path string) bool {
	switch saved := slices.Max(append([]saving{r.saved}, r.stashed...)); {
	case saved == savedNothing:
		return false
	case status.IsIgnored(path):
		return saved == savedIgnored
	default:
		return saved > savedTracked || slices.Contains(status.Changed, path)
	}
}

// A gitCommand is one subcommand of git, in a work tree.
type gitCommand struct {
	command
	*repository
	// root is "" if the folder is in no work tree, or is unknown.
	root string
}

const (
	// gitListers are asked for their output where a path depends on it.
	gitListers = "ls-files ls-tree rev-parse for-each-ref show-ref merge-base"
	gitLookers = `status log show diff grep blame shortlog describe cat-file rev-list name-rev diff-tree diff-index range-diff cherry
		check-ignore count-objects ls-remote whatchanged help version`
	// gitVerbs are its other common subcommands. Any that is not here may be an alias.
	gitVerbs = `add am apply bisect branch checkout checkout-index cherry-pick clean clone commit config fetch gc init merge mv pull push
		read-tree rebase reflog remote reset restore revert rm stash submodule switch tag update-ref worktree`
)

func (w *walker) git(c command) result {
	c.scope = c.nested()
	global := parseLeading(c.args, "-C -c --git-dir --work-tree --namespace")
	for i, word := range c.args[:len(c.args)-len(global.operands)] {
		if word == "-C" && i+1 < len(c.args) {
			c.dir = c.folder(c.args[i+1])
		}
	}
	if tree := global.value("--work-tree"); tree != "" {
		c.dir = c.folder(tree)
	}
	c.name, c.args = global.operand(0), global.after(1)
	g := gitCommand{command: c}
	if isKnown(c.dir) && !c.isRemote && w.disk.origin(c.dir) == c.dir && w.disk.has(c.dir) {
		g.root = worktree.Root(c.dir)
	}
	g.repository = w.repository(g.root)
	if r, reads := w.gitReader(g); reads {
		return r
	}
	if !isOneOf(g.name, gitVerbs) && g.root != "" {
		return w.gitAlias(g)
	}
	if !w.site.Temporary(c.dir) && !c.isRemote {
		w.gitFiles(g)
		w.gitRefs(g)
	}
	return w.opaque()
}

// gitReader follows the subcommands that change nothing.
func (w *walker) gitReader(g gitCommand) (r result, reads bool) {
	o := parse(g.args, "--format --sort --contains --merged --no-merged --points-at")
	lists := len(o.operands) == 0 && !o.has("-u", "--unset-upstream", "--set-upstream-to") || o.has("--list", "-l")
	switch {
	case o.has("--output"), g.name == "archive" && o.has("-o"):
		w.overwrite(g.scope, parse(g.args, "--output -o").value("--output", "-o"))
	case isOneOf(g.name, gitListers), isOneOf(g.name, "branch tag") && lists,
		g.name == "diff" && o.has("--name-only"), g.name == "stash" && o.operand(0) == "list":
		if g.isCaptured {
			return result{output: w.ask(g.command, "git", slices.Concat([]string{"--no-optional-locks", g.name}, g.args)...)}, true
		}
	case g.name == "stash" && o.operand(0) == "show":
		w.showsDiff(g, []string{stashName(o.operand(1))})
	case g.name == "diff":
		w.showsDiff(g, o.operands)
	case g.name == "show" || g.name == "log":
		w.showsDiff(g, append(o.operands, "HEAD"))
	case isOneOf(g.name, gitLookers), g.name == "", isOneOf(g.name, "remote reflog") && lists:
	case g.name == "worktree" && o.operand(0) == "list":
	default:
		return r, false
	}
	return opaque, true
}

func (w *walker) showsDiff(g gitCommand, words []string) {
	const most = 8
	if g.root == "" || len(w.Diffs) == most {
		return
	}
	d := Diff{Dir: g.dir}
	for _, word := range words[:min(len(words), 2*most)] {
		ends := strings.Split(strings.ReplaceAll(word, "...", ".."), "..")
		d.Revisions = appendNew(d.Revisions, cmp.Or(ends[len(ends)-1], "HEAD"))
	}
	w.Diffs = append(w.Diffs, d)
}

func (w *walker) gitAlias(g gitCommand) result {
	meaning, _ := w.askGit(g, "config", "--get", "alias."+g.name)
	script, isScript := strings.CutPrefix(strings.TrimSpace(meaning), "!")
	if isScript {
		g.dir = g.root
	} else if script != "" {
		script = "git " + script
	} else {
		return w.opaque()
	}
	return w.inline(g.scope, script+" "+quoted(g.args), g.input)
}

func (w *walker) askGit(g gitCommand, args ...string) (string, error) {
	return worktree.Git(w.site.Context(), g.dir, args...)
}

func (w *walker) commitOf(g gitCommand, name string) string {
	if g.root == "" || !isKnown(name) {
		return ""
	}
	return worktree.Commit(w.site.Context(), g.dir, name)
}
