package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/interlock-gate/interlock/conformance/internal/world"
)

// An omission takes one safeguard out of the product, by changing one place in its source.
type omission struct{ name, file, right, wrong string }

// The worlds must notice each of these.
var omissions = []omission{
	{"asking about a made-up id", "internal/engine/inquire.go", "if r.TrustsArguments() {", "if false {"},
	{"leaving the envelope out of a version", "internal/probe/envelope.go", "len(r.noise) < mostSpots", "false"},
	{
		"telling a part from the whole", "internal/facts/weigh.go",
		"notes.Part != nil && write.NeedsWhole(*notes.Part, b.Content.Tree())", "false",
	},
	{"taking evidence from any answer", "internal/draft/write.go", "w.mayShow(o, r)", "false"},
	{"comparing a renewal with its write", "internal/facts/renew.go", "r.outcome.Surprises(found.Content.Tree(), noise)", "nil"},
	{"refusing a duplicate", "core/repeats.go", "if !f.Terms.Once {", "if true {"},
	{"doubting a time-out", "internal/facts/gaveup.go", "if unfinished().MatchString(text) &&", "if false &&"},
}

// planted returns a file of the module with one place changed.
func (s *session) planted(file, right, wrong string) (string, error) {
	source, err := os.ReadFile(filepath.Join(s.Root, file))
	if err == nil && strings.Count(string(source), right) != 1 {
		err = fmt.Errorf("%s no longer has %q once: bring the list in conformance up to date", file, right)
	}
	return strings.Replace(string(source), right, wrong, 1), err
}

// world is the link that runs the whole product on generated servers, and then with each safeguard taken out.
func (s *session) world(ctx context.Context) (string, error) {
	var binary string
	err := s.work(ctx, func() (err error) {
		binary, err = s.buildProduct(ctx, "whole", nil)
		return err
	})
	if err != nil {
		return "", err
	}
	worlds := make([]int, s.effort(50))
	for n := range worlds {
		worlds[n] = n
	}
	tallies, err := each(ctx, s, worlds, func(n int) (world.Tally, error) {
		tally, err := world.Check(ctx, binary, world.Draw(s.Seed, n))
		if err != nil {
			err = fmt.Errorf("world %d of seed %d: %w", n, s.Seed, err)
		}
		return tally, err
	})
	var sum world.Tally
	for _, tally := range tallies {
		sum.Add(tally)
	}
	noticed, missed := each(ctx, s, omissions, func(o omission) (omission, error) { return o, s.notice(ctx, o, len(worlds)) })
	return fmt.Sprintf("%d servers, with %d careless and %d careful episodes and %d changes; it fails without each of %d safeguards",
		sum.Worlds, sum.Careless, sum.Careful, sum.Changes, len(noticed)), errors.Join(err, missed)
}

// notice fails unless one of the worlds does, on a product that lacks the safeguard.
func (s *session) notice(ctx context.Context, o omission, worlds int) error {
	source, err := s.planted(o.file, o.right, o.wrong)
	if err != nil {
		return err
	}
	binary, err := s.buildProduct(ctx, strings.ReplaceAll(o.name, " ", "-"), map[string]string{o.file: source})
	for n := 0; n < worlds && err == nil; n++ {
		_, err = world.Check(ctx, binary, world.Draw(s.Seed, n))
	}
	if v, fails := errors.AsType[*world.Violation](err); fails {
		s.say("world: without %s, %s", o.name, v.Faults[0])
		return nil
	}
	return errors.Join(fmt.Errorf("no world fails without %s", o.name), err)
}

// buildProduct builds the command, with some files in place of the module's own.
func (s *session) buildProduct(ctx context.Context, name string, files map[string]string) (binary string, err error) {
	dir := filepath.Join(s.scratch, "world", name)
	err = os.MkdirAll(dir, 0o700)
	replaced := map[string]string{}
	for file, source := range files {
		changed := filepath.Join(dir, filepath.Base(file))
		replaced[filepath.Join(s.Root, file)] = changed
		err = errors.Join(err, os.WriteFile(changed, []byte(source), 0o600))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced}) // maps of strings
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600)); err != nil {
		return "", err
	}
	binary = filepath.Join(dir, "interlock")
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-w",
		"-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, "./cmd/interlock")
	build.Dir = s.Root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	return binary, nil
}
