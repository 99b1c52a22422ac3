package proof

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/conformance/internal/tlc"
)

func TestTheProofIsAsTLAPSLastCheckedIt(t *testing.T) {
	if err := errors.Join(Recorded("../../.."), honest(text(protocolFile), text(proofFile))); err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	name := filepath.Join(root, RecordFile)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("older"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := Recorded(root); err == nil || !strings.Contains(err.Error(), "make proof") {
		t.Errorf("a record of other files gave %v", err)
	}
}

func TestNothingIsTakenOnTrust(t *testing.T) {
	for right, wrong := range map[string]string{
		"BY Zenon DEF Within":     "OMITTED",
		"LEMMA Steps":             "ASSUME FALSE\nLEMMA Steps",
		"LEMMA Starts":            "AXIOM FALSE\nLEMMA Starts",
		"EXTENDS Protocol, TLAPS": "EXTENDS Protocol, TLAPS, Axioms",
		"Spec => []Promises":      "Spec => []TRUE",
	} {
		if honest(text(protocolFile), strings.Replace(text(proofFile), right, wrong, 1)) == nil {
			t.Errorf("%q passes", wrong)
		}
	}
}

func TestEachWrongDesignOfAProvedInvariantIsMadeInTheProtocol(t *testing.T) {
	// These break clauses that the protocol does not have: see docs/verification.md.
	beyond := []string{"RepeatOnOldRead", "WindowForgetsDoubt", "EditResetsLimit"}
	var want, got []string
	for _, d := range tlc.Designs() {
		if slices.Contains(Invariants(), d.Invariant) && !slices.Contains(beyond, d.Name) {
			want = append(want, d.Name)
		}
	}
	for _, m := range Mistakes() {
		got = append(got, m.Design)
		protocol, err := m.Protocol()
		from, to, linesErr := m.lines()
		err = errors.Join(err, linesErr)
		if err != nil || protocol == text(protocolFile) || to < from {
			t.Errorf("%s: lines %d to %d, %v", m.Design, from, to, err)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("the mistakes are %v, and the wrong designs %v", got, want)
	}
	for _, name := range Invariants() {
		if !strings.HasPrefix(Statement(name), name+" ==") {
			t.Errorf("the protocol does not state %s", name)
		}
	}
}

func TestAMissingProverDiffersFromABrokenOne(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for named, missing := range map[string]bool{"": true, filepath.Join(t.TempDir(), "tlapm"): false} {
		t.Setenv("TLAPM", named)
		if _, err := Find(t.Context()); err == nil || errors.Is(err, ErrNoProver) != missing {
			t.Errorf("TLAPM=%s: %v", named, err)
		}
	}
}
