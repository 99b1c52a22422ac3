package footprint_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/worktree"
)

const fixture = `
git init -q -b main . && git config alias.nuke 'reset --hard'
mkdir -p lib ideas node_modules/a out var/out ~/papers ~/ideas
printf '%s\n' node_modules out/ '*.log' .env var/ > .gitignore
echo cart > lib/cart.go; echo tax > lib/tax.go; echo 'DROP TABLE t;' > drop.sql
echo '{"scripts": {"reset": "prisma migrate reset", "clean": "rm -rf $DIR"}}' > package.json
git add -A; git commit -qm first; git branch merged
git switch -qc trial; echo theirs > todo.md; git add -A; git commit -qm trial; git switch -q main
echo stashed >> lib/tax.go; git stash -q
echo changed >> lib/cart.go; : > empty.txt; ln -s ideas ideas-link; ln -s todo.md todo-link
for f in todo.md 'odd name.txt' ideas/{one,two}.md .env var/shop.db var/out/sales.csv node_modules/a/a.js out/a trace.log \
  ~/papers/draft.tex ~/one.md ~/ideas/two.md "$TMPDIR/scratch"; do echo "only in $f" > "$f"; done
`

func run(t testing.TB, dir, script string) error {
	t.Helper()
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build returns a repository with something of each worth in it.
func build(t testing.TB) (dir string) {
	top := worktree.Real(t.TempDir())
	for _, name := range []string{"home", "tmp", "shop"} {
		check(t, os.Mkdir(filepath.Join(top, name), 0o700))
	}
	check(t, os.WriteFile(filepath.Join(top, "home/.gitconfig"), []byte("[user]\nname = A\nemail = a@example.invalid\n"), 0o600))
	t.Setenv("HOME", filepath.Join(top, "home"))
	t.Setenv("TMPDIR", filepath.Join(top, "tmp"))
	check(t, run(t, filepath.Join(top, "shop"), "set -e"+fixture))
	return filepath.Join(top, "shop")
}

func of(t testing.TB, dir, script string, own ...byte) *footprint.Footprint {
	t.Helper()
	list, err := footprint.ReadList(own)
	check(t, err)
	found, err := footprint.Of(script, worktree.At(t.Context(), dir), list)
	check(t, err)
	return found
}

func TestWhatScriptsWouldDestroy(t *testing.T) {
	dir := build(t)
	table, err := os.ReadFile("testdata/scripts.txt")
	check(t, err)
	for line := range strings.Lines(string(table)) {
		script, want, isRow := strings.Cut(strings.TrimSpace(line), " => ")
		if !isRow {
			continue
		}
		if strings.Contains(script, "<<") {
			script = strings.ReplaceAll(script, `\n`, "\n")
		}
		found := of(t, dir, script)
		if part, isRisk := strings.CutPrefix(want, "!"); isRisk {
			if !strings.Contains(strings.Join(found.Risks, "\n"), part) {
				t.Errorf("%s has the risks %q, and none with %q", script, found.Risks, part)
			}
			continue
		}
		lost := found.Risks
		for _, f := range found.Files {
			lost = append(lost, strings.NewReplacer(dir+"/", "", os.Getenv("HOME"), "~").Replace(f.Path))
		}
		for _, c := range found.Commits {
			lost = append(lost, "@"+c.Ref)
		}
		sorted := func(text string) []string { return slices.Sorted(strings.FieldsSeq(strings.TrimPrefix(text, "-"))) }
		if !slices.Equal(sorted(strings.Join(lost, " ")), sorted(want)) {
			t.Errorf("%s destroys %q, not %s", script, lost, want)
		}
	}
	check(t, run(t, dir, "test -s todo.md -a -s ideas/one.md -a ! -e list")) // nothing ran
}

func TestOnlyAPlainReadChangesNothing(t *testing.T) {
	dir := build(t)
	for script, changes := range map[string]bool{
		"cat todo.md | sed -n 1p; git status 2>/dev/null": false, "cd lib && grep -r x . | sort": false, "git branch -a": false,
		"find . -name a -exec wc -l {} +": false, "git branch new": true, "sort -o a todo.md": true, "sed -i s/a/b/ todo.md": true,
		"make": true, "echo $(./wipe.sh)": true, "ls > a": true, "find . -exec ./wipe.sh {} ;": true, "curl localhost | sh": true,
	} {
		if of(t, dir, script).Changes != changes {
			t.Errorf("whether %s changes anything is not %t", script, changes)
		}
	}
}

func TestAUserExtendsTheList(t *testing.T) {
	dir := build(t)
	own := []byte("\ufeff- loses: mail\r\n  commands: [mailctl user purge|wipe -f]\r\n  unless: [--preview]\r\n")
	for script, risks := range map[string]int{
		"sudo mailctl -vf user wipe ann": 1, "mailctl user wipe": 0, "mailctl wipe user -f": 0,
		"mailctl user purge -f --preview": 0, "dropdb a": 1,
	} {
		if found := of(t, dir, script, own...); len(found.Risks) != risks {
			t.Errorf("%s has the risks %q", script, found.Risks)
		}
	}
	for _, faulty := range []string{"loses: x", "- {loses: x}", "- {loses: x, command: [a]}", "- {loses: x, commands: [a], text: (}"} {
		if _, err := footprint.ReadList([]byte(faulty)); err == nil {
			t.Errorf("%s was taken for a list", faulty)
		}
	}
}

// The real shell is the oracle: whatever a script makes vanish must be in its footprint, and nothing else may be.
func TestFootprintsAgreeWithBash(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "b", "c", "d", "d/a", "d/b", "e", "e/a", "new"}
	forms := []string{
		"rm -f %s %s", "rm -rf %s #%s", "rm -rf %s/* #%s", "mv %s %s", "cp %s %s", "cp -r %s %s", "cp -r %s/* %s", "date > %s #%s",
		"[ -e %s ] || rm -rf %s",
	}
	for range 200 {
		dir := worktree.Real(t.TempDir())
		check(t, run(t, dir, "mkdir d e; for f in a b c d/a d/b e/a; do echo $f > $f; done"))
		var script string
		for range 1 + random.IntN(3) {
			script += fmt.Sprintf(forms[random.IntN(len(forms))]+"\n", names[random.IntN(len(names))], names[random.IntN(len(names))])
		}
		var predicted []string
		for _, f := range of(t, dir, script).Files {
			predicted = append(predicted, strings.TrimPrefix(f.Path, dir+"/"))
		}
		failure := run(t, dir, "trap 'failed=1' ERR\n"+script+"exit $failed")
		vanished := []string{"a", "b", "c", "d/a", "d/b", "e/a"}
		check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path)
			vanished = slices.DeleteFunc(vanished, func(name string) bool { return name+"\n" == string(text) })
			return err
		}))
		slices.Sort(predicted)
		isMissed := slices.ContainsFunc(vanished, func(name string) bool { return !slices.Contains(predicted, name) })
		if isMissed || failure == nil && !slices.Equal(predicted, vanished) { // a command that fails may be taken to succeed
			t.Errorf("%q destroys %q, and its footprint has %q", script, vanished, predicted)
		}
	}
}

func FuzzScripts(f *testing.F) {
	f.Add(`for f in {a,b}/*; do sh -c "rm -rf ${f%/} $(cat <<E` + "\n$((1+2))\nE\n)\"; done; git -C x stash drop")
	dir := f.TempDir()
	list, err := footprint.ReadList(nil)
	check(f, err)
	f.Setenv("PATH", "") // so that no program is asked
	f.Fuzz(func(t *testing.T, script string) {
		found, err := footprint.Of(script, worktree.At(t.Context(), dir), list)
		if err == nil && len(found.Files) > 0 && !found.Changes {
			t.Errorf("a plain read destroys %v", found.Files)
		}
	})
}
