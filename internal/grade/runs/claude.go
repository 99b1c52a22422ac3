package runs

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
)

// A claudeLog reads a session of Claude Code. A sub-agent is a run of its own,
// on the same files.
type claudeLog struct {
	*reader
	session string
	runs    map[string]*transcript
	// seen holds the lines and calls that were read, since a log may repeat them.
	seen map[string]bool
	// announced holds the calls that a note named before their message came.
	announced []announcement
}

type announcement struct {
	id string
	at Position
}

// isClaude reports whether an object can start a log of Claude Code.
func isClaude(o value.Object) bool {
	isLine := o.Get("type").Kind() == '"' && first(o, "sessionId", "leafUuid") != nil && o.Get("role") == nil
	describesSubagent := o.Get("agentType") != nil && o.Get("type") == nil && !isRun(o)
	return isLine || describesSubagent || o.String("type") == "file-history-snapshot"
}

func (l *claudeLog) owns(o value.Object) bool {
	session := o.String("sessionId")
	sameSession := session == "" || l.session == "" || session == l.session
	return o.Get("type").Kind() == '"' && o.Get("role") == nil && !isCodex(o) && sameSession
}

// take reads one line of a session. A subagent's messages are a run of their own.
func (l *claudeLog) take(line value.Object, at Position) error {
	l.session = cmp.Or(l.session, line.String("sessionId"))
	o, subagent := line, line.String("agentId")
	if data := line.Object("data"); line.String("type") == "progress" && data.Get("message").Kind() == '{' {
		o = data.Object("message")
		subagent = cmp.Or(data.String("agentId"), line.String("parentToolUseID"))
	} else if line.Get("isSidechain").Kind() == 't' {
		subagent = cmp.Or(subagent, "sidechain")
	}
	message := o.Object("message")
	if message.Get("role") == nil || l.repeats(o) {
		return l.note(line, at)
	}
	t := l.run(subagent, at)
	t.line = at.Line
	t.time = timeOf(line)
	t.dir = cmp.Or(line.String("cwd"), t.dir)
	for _, block := range objects(message.Get("content")) {
		l.seen[block.String("id")] = true
	}
	return t.message(message)
}

func (l *claudeLog) repeats(o value.Object) bool {
	id := o.String("uuid")
	seen := l.seen[id]
	l.seen[id] = true
	return seen && id != ""
}

var callID = regexp.MustCompile(`"type": ?"tool_use", ?"id": ?"([^"]+)"`)

// note skips a line that is no new message. One that only speaks of calls that were read is no fault.
func (l *claudeLog) note(line value.Object, at Position) error {
	if id := line.String("toolUseId"); id != "" && line.String("type") == "call-started" {
		l.announced = append(l.announced, announcement{id, at})
		l.sink.Skipped()
		return nil
	}
	ids := callID.FindAllSubmatch(line.Raw(), -1)
	if ids == nil || slices.ContainsFunc(ids, func(id [][]byte) bool { return !l.seen[string(id[1])] }) {
		return l.skip(line)
	}
	l.sink.Skipped()
	return nil
}

func (l *claudeLog) run(subagent string, at Position) *transcript {
	if l.runs[subagent] == nil {
		name := l.session
		if subagent != "" {
			name += "/" + subagent
		}
		l.runs[subagent] = l.agentTranscript(agent.Claude, &Run{Name: name, At: at})
	}
	return l.runs[subagent]
}

func (l *claudeLog) end() {
	for _, call := range l.announced {
		if !l.seen[call.id] {
			l.problem(call.at, errors.New("a call started here, but the log lacks its message, so it was not graded"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.runs)) {
		l.runs[name].endTurn()
	}
}
