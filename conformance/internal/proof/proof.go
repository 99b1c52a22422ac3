// Package proof has TLAPS check tlaplus/Proof.tla, and checks that the proof
// fails when a rule of the protocol is made wrong.
package proof

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/interlock-gate/interlock/spec"
	"github.com/interlock-gate/interlock/tlaplus"
)

const (
	protocolFile = "Protocol.tla"
	proofFile    = "Proof.tla"
	// RecordFile holds the hashes of the files as TLAPS last accepted them.
	RecordFile = "conformance/testdata/proved.txt"
	// theorem is the claim that the report makes. The proof must end with it.
	theorem = `THEOREM Safety == Spec => []Promises /\ [][NoStaleDispatch /\ OutcomeIsFinal]_vars`
)

// Result is what TLAPS proved.
type Result struct {
	Version     string   `json:"tlaps_version"`
	Obligations int      `json:"obligations"`
	Invariants  []string `json:"invariants"`
	// FailsUnder names the wrong designs under which it proves no more.
	FailsUnder []string `json:"fails_under"`
}

func text(name string) string {
	data, _ := tlaplus.Files.ReadFile(name) // the package's tests read both files
	return string(data)
}

// definition matches an operator's definition, with its indented lines.
func definition(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^` + name + `(\([^)]*\))? ==.*(\n .*)*`)
}

// Invariants returns those of the catalogue that the theorem names.
func Invariants() (names []string) {
	promises := definition("Promises").FindString(text(proofFile))
	for _, invariant := range spec.Invariants() {
		if strings.Contains(promises, " "+invariant.Name) {
			names = append(names, invariant.Name)
		}
	}
	return names
}

// Statement returns an invariant as it is proved, with its part about steps if it has one.
func Statement(invariant string) string {
	statement := definition(invariant).FindString(text(protocolFile))
	if more := map[string]string{"NoStaleWrite": "NoStaleDispatch", "LateIsNeverSuccess": "OutcomeIsFinal"}[invariant]; more != "" {
		statement += "\n" + definition(more).FindString(text(protocolFile))
	}
	return statement
}

var (
	comment = regexp.MustCompile(`\\\*.*|(?s:\(\*.*?\*\))`)
	// An ASSUME that has a PROVE is part of a claim, and one that has none is an axiom.
	assumption = regexp.MustCompile(`\b(ASSUME|PROVE)\b`)
	shortcut   = regexp.MustCompile(`\b(OMITTED|AXIOM|ASSUMPTION|INSTANCE)\b`)
	extension  = regexp.MustCompile(`EXTENDS (.*)`)
)

// honest refuses what TLAPS would take on trust.
func honest(protocol, proof string) error {
	protocol = comment.ReplaceAllString(protocol, "")
	proof = comment.ReplaceAllString(proof, "")
	both := protocol + proof
	if word := shortcut.FindString(both); word != "" {
		return errors.New("the proof has " + word)
	}
	if strings.ReplaceAll(strings.Join(assumption.FindAllString(both, -1), ""), "ASSUMEPROVE", "") != "" {
		return errors.New("the proof has an ASSUME with no PROVE")
	}
	if got := fmt.Sprint(extension.FindAllString(both, -1)); got != "[EXTENDS Naturals EXTENDS Protocol, TLAPS]" {
		return errors.New("the proof rests on other modules: " + got)
	}
	if !strings.Contains(proof, "\n"+theorem+"\n") {
		return errors.New("the proof lacks " + theorem)
	}
	return nil
}

// Record returns what RecordFile holds after a check of the present files.
func Record() ([]byte, error) {
	record := []byte("# TLAPS accepted the files with these hashes. Written by `make proof`.\n")
	for _, name := range []string{protocolFile, proofFile} {
		data, err := tlaplus.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		record = fmt.Appendf(record, "%x  tlaplus/%s\n", sha256.Sum256(data), name)
	}
	return record, nil
}

// Recorded fails if the files have changed since TLAPS accepted them.
func Recorded(root string) error {
	want, err := Record()
	got, readErr := os.ReadFile(filepath.Join(root, RecordFile))
	err = errors.Join(err, readErr)
	if err == nil && !bytes.Equal(got, want) {
		return errors.New("the protocol or its proof has changed since TLAPS checked them: run `make proof`")
	}
	return err
}
