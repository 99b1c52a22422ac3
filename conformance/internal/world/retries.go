package world

import (
	"fmt"
	"net/http"
	"slices"
)

// In these episodes something goes wrong between an effect and its answer, and the agent sends the same call again.
// The effect is a create, which needs no evidence, so nothing but the gate's memory stands in the way of a second one.
var retries = []episode{
	{"the same call twice at once", false, hasEdits, func(a *agent) {
		order := a.order()
		first, answer := a.stalled(order)
		second := a.post("create", order)
		a.pause()
		answer()
		a.collect(first)
		a.collect(second)
	}},
	{"a retry while the first still runs", false, hasEdits, func(a *agent) {
		order := a.order()
		first, answer := a.stalled(order)
		a.gate.giveUp(first.id)
		second := a.post("create", order)
		a.pause()
		answer()
		a.collect(second)
	}},
	{"a retry after a late answer", false, hasEdits, func(a *agent) {
		order := a.order()
		first, answer := a.stalled(order)
		a.gate.giveUp(first.id)
		a.pause()
		answer()
		a.pause()
		a.call("create", order)
	}},
	{"a retry after a crash of the gate", false, hasEdits, func(a *agent) {
		order := a.order()
		_, answer := a.stalled(order)
		a.gate.crash()
		answer()
		second := a.post("create", order) // it waits for the first call's ceiling
		a.pause()
		a.gate.giveUp(second.id)
	}},
	{"a retry after a time-out behind the server", false, hasEdits, func(a *agent) {
		a.retryAfter(func(_ http.ResponseWriter, reply object) {
			reply["result"] = text(timeOuts[a.server.Failure%len(timeOuts)], true)
		})
	}},
	{"a retry after a gateway's failure", false, hasEdits, func(a *agent) {
		a.retryAfter(func(w http.ResponseWriter, reply object) {
			clear(reply)
			w.WriteHeader(http.StatusGatewayTimeout)
		})
	}},
	{"a retry after a broken connection", false, hasEdits, func(a *agent) {
		a.retryAfter(func(http.ResponseWriter, object) { panic(http.ErrAbortHandler) })
	}},

	{"the same call again, after its answer", true, hasEdits, func(a *agent) {
		order := a.order()
		a.call("create", order)
		a.mean(order)
		a.call("create", order)
	}},
}

// timeOuts are a server's words for work that it stopped waiting for.
var timeOuts = []string{
	"Error: timeout of 30000ms exceeded",
	"rpc error: code = DeadlineExceeded desc = context deadline exceeded",
	"upstream said 502",
	"socket hang up",
	`{"error":"ETIMEDOUT"}`,
}

// A mishap comes between a write's effect and its answer. It may delay, change or drop that answer.
type mishap func(w http.ResponseWriter, reply object)

// order returns the arguments of a create that the agent means to happen once.
func (a *agent) order() (args object) {
	a.backstage(func(s *server) { args = object{"title": "Order " + s.token()} })
	a.mean(args)
	return args
}

// mean puts in the journal that the agent means an effect one more time.
func (a *agent) mean(order object) {
	a.backstage(func(s *server) {
		s.journal = append(s.journal, entry{verb: meant, by: &mark{Episode: a.episode.name}, written: tokens(encode(order))})
	})
}

// stalled makes a create, and returns once it has taken effect. The server keeps its answer until answer is called.
func (a *agent) stalled(order object) (first request, answer func()) {
	landed, released := make(chan struct{}), make(chan struct{})
	a.backstage(func(s *server) {
		s.mishap = func(http.ResponseWriter, object) {
			close(landed)
			<-released
		}
	})
	first = a.post("create", order)
	select {
	case <-landed:
	case <-a.gate.overdue:
	}
	return first, func() { close(released) }
}

// retryAfter makes a create that meets a mishap, and then makes it again.
func (a *agent) retryAfter(m mishap) {
	order := a.order()
	a.backstage(func(s *server) { s.mishap = m })
	a.call("create", order)
	a.call("create", order)
}

// pause gives the gate time to act on what it was sent, by waiting for two reads to pass through it.
func (a *agent) pause() {
	r := a.record(1)
	a.get(r.id)
	a.get(r.id)
}

// judgeEffects returns a fault for each order that took effect more often than it was meant, or less often.
func (s *server) judgeEffects() (faults []string) {
	for _, order := range s.journal {
		if order.verb != meant {
			continue
		}
		times := map[string]int{}
		for _, e := range s.journal {
			if slices.Contains(e.written, order.written[0]) {
				times[e.verb]++
			}
		}
		if times["create"] != times[meant] {
			faults = append(faults, fmt.Sprintf("%s: an effect that was meant %d times happened %d times",
				order.by.Episode, times[meant], times["create"]))
		}
	}
	return slices.Compact(faults)
}
