package runs

import (
	"errors"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
)

// A transcript turns one run's words, calls and results into events, whatever their format.
type transcript struct {
	*queue
	reader *reader
	run    *Run
	line   int
	time   core.Time
	// open holds the unanswered calls by id, the oldest first. Ids are reused.
	open map[string][]*Call
	// batch holds the calls of the model's last turn. over says that this turn has ended.
	batch []*Call
	over  bool

	// agent is set where calls are read as its hook would see them, in the folder dir.
	agent agent.Name
	dir   string
	// rename, if set, turns a call as it was logged into the one that the hook is sent.
	rename func(tool string, args value.Raw, dir string) (string, value.Raw, string)
	// failed, if set, finds a failure in a result's text.
	failed func(Text) bool
}

// transcript starts a run whose tools are taken as they were logged.
func (r *reader) transcript(run *Run) *transcript {
	t := &transcript{queue: &r.queue, reader: r, run: run, line: run.At.Line, open: map[string][]*Call{}}
	t.add(Event{Kind: Began, Run: run})
	return t
}

// agentTranscript starts a run of a coding agent that package agent knows, so that its calls can be read as its
// hook would see them.
func (r *reader) agentTranscript(name agent.Name, run *Run) *transcript {
	run.Agent = name
	t := r.transcript(run)
	if r.hooked {
		t.agent = name
	}
	return t
}

// say adds a message. The role is "system", "developer", "user" or "assistant".
func (t *transcript) say(role string, text value.Raw) {
	if text == nil || text.Kind() == 'n' || string(text) == `""` {
		return
	}
	if t.time == 0 && (role == "system" || role == "developer") {
		t.time = statedTime(text)
	}
	t.over = t.over || role == "user"
	t.add(Event{Kind: Said, Run: t.run, Time: t.time, Role: role, Text: Text(text)})
}

// endTurn gives up on the calls that have no answer.
func (t *transcript) endTurn() {
	for _, c := range t.batch {
		t.announce(c)
		t.lose(c, t.time)
	}
	t.batch, t.over = nil, false
}

func (t *transcript) announce(c *Call) {
	if !c.announced {
		c.announced = true
		t.add(Event{Kind: Called, Run: t.run, Time: t.time, Call: c})
	}
}

// call starts a tool call. A coding agent's call gets the name and the arguments that its hook would see.
func (t *transcript) call(id, tool string, args value.Raw) error {
	if tool == "" {
		return errors.New("a tool call has no name")
	}
	if t.over {
		t.endTurn()
	}
	if args.Kind() == '"' {
		args = value.Raw(strings.TrimSpace(value.String(args)))
	}
	dir := t.dir
	if t.rename != nil {
		tool, args, dir = t.rename(tool, args, dir)
	}
	seen := t.agent.Call(core.ToolID(tool), args, dir)
	c := &Call{Tool: seen.Tool, Args: seen.Args, Line: t.line, run: t.run, hooked: seen}
	// An earlier turn's call gives up its id; one of this turn keeps its place.
	t.open[id] = append(slices.DeleteFunc(t.open[id], func(c *Call) bool { return c.decided }), c)
	// A coding agent runs the writes of one batch in turn, so there a call takes its place when it is answered.
	t.batch = append(t.batch, c)
	if t.agent == "" {
		t.announce(c)
	}
	return nil
}

// result gives a call its result. A result that answers no call is taken as a message, as happens in a history
// whose start was cut.
func (t *transcript) result(id, tool string, content value.Raw, isError bool) error {
	if id == "" {
		return errors.New("a tool result does not say which call it answers")
	}
	t.over = t.over || t.agent == ""
	calls := t.open[id]
	if len(calls) == 0 {
		t.say("tool", content)
		return nil
	}
	i := max(slices.IndexFunc(calls, func(c *Call) bool { return string(c.Tool) == tool }), 0)
	c := calls[i]
	t.announce(c)
	t.answer(c, &Answer{Content: Text(content), failed: isError || t.failed != nil && t.failed(Text(content)), hooked: c.hooked}, t.time)
	t.open[id] = slices.Delete(calls, i, i+1)
	if len(t.open[id]) == 0 {
		delete(t.open, id)
	}
	if t.agent != "" {
		t.batch = slices.DeleteFunc(t.batch, func(c *Call) bool { return c.decided })
	}
	return nil
}

// exchange is a call and its result together. It does not end the turn of the calls around it.
func (t *transcript) exchange(tool string, args, content value.Raw, isError bool) error {
	const id = "\x00"
	defer func(over bool) { t.over = over }(t.over)
	t.over = false
	if err := t.call(id, tool, args); err != nil {
		return err
	}
	return t.result(id, "", content, isError)
}

// awaits reports whether a call of the tool has yet to be answered.
func (t *transcript) awaits(tool core.ToolID) bool {
	return slices.ContainsFunc(t.batch, func(c *Call) bool { return c.Tool == tool && !c.decided })
}
