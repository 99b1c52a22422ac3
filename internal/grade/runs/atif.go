package runs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// An atifLog reads a trajectory in version 1 of the Agent Trajectory Interchange Format.
type atifLog struct{ *reader }

func isATIF(o value.Object) bool { return strings.HasPrefix(o.String("schema_version"), "ATIF-") }

func (atifLog) owns(value.Object) bool { return false }
func (atifLog) end()                   {}

// take reads one trajectory, and then those of its subagents.
func (l atifLog) take(o value.Object, at Position) error {
	if version := o.String("schema_version"); !strings.HasPrefix(version, "ATIF-v1.") {
		return fmt.Errorf("%.40q is not read; ATIF-v1 is", version)
	}
	t := l.transcript(&Run{Name: nameOf(o, "trajectory_id", "session_id"), At: at})
	err := unread(o, "steps", "subagent_trajectories")
	for _, step := range objects(o.Get("steps")) {
		err = cmp.Or(err, atifStep(t, step))
	}
	l.endWorld()
	for _, sub := range objects(o.Get("subagent_trajectories")) {
		if sub.Get("schema_version") == nil {
			sub = sub.With("schema_version", o.Get("schema_version"))
		}
		err = cmp.Or(err, l.take(sub, at))
	}
	return err
}

// atifStep reads one step: its message, its calls and their results.
func atifStep(t *transcript, step value.Object) error {
	t.time = cmp.Or(timeOf(step), t.time)
	t.say(strings.Replace(step.String("source"), "agent", "assistant", 1), step.Get("message"))
	calls := objects(step.Get("tool_calls"))
	results := objects(step.Object("observation").Get("results"))
	var err error
	for _, c := range calls {
		err = errors.Join(err, t.call(c.String("tool_call_id"), c.String("function_name"), c.Get("arguments")))
	}
	for i, r := range results {
		id := r.String("source_call_id")
		if id == "" && len(results) == len(calls) {
			id = calls[i].String("tool_call_id")
		}
		if id == "" {
			t.say("tool", r.Get("content"))
		} else {
			err = errors.Join(err, t.result(id, "", r.Get("content"), false))
		}
	}
	t.over = true
	return err
}
