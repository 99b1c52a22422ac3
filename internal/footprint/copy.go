package footprint

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// A transfer is one source of cp, mv or their like, with the place where it lands.
type transfer struct{ from, to string }

// transfers pairs each source with its place. A destination that cannot be worked out is weighed here.
func (w *walker) transfers(c command, sources []string, destination string, intoFolder bool) (all []transfer) {
	into := c.path(destination)
	intoFolder = intoFolder || strings.HasSuffix(destination, "/") && len(sources) > 1
	for _, source := range sources {
		to := destination
		if intoFolder || w.disk.isFolder(into) || strings.HasSuffix(destination, "/") && !w.disk.isFolder(c.path(source)) {
			to += "/" + filepath.Base(source)
		}
		for _, path := range w.targets(c.scope, to) {
			all = append(all, transfer{c.path(source), path})
		}
	}
	return all
}

func (w *walker) copy(c command) {
	valued := map[string]string{"install": "-m -o -g --mode --owner --group", "scp": "-P -i -o -F -J -l"}[c.name]
	o := parse(c.args, valued+" -t -S --target-directory --suffix")
	folder, sources := o.value("-t", "--target-directory"), o.operands
	destination := folder
	if folder == "" && len(sources) > 1 {
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
	}
	switch {
	case destination == "" || c.isRemote || c.name == "install" && o.has("-d") || c.name == "scp" && isElsewhere(destination):
		return
	case c.name == "mv" && destination == os.DevNull:
		w.removeAll(c, sources, false)
		return
	case o.has("-n", "--no-clobber", "-i", "--interactive", "-b", "--backup") && c.name != "ln" && c.name != "scp",
		o.value("--update") == "none", c.name == "ln" && !o.has("-f", "--force"):
		w.touchAll(c, append(slices.Clone(sources), destination))
		w.ranOpaque = true
		return
	}
	all := w.transfers(c, sources, destination, folder != "")
	if o.has("-T", "--no-target-directory") && len(all) == 1 {
		all[0].to = c.path(destination)
	}
	for _, t := range all {
		switch {
		case w.exists(filepath.Dir(t.to)) == fails && !o.has("-D", "--parents"):
		case c.name == "mv":
			w.move(t)
		case c.name == "ln", c.name == "cp" && o.has("-s", "--symbolic-link"):
			w.place(transfer{to: t.to})
		case w.disk.isFolder(t.from) && !o.has("-r", "-R", "-a", "--recursive", "--archive"):
		default:
			w.merge(transfer{t.from, worktree.Real(t.to)})
		}
	}
}

// isElsewhere holds for a path on another machine, as in host:folder.
func isElsewhere(word string) bool {
	host, _, hasColon := strings.Cut(word, ":")
	return hasColon && !strings.Contains(host, "/")
}

// place puts a file where another may be. No program here puts one in a folder's place.
func (w *walker) place(t transfer) {
	if t.from != t.to && !w.disk.isFolder(t.to) {
		w.replace(t.to, content{from: w.originOf(t.from), isFolder: w.disk[t.from].isFolder})
	}
}

// originOf is disk.origin for a source that may be unknown.
func (w *walker) originOf(path string) string {
	if !isKnown(path) || path == "" {
		return ""
	}
	return w.disk.origin(path)
}

func (w *walker) move(t transfer) {
	if t.from == t.to || w.disk.isFolder(t.to) || w.exists(t.from) == fails {
		return
	}
	w.place(t)
	for path, c := range w.disk { // what the script has put in a folder moves with it
		if path != t.from && worktree.Within(path, t.from) {
			w.disk[t.to+strings.TrimPrefix(path, t.from)] = c
		}
	}
	if isKnown(t.from) {
		w.replace(t.from, content{isGone: true})
	}
}

// merge copies a file, or a folder's files among those of another.
func (w *walker) merge(t transfer) {
	if !w.disk.isFolder(t.to) {
		if !isSame(w.originOf(t.from), w.disk.origin(t.to)) {
			w.place(t)
		}
		return
	}
	if w.site.Temporary(t.to) || w.site.Rebuilt(t.to) {
		return
	}
	if w.exists(t.from) == either {
		w.cannotTell()
	}
	w.eachFile(t.from, "", func(name string) {
		if to := filepath.Join(t.to, name); w.disk.has(to) {
			w.merge(transfer{filepath.Join(t.from, name), to})
		}
	})
}

// isSame reports whether two small files hold the same bytes.
func isSame(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if cmp.Or(firstErr, secondErr) != nil || !first.Mode().IsRegular() || !second.Mode().IsRegular() ||
		first.Size() != second.Size() || first.Size() > mostText {
		return false
	}
	one, firstErr := os.ReadFile(a)
	other, secondErr := os.ReadFile(b)
	return cmp.Or(firstErr, secondErr) == nil && slices.Equal(one, other)
}

// eachFile visits the files below a folder of the top one, by their names from the top.
func (w *walker) eachFile(top, folder string, visit func(name string)) {
	entries, _ := w.disk.list(filepath.Join(top, folder)) // the program could not read it either
	for _, entry := range entries {
		w.entries++
		switch name := filepath.Join(folder, entry.Name()); {
		case w.entries > mostEntries:
			w.risk("`%.200s` would overwrite more files than can be checked", w.source)
			return
		case entry.IsDir():
			w.eachFile(top, name, visit)
		default:
			visit(name)
		}
	}
}

// rsync follows a copy to this machine. Its list has those to another.
func (w *walker) rsync(c command) {
	o := parse(c.args, "-e -f --exclude --include --filter --rsh --exclude-from --files-from")
	if len(o.operands) < 2 || o.has("-n", "--dry-run", "-b", "--backup", "--list-only") || c.isRemote {
		return
	}
	sources, destination := o.operands[:len(o.operands)-1], o.operands[len(o.operands)-1]
	deletes := slices.ContainsFunc(c.args, func(word string) bool { return strings.HasPrefix(word, "--del") })
	if isElsewhere(destination) {
		if deletes {
			w.risk("`%.200s` would delete files on another machine, where no copy is kept", w.source)
		}
		return
	}
	for _, source := range sources {
		if strings.HasSuffix(source, "/") {
			source += "."
		}
		for _, t := range w.transfers(c, []string{source}, destination, w.disk.isFolder(c.path(source))) {
			if isElsewhere(source) {
				t.from = unknown
			}
			if !o.has("--ignore-existing") {
				w.merge(t)
			}
			if deletes {
				w.deleteExtra(t, c.args)
			}
		}
	}
}

// deleteExtra follows --delete, which spares what is excluded by name.
func (w *walker) deleteExtra(t transfer, args []string) {
	var excluded []string
	for i, word := range args {
		if pattern, is := strings.CutPrefix(word, "--exclude="); is {
			excluded = append(excluded, strings.Trim(pattern, "/"))
		} else if i > 0 && args[i-1] == "--exclude" {
			excluded = append(excluded, strings.Trim(word, "/"))
		}
	}
	if w.site.Temporary(t.to) || w.site.Rebuilt(t.to) {
		return
	}
	w.eachFile(t.to, "", func(name string) {
		isSpared := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return matchesAny(excluded, part) })
		if !isSpared && !w.disk.has(filepath.Join(t.from, name)) {
			w.replace(filepath.Join(t.to, name), content{isGone: true})
		}
	})
}
