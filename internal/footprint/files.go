package footprint

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// outputOptions lists, for programs that write one file, the options that name it.
var outputOptions = map[string]string{
	"sort": "-o --output", "curl": "-o --output", "wget": "-O --output-document", "shuf": "-o --output", "iconv": "-o --output",
	"openssl": "-out -keyout", "pg_dump": "-f --file", "pandoc": "-o --output", "gpg": "-o --output", "base64": "-o",
	"gcc": "-o", "cc": "-o", "g++": "-o", "clang": "-o",
}

// fileCommand follows the programs that delete, move, copy and overwrite files.
func (w *walker) fileCommand(c command) (r result, known bool) {
	o := parse(c.args, "")
	if o.has("--help", "--version") {
		return r, false
	}
	switch c.name {
	case "rm", "unlink", "srm":
		w.removeAll(c, o.operands, o.has("-r", "-R", "--recursive"))
	case "rimraf", "del-cli":
		w.removeAll(c, w.matching(c, o.operands), true)
	case "shred":
		w.overwriteAll(c, parse(c.args, "-n -s --iterations --size").operands)
	case "truncate":
		w.truncate(c)
	case "tee", "sponge":
		w.tee(c, o)
		r.output = c.input
	case "dd":
		w.dd(c)
	case "cp", "mv", "install", "ln", "scp":
		w.copy(c)
	case "rsync":
		w.rsync(c)
	case "mkdir":
		w.makeFolders(c)
	case "mktemp":
		r.output = w.makeTemporary(c)
	case "tar":
		w.tar(c)
	case "sed":
		w.editInPlace(c)
	case "gzip", "bzip2", "xz":
		w.compress(c, o)
	case "sqlite3":
		w.sqlite(c)
	case "touch", "chmod", "rmdir", "trash", "gunzip":
		w.touchAll(c, o.operands)
	default:
		return w.namedOutput(c)
	}
	w.Changes = true
	return r, true
}

func (w *walker) namedOutput(c command) (r result, known bool) {
	if o := parse(c.args, "-H -d -X -u -A -o"); c.name == "curl" && o.has("-O", "--remote-name") {
		for _, address := range o.operands {
			w.overwrite(c.scope, filepath.Base(address))
		}
	}
	names := outputOptions[c.name]
	if file := parse(c.args, names).value(strings.Fields(names)...); file != "" && file != "-" {
		w.overwrite(c.scope, file)
	}
	return r, false
}

func (w *walker) removeAll(c command, words []string, whole bool) {
	for _, word := range words {
		w.remove(c.scope, word, whole)
	}
}

func (w *walker) overwriteAll(c command, words []string) {
	for _, word := range words {
		w.overwrite(c.scope, word)
	}
}

func (w *walker) touchAll(c command, words []string) {
	for _, word := range words {
		w.touch(c.scope, word)
	}
}

// matching expands patterns that were quoted, for a program that does so itself.
func (w *walker) matching(c command, patterns []string) (all []string) {
	for _, pattern := range patterns {
		all = append(all, w.glob(c.scope, pattern)...)
	}
	return all
}

func (w *walker) truncate(c command) {
	o := parse(c.args, "-s -r --size --reference")
	if size := o.value("-s", "--size"); strings.HasPrefix(size, "+") || strings.HasPrefix(size, ">") {
		w.touchAll(c, o.operands)
	} else {
		w.overwriteAll(c, o.operands)
	}
}

func (w *walker) tee(c command, o options) {
	if o.has("-a", "--append") {
		w.touchAll(c, o.operands)
	} else {
		w.overwriteAll(c, o.operands)
	}
}

func (w *walker) dd(c command) {
	for _, word := range c.args {
		if file, isOutput := strings.CutPrefix(word, "of="); isOutput && slices.Contains(c.args, "oflag=append") {
			w.touch(c.scope, file)
		} else if isOutput {
			w.overwrite(c.scope, file)
		}
	}
}

// editInPlace takes sed -i for an edit, unless it deletes every line.
func (w *walker) editInPlace(c command) {
	o := parse(slices.DeleteFunc(slices.Clone(c.args), func(word string) bool { return word == "" }), "-e -f --expression --file")
	script, files := o.value("-e", "--expression", "-f", "--file"), o.operands
	if script == "" {
		script, files = o.operand(0), o.after(1)
	}
	if isOneOf(script, "d 1,$d /.*/d /^/d s/.*//") && o.has("-i", "--in-place") {
		w.overwriteAll(c, files)
	} else {
		w.touchAll(c, files)
	}
}

// compress takes compressing a file for moving it.
func (w *walker) compress(c command, o options) {
	if o.has("-c", "-k", "-d", "-t", "-l", "--stdout", "--keep", "--decompress") || c.isRemote {
		w.opaque()
		return
	}
	suffix := map[string]string{"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}[c.name]
	for _, word := range o.operands {
		if path := c.path(word); isKnown(path) && (o.has("-f", "--force") || !w.disk.has(path+suffix)) {
			w.move(transfer{path, path + suffix})
		}
	}
}

// sqlite takes a statement that the list knows for an overwrite of the database's file, which may be free.
func (w *walker) sqlite(c command) {
	file := parse(c.args, "-cmd -init -separator").operand(0)
	if c.isRemote || w.listing(c) == nil {
		w.touch(c.scope, file)
	} else if file != ":memory:" {
		w.overwrite(c.scope, file)
	}
}

func (w *walker) makeFolders(c command) {
	for _, word := range parse(c.args, "-m --mode").operands {
		if path := c.path(word); !c.isRemote && isKnown(path) && !w.disk.has(path) {
			w.name(path)
			for ; !w.disk.has(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
				w.disk[path] = content{isFolder: true}
			}
		}
	}
}

func (w *walker) makeTemporary(c command) (output string) {
	path := filepath.Join(worktree.Real(os.TempDir()), fresh+strconv.Itoa(w.steps))
	w.disk[path] = content{isFolder: parse(c.args, "").has("-d", "--directory")}
	return path + "\n"
}

// tar follows the making of an archive, which replaces one of that name. What it unpacks is left to the before-image.
func (w *walker) tar(c command) {
	args := slices.Clone(c.args)
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args[0] = "-" + args[0]
	}
	o := parse(args, "-f -C --file --directory --exclude")
	if archive := o.value("-f", "--file"); o.has("-c", "--create") && archive != "" && archive != "-" {
		w.overwrite(c.scope, archive)
	} else {
		w.opaque()
	}
}
