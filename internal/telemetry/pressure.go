package telemetry

import (
	"context"
	"time"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// watchPressure tells the log and the webhook of each limit that comes near, once
// until it has gone again. It looks at most once a second, and only after a step.
func (t *Telemetry) watchPressure(ctx context.Context) {
	stepped := make(chan struct{}, 1)
	stepped <- struct{}{}
	defer t.engine.Listen(func(trace.Step) {
		select {
		case stepped <- struct{}{}:
		default:
		}
	})()
	for told := map[facts.Pressure]bool{}; ; {
		select {
		case <-ctx.Done():
			return
		case <-stepped:
			told = t.tellPressures(told)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// tellPressures announces each limit that is near and has not been told. It returns those that are near now.
func (t *Telemetry) tellPressures(told map[facts.Pressure]bool) (near map[facts.Pressure]bool) {
	near = map[facts.Pressure]bool{}
	for _, p := range t.engine.Pressures() {
		limit := facts.Pressure{Resource: p.Resource, Principal: p.Principal}
		near[limit] = true
		if told[limit] {
			continue
		}
		t.engine.Log.Warn("a limit is near; calls past it are refused",
			"resource", p.Resource, "principal", p.Principal, "used", p.Used, "limit", p.Limit)
		if t.hook != nil {
			t.hook.add(notice{
				Event:     "near_limit",
				Policy:    t.engine.Policy().Name,
				Principal: p.Principal,
				Resource:  p.Resource,
				Used:      p.Used,
				Limit:     p.Limit,
			})
		}
	}
	return near
}
