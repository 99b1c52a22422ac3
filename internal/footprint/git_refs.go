package footprint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// gitRefs follows what a subcommand does to branches, tags and the stash.
func (w *walker) gitRefs(g gitCommand) {
	o := parse(g.args, map[string]string{"checkout": "-b -B", "worktree": "-b -B", "switch": "-c -C --create --force-create"}[g.name])
	switch g.name {
	case "branch":
		w.branch(g, o)
	case "tag":
		if o.has("-d", "--delete") {
			w.dropAll(g, "refs/tags/", o.operands)
		} else {
			g.keepers = append(g.keepers, cmp.Or(o.operand(1), "HEAD"))
		}
	case "update-ref":
		if o.has("-d") {
			w.drop(g, o.operand(0), "")
		} else {
			w.drop(g, o.operand(0), o.operand(1))
		}
	case "reset":
		if o.has("--hard", "--keep", "--merge") && o.operand(0) != "" && !w.isLost(g, o.operands) {
			w.drop(g, w.currentBranch(g), o.operand(0))
		}
	case "checkout", "switch":
		w.switchBranch(g, o)
	case "worktree":
		if name := o.value("-B"); name != "" {
			w.drop(g, "refs/heads/"+name, cmp.Or(o.operand(2), "HEAD"))
		}
	case "fetch":
		w.fetch(g, o)
	case "merge":
		if !o.has("--squash") {
			g.keepers = append(g.keepers, o.operands...)
		}
	case "push":
		g.keepers = append(g.keepers, cmp.Or(o.operand(1), "HEAD"))
	case "stash":
		w.stash(g)
	}
}

func (w *walker) branch(g gitCommand, o options) {
	forced := o.has("-f", "--force")
	switch {
	case o.has("-r", "--remotes"):
	case o.has("-D") || forced && o.has("-d", "--delete"):
		w.dropAll(g, "refs/heads/", o.operands)
	case len(o.operands) == 0 || o.has("-d", "--delete"):
	case o.has("-M", "-C") || forced && o.has("-m", "-c", "--move", "--copy"):
		from := "HEAD"
		if len(o.operands) > 1 {
			from = o.operand(0)
		}
		w.drop(g, "refs/heads/"+o.operands[len(o.operands)-1], from)
	case forced:
		w.drop(g, "refs/heads/"+o.operand(0), cmp.Or(o.operand(1), "HEAD"))
	default:
		g.keepers = append(g.keepers, cmp.Or(o.operand(1), "HEAD"))
	}
}

// fetch follows a refspec that forces a branch to another commit. Only one from this repository is known beforehand.
func (w *walker) fetch(g gitCommand, o options) {
	for _, refspec := range o.after(1) {
		from, to, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		if o.operand(0) != "." {
			from = ""
		}
		if to != "" && (strings.HasPrefix(refspec, "+") || o.has("-f", "--force")) {
			w.drop(g, "refs/heads/"+strings.TrimPrefix(to, "refs/heads/"), from)
		}
	}
}

func (w *walker) switchBranch(g gitCommand, o options) {
	start := cmp.Or(o.operand(0), "HEAD")
	if name := o.value("-B", "-C", "--force-create"); name != "" {
		w.drop(g, "refs/heads/"+name, start)
		g.branch = name
	} else if name := o.value("-b", "-c", "--create"); name != "" {
		g.branch = name
	} else if len(o.operands) == 1 && o.dashes < 0 && !w.disk.has(g.path(start)) {
		g.branch = start
	}
}

// currentBranch returns the full name of the branch that is checked out by then, or HEAD if there is none.
func (w *walker) currentBranch(g gitCommand) string {
	if g.branch != "" {
		return "refs/heads/" + g.branch
	}
	name, _ := w.askGit(g, "symbolic-ref", "--quiet", "HEAD")
	return cmp.Or(strings.TrimSpace(name), "HEAD")
}

func (w *walker) dropAll(g gitCommand, folder string, names []string) {
	for _, name := range names { // so that two of them do not count as keeping each other
		g.dropped = append(g.dropped, folder+name)
	}
	for _, name := range names {
		w.drop(g, folder+name, "")
	}
}

