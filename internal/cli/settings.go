package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/worktree"
)

// settingsFile is another program's file, in which `hook install` and `wrap` put a command of Interlock's.
type settingsFile struct {
	file  string
	print bool
}

// change edits the file. A link stays a link, and the file keeps its permissions.
func (s *settingsFile) change(cmd *cobra.Command, edit func([]byte) ([]byte, error)) (changed bool, err error) {
	before, err := os.ReadFile(s.file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	after, err := edit(before)
	switch {
	case err != nil:
		return false, fmt.Errorf("%s was left as it is: %w", s.file, err)
	case s.print:
		_, err = cmd.OutOrStdout().Write(after)
		return false, err
	case bytes.Equal(before, after):
		return false, nil
	}
	path := s.file
	if before != nil {
		path, err = filepath.EvalSymlinks(path)
	} else {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return false, err
	}
	return true, atomic.WriteFile(path, bytes.NewReader(after))
}

// ownPath returns the program's name on the path, if that leads to it. A package manager's upgrade keeps that name,
// and not the file behind it.
func ownPath() (string, error) {
	self, err := os.Executable()
	if named, missing := exec.LookPath(filepath.Base(os.Args[0])); missing == nil && worktree.Real(named) == worktree.Real(self) {
		return filepath.Abs(named)
	}
	return self, err
}

// A setting is a flag of a command that another program will run. A path is made absolute.
type setting struct {
	flag, value string
	isPath      bool
}

// commandLine returns a command of Interlock's for another program to run. It spells out the ledger's place, since that
// program may not pass its environment on.
func (a *app) commandLine(command []string, own ...setting) ([]string, error) {
	if hasPassword(a.postgres) {
		return nil, errors.New("--ledger goes in another program's settings, so give a URL with no password, and put that in ~/.pgpass")
	}
	self, err := ownPath()
	words := append([]string{self}, command...)
	for _, s := range append([]setting{{"--state", a.state, true}, {"--ledger", a.postgres, false}, {"--as", a.as, false}}, own...) {
		if s.value != "" && s.isPath && err == nil {
			s.value, err = filepath.Abs(s.value)
		}
		if s.value != "" {
			words = append(words, s.flag, s.value)
		}
	}
	return words, err
}

func hasPassword(address string) bool {
	u, err := url.Parse(address)
	return err != nil || u.Query().Has("password") || strings.Contains(u.User.String(), ":")
}

// takeOut applies an edit that removes something, and says whether it did. Each message has a %s for the file.
func (s *settingsFile) takeOut(cmd *cobra.Command, edit func([]byte) ([]byte, error), done, absent string) error {
	changed, err := s.change(cmd, edit)
	if err != nil || s.print {
		return err
	}
	message := absent
	if changed {
		message = done
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), message, oneLine(s.file))
	return err
}
