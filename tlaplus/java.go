package tlaplus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func java(ctx context.Context) (string, host, error) {
	version, err := exec.CommandContext(ctx, "java", "--version").Output()
	if err != nil {
		return "", nil, fmt.Errorf("no local Java: %w", err)
	}
	name, _, _ := strings.Cut(string(version), "\n")
	return "local Java (" + strings.TrimSpace(name) + ")", runJava, nil
}

// runJava runs the local Java on the files, in a folder of their own. TLC's exit status is no error, since its
// verdict is in its output.
func runJava(ctx context.Context, files map[string][]byte, args []string, out io.Writer) error {
	dir, err := os.MkdirTemp("", "tlc")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Mkdir(filepath.Join(dir, "tmp"), 0o700); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, "java", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, out, out
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return nil
	}
	return err
}
