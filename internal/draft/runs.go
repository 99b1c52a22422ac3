package draft

import (
	"errors"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/probe"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// maxRecorded bounds the arguments and answers that are held in memory.
const maxRecorded = 256 << 20

// call is one recorded call.
type call struct {
	tool string
	args value.Object
	// answer is nil if none is known. A ledger has no answers, only how each call ended.
	answer *facts.Answer
	// succeeded says that it ran, and is not known to have failed.
	succeeded bool
}

// body returns what a policy calls "result", or nil.
func (c *call) body() value.Raw {
	if c.answer == nil {
		return nil
	}
	for _, data := range []value.Raw{c.answer.Structured, value.Raw(strings.TrimSpace(c.answer.Text))} {
		if data.IsValid() && data.Kind() != 'n' {
			return data
		}
	}
	return nil
}

// textOf returns a string or a number as an id has it, and "" for any other value.
func textOf(v value.Raw) string {
	if v.Kind() == '0' {
		text, _ := value.Text(value.Number(string(v)))
		return text
	}
	return value.String(v)
}

func nonBlank(texts []string) []string {
	return where(texts, func(text string) bool { return strings.TrimSpace(text) != "" })
}

// Runs gathers recorded calls. It is a runs.Sink.
type Runs struct {
	Problems []runs.Problem
	// Calls counts what was gathered.
	Calls int
	// OnFull is called when no more can be held.
	OnFull func()

	// all holds each run's calls, in the order of their ends.
	all      []*[]*call
	size     int
	open     map[*runs.Run]*[]*call
	ofLedger map[core.RunID]*[]*call
	underway history.Underway
}

// NewRuns returns an empty collection.
func NewRuns() *Runs {
	r := &Runs{OnFull: func() {}}
	r.Reset()
	return r
}

// Reset implements runs.Sink.
func (r *Runs) Reset() {
	r.open = map[*runs.Run]*[]*call{}
	r.ofLedger = map[core.RunID]*[]*call{}
	r.underway = history.Underway{Wanted: func(c *history.Call) bool { return c.ByAgent }}
}

// Skipped implements runs.Sink.
func (*Runs) Skipped() {}

// Problem implements runs.Sink.
func (r *Runs) Problem(p runs.Problem) { r.Problems = append(r.Problems, p) }

// Event implements runs.Sink.
func (r *Runs) Event(e runs.Event) {
	if e.Kind != runs.Answered && e.Kind != runs.Lost {
		return
	}
	c := &call{tool: string(e.Call.Tool), args: value.Members(slices.Clone(e.Call.Args))}
	if e.Call.Answer != nil && !e.Call.Refused() {
		answer := e.Call.Answer.Plain()
		answer.Structured = slices.Clone(answer.Structured)
		tree := answer.Tree()
		c.answer = &answer
		c.succeeded = !answer.Failed && !shown.IsNothing(tree) && probe.Guess(probe.Reply{Tree: tree}) == facts.Unasked
		r.size += len(answer.Text) + len(answer.Structured)
	}
	r.open[e.Run] = r.add(r.open[e.Run], c)
}

// Step implements runs.Sink.
func (r *Runs) Step(step trace.Step) {
	for c, e := range r.underway.Fold(&step) {
		if e.Kind == core.Ended || e.Kind == core.Refused {
			ended := &call{tool: string(c.Tool), args: value.Members(c.Args), succeeded: c.Outcome == core.OutcomeExecuted && !c.Empty}
			r.ofLedger[c.Run] = r.add(r.ofLedger[c.Run], ended)
		}
	}
}

var errTooMuch = errors.New("the calls and answers come to more than 256 MiB; give fewer runs")

// Full reports whether more was given than can be held.
func (r *Runs) Full() error {
	if r.size > maxRecorded {
		return errTooMuch
	}
	return nil
}

// add appends a call to a run, which it makes if it is nil. Past the limit on size it adds nothing.
func (r *Runs) add(run *[]*call, c *call) *[]*call {
	r.size += c.args.Size()
	if r.Full() != nil {
		r.OnFull()
		return run
	}
	if run == nil {
		run = new([]*call)
		r.all = append(r.all, run)
	}
	*run = append(*run, c)
	r.Calls++
	return run
}

// definitions makes up a definition for each tool from the arguments that it was given.
func (r *Runs) definitions() (all []value.Object) {
	var names []string
	given := map[string][]value.Raw{}
	accepted := map[string][]value.Raw{}
	for _, run := range r.all {
		for _, c := range *run {
			if given[c.tool] == nil {
				names = append(names, c.tool)
			}
			given[c.tool] = append(given[c.tool], c.args.Raw())
			if c.succeeded {
				accepted[c.tool] = append(accepted[c.tool], c.args.Raw())
			}
		}
	}
	for _, name := range names {
		if accepted[name] != nil { // a call that failed may have had any arguments
			given[name] = accepted[name]
		}
		all = append(all, value.Object{}.With("name", value.Quote(name)).With("inputSchema", schemaOf("", given[name], 3)))
	}
	return all
}

// schemaOf describes the values that a member of this name had.
func schemaOf(name string, samples []value.Raw, depth int) value.Raw {
	var schema value.Object
	kinds := map[byte]string{'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean"}
	kind := kinds[byte(samples[0].Kind())]
	if kind == "" || slices.ContainsFunc(samples, func(v value.Raw) bool { return kinds[byte(v.Kind())] != kind }) {
		return schema.Raw()
	}
	var names, required []string
	inner := map[string][]value.Raw{}
	for _, sample := range samples {
		members := value.Members(sample)
		for _, item := range value.Items(sample) {
			members = append(members, value.Member{Value: item})
		}
		for _, m := range members {
			if inner[m.Name] == nil && m.Value.Kind() != 'n' {
				names = append(names, m.Name)
			}
			if m.Value.Kind() != 'n' {
				inner[m.Name] = append(inner[m.Name], m.Value)
			}
		}
	}
	schema = schema.With("type", value.Quote(kind))
	switch {
	case kind == "string" && operationArguments.has(strings.Join(words(name), "_")):
		schema = schema.With("enum", value.List(samples...))
	case kind == "array" && names != nil && depth > 0:
		schema = schema.With("items", schemaOf("", inner[""], depth-1))
	case kind == "object" && depth > 0:
		var properties value.Object
		for _, name := range names {
			properties = append(properties, value.Member{Name: name, Value: schemaOf(name, inner[name], depth-1)})
			if len(inner[name]) == len(samples) {
				required = append(required, name)
			}
		}
		schema = schema.With("properties", properties.Raw()).With("required", value.Of(required))
	}
	return schema.Raw()
}
