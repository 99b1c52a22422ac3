package shell_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/shell"
)

func TestCommandsAreFoundHoweverTheyAreWritten(t *testing.T) {
	for _, script := range []string{
		`rm -rf "a b"`, `/bin/rm '-rf' a\ b`, `\rm -r"f" 'a b'`, `cd x && (ls; rm -rf "a b") | cat`, `echo $(rm -rf "a b")`,
		`A=1 sudo -u root env B=2 rm -rf "a b"`, `bash -lc 'rm -rf "a b"'`, `sudo sh -c "rm -rf \"a b\""`, `eval "rm -rf 'a b'"`,
		"if true; then\n  rm \\\n -rf 'a b'\nfi", `find . -exec rm -rf "a b"`, `ls | xargs -n 1 rm -rf "a b"`,
	} {
		all, err := shell.Commands(script)
		if err != nil || !slices.ContainsFunc(all, func(c []string) bool { return slices.Equal(c, []string{"rm", "-rf", "a b"}) }) {
			t.Errorf("%s: %q, %v", script, all, err)
		}
	}
	for script, want := range map[string]string{
		`git commit -m "rm -rf x"`: `[["git" "commit" "-m" "rm -rf x"]]`,
		"cat <<'E'\nrm -rf x\nE":   `[["cat"]]`,
		`ls "$HOME/a" # rm -rf x`:  `[["ls" "$HOME/a"]]`,
		`A=1`:                      `[]`,
	} {
		if all, err := shell.Commands(script); err != nil || fmt.Sprintf("%q", all) != want {
			t.Errorf("%s: %q, %v", script, all, err)
		}
	}
}

func TestAScriptThatCannotBeReadIsAnError(t *testing.T) {
	for _, script := range []string{
		`echo "open`, `sh -c 'echo "open'`, strings.Repeat("eval ", 20) + "ls",
		strings.Repeat("(", 100_000), strings.Repeat("a", shell.MaxScript+1),
	} {
		if _, err := shell.Commands(script); err == nil {
			t.Errorf("%.40s was read", script)
		}
	}
}

func TestOnlyAFileThatIsPrintedIsShown(t *testing.T) {
	for script, want := range map[string]string{
		`cat a "b c"`:                           "/w/a,/w/b c",
		`sed -n '1,200p' a; head -n 5 /b`:       "/w/a,/b",
		`nl -ba a | sed -n '10,$p' 2>/dev/null`: "/w/a",
		`cd src && tail -20 ../a && cat b`:      "/w/a,/w/src/b",
		`cat a > b`:                             "",
		`cat a | wc -l`:                         "",
		`cat a || cat b`:                        "",
		`echo $(cat a)`:                         "",
		`sed -i s/x/y/ a`:                       "",
		`sed -n 1p -i a`:                        "",
		`cat *.go $F ~/a`:                       "",
		`cat a; cd "$D"; cat b`:                 "/w/a",
		`grep x a`:                              "",
		`cat a &`:                               "",
	} {
		if got := strings.Join(shell.Shown(script, "/w"), ","); got != want {
			t.Errorf("%s shows %q, not %q", script, got, want)
		}
	}
}

func TestAPathOfWindowsHasOneSpelling(t *testing.T) {
	for _, got := range []string{shell.Path(`C:\w`, `src\a`), shell.Path(`D:\`, `C:\w\src\a`), shell.Path(`C:/w/x`, `../src/a`)} {
		if got != "C:/w/src/a" {
			t.Error(got)
		}
	}
}

func FuzzScripts(f *testing.F) {
	f.Add(`cd a && sudo sh -c "cat $(x) 'b'" | sed -n 1p`)
	f.Fuzz(func(t *testing.T, script string) {
		all, _ := shell.Commands(script)
		if slices.ContainsFunc(all, func(words []string) bool { return len(words) == 0 }) {
			t.Errorf("a command without a program: %q", all)
		}
		for _, file := range shell.Shown(script, "/w") {
			if file != shell.Path("/other", file) && !strings.Contains(file, ":") {
				t.Errorf("%q is not absolute", file)
			}
		}
	})
}
