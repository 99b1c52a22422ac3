package mutant

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/conformance/internal/group"
)

// Killer is a package's tests, run as `go test` would run them.
type Killer struct {
	Name    string
	Package string // relative to the module's root
	Args    []string
	// Slow killers are not tried on a mutant that is listed as equivalent.
	Slow bool
	// Apart, if set, has each test run alone, except those whose names match Skip.
	Apart bool
	Skip  string
}

// A trial is a killer, or one test of it, as calibration found it. Until
// then it is taken to reach every mutant.
type trial struct {
	Killer
	took    time.Duration
	reaches map[int]bool
}

// Result is a mutant's fate.
type Result struct {
	Mutant   `json:",embed"`
	KilledBy string `json:"killed_by,omitzero"`
	// Hung says that the killer failed by running out of time.
	Hung bool `json:"hung,omitzero"`
	// Equivalent says why no test tells the mutant from the original.
	Equivalent string `json:"equivalent,omitzero"`
}

// Fault reports a survivor with no explanation, or an explanation that is wrong.
func (r Result) Fault() error {
	switch {
	case r.KilledBy == "" && r.Equivalent == "":
		return errors.New("survives: " + r.Name)
	case r.KilledBy != "" && r.Equivalent != "":
		return fmt.Errorf("listed as equivalent, but %s kills it: %s", r.KilledBy, r.Name)
	}
	return nil
}

// Bench holds the killers, built over changed source.
type Bench struct {
	root, dir string
	killers   []Killer
	trials    []trial

	mu    sync.Mutex
	kills map[[2]string]int // by function and by test
}

// NewBench builds the killers in dir, with the files in place of the module's own.
func NewBench(ctx context.Context, root, dir string, files map[string]string, killers []Killer) (*Bench, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for name, text := range files {
		overlay.Replace[name] = filepath.Join(dir, fmt.Sprint(len(overlay.Replace), "-", filepath.Base(name)))
		if err := os.WriteFile(overlay.Replace[name], []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	data, _ := json.Marshal(overlay) // a map of strings
	if err := os.WriteFile(filepath.Join(dir, "overlay.json"), data, 0o600); err != nil {
		return nil, err
	}
	b := &Bench{root: root, dir: dir, killers: killers, kills: map[[2]string]int{}}
	for _, k := range killers {
		b.trials = append(b.trials, trial{Killer: k, took: 20 * time.Second})
		build := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-overlay",
			filepath.Join(dir, "overlay.json"), "-o", b.binary(k), "./"+k.Package)
		build.Dir = root
		if out, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build %s: %w\n%s", k.Package, err, out)
		}
	}
	return b, nil
}

func (b *Bench) binary(k Killer) string {
	return filepath.Join(b.dir, "kill-"+strings.ReplaceAll(k.Package, "/", "-")+".test")
}

// Fails runs one killer under a mutant, and reports whether a test failed or panicked.
func (b *Bench) Fails(ctx context.Context, k Killer, m Mutant) (bool, []byte, error) {
	return b.run(ctx, k, 10*time.Minute, selector+"="+strconv.Itoa(m.id))
}

// run takes any end but an exit for an error.
func (b *Bench) run(ctx context.Context, k Killer, limit time.Duration, setting string) (failed bool, out []byte, err error) {
	scratch, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return false, nil, err
	}
	defer os.RemoveAll(scratch) // a test that panics leaves its folders
	cmd := exec.CommandContext(ctx, b.binary(k), append([]string{"-test.failfast", fmt.Sprint("-test.timeout=", limit)}, k.Args...)...)
	// Without PostgreSQL a mutant has one fate on every machine, and leaves no database behind.
	cmd.Dir = filepath.Join(b.root, k.Package)
	cmd.Env = append(os.Environ(), setting, "GOGC=400", "TMPDIR="+scratch, "INTERLOCK_TEST_POSTGRES=")
	cmd.WaitDelay = time.Second
	group.Bind(cmd)
	out, err = cmd.CombinedOutput()
	group.End(cmd)
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() && ctx.Err() == nil {
		return true, out, nil
	}
	return false, out, err
}

// parts returns the killer, or each of its tests as one.
func (b *Bench) parts(ctx context.Context, k Killer) ([]Killer, error) {
	if !k.Apart {
		return []Killer{k}, nil
	}
	failed, out, err := b.run(ctx, Killer{Package: k.Package, Args: []string{"-test.list=^Test"}}, time.Minute, selector+"=0")
	skip, patternErr := regexp.Compile(cmp.Or(k.Skip, "^$"))
	err = errors.Join(err, patternErr)
	if err != nil || failed {
		return nil, errors.Join(err, fmt.Errorf("cannot list the tests of %s:\n%s", k.Package, out))
	}
	var tests []Killer
	for _, name := range regexp.MustCompile(`(?m)^Test\w+$`).FindAllString(string(out), -1) {
		if test := k; !skip.MatchString(name) {
			test.Name = k.Package + "." + name
			test.Args = append(slices.Clip(k.Args), "-test.run=^"+name+"$")
			tests = append(tests, test)
		}
	}
	return tests, nil
}

