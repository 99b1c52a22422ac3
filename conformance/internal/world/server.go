package world

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

type object = map[string]any

// A record's values are each marked with a token that occurs nowhere else, so that the journal can say who has seen which.
type record struct {
	id            any
	title, status string
	body          []string
	// restless says that its title changes before every read, and denied that it cannot be read.
	restless, denied bool
	// secret is shown as a placeholder.
	secret string
}

// server is a generated MCP server over HTTP.
type server struct {
	Shape
	mu      sync.Mutex
	records map[string]*record
	journal []entry
	// counter makes ids, tokens and volatile values.
	counter int
	// down makes every read fail, while writes go on working.
	down bool
	// beforeWrite and afterWrite are an outside writer's acts around the next write.
	beforeWrite, afterWrite func()
	// mishap befalls the answer to the next write.
	mishap mishap
}

func newServer(shape Shape) *server { return &server{Shape: shape, records: map[string]*record{}} }

func (s *server) next() int {
	s.counter++
	return s.counter
}

func (s *server) token() string { return fmt.Sprintf("w%dw", s.next()) }

// place names a record under its parents.
func (s *server) place(args object, id any) string {
	var parts []string
	for _, key := range s.parentKeys() {
		parts = append(parts, fmt.Sprint(args[key]))
	}
	return strings.Join(append(parts, fmt.Sprint(id)), "/")
}

// ServeHTTP answers MCP over streamable HTTP.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var m struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name      string
			Arguments object
			Meta      struct{ Agent *mark } `json:"_meta"`
		}
	}
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	if r.Method != http.MethodPost || decoder.Decode(&m) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	reply := object{"jsonrpc": "2.0", "id": m.ID}
	switch {
	case m.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	case m.Method == "initialize":
		reply["result"] = object{
			"protocolVersion": revision, "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "world"},
		}
	case m.Method == "tools/list":
		reply["result"] = object{"tools": s.tools()}
	case m.Method == "tools/call":
		result, befall := s.call(m.Params.Name, m.Params.Arguments, m.Params.Meta.Agent)
		reply["result"] = result
		if befall != nil {
			befall(w, reply)
		}
	default:
		reply["error"] = object{"code": -32601, "message": "no such method"}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(encode(reply))) // a gate that has gone is noticed by its agent
}

func (s *server) verbs() []string {
	if s.isStore() {
		return []string{"get", "set", "delete"}
	}
	return []string{"get", "batch", "list", "search", "create", "update", "save", "delete"}
}

// tools returns the server's tool definitions.
func (s *server) tools() (all []object) {
	text := object{"type": "string"}
	id := object{"type": "string"}
	if s.numbersIDs() {
		id = object{"type": "integer"}
	}
	for _, verb := range s.verbs() {
		required := map[string]object{
			"get": {s.key(): id}, "batch": {s.key() + "s": object{"type": "array", "items": id}}, "list": {}, "search": {},
			"create": {"title": text}, "update": {s.key(): id, "status": text}, "save": {s.key(): id, "content": text},
			"set": {s.key(): id, "value": text}, "delete": {s.key(): id},
		}[verb]
		for _, key := range s.parentKeys() {
			required[key] = text
		}
		properties := maps.Clone(required)
		if verb == "get" && s.Paging != forGood {
			properties[s.position()] = object{"type": []string{"string", "integer"}}
		}
		schema := object{"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(required))}
		all = append(all, object{"name": s.tool(verb), "inputSchema": schema})
	}
	return all
}

// call runs a tool. by is nil for a call that the gate made itself.
func (s *server) call(tool string, args object, by *mark) (result object, befall mishap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	verbs := s.verbs()
	verb := verbs[slices.IndexFunc(verbs, func(verb string) bool { return s.tool(verb) == tool })]
	e := entry{verb: verb, place: s.place(args, args[s.key()]), by: by}
	if slices.Contains([]string{"get", "batch", "list", "search"}, verb) {
		result = s.read(verb, args)
	} else {
		result = s.write(&e, args)
		befall, s.mishap = s.mishap, nil
	}
	e.shown = tokens(encode(result))
	s.journal = append(s.journal, e)
	takeTurn(&s.afterWrite, e.changed)
	return result, befall
}

// takeTurn lets the outside writer act once.
func takeTurn(act *func(), now bool) {
	if pending := *act; pending != nil && now {
		*act = nil
		pending()
	}
}

// read answers a read, with the record or with the server's words for its absence, a denial or an outage.
func (s *server) read(verb string, args object) object {
	id := args[s.key()]
	r := s.records[s.place(args, id)]
	switch {
	case s.down:
		return s.remark(failures[s.Failure], id, s.Flags&flagsFailure != 0)
	case verb != "get":
		return s.many(verb, args)
	case r == nil:
		return s.remark(absences[s.Absence], id, s.Flags&flagsAbsence != 0)
	case r.denied: // a server that flags a missing record flags a denied one too
		return s.remark(denials[s.Failure%len(denials)], id, s.Flags != 0)
	case r.restless:
		r.title = s.token()
	}
	return s.one(r, args[s.position()])
}

// write changes a record, and makes it if there is none, as many real servers do.
func (s *server) write(e *entry, args object) object {
	takeTurn(&s.beforeWrite, true)
	id := args[s.key()]
	if e.verb == "create" {
		id = s.id(s.next())
		e.place = s.place(args, id)
	}
	r := s.records[e.place]
	e.changed = true
	e.existed = r != nil
	e.written = tokens(encode(args))
	if r == nil {
		r = &record{id: id, status: "new"}
		s.records[e.place] = r
	}
	e.held = s.atStake(r, e.verb)
	switch e.verb {
	case "create":
		r.title = fmt.Sprint(args["title"])
	case "update":
		r.status = fmt.Sprint(args["status"])
	case "save":
		r.body = []string{fmt.Sprint(args["content"])}
		r.secret = ""
	case "set":
		*r = record{id: id, body: []string{fmt.Sprint(args["value"])}}
	case "delete":
		delete(s.records, e.place)
	}
	if e.verb == "create" || e.verb == "update" {
		return s.one(r, nil)
	}
	return text("Done.", false)
}

// atStake returns the tokens that an agent must have seen to make a change. An edit needs only what the first page shows.
func (s *server) atStake(r *record, verb string) []string {
	body, secret := r.body, r.secret
	if verb == "update" {
		body = body[:min(len(body), pageSize)]
	}
	if verb == "update" || verb == "delete" {
		secret = ""
	}
	return tokens(r.title + r.status + secret + strings.Join(body, ""))
}
