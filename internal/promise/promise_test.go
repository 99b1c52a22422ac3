package promise_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "add what is new to flags.txt")

const module = "github.com/interlock-gate/interlock"

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).Output()
	if err != nil {
		t.Fatal(name, args, err)
	}
	return string(out)
}

var flagName = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)

// commands lists each command with its own flags, as help and completion give them.
func commands(t *testing.T, binary string, words ...string) (lines []string) {
	help, _, _ := strings.Cut(output(t, binary, append(slices.Clone(words), "--help")...), "Global Flags:")
	for _, found := range flagName.FindAllStringSubmatch(help, -1) {
		lines = append(lines, strings.Join(slices.Concat([]string{"interlock"}, words, found[1:]), " "))
	}
	for line := range strings.Lines(output(t, binary, slices.Concat([]string{"__complete"}, words, []string{""})...)) {
		if word, _, described := strings.Cut(line, "\t"); described && word != "help" && word != "completion" && word[0] != '-' {
			lines = append(lines, commands(t, binary, append(slices.Clone(words), word)...)...)
		}
	}
	return lines
}

func TestEveryCommandAndFlagIsStillThere(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "interlock.exe")
	output(t, "go", "build", "-o", binary, module+"/cmd/interlock")
	holdTo(t, "flags.txt", commands(t, binary))
}

// holdTo checks that all that a file lists is present, and that nothing else is.
func holdTo(t *testing.T, file string, present []string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("gone or changed, which breaks programs that use it: %s", line)
		}
	}
	for _, line := range present {
		if !slices.Contains(promised, line) {
			promised = append(promised, line)
			if !*add {
				t.Errorf("new; unexport it, or promise it with `go test ./internal/promise -add`: %s", line)
			}
		}
	}
	if *add {
		slices.Sort(promised)
		if err := os.WriteFile(file, []byte(strings.Join(promised, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
