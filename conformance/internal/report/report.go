// Package report writes what a run of `make verify` found, as JSON and as one page of HTML. The page is for an
// auditor: it shows each invariant with its formula, the code that enforces it, and the checks that cover it.
package report

import (
	"bytes"
	_ "embed"
	"errors"
	"html/template"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/conformance/internal/behaviour"
	"github.com/interlock-gate/interlock/conformance/internal/broken"
	"github.com/interlock-gate/interlock/conformance/internal/differential"
	"github.com/interlock-gate/interlock/conformance/internal/graph"
	"github.com/interlock-gate/interlock/conformance/internal/linear"
	"github.com/interlock-gate/interlock/conformance/internal/mutant"
	"github.com/interlock-gate/interlock/conformance/internal/proof"
	"github.com/interlock-gate/interlock/conformance/internal/timed"
	"github.com/interlock-gate/interlock/conformance/internal/tlc"
)

// Status is what came of a link. One that could not run has failed, unless it lacks TLAPS.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	NotRun Status = "not run"
)

// Link is one link of the chain from invariants to running code.
type Link struct {
	Name    string `json:"name"`
	Claim   string `json:"claim"`
	Status  Status `json:"status"`
	Summary string `json:"summary,omitzero"`
	Error   string `json:"error,omitzero"`
}

// Report is everything that a run found.
type Report struct {
	// Verdict is "passed" only if every link ran and passed.
	Verdict    string `json:"verdict"`
	Provenance `json:",embed"`
	Links      []Link      `json:"links"`
	Invariants []Invariant `json:"invariants"`
	NotProved  []string    `json:"not_proved"`

	Proof        *proof.Result       `json:"proof"`
	Searches     []tlc.Search        `json:"searches"`
	Simulations  []tlc.Search        `json:"simulations"`
	Designs      []tlc.Refutation    `json:"designs"`
	Guards       []tlc.Guard         `json:"guards"`
	Graph        graph.Counts        `json:"graph"`
	Traces       []behaviour.Verdict `json:"traces"`
	Differential *differential.Tally `json:"differential"`
	Histories    []linear.Counts     `json:"histories"`
	Timed        timed.Counts        `json:"timed_histories"`
	// Monitored counts the cases in real ledgers, by invariant.
	Monitored      map[string]int  `json:"monitored_cases"`
	Broken         []broken.Gate   `json:"broken_gates"`
	CoreMutants    int             `json:"core_mutants"`
	RuntimeMutants int             `json:"runtime_mutants"`
	Mutants        []mutant.Result `json:"mutants"`
	FactsMutants   []mutant.Result `json:"mutants_of_facts"`
	// Picture names porcupine's drawing of the racy gate, which lies beside the report.
	Picture string `json:"picture,omitzero"`
}

//go:embed report.html
var layout string

var page = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "n": grouped}).Parse(layout))

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return grouped(n/1000) + "," + strconv.Itoa(1000 + n%1000)[1:]
}

// Write completes the report from the source under root, and writes it into dir.
func (r *Report) Write(root, dir string) error {
	has := func(status Status) bool {
		return slices.ContainsFunc(r.Links, func(l Link) bool { return l.Status == status })
	}
	switch {
	case has(Failed):
		r.Verdict = "failed"
	case has(NotRun):
		r.Verdict = "incomplete"
	default:
		r.Verdict = "passed"
	}
	if err := errors.Join(r.gather(root), r.readLimits(root)); err != nil {
		return err
	}
	var html bytes.Buffer
	data, err := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	err = errors.Join(err, page.Execute(&html, r))
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "report.json"), data, 0o644),
		os.WriteFile(filepath.Join(dir, "report.html"), html.Bytes(), 0o644))
}

// readLimits takes what is not proved from the manual, so that it is said in one place.
func (r *Report) readLimits(root string) error {
	manual, err := os.ReadFile(filepath.Join(root, "docs", "verification.md"))
	if err != nil {
		return err
	}
	_, section, _ := strings.Cut(string(manual), "\n## What is not proved\n")
	section, _, _ = strings.Cut(section, "\n## ")
	r.NotProved = nil
	for _, item := range strings.Split(section, "\n- ")[1:] {
		r.NotProved = append(r.NotProved, strings.NewReplacer("`", "", "**", "").Replace(strings.Join(strings.Fields(item), " ")))
	}
	if len(r.NotProved) == 0 {
		return errors.New(`docs/verification.md has no list under "What is not proved"`)
	}
	return nil
}
