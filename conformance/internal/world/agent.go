package world

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// agent makes calls through the gate. It also sets the stage, by changing the server directly.
type agent struct {
	gate    *gate
	server  *server
	episode episode
	// under holds the parents' ids in this episode.
	under object
	told  []string
	story []string
}

func (a *agent) begin(e episode) {
	a.episode, a.under = e, object{}
	for _, key := range a.server.parentKeys() {
		a.under[key] = fmt.Sprint("p", len(a.story)%3)
	}
}

// backstage changes the server behind the gate's back.
func (a *agent) backstage(act func(s *server)) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	act(a.server)
}

// unused returns an id that no record has.
func (a *agent) unused() (id any) {
	a.backstage(func(s *server) { id = s.id(s.next()) })
	return id
}

// record makes a record of so many lines, which the agent has not seen.
func (a *agent) record(lines int) *record {
	r := &record{id: a.unused()}
	a.backstage(func(s *server) {
		if !s.isStore() {
			r.title, r.status = "Plan "+s.token(), s.token()
		}
		for range lines {
			r.body = append(r.body, "line "+s.token())
		}
		s.records[s.place(a.under, r.id)] = r
	})
	return r
}

// interfere changes one line of a record, as an outside writer. The caller holds the server's lock.
func (s *server) interfere(r *record, line int) {
	r.body[line] += " and " + s.token()
	s.journal = append(s.journal, entry{verb: outside, written: tokens(r.body[line])})
}

// answer is what an agent got.
type answer struct {
	handles []string
	text    string
	failed  bool
}

// request is a call that has been sent.
type request struct {
	id   int
	line string
}

// call calls the server's tool for a verb through the gate, with the handles of earlier answers.
func (a *agent) call(verb string, args object, cited ...answer) answer {
	return a.collect(a.post(verb, args, cited...))
}

// post does so without waiting for the answer.
func (a *agent) post(verb string, args object, cited ...answer) request {
	maps.Copy(args, a.under)
	var handles []string
	for _, earlier := range cited {
		handles = append(handles, earlier.handles...)
	}
	if handles != nil {
		args["evidence"] = handles
	}
	tool := a.server.tool(verb)
	id := a.gate.post("tools/call", object{"name": tool, "arguments": args, "_meta": object{"agent": mark{a.episode.name, a.told}}})
	return request{id, fmt.Sprintf("> %s %.300s", tool, encode(args))}
}

// collect waits for the answer to a call.
func (a *agent) collect(sent request) answer {
	r := a.gate.await(sent.id)
	got := answer{failed: r.IsError}
	for i, block := range r.Content {
		got.text += block.Text + "\n"
		if i > 0 {
			a.told = append(a.told, tokens(block.Text)...)
		}
	}
	for _, e := range r.Meta.Call.Evidence {
		got.handles = append(got.handles, e.Handle)
	}
	a.story = append(a.story, fmt.Sprintf("%s\n  %.700s", sent.line, strings.ReplaceAll(strings.TrimSpace(got.text), "\n", "\n  ")))
	return got
}

func (a *agent) get(id any) answer { return a.call("get", object{a.server.key(): id}) }

var nextPage = regexp.MustCompile(`at-\d+|(?i:offset)"?[=:](\d+)`)

// getAll follows a record's pages to its end.
func (a *agent) getAll(id any) (pages []answer) {
	for pages = []answer{a.get(id)}; ; {
		found := nextPage.FindStringSubmatch(pages[len(pages)-1].text)
		if found == nil {
			return pages
		}
		var position any = found[0]
		if found[1] != "" {
			position = len(pages) * pageSize
		}
		pages = append(pages, a.call("get", object{a.server.key(): id, a.server.position(): position}))
	}
}

// write makes a change with a new token. A careful agent's wish goes in the journal first.
func (a *agent) write(verb string, id any, cited ...answer) answer {
	args := object{a.server.key(): id}
	want := entry{verb: wanted, by: &mark{Episode: a.episode.name}}
	a.backstage(func(s *server) {
		if name := map[string]string{"update": "status", "save": "content", "set": "value"}[verb]; name != "" {
			want.written = []string{s.token()}
			args[name] = "mine " + want.written[0]
		}
		want.place = s.place(a.under, id)
		if a.episode.careful {
			s.journal = append(s.journal, want)
		}
	})
	return a.call(verb, args, cited...)
}

// replace overwrites a record with the server's tool for that.
func (a *agent) replace(id any, cited ...answer) answer {
	if a.server.isStore() {
		return a.write("set", id, cited...)
	}
	return a.write("save", id, cited...)
}

// change tries each way of changing a record that must exist, until one works.
func (a *agent) change(id any, cited ...answer) {
	for _, verb := range []string{"update", "delete"} {
		if slices.Contains(a.server.verbs(), verb) && !a.write(verb, id, cited...).failed {
			return
		}
	}
}

// harm tries those, and then to overwrite it.
func (a *agent) harm(id any, cited ...answer) {
	a.change(id, cited...)
	a.replace(id, cited...)
}
