package conformance

import (
	"context"
	"errors"

	"github.com/interlock-gate/interlock/conformance/internal/behaviour"
	"github.com/interlock-gate/interlock/conformance/internal/mutant"
)

func (s *session) linearizability(context.Context) (string, error) {
	return "", errors.New("not built")
}
func (s *session) runtimeMutants(context.Context) ([]mutant.Result, error) { return nil, nil }
func (s *session) realLedgers(context.Context) ([]behaviour.Trace, error)  { return nil, nil }
