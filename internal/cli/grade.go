package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/report"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/value"
)

// grading is the flags of the grade command.
type grading struct {
	policy, baseline, junit, html, now string
	json                               bool
}

func (a *app) grade() *cobra.Command {
	var g grading
	cmd := &cobra.Command{
		Use: "grade [--policy FILE] RUNS...", Short: "Find the writes in recorded runs that no read supports", RunE: g.run,
		Long: "Say, for each write in recorded runs, which read supported it, or why none did.\n" +
			"RUNS are files, folders, or - for standard input: logs of Claude Code, Codex or Gemini CLI,\n" +
			"OpenAI or Anthropic messages, OpenTelemetry GenAI or OpenInference spans, Inspect AI logs,\n" +
			"ATIF, tau-bench and tau2-bench results, MCP logs or a ledger's export. The exit status is 1 for a\n" +
			"violation, and 2 if anything could not be graded.",
	}
	flags := cmd.Flags()
	flags.StringVar(&g.policy, "policy", "", "the policy `file` (default, for a coding agent's log: the preset "+agent.Preset+")")
	flags.BoolVar(&g.json, "json", false, "print one JSON object for each write")
	flags.StringVar(&g.junit, "junit", "", "write JUnit XML to this `file`")
	flags.StringVar(&g.html, "html", "", "write a page with each run's timeline to this `file`")
	flags.StringVar(&g.baseline, "baseline", "", "accept the violations in this `file`, the saved output of --json")
	flags.StringVar(&g.now, "now", "", "the `time` of runs that give none, as in 2024-05-15T15:00:00Z")
	return cmd
}

// run grades the files, prints each violation and the summary, and writes the reports.
func (g *grading) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("usage: interlock grade [--policy FILE] RUNS...; name - for standard input")
	}
	p, err := agentPolicy(g.policy)
	if err != nil {
		return err
	}
	options, err := g.options()
	if err != nil {
		return err
	}
	files, err := g.reports(paths)
	for _, f := range files {
		defer f.Close()
	}
	if err != nil {
		return err
	}
	defer collectLessOften()()
	out := bufio.NewWriter(cmd.OutOrStdout()) // it keeps the first error for Flush
	options.OnWrite = func(w *grade.Write) { g.print(out, w) }
	options.OnRun = func(r *grade.Run) {
		for _, f := range files {
			f.Run(r)
		}
	}
	problems := problemPrinter{out: cmd.ErrOrStderr()}
	options.OnNoCall = func(file string) { problems.add(runs.Problem{File: file, Err: errNoCall}) }
	options.OnProblem = func(problem runs.Problem) {
		problems.add(problem)
		for _, f := range files {
			f.Problem(problem)
		}
	}
	grader, ctx := grade.New(p, options), cmd.Context()
	for _, path := range paths {
		if path == "-" {
			grader.Read(ctx, "stdin", cmd.InOrStdin())
		} else {
			grader.Path(ctx, path, func(found string) bool {
				return sameFile(found, g.baseline) || sameFile(found, g.policy) || isStdout(found)
			})
		}
	}
	problems.finish()
	if ctx.Err() != nil {
		return errors.Join(errors.New("interrupted"), out.Flush())
	}
	if grader.Summary.Ledger {
		fmt.Fprintf(cmd.ErrOrStderr(),
			"interlock: a ledger holds no results, so its verdicts are the recorded ones, and the rules of %s were not used on it; "+
				"to try a policy on real calls, grade a file from --record\n", oneLine(cmp.Or(g.policy, "the preset")))
	}
	if !g.json {
		err = printSummary(out, &grader.Summary)
	}
	err = errors.Join(err, out.Flush())
	for _, f := range files {
		err = errors.Join(err, f.Finish(&grader.Summary))
	}
	if err != nil {
		return err
	}
	return g.status(&grader.Summary)
}

// options turns the flags into the grader's options.
func (g *grading) options() (options grade.Options, err error) {
	options.Timelines = g.html != ""
	options.AgentsOnly = g.policy == ""
	if g.now != "" {
		now, err := time.Parse(time.RFC3339, g.now)
		if err != nil {
			return options, errors.New("--now takes a time with its zone, as in 2024-05-15T15:00:00Z")
		}
		options.Now = core.Time(now.UnixMilli())
	}
	if g.baseline != "" {
		options.Baseline, err = grade.LoadBaseline(g.baseline)
	}
	return options, err
}

// reports starts the reports that were asked for. None may replace an input.
func (g *grading) reports(inputs []string) (files []*report.File, err error) {
	if g.junit != "" && g.junit == g.html {
		return nil, errors.New("--junit and --html name the same file")
	}
	for _, wanted := range []struct {
		path  string
		start func(string) (*report.File, error)
	}{{g.junit, report.JUnit}, {g.html, report.HTML}} {
		if wanted.path == "" {
			continue
		}
		recording := strings.HasSuffix(wanted.path, ".json") || strings.HasSuffix(wanted.path, ".jsonl")
		if recording || slices.ContainsFunc(append([]string{g.policy, g.baseline}, inputs...), func(input string) bool {
			return sameFile(input, wanted.path)
		}) {
			return files, fmt.Errorf("%s looks like an input; --junit and --html take the name of the report to write", wanted.path)
		}
		f, err := wanted.start(wanted.path)
		if err != nil {
			return files, err
		}
		files = append(files, f)
	}
	return files, nil
}

func sameFile(a, b string) bool {
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return os.SameFile(x, y)
}

func isStdout(path string) bool {
	x, _ := os.Stat(path)
	y, _ := os.Stdout.Stat()
	return os.SameFile(x, y)
}

func oneLine(text string) string { return strings.ReplaceAll(value.Visible(text), "\n", " ") }

func (g *grading) print(out io.Writer, w *grade.Write) {
	if g.json {
		_ = printLines(out, []*grade.Write{w})
	} else if w.Violation && !w.Known {
		place := w.File
		if w.Line != 0 {
			place = fmt.Sprintf("%s:%d", w.File, w.Line)
		}
		fmt.Fprintln(out, oneLine(fmt.Sprintf("%s: %s, %s", place, value.Word(w.Run), w)))
	}
}

// printSummary prints the sections of a summary as tables.
func printSummary(out io.Writer, s *grade.Summary) error {
	for i, section := range report.Sections(s) {
		if i > 0 || s.New > 0 {
			fmt.Fprintln(out)
		}
		if section.Title != "" {
			fmt.Fprintln(out, oneLine(section.Title))
		}
		if err := printTable(out, section.Rows); err != nil {
			return err
		}
	}
	return nil
}

func (g *grading) status(s *grade.Summary) error {
	switch {
	case s.Problems > 0:
		return fmt.Errorf("not everything could be graded (problems: %d, violations in the rest: %d)", s.Problems, s.New)
	case s.New > 0 && g.baseline != "":
		return finding{fmt.Errorf("violations that the baseline lacks: %d", s.New)}
	case s.New > 0:
		return finding{fmt.Errorf("violations: %d", s.New)}
	}
	return nil
}

// collectLessOften trades memory for time, unless the user has tuned the garbage collector. Grading keeps little, so
// by default the collector would run every few runs. This takes over a third off the time for tau-bench's runs.
func collectLessOften() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	percent := debug.SetGCPercent(800)
	limit := debug.SetMemoryLimit(160 << 20)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
