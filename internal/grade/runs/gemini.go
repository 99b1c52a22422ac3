package runs

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
)

// A geminiLog reads a session of Gemini CLI: one object, or a header and then a
// line for each change. A message is written again whenever one of its calls moves on.
type geminiLog struct {
	*reader
	run  *transcript
	seen map[string]bool
	// running holds the calls that have no result so far.
	running []value.Object
}

func isGemini(o value.Object) bool {
	return o.Get("sessionId") != nil && o.Get("type") == nil && (o.Get("projectHash") != nil ||
		slices.ContainsFunc(objects(o.Get("messages")), func(m value.Object) bool { return m.String("type") == "gemini" }))
}

func (l *geminiLog) owns(o value.Object) bool {
	return first(o, "$set", "$rewindTo") != nil || o.Get("id") != nil && o.Get("type") != nil && o.Get("role") == nil ||
		o.String("sessionId") == l.run.run.Name
}

// take reads a session's file, one of its messages, or a change to them.
func (l *geminiLog) take(o value.Object, at Position) error {
	if l.run == nil {
		l.run = l.agentTranscript(agent.Gemini, &Run{Name: o.String("sessionId"), At: at})
		l.seen = map[string]bool{}
	}
	l.run.line = at.Line
	if o.Get("type") != nil {
		return l.message(o)
	}
	if set := o.Object("$set"); set != nil {
		o = set
	}
	if o.Get("messages") == nil { // a call that was rewound has still happened
		return l.skip(o)
	}
	err := unread(o, "messages")
	for _, m := range objects(o.Get("messages")) {
		err = cmp.Or(err, l.message(m))
	}
	return err
}

// workspace finds the folder in the first message, which is the only place that has it.
var workspace = regexp.MustCompile(`(?m)Workspace Directories:\**\s*- (.+)$|currently working in the directory: (.+)$`)

// message reads one message and its calls. The log repeats a message as its calls go on, so what was read before is passed over.
func (l *geminiLog) message(m value.Object) error {
	t := l.run
	id := m.String("id")
	role := map[string]string{"user": "user", "gemini": "assistant"}[m.String("type")]
	if role == "" {
		return l.skip(m)
	}
	t.time = cmp.Or(timeOf(m), t.time)
	if !l.seen[id] {
		l.seen[id] = id != ""
		texts := []value.Raw{m.Get("content")}
		if parts := objects(texts[0]); parts != nil {
			texts = nil
			for _, part := range parts {
				texts = append(texts, part.Get("text"))
			}
		}
		for _, text := range texts {
			t.say(role, text)
			if t.dir == "" {
				if found := workspace.FindStringSubmatch(value.String(text)); found != nil {
					t.dir = found[1] + found[2]
				}
			}
		}
	}
	var err error
	for _, c := range objects(m.Get("toolCalls")) {
		err = errors.Join(err, l.call(c))
	}
	for _, part := range objects(m.Get("content")) { // a checkpoint may have a call as the API does
		if c := part.Object("functionCall"); c != nil && !l.seen["call "+c.String("id")] {
			err = errors.Join(err, l.call(c))
		}
	}
	return cmp.Or(err, unread(m, "content", "toolCalls"))
}

// call reads a call once it has ended. One that is still running is kept, in case the log ends first.
func (l *geminiLog) call(c value.Object) error {
	id := c.String("id")
	if l.seen["call "+id] {
		return nil
	}
	l.running = slices.DeleteFunc(l.running, func(other value.Object) bool { return id != "" && other.String("id") == id })
	status := c.String("status")
	if status != "success" && status != "error" && status != "cancelled" {
		l.running = append(l.running, c)
		return nil
	}
	l.seen["call "+id] = id != ""
	content := c.Get("result")
	for _, part := range objects(content) {
		if response := part.Object("functionResponse"); response != nil {
			content = first(response.Object("response"), "error", "output")
		}
	}
	return l.run.exchange(c.String("name"), c.Get("args"), content, status != "success")
}

func (l *geminiLog) end() {
	for _, c := range l.running {
		if err := l.run.call(c.String("id"), c.String("name"), c.Get("args")); err != nil {
			l.problem(l.run.run.At, err)
		}
	}
	l.run.endTurn()
}
