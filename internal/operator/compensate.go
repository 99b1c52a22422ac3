package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/trace"
)

// claimWait is how long a compensation waits for a gate.
const claimWait = 10 * time.Second

// Listen subscribes to a ledger's committed steps, and returns a function that ends the subscription.
type Listen func(listener func(trace.Step)) (stop func())

// compensate requests a compensation, and waits until a gate has sent it and it
// has a result. It returns the compensating call, and *Denied unless the target
// acknowledged it.
func (o Order) compensate(ctx context.Context, ledger *trace.Ledger, listen Listen, cmd core.Command) (history.Call, error) {
	results := make(chan core.Event, 1)
	requested := false
	defer listen(func(step trace.Step) {
		for _, e := range step.Events {
			if e.Kind != core.Compensation || e.Related != cmd.Call {
				continue
			}
			if e.Result == core.ResultRequested {
				requested = true
			} else if requested && len(results) == 0 {
				results <- e
			}
		}
	})()
	if _, err := o.act(ledger, cmd); err != nil {
		return history.Call{}, err
	}
	err := trace.Await(ctx, func() (bool, error) {
		err := ledger.Tick() // which catches up, and gives up on a request that nobody claims
		return len(results) > 0, err
	})
	switch {
	case len(results) > 0:
		return compensated(cmd, <-results)
	case ctx.Err() != nil:
		return history.Call{}, errors.Join(errors.New("stopped waiting; the compensation may still be sent"), ctx.Err())
	}
	return history.Call{}, err
}

// compensated turns the event that ends a compensation into the compensating call, or into the reason why it failed.
func compensated(cmd core.Command, e core.Event) (history.Call, error) {
	if e.Result == core.ResultUnsent {
		return history.Call{}, Deny(cmd, e.Reason, core.Call{})
	}
	c := history.New(e.Call, e.Origin)
	c.State = core.PhaseEnded
	c.Target = e.Target
	c.Compensation = e.Result
	c.Compensates = e.Related
	if e.Result == core.ResultAcknowledged {
		return c, nil
	}
	message := fmt.Sprintf("the compensation of %s, call %s, was %s: target %s", cmd.Call, e.Call, e.Result, e.Target)
	if e.Target == core.TargetUnknown {
		message += "; it is not sent again until that call is settled"
	}
	return c, &Denied{Reason: core.Reason(e.Result), Message: message}
}
