package fuzz

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Target is a Go fuzz target.
type Target struct{ Package, Name string }

// Targets lists every fuzz target of the module in dir.
func Targets(ctx context.Context, dir string) ([]Target, error) {
	out, err := goTest(ctx, dir, "-list", "^Fuzz", "./...")
	if err != nil {
		return nil, err
	}
	// Each package prints its names, then a line "ok  <package> <time>".
	var targets []Target
	var names []string
	for line := range strings.Lines(out) {
		switch fields := strings.Fields(line); {
		case len(fields) == 1 && strings.HasPrefix(line, "Fuzz"):
			names = append(names, fields[0])
		case len(fields) > 1 && fields[0] == "ok":
			for _, name := range names {
				targets = append(targets, Target{fields[1], name})
			}
			names = nil
		}
	}
	return targets, nil
}

// Run fuzzes the target for the given time. Go leaves a failing input in the
// package's testdata, where it becomes a test.
func (t Target) Run(ctx context.Context, dir string, budget time.Duration) error {
	_, err := goTest(ctx, dir, "-run", "^$", "-fuzz", "^"+t.Name+"$", "-fuzztime", budget.String(), t.Package)
	return err
}

func goTest(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", append([]string{"test"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go test %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}
