// Package worktree says what a file is worth to its owner: whether git has it, a build makes it again, or it is only
// scratch. It asks git and the disk, and changes neither.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Git runs git in a folder, and returns what it printed. It takes no lock that the user's own git might want.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	quiet := []string{
		"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "color.ui=false",
		"-c", "log.showSignature=false",
	}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if failure, ran := errors.AsType[*exec.ExitError](err); ran {
		said, _, _ := strings.Cut(string(failure.Stderr), "\n")
		err = fmt.Errorf("git %s: %w: %s", args[0], err, said)
	}
	return string(out), err
}

// Split returns the items of a list in which each ends with the separator.
func Split(list, separator string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(list, separator), separator)
}

// Root returns the top of the work tree that holds a path, or "" if there is none.
func Root(path string) string {
	for {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		}
		parent := filepath.Dir(path)
		if parent == path {
			return ""
		}
		path = parent
	}
}

// Within reports whether a path is a folder, or lies in it. Both must be clean.
func Within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return found && folder != "" && (rest == "" || strings.HasPrefix(rest, separator))
}

const separator = string(filepath.Separator)

// Real resolves the links in a path, as far as that exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Real(parent), filepath.Base(path))
}

// Unquote returns a path that git has printed, without the quotes that it puts around an unusual one.
func Unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && strings.HasPrefix(name, `"`) {
		return plain
	}
	return name
}
