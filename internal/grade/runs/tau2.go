package runs

import (
	"cmp"
	"fmt"

	"github.com/interlock-gate/interlock/internal/value"
)

// A tau2Results reads a results file of tau2-bench, which has its runs under "simulations".
type tau2Results struct{ *reader }

func isTau2(o value.Object) bool { return o.Get("simulations").Kind() == '[' }

func (tau2Results) owns(value.Object) bool { return false }
func (tau2Results) end()                   {}

func (l tau2Results) take(o value.Object, at Position) (err error) {
	for i, simulation := range objects(o.Get("simulations")) {
		messages := simulation.Get("messages")
		if messages.Kind() != '[' {
			err = cmp.Or(err, fmt.Errorf(`simulation %d has no "messages"`, i+1))
			continue
		}
		it := item{Object: simulation, lists: map[string][]value.Object{"messages": objects(messages)}}
		if fault := l.run(it, at); fault != nil {
			err = cmp.Or(err, fmt.Errorf("simulation %d: %w", i+1, fault))
		}
	}
	return err
}

// byUser reports a call or a result of a simulated user's own tools, which the agent neither made nor saw.
func byUser(o value.Object) bool { return o.String("requestor") == "user" }
