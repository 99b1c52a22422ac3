package engine

import (
	"fmt"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/core"
)

// The pause after a cut-off doubles with each further unanswered write.
const (
	firstPause = 2 * time.Second
	doublings  = 5
)

// A route is one principal's writes to one server, or without servers to one
// tool. Principals count apart, or one could cut a server off for all.
type route struct {
	principal core.Principal
	server    string
	tool      core.ToolID
}

type silence struct {
	unanswered int // writes in a row
	until      time.Time
}

// cutOffs stops writes to a target that does not answer them, since each would
// be left in doubt. After a pause one write is let through to try it again.
type cutOffs struct {
	mu     sync.Mutex
	routes map[route]silence
}

func (c *activeCall) route() route {
	if server := c.input.Route.Server; server != "" {
		return route{principal: c.req.Origin.Principal, server: server}
	}
	return route{principal: c.req.Origin.Principal, tool: c.parsed.Origin.Tool}
}

// why explains to an agent that a route takes no write now. It is empty if the route does take one.
func (k *cutOffs) why(r route, after int, now time.Time) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.routes[r]
	if after == 0 || s.unanswered < after || !now.Before(s.until) {
		return ""
	}
	return fmt.Sprintf("Its last %d writes had no answer, so the next is tried in %.0f s. "+
		"An operator must check the server, and settle what `interlock calls --unknown` lists.",
		s.unanswered, max(1, s.until.Sub(now).Seconds()))
}

// pause restarts the wait before the next write on this route.
// more is 1 if a write just went unanswered, and 0 if one was just sent.
func (k *cutOffs) pause(r route, after, more int, now time.Time) (unanswered int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	unanswered = k.routes[r].unanswered + more
	k.routes[r] = silence{unanswered, now.Add(firstPause << min(max(unanswered-after, 0), doublings))}
	return unanswered
}

func (k *cutOffs) answered(r route) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.routes, r)
}

// countSilence counts a write that its target left unanswered. One that was aborted says nothing of the target.
func (c *activeCall) countSilence(r Report) {
	if !c.decided.Effect() || r.Target != core.TargetUnknown || r.Outcome != core.OutcomeTimedOut && !c.answer.Lost {
		return
	}
	if after := c.parsed.Policy.CutOffAfter; c.engine.cutOffs.pause(c.route(), after, 1, time.Now()) == after {
		c.engine.Log.Warn("a target does not answer writes, and is cut off until it does",
			"server", c.route().server, "tool", c.parsed.Origin.Tool, "principal", c.route().principal)
	}
}