// Calibrate fails unless every killer passes with no mutant selected. It notes
// how long each takes, and which mutants could change what it does.
func (b *Bench) Calibrate(ctx context.Context) error {
	b.trials = nil
	for _, killer := range b.killers {
		parts, err := b.parts(ctx, killer)
		if err != nil {
			return err
		}
		for _, k := range parts {
			t, err := b.measure(ctx, k)
			if err != nil {
				return err
			}
			b.trials = append(b.trials, t)
		}
	}
	if slices.ContainsFunc(b.killers, func(k Killer) bool { return k.Apart }) {
		slices.SortStableFunc(b.trials, func(a, b trial) int { return cmp.Compare(a.took, b.took) })
	}
	return nil
}

// measure runs a killer with no mutant, and notes how long it takes and which mutants it reaches.
func (b *Bench) measure(ctx context.Context, k Killer) (trial, error) {
	name := filepath.Join(b.dir, "reached")
	start := time.Now()
	if err := os.WriteFile(name, nil, 0o600); err != nil {
		return trial{}, err
	}
	if failed, out, err := b.run(ctx, k, 10*time.Minute, tracer+"="+name); err != nil || failed {
		return trial{}, errors.Join(err, fmt.Errorf("%s fails with no mutant:\n%s", k.Name, out))
	}
	t := trial{k, time.Since(start), map[int]bool{}}
	reached, err := os.ReadFile(name)
	for text := range strings.FieldsSeq(string(reached)) {
		id, _ := strconv.Atoi(text) // the support file wrote it
		t.reaches[id] = true
	}
	return t, err
}

// likeliestFirst puts first the single tests that have killed most of the function's other mutants.
func (b *Bench) likeliestFirst(function string) []trial {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(b.trials), func(x, y trial) int {
		return cmp.Compare(b.kills[[2]string{function, y.Name}], b.kills[[2]string{function, x.Name}])
	})
}

func (b *Bench) credit(function string, t trial) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.Apart {
		b.kills[[2]string{function, t.Name}]++
	}
}

// Try runs the killers that reach the mutant, up to the first that fails.
func (b *Bench) Try(ctx context.Context, m Mutant, equivalent string) (Result, error) {
	r := Result{Mutant: m, Equivalent: equivalent}
	function, _, _ := strings.Cut(m.Name, ":")
	for _, t := range b.likeliestFirst(function) {
		if t.Slow && equivalent != "" || t.reaches != nil && !t.reaches[m.id] {
			continue
		}
		failed, hung, err := b.judge(ctx, t, m)
		if failed {
			b.credit(function, t)
			r.KilledBy, r.Hung = t.Name, hung
		}
		if failed || err != nil {
			return r, err
		}
	}
	return r, nil
}

func (t trial) limit() time.Duration {
	if t.Apart { // many mutants of concurrent code hang
		return 3*time.Second + 10*t.took
	}
	return 10*time.Second + 30*t.took
}

// judge runs one trial under the mutant. A busy machine must not pass for a hang, so a
// trial that runs out of time is timed again with no mutant, and repeated if that is slow too.
func (b *Bench) judge(ctx context.Context, t trial, m Mutant) (failed, hung bool, err error) {
	for {
		limit := t.limit()
		failed, out, err := b.run(ctx, t.Killer, limit, selector+"="+strconv.Itoa(m.id))
		if !failed || !bytes.Contains(out, []byte("panic: test timed out")) {
			return failed, false, err
		}
		start := time.Now()
		if failed, out, err := b.run(ctx, t.Killer, 10*time.Minute, selector+"=0"); err != nil || failed {
			return false, false, errors.Join(err, fmt.Errorf("%s fails with no mutant:\n%s", t.Name, out))
		}
		t.took = time.Since(start)
		if 5*t.took < limit {
			return true, true, nil
		}
	}
}

// Equivalents reads a list in which names of mutants are followed by their
// reason, indented. It fails on a name that the schema does not have.
func (s *Schema) Equivalents(list string) (map[string]string, error) {
	exists := map[string]bool{}
	reasons := map[string]string{}
	for _, m := range s.Mutants {
		exists[m.Name] = true
	}
	var faults []error
	for block := range strings.SplitSeq(list, "\n\n") {
		names, reason, _ := strings.Cut(strings.TrimSpace(block), "\n  ")
		for name := range strings.SplitSeq(names, "\n") {
			switch reason := strings.Join(strings.Fields(reason), " "); {
			case name == "" || name[0] == '#':
			case !exists[name] || reason == "":
				faults = append(faults, errors.New("listed as equivalent, but no mutant or with no reason: "+name))
			default:
				reasons[name] = reason
			}
		}
	}
	return reasons, errors.Join(faults...)
}
