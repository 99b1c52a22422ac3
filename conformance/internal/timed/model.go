package timed

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/spec"
)

// An operation is a command, or a tick with something that was seen of a call.
// It fits only where the model has by then recorded the same.
type operation struct {
	cmd core.Command
	saw sight
}

type sight struct {
	call    core.CallID
	news    string
	handles int
}

func ending(outcome, target, reason string) string {
	return strings.TrimSpace(outcome + " " + target + " " + reason)
}

// sightOf says how an event shows to a client, a tool or an operator.
func sightOf(cmd core.Command, e core.Event) sight {
	switch {
	case e.Outcome != "":
		return sight{e.Call, ending(string(e.Outcome), string(e.Target), string(e.Reason)), len(e.Evidence)}
	case e.Kind == core.Denied && cmd.Op != core.OpClaim:
		return sight{call: cmd.Call, news: fmt.Sprint(actOf(cmd.Op), " ", e.Reason)}
	case e.Kind == core.Compensation && e.Reason != "":
		return sight{call: e.Related, news: "compensation " + string(e.Reason)}
	case e.Kind == core.Compensation:
		return sight{call: e.Related, news: "compensation " + string(e.Result)}
	case e.Kind == core.Settled && e.By != "":
		return sight{call: e.Call, news: "settlement"}
	}
	return sight{call: e.Call, news: string(e.Kind)}
}

func actOf(op core.Op) string {
	return map[core.Op]string{core.OpSettle: "settlement", core.OpCompensate: "compensation"}[op]
}

// factsOf derives the facts from the policy's text, apart from the gate's own code.
func factsOf(tool, record string, ticket, cites core.CallID) core.Facts {
	span := func(d time.Duration) core.Span { return core.Span(d.Milliseconds()) }
	f := core.Facts{Terms: core.Terms{
		Fingerprint: core.Digest(tool + ticket.String()), Effect: tool != "get", Compensable: tool == "book",
		Ceiling: span(ceiling), HandleTTL: span(handleTTL), Keep: span(time.Hour),
	}}
	if tool == "put" {
		f.ActsWithin = span(actsWithin)
	}
	if tool == "put" || tool == "book" {
		from := core.Handle{Call: cites, Index: 1}
		f.Needs = []core.Need{{Record: core.Record{ID: core.RecordID(record)}, Write: true, Recheck: tool == "book", From: from}}
		f.Offered = []core.Handle{from}
	}
	return f
}

type state struct {
	model    *spec.Model
	recorded map[sight]bool
}

var model = porcupine.Model{
	Init: func() any { return state{spec.New(), map[sight]bool{}} },
	Step: func(before, input, _ any) (bool, any) {
		op := input.(operation)
		s := state{before.(state).model.Clone(), maps.Clone(before.(state).recorded)}
		for _, e := range s.model.Step(op.cmd) {
			if x := sightOf(op.cmd, e); x.call != 0 {
				s.recorded[x] = true
			}
		}
		return op.saw.news == "" || s.recorded[op.saw], s
	},
	Equal: func(a, b any) bool {
		s, t := a.(state), b.(state)
		return maps.Equal(s.recorded, t.recorded) && reflect.DeepEqual(pair.Canonical(s.model.View()), pair.Canonical(t.model.View()))
	},
}

func describe(ops []porcupine.Operation) string {
	var text strings.Builder
	for _, o := range ops {
		if op := o.Input.(operation); op.saw.news != "" {
			fmt.Fprintln(&text, op.cmd.Time, "seen:", op.saw)
		} else {
			fmt.Fprintln(&text, op.cmd.Time, op.cmd.Op, op.cmd.Call, op.cmd.Origin.Tool,
				op.cmd.Facts.Needs, op.cmd.Reply, op.cmd.Found, op.cmd.Target)
		}
	}
	return text.String()
}
