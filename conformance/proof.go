package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/interlock-gate/interlock/conformance/internal/proof"
	"github.com/interlock-gate/interlock/conformance/internal/tlc"
	"github.com/interlock-gate/interlock/tlaplus"
)

// proof is the link that has TLAPS check the proof, and in a Whole run fail to under each wrong design.
func (s *session) proof(ctx context.Context) (string, error) {
	prover, err := proof.Find(ctx)
	if err != nil && s.Update {
		return "", fmt.Errorf("cannot record a check of the proof: %s", err.Error())
	}
	if err != nil {
		return "", err
	}
	var result proof.Result
	if err := s.work(ctx, func() (err error) {
		result, err = prover.Prove(ctx)
		return err
	}); err != nil {
		return "", err
	}
	s.say("TLAPS proves %d obligations", result.Obligations)
	summary := fmt.Sprintf("%d invariants, in %d obligations", len(result.Invariants), result.Obligations)
	if s.Whole {
		result.FailsUnder, err = each(ctx, s, proof.Mistakes(), func(m proof.Mistake) (string, error) {
			return m.Design, prover.Fails(ctx, m)
		})
		if err != nil {
			return "", err
		}
		summary += fmt.Sprintf("; the proof fails under each of %d wrong designs", len(result.FailsUnder))
	}
	s.report.Proof = &result
	if name := filepath.Join(s.Root, proof.RecordFile); s.Update {
		record, err := proof.Record()
		return summary, errors.Join(err, os.WriteFile(name, record, 0o644))
	}
	return summary, proof.Recorded(s.Root)
}

// falsify shows that a prover that gives up under a wrong design is right to.
func falsify(ctx context.Context, runner *tlaplus.Runner, d tlc.Design) error {
	for _, m := range proof.Mistakes() {
		if m.Design == d.Name {
			protocol, err := m.Protocol()
			if err != nil {
				return err
			}
			return d.Falsify(ctx, runner, protocol, m.Breaks)
		}
	}
	return nil
}
