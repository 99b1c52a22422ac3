// Package footprint works out what a shell script would destroy, without running it.
//
// It follows the script as a shell would, with the variables, the folders and the files that it meets. Where a value
// comes from a program, it asks the few that only read, such as find and git ls-files. Any other value is unknown, and so
// is a path that holds one. It does not look into other programs or scripts: before-images are for those.
//
// Start at Of. walk.go follows statements, and commands.go hands each command to the file for its kind.
package footprint

import (
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// Footprint is what a script would do. Its paths are absolute, with their links resolved.
type Footprint struct {
	// Commands has the words of each command, those that wrappers start too.
	Commands [][]string
	// Changes says that the script is more than a plain read.
	Changes bool
	// Viewed lists the files that it may print, and Diffs the patches.
	Viewed []string
	Diffs  []Diff
	// Named lists the files and folders that it plainly writes, moves or deletes, whatever they hold.
	Named []string
	// Moved lists those that it only puts elsewhere.
	Moved []string

	// Files and Commits are what it would destroy, and what exists nowhere else.
	Files   []File
	Commits []Commit
	// Risks say, for a person, what it may destroy that no read can show and no copy can restore.
	Risks []string
}

// File is a file that would be lost.
type File struct {
	Path string
	// Command is the one that would destroy it, as it was typed.
	Command string
	// Folder is the one with which it would go, if the script deletes a whole folder.
	Folder string
	// Tracked says that git has an earlier version, so that a diff shows all that would be lost.
	Tracked bool
}

// Commit is a commit that would be left on no branch.
type Commit struct {
	Root, ID string
	// Ref is the branch or the stash entry that holds it now.
	Ref     string
	IsStash bool
}

// Diff is a git command that prints a patch.
type Diff struct {
	Dir string `json:"dir"`
	// Revisions are the words that may name the commits which it shows.
	Revisions []string `json:"revisions,omitempty"`
}

// Of returns the footprint of a script that starts in the site's folder. It fails only on bad syntax.
func Of(script string, site *worktree.Site, list List) (*Footprint, error) {
	if _, err := shell.Parse(script); err != nil {
		return nil, err
	}
	w := newWalker(site, list)
	w.whole(script)
	if w.wantsOutput { // few scripts are worth the programs that this runs
		w = newWalker(site, list)
		w.asks = true
		w.whole(script)
	}
	return &w.Footprint, nil
}

// whole follows a script to its end, and then the scripts of its traps.
func (w *walker) whole(script string) {
	w.script(w.firstScope(), script, "")
	for _, trap := range w.traps {
		w.script(trap.nested(), trap.input, unknown)
	}
	w.Moved = w.disk.moved("/")
}

// walker is a Footprint in the making.
type walker struct {
	Footprint
	site *worktree.Site
	list List
	disk disk
	// repositories has what the script's own git commands have done so far, by root.
	repositories map[string]*repository

	// traps has each script that runs at the end, as a command's input.
	traps []command

	// asks says that programs which only read are run for their output, and wantsOutput that this might have helped.
	asks, wantsOutput bool
	// ranOpaque says that a program has run which may have made any file.
	ranOpaque bool
	// listOnly says that only the risks of the list are wanted.
	listOnly bool
	// source is the command at hand, as it was typed.
	source string
	// These count the work done, each against its limit.
	steps, folders, entries int
	lost                    map[string]bool
}

func newWalker(site *worktree.Site, list List) *walker {
	return &walker{site: site, list: list, disk: disk{}, repositories: map[string]*repository{}, lost: map[string]bool{}}
}

// risk notes something for a person that the script's own words or files show.
func (w *walker) risk(format string, args ...any) {
	if !w.listOnly {
		w.listed(fmt.Sprintf(format, args...))
	}
}

// listed notes a risk, such as the list gives.
func (w *walker) listed(risk string) {
	const most = 20
	if len(w.Risks) < most {
		w.Risks = appendNew(w.Risks, strings.NewReplacer(unknown, "…", fresh, "…").Replace(risk))
	}
}

// cannotTell notes that the command at hand destroys something that cannot be worked out.
func (w *walker) cannotTell() {
	w.wantsOutput = true
	w.risk("`%.200s` deletes or overwrites something that cannot be worked out before it runs", w.source)
}
