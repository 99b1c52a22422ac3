package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/conformance/internal/graph"
	"github.com/interlock-gate/interlock/conformance/internal/proof"
	"github.com/interlock-gate/interlock/conformance/internal/script"
	"github.com/interlock-gate/interlock/conformance/internal/tlc"
)

var (
	// compact names the configurations whose graph is committed.
	compact = []string{"Aftermath", "Compensation", "Creation", "Limits", "Masking", "Patience", "Retries", "Stray", "Workflow"}
	// narrowed names those that take so long that they get one call less, unless the run is Whole.
	narrowed = []string{
		"Approval", "Continuation", "Dismissal", "Doubt", "Evidence", "Freshness", "Liveness", "Principals", "Renewal", "Repeats",
		"Rewriting", "Several",
	}
	// widened names those that the nightly run also exhausts within wider bounds.
	widened = []string{
		"Aftermath", "Compensation", "Creation", "Doubt", "Evidence", "Freshness", "Limits", "Patience", "Principals", "Renewal",
		"Repeats", "Retries", "Workflow",
	}
)

type explored struct {
	tlc.Search
	edges *graph.Builder
}

type searches []explored

// exhaust runs TLC's search of every configuration. Two links share it: one checks the invariants, and the other
// replays the graph.
func (s *session) exhaust(ctx context.Context) (searches, error) {
	runner, err := s.tlc()
	if err != nil {
		return nil, err
	}
	configs, err := tlc.Concerns()
	if err != nil {
		return nil, err
	}
	if s.Update && !slices.Contains(s.Links, "invariants") {
		configs = slices.DeleteFunc(configs, func(c tlc.Config) bool { return !slices.Contains(compact, c.Name) })
	}
	return each(ctx, s, configs, func(c tlc.Config) (explored, error) {
		if !s.Whole && slices.Contains(narrowed, c.Name) {
			c = c.Narrower()
		}
		edges := graph.NewBuilder()
		search, err := c.Check(ctx, runner, edges)
		s.say("%s: %d states, %d transitions", c.Name, search.States, search.Examined)
		return explored{search, edges}, err
	})
}

// invariants is the link that has TLC exhaust each configuration.
func (s *session) invariants(ctx context.Context) (string, error) {
	all, err := s.search()
	for _, e := range all {
		s.report.Searches = append(s.report.Searches, e.Search)
		s.report.TLC = e.Version
	}
	if err != nil {
		return "", err
	}
	if missing, err := tlc.Uncovered(s.report.Searches); err != nil || len(missing) > 0 {
		return "", errors.Join(err, fmt.Errorf("no configuration takes %s", strings.Join(missing, ", ")))
	}
	runner, _ := s.tlc() // the searches used it
	jobs := []func() (tlc.Search, error){func() (tlc.Search, error) { return tlc.WindowCloses(ctx, runner) }}
	for _, name := range widened {
		if s.Budget > 0 {
			jobs = append(jobs, func() (tlc.Search, error) {
				c, err := tlc.Load(name)
				if err != nil {
					return tlc.Search{}, err
				}
				search, err := c.Wider().Check(ctx, runner, nil)
				s.say("%s: %d states, %d transitions", search.Name, search.States, search.Examined)
				return search, err
			})
		}
	}
	more, err := each(ctx, s, jobs, func(job func() (tlc.Search, error)) (tlc.Search, error) { return job() })
	s.report.Searches = append(s.report.Searches, more...)
	var states, transitions int
	for _, search := range s.report.Searches {
		states += search.States
		transitions += search.Examined
	}
	return fmt.Sprintf("%d configurations, %d states, %d transitions", len(s.report.Searches), states, transitions), err
}

// graph is the link that replays every step that TLC explored on core and on the model.
func (s *session) graph(ctx context.Context) (string, error) {
	all, err := s.search()
	if err != nil {
		return "", err
	}
	var whole, part []*graph.Builder
	for _, e := range all {
		whole = append(whole, e.edges)
		if slices.Contains(compact, e.Name) {
			part = append(part, e.edges)
		}
	}
	err = s.work(ctx, func() error {
		g, err := graph.Union(whole...)
		if err != nil {
			return err
		}
		s.report.Graph, err = g.Replay()
		return errors.Join(err, s.compareGraph(part))
	})
	c := s.report.Graph
	return fmt.Sprintf("%d edges between %d states of the gate, %d of them refusals", c.Edges, c.States, c.Refusals), err
}

