// Package conformance is `make verify`. It produces the evidence that the specification keeps its invariants, that
// the code follows the specification, and that these checks can fail.
//
// Each piece of evidence is a link: a method of session, with its machinery in a package under internal. The links
// run side by side, and their results go into one report. docs/verification.md says what each claims.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/conformance/internal/proof"
	"github.com/interlock-gate/interlock/conformance/internal/report"
	"github.com/interlock-gate/interlock/tlaplus"
)

// options says what to check, and how hard.
type options struct {
	// Root is the module's root, and Out the folder for the report.
	Root, Out string
	// Links names the links to run. Empty: all.
	Links []string
	// NoTLC leaves out the links that need TLC. The report lists them as not run.
	NoTLC bool
	Seed  uint64
	// Budget, if not zero, makes it the nightly run: wider bounds, longer random
	// runs, every mutant, and fuzz targets for what is left of the time.
	Budget time.Duration
	// Whole exhausts every configuration at its own bounds, and has TLAPS try the proof under each wrong design.
	Whole bool
	// Mutants, if not empty, replaces the sample by the mutants whose names match.
	Mutants string
	// Update rewrites the committed graph, scripts and record of the proof, where they are otherwise compared.
	Update bool
	// Complete makes a verdict of incomplete a failure.
	Complete bool
	// Export is a file from `interlock ledger export`, for TLC to validate too.
	Export   string
	Progress io.Writer
}

type link struct {
	name, claim string
	needsTLC    bool
	check       func(*session, context.Context) (summary string, err error)
}

// The longest come first, so that the processors finish together.
var links = []link{
	{"differential", "Core and the model agree on random runs.", false, (*session).differential},
	{"proof", "The protocol keeps its promises, without bounds.", false, (*session).proof},
	{"invariants", "The specification keeps its invariants, and refines the protocol, within the bounds.", true, (*session).invariants},
	{"graph", "Core and the model take every step that TLC took.", true, (*session).graph},
	{"designs", "Each invariant fails under a wrong design.", true, (*session).designs},
	{"guards", "Each guard of the rules is needed by an invariant, or is listed with a reason.", true, (*session).guards},
	{"commit", "Nothing is sent unrecorded, or cleared to leave after a halt, whichever replica crashes.", true, (*session).commit},
	{"simulation", "The invariants hold on random walks through everything together.", true, (*session).simulation},
	{"traces", "Random runs and real ledgers are behaviours of the specification.", true, (*session).traces},
	{"facts", "What core is told of a call and its answer is what the policy says.", false, (*session).facts},
	{"workflows", "No run of core breaks a claim that `policy check` proves.", false, (*session).workflows},
	{"linearizability", "The running gate acts as the model would, one step at a time.", false, (*session).linearizability},
	{"world", "On generated servers nothing unseen is changed, and a careful agent finishes.", false, (*session).world},
	{"monitors", "Real ledgers keep the invariants, and a gate that breaks one is caught.", false, (*session).monitors},
	{"mutants", "A wrong line in core or the runtime fails a test.", false, (*session).mutants},
}

// fuzzing runs last, and only at night or when it is named.
var fuzzing = link{"fuzz", "No fuzz target finds a failing input.", false, (*session).fuzz}

func (o options) selects(l link) bool {
	return (len(o.Links) == 0 || slices.Contains(o.Links, l.name)) && (!o.NoTLC || !l.needsTLC)
}

func linkNames() (names []string) {
	for _, l := range links {
		names = append(names, l.name)
	}
	return append(names, fuzzing.name)
}

// A session is one run. Links run side by side, and each fills its own part of the report.
type session struct {
	options
	report  report.Report
	start   time.Time
	scratch string
	slots   chan struct{} // one for each processor
	tlc     func() (*tlaplus.Runner, error)
	search  func() (searches, error)
	ledgers func() ([]ledger, error)
	printer sync.Mutex
}