// mostCommits is how many of a ref's commits are listed. That is far more than an agent is asked to read.
const mostCommits = 200

// drop follows the deletion of a ref, or its move to another commit.
func (w *walker) drop(g gitCommand, ref, to string) {
	if w.isLost(g, []string{ref, to}) {
		return
	}
	tip := w.commitOf(g, ref)
	if tip == "" || to != "" && w.commitOf(g, to) == "" && !w.ranOpaque { // git will refuse
		return
	}
	g.dropped = append(g.dropped, ref)
	words := []string{"rev-list", "--no-merges", "--max-count=" + strconv.Itoa(mostCommits), tip, "--not"}
	for _, name := range append([]string{to}, g.keepers...) {
		if commit := w.commitOf(g, name); name != "" && commit != "" {
			words = append(words, commit)
		}
	}
	for _, name := range g.dropped {
		words = append(words, "--exclude="+name)
	}
	listing, err := w.askGit(g, append(words, "--exclude=refs/stash", "--glob=refs/*", "--")...)
	if err != nil {
		w.cannotTell()
	}
	for _, id := range worktree.Split(listing, "\n") {
		w.loseCommit(Commit{Root: g.root, ID: id, Ref: strings.TrimPrefix(ref, "refs/heads/")})
	}
}

func (w *walker) loseCommit(c Commit) {
	if !slices.ContainsFunc(w.Commits, func(other Commit) bool { return other.ID == c.ID }) {
		w.Commits = append(w.Commits, c)
	}
}

// stashName returns the full name of an entry, which may be given as a number or not at all.
func stashName(word string) string {
	if _, err := strconv.Atoi(cmp.Or(word, "0")); err == nil {
		return "stash@{" + cmp.Or(word, "0") + "}"
	}
	return word
}

func (w *walker) stash(g gitCommand) {
	o := parse(g.args, "-m --message")
	switch verb := o.operand(0); {
	case verb == "drop" || verb == "clear":
		w.dropStashes(g, o)
	case verb == "pop" && len(g.stashed) > 0:
		g.stashed = g.stashed[:len(g.stashed)-1]
	case verb == "pop":
		g.stashesGone++
	case verb == "apply" && len(g.stashed) > 0: // the changes are back, so the entry is only a copy
		g.stashed[len(g.stashed)-1] = savedNothing
	case verb != "save" && (len(o.operands) > 1 || verb != "" && verb != "push"), o.has("-p", "--patch", "-S", "--staged"):
	case o.has("-a", "--all"):
		g.stashed = append(g.stashed, savedIgnored)
	case o.has("-u", "--include-untracked"):
		g.stashed = append(g.stashed, savedUntracked)
	default:
		g.stashed = append(g.stashed, savedTracked)
	}
}

func (w *walker) dropStashes(g gitCommand, o options) {
	if w.isLost(g, o.operands) {
		return
	}
	clears, name := o.operand(0) == "clear", stashName(o.operand(1))
	if own := g.stashed; len(own) > 0 && (clears || name == "stash@{0}") {
		g.stashed = own[:len(own)-1]
		w.loseStashed(g, own[len(own)-1])
		if !clears {
			return
		}
	}
	refs, err := worktree.ReadRefs(w.site.Context(), g.dir)
	if err != nil {
		w.cannotTell()
	}
	for i, entry := range refs.Stashes {
		if clears || name == stashName(strconv.Itoa(i-g.stashesGone+len(g.stashed))) {
			w.loseCommit(Commit{Root: g.root, ID: entry.Commit, Ref: stashName(strconv.Itoa(i)), IsStash: true})
		}
	}
	g.stashesGone++
}

// loseStashed follows the drop of an entry that the script itself has made of the work tree.
func (w *walker) loseStashed(g gitCommand, saved saving) {
	if saved >= savedTracked {
		w.discard(g, "", everything)
	}
	if saved >= savedUntracked {
		for _, path := range w.site.Status(g.root).Untracked {
			w.replace(path, content{isGone: true})
		}
	}
}