// compareGraph checks that the committed graph is the one that TLC has just explored. It compares contents, since
// compression may change with Go's version.
func (s *session) compareGraph(builders []*graph.Builder) error {
	fresh, err := graph.Union(builders...)
	if err != nil {
		return err
	}
	name := filepath.Join(s.Root, graph.File)
	if s.Update {
		var data bytes.Buffer
		if err := fresh.Write(&data); err != nil {
			return err
		}
		return os.WriteFile(name, data.Bytes(), 0o644)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	committed, err := graph.Read(file)
	if err != nil || !reflect.DeepEqual(fresh, committed) {
		return errors.Join(err, errors.New(graph.File+" is not the specification's graph: run `make graph`"))
	}
	return nil
}

// designs is the link that has TLC refute each wrong design, which shows that the invariants can fail.
func (s *session) designs(ctx context.Context) (string, error) {
	runner, err := s.tlc()
	if err != nil {
		return "", err
	}
	s.report.Designs, err = each(ctx, s, tlc.Designs(), func(d tlc.Design) (tlc.Refutation, error) {
		r, err := d.Refute(ctx, runner)
		if err != nil {
			return r, err
		}
		s.say("%s breaks %s in %d steps", d.Name, d.Invariant, len(r.Steps))
		if s.Update { // `make graph` needs only the script
			return r, s.keepScript(r)
		}
		return r, errors.Join(s.keepScript(r), falsify(ctx, runner, d))
	})
	err = errors.Join(err, s.work(ctx, func() error { return tlc.RefusingEverythingFails(ctx, runner) }))
	summary := fmt.Sprintf("%d of %d counterexamples found", len(s.report.Designs), len(tlc.Designs()))
	if err == nil && !s.Update {
		summary += fmt.Sprintf(", and %d to the protocol with the same mistake", len(proof.Mistakes()))
	}
	return summary, err
}

// guards is the link that forces each guard of the specification open, and expects an invariant to fail.
func (s *session) guards(ctx context.Context) (string, error) {
	runner, err := s.tlc()
	if err != nil {
		return "", err
	}
	list, err := os.ReadFile(filepath.Join(s.Root, tlc.GuardsFile))
	if err != nil {
		return "", err
	}
	s.report.Guards, err = tlc.Guards(string(list))
	if err != nil {
		return "", err
	}
	needed := slices.DeleteFunc(slices.Clone(s.report.Guards), func(g tlc.Guard) bool { return g.Breaks == "" })
	broke, err := each(ctx, s, needed, func(g tlc.Guard) (tlc.Guard, error) { return g, g.Force(ctx, runner) })
	return fmt.Sprintf("%d of %d guards break an invariant when forced open; %d are listed with a reason",
		len(broke), len(s.report.Guards), len(s.report.Guards)-len(needed)), err
}

// commit is the link that has TLC check the runtime's commit protocol, and refute it without each of its steps.
func (s *session) commit(ctx context.Context) (string, error) {
	runner, err := s.tlc()
	if err != nil {
		return "", err
	}
	var search tlc.Outcome
	if err := s.work(ctx, func() (err error) {
		search, err = tlc.CheckCommit(ctx, runner)
		return err
	}); err != nil {
		return "", err
	}
	_, err = each(ctx, s, tlc.CommitMistakes(), func(m tlc.CommitMistake) (tlc.CommitMistake, error) { return m, m.Refute(ctx, runner) })
	return fmt.Sprintf("%d states of two replicas; it fails without each of %d steps", search.States, len(tlc.CommitMistakes())-1), err
}

// keepScript runs a counterexample on core and the model. TLC may find any of the shortest ones, so a committed
// script is not compared with it.
func (s *session) keepScript(r tlc.Refutation) error {
	steps := r.Script()
	if err := script.Run(steps); err != nil || !s.Update {
		return err
	}
	return writeScript(filepath.Join(s.Root, "conformance", "testdata", "designs", r.Name+".txt"), steps)
}

func writeScript(name string, steps []script.Step) error {
	text, err := script.Format(steps)
	if err != nil {
		return err
	}
	return os.WriteFile(name, []byte(text), 0o644)
}

// simulation is the link that has TLC walk at random through all hazards together, where it could not be exhaustive.
func (s *session) simulation(ctx context.Context) (string, error) {
	runner, err := s.tlc()
	if err != nil {
		return "", err
	}
	s.report.Simulations, err = each(ctx, s, seeds(s.Seed, s.effort(2)), func(seed uint64) (tlc.Search, error) {
		return tlc.Simulate(ctx, runner, seed, 4, seed != s.Seed)
	})
	var transitions int
	for _, search := range s.report.Simulations {
		transitions += search.Examined
	}
	return fmt.Sprintf("%d simulations, %d transitions", len(s.report.Simulations), transitions), err
}

func seeds(first uint64, n int) (all []uint64) {
	for i := range uint64(n) {
		all = append(all, first+i)
	}
	return all
}
