package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/conformance/internal/broken"
	"github.com/interlock-gate/interlock/conformance/internal/proof"
	"github.com/interlock-gate/interlock/conformance/internal/tlc"
	"github.com/interlock-gate/interlock/internal/monitor"
	"github.com/interlock-gate/interlock/spec"
)

// enforcers names, for each invariant, the functions of core that keep it. The
// runtime keeps LoggedBeforeSent; core's part is to return the event.
var enforcers = map[string][]string{
	"OnlyShadowMarks":             {"admission.go decide"},
	"RecheckedBeforeSent":         {"admission.go awaitRecheck", "evidence.go checkRecheck", "repeats.go checkBasis"},
	"ExpiredAdmitsNothing":        {"evidence.go usable", "ending.go shown", "repeats.go checkBasis"},
	"AtMostOnce":                  {"repeats.go checkDuplicate", "repeats.go overtake", "repeats.go checkRepeat", "ending.go finish"},
	"ForbiddenStaysUnsent":        {"admission.go checkEntry", "access.go checkAccess"},
	"MaskedStaysUnsent":           {"access.go checkAccess"},
	"HaltEndsAll":                 {"revocation.go halt", "revocation.go sweep"},
	"ExpiredConsentAdmitsNothing": {"approval.go hold", "approval.go openRequest"},
	"RejectedStaysUnsent":         {"rejection.go checkRejections", "approval.go checkConsent"},
	"ClaimsHold":                  {"workflow.go checkClaims", "workflow.go setPrecedent", "workflow.go reviewPrecedent"},
	"RewrittenNeedsForce":         {"compensation.go obstacle", "compensation.go rewrite", "compensation.go notice"},
	"CarefulAgentAdmitted":        {"admission.go check", "freshness.go attest"},
	"EvidenceBeforeWrite":         {"evidence.go checkEvidence", "freshness.go attest"},
	"RightRecord":                 {"evidence.go attests", "evidence.go basis"},
	"SameRun":                     {"evidence.go attests"},
	"SingleUse":                   {"admission.go send", "evidence.go usable"},
	"NoStaleWrite":                {"freshness.go undisturbed", "freshness.go observe", "freshness.go holder", "evidence.go checkRecheck"},
	"CheckedAtDispatch":           {"admission.go decide", "admission.go check", "access.go checkSwitches"},
	"SecondPerson":                {"approval.go unfit", "approval.go wanting"},
	"ApprovalBinds":               {"approval.go standing", "approval.go destinationChanged", "approval.go checkConsent"},
	"WithinLimits":                {"limits.go checkLimits", "limits.go recount", "limits.go startWindows"},
	"WorkflowRespected":           {"workflow.go checkWorkflow", "workflow.go takeStep", "state.go forgetCall"},
	"RevokedRunsNothing":          {"revocation.go revoke", "revocation.go sweep"},
	"StoppedMeansStopped":         {"ending.go stop", "ending.go Target"},
	"LateIsNeverSuccess":          {"ending.go answer", "doubt.go late"},
	"CompensationHonest":          {"compensation.go report", "compensation.go compensate", "repeats.go disown"},
	"EveryAttemptRecorded":        {"admission.go attempt", "admission.go refuse"},
	"MaskingRecorded":             {"access.go tally"},
	"LoggedBeforeSent":            {"admission.go send"},
	"EveryCallAnswered":           {"clock.go advance", "clock.go due"},
}

// Invariant gathers what the run found about one invariant.
type Invariant struct {
	Name     string `json:"name"`
	Sentence string `json:"sentence"`
	TLA      string `json:"tla"`
	Code     []Code `json:"code"`
	// Statement is the invariant of the protocol, if the proof has one. Proved says that this run checked it.
	Statement string `json:"statement,omitzero"`
	Proved    bool   `json:"proved"`
	// HasMonitor says that `ledger verify` checks it. Cases counts those of this run, in
	// real ledgers and random runs, and Caught lists the broken gates that it rejected.
	HasMonitor bool          `json:"has_monitor"`
	Cases      int           `json:"monitored_cases"`
	Caught     []broken.Gate `json:"-"`
	// Bound holds the most runs, records and calls of any search in which it held.
	Bound tlc.Size `json:"bound"`
	// HeldIn names the exhaustive searches in which it held, and States sums theirs.
	HeldIn []string `json:"held_in"`
	States int      `json:"states"`
	// Designs are its counterexamples. The JSON has them once, at the top.
	Designs []tlc.Refutation `json:"-"`
	Refuted int              `json:"wrong_designs_refuted"`
	// Tried and Killed count the mutants of its code.
	Tried  int `json:"code_mutants_tried"`
	Killed int `json:"code_mutants_killed"`
}

// Code is a function's source.
type Code struct {
	Name   string `json:"name"`
	Place  string `json:"place"`
	Source string `json:"source"`
}

// gather collects for each invariant what all the links found about it.
func (r *Report) gather(root string) (err error) {
	r.Invariants = nil
	for _, promise := range spec.Invariants() {
		v := Invariant{Name: promise.Name, Sentence: promise.Sentence}
		v.TLA, err = tlc.Definition(v.Name)
		if err != nil {
			return err
		}
		for _, function := range enforcers[v.Name] {
			code, err := source(root, function)
			if err != nil {
				return err
			}
			v.Code = append(v.Code, code)
		}
		for _, s := range r.Searches {
			if slices.Contains(s.Properties, v.Name) {
				v.HeldIn = append(v.HeldIn, s.Name)
				v.States += s.States
				v.Bound = tlc.Size{
					Runs: max(v.Bound.Runs, s.Runs), Records: max(v.Bound.Records, s.Records), Calls: max(v.Bound.Calls, s.Calls),
				}
			}
		}
		r.gatherChecks(&v)
		for _, d := range r.Designs {
			if d.Invariant == v.Name && d.Replaces != "" {
				v.Designs = append(v.Designs, d)
				v.Refuted++
			}
		}
		for _, m := range r.Mutants {
			if slices.Contains(enforcers[v.Name], m.Function) {
				v.Tried++
				if m.KilledBy != "" {
					v.Killed++
				}
			}
		}
		r.Invariants = append(r.Invariants, v)
	}
	return nil
}

// gatherChecks adds what the proof and the monitors say of an invariant.
func (r *Report) gatherChecks(v *Invariant) {
	if slices.Contains(proof.Invariants(), v.Name) {
		v.Statement = proof.Statement(v.Name)
		v.Proved = r.Proof != nil
	}
	v.HasMonitor = slices.ContainsFunc(monitor.New().Counts(), func(c monitor.Count) bool { return c.Invariant == v.Name })
	v.Cases = r.Monitored[v.Name]
	if r.Differential != nil {
		v.Cases += r.Differential.Cases[v.Name]
	}
	for _, g := range r.Broken {
		if g.Invariant == v.Name {
			v.Caught = append(v.Caught, g)
		}
	}
}

// source returns a function of core, named as "file.go function", with its comment.
func source(root, function string) (Code, error) {
	file, name, _ := strings.Cut(function, " ")
	text, err := os.ReadFile(filepath.Join(root, "core", file))
	if err != nil {
		return Code{}, err
	}
	at := regexp.MustCompile(`(?m)^(//.*\n)*func (\(.*?\) )?` + name + `\((.*\}$|(?s:.*?)^\})`).FindIndex(text)
	if at == nil {
		return Code{}, fmt.Errorf("core/%s has no function %s", file, name)
	}
	return Code{name, fmt.Sprintf("core/%s:%d", file, 1+strings.Count(string(text[:at[0]]), "\n")), string(text[at[0]:at[1]])}, nil
}