// verify runs the links and writes the report. It fails if a link fails or cannot
// run, except that a missing TLAPS only leaves the verdict incomplete. With Complete, that fails too.
func verify(ctx context.Context, o options) error {
	o.Whole = o.Whole || o.Budget > 0 || o.Update
	for _, name := range o.Links {
		if !slices.Contains(linkNames(), name) {
			return fmt.Errorf("there is no link %q; the links are %s", name, strings.Join(linkNames(), ", "))
		}
	}
	fuzzes := o.Budget > 0 && len(o.Links) == 0 || slices.Contains(o.Links, fuzzing.name)
	if !fuzzes && !slices.ContainsFunc(links, o.selects) {
		return errors.New("the options leave no link to run")
	}
	s := &session{options: o, start: time.Now(), slots: make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))}
	var err error
	s.scratch, err = os.MkdirTemp("", "verify")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	if err := errors.Join(os.MkdirAll(o.Out, 0o755), s.report.Identify(ctx, o.Root, o.Seed)); err != nil {
		return err
	}
	s.tlc = sync.OnceValues(func() (*tlaplus.Runner, error) { return s.findTLC(ctx) })
	s.search = sync.OnceValues(func() (searches, error) { return s.exhaust(ctx) })
	s.ledgers = sync.OnceValues(func() ([]ledger, error) { return s.writeLedgers(ctx) })

	s.say("seed %d", o.Seed)
	s.report.Links = make([]report.Link, len(links))
	for i, l := range links {
		s.report.Links[i] = report.Link{Name: l.name, Claim: l.claim, Status: report.NotRun}
	}
	// At night the mutants go first. A survivor is the likeliest finding, and beside
	// a long search a test could run out of time, which would pass for a kill.
	early := func(l link) bool { return o.Budget > 0 && (l.name == "mutants" || l.name == "facts") }
	s.runTogether(ctx, early)
	s.runTogether(ctx, func(l link) bool { return !early(l) })
	if fuzzes {
		s.report.Links = append(s.report.Links, s.run(ctx, fuzzing))
	}
	return s.conclude()
}

func (s *session) findTLC(ctx context.Context) (*tlaplus.Runner, error) {
	runner, err := tlaplus.NewRunner(ctx)
	if err == nil {
		s.report.Runner = runner.Name
		s.report.JarSum = runner.JarSum
		s.say("TLC runs on %s", runner.Name)
	}
	return runner, err
}

func (s *session) runTogether(ctx context.Context, chosen func(link) bool) {
	var running sync.WaitGroup
	for i, l := range links {
		if s.selects(l) && chosen(l) {
			running.Go(func() { s.report.Links[i] = s.run(ctx, l) })
		}
	}
	running.Wait()
}

// run runs one link, and returns its line of the report.
func (s *session) run(ctx context.Context, l link) report.Link {
	summary, err := l.check(s, ctx)
	result := report.Link{Name: l.name, Claim: l.claim, Status: report.Passed, Summary: summary}
	if errors.Is(err, proof.ErrNoProver) {
		result.Status = report.NotRun
		result.Summary = err.Error()
	} else if failure := errors.Join(err, ctx.Err()); failure != nil {
		result.Status = report.Failed
		result.Error = failure.Error()
	}
	s.say("%s %s %.500s", l.name, result.Status, result.Error)
	return result
}

// conclude prints each link's result and writes the report. Its error joins those of the links that failed.
func (s *session) conclude() error {
	s.report.Seconds = int(time.Since(s.start).Seconds())
	var faults []error
	for _, l := range s.report.Links {
		s.say("%-16s %-8s %s", l.Name, l.Status, l.Summary)
		if l.Status == report.Failed {
			faults = append(faults, fmt.Errorf("%s: %s", l.Name, l.Error))
		}
	}
	if err := s.report.Write(s.Root, s.Out); err != nil {
		return errors.Join(append(faults, err)...)
	}
	if s.Complete && s.report.Verdict == "incomplete" {
		faults = append(faults, errors.New("the verdict is incomplete: a link did not run"))
	}
	s.say("%s; the report is %s", s.report.Verdict, filepath.Join(s.Out, "report.html"))
	return errors.Join(faults...)
}

func (s *session) say(format string, args ...any) {
	s.printer.Lock()
	defer s.printer.Unlock()
	elapsed := int(time.Since(s.start).Seconds())
	fmt.Fprintf(s.Progress, "%3d:%02d  %s\n", elapsed/60, elapsed%60, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// effort returns n, or more in the nightly run: as many times more as its budget has ten minutes.
func (s *session) effort(n int) int { return n * max(1, int(s.Budget/(10*time.Minute))) }

// work runs a job once a processor is free.
func (s *session) work(ctx context.Context, job func() error) error {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	if err := ctx.Err(); err != nil {
		return err
	}
	return job()
}

// each works through the items, and returns the results of those that did not fail.
func each[T, R any](ctx context.Context, s *session, items []T, job func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	faults := make([]error, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() {
			faults[i] = s.work(ctx, func() (err error) {
				results[i], err = job(item)
				return err
			})
		})
	}
	running.Wait()
	var good []R
	for i, r := range results {
		if faults[i] == nil {
			good = append(good, r)
		}
	}
	if ctx.Err() != nil {
		return good, ctx.Err()
	}
	return good, errors.Join(faults...)
}
