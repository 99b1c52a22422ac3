package proxy

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// A listing says where a list's items stand, and which member names one.
type listing struct{ key, name string }

var listings = map[string]listing{
	wire.ListTools:             {"tools", "name"},
	"prompts/list":             {"prompts", "name"},
	"resources/list":           {"resources", "uri"},
	"resources/templates/list": {"resourceTemplates", "uriTemplate"},
}

// portable matches the names of tools that every large provider of models takes.
var portable = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// item is a prompt's name, or a resource's URI or template.
type item struct {
	prompt bool
	name   string
}

// askServers answers a request from several servers.
func (s *Session) askServers(r *request, servers []*upstream.Server) wire.Message {
	if len(servers) > 1 { // one that is down or starting must not hold up the others
		servers = slices.DeleteFunc(slices.Clone(servers), func(u *upstream.Server) bool { return !u.Up() })
	}
	if l, is := listings[r.Method]; is {
		return s.gather(r, l, servers)
	}
	switch r.Method {
	case "ping":
		return wire.Success(wire.Null, nil)
	case "logging/setLevel":
		ctx, cancel := context.WithTimeout(r.ctx, upstream.Prompt)
		defer cancel()
		each(servers, func(_ int, u *upstream.Server) { u.Begin(r.Message, r).Wait(ctx) })
		return wire.Success(wire.Null, nil)
	}
	return s.locate(r, servers)
}

func each(servers []*upstream.Server, do func(int, *upstream.Server)) {
	var all sync.WaitGroup
	for i, u := range servers {
		all.Go(func() { do(i, u) })
	}
	all.Wait()
}

// gather makes one page of all the servers' lists. A server that fails is left
// out. So is a tool that two servers have, since a policy cannot tell which is meant.
func (s *Session) gather(r *request, l listing, servers []*upstream.Server) wire.Message {
	log := s.hub.Engine.Log
	lists := make([][]value.Object, len(servers))
	each(servers, func(i int, u *upstream.Server) {
		var err error
		if r.Method == wire.ListTools && len(servers) > 1 {
			lists[i], err = u.PromptTools(r.ctx, true)
		} else {
			lists[i], err = u.List(r.ctx, r.WithParams(r.Params.Without("cursor")), l.key)
		}
		if err != nil {
			log.Warn("a list lacks a server's latest part", "error", err)
		}
	})
	var names []string
	found := map[string]value.Object{}
	owners := map[string]*upstream.Server{}
	for i, u := range servers {
		for _, entry := range lists[i] {
			name := entry.String(l.name)
			if l.name == "name" {
				name = u.Spec.Prefix + name
				entry = entry.With("name", value.Quote(name))
			}
			if r.Method == wire.ListTools && u.Spec.Prefix != "" && !portable.MatchString(name) {
				log.Warn(`a tool's name is not 1 to 64 letters, digits, "_" and "-", `+
					`which providers of models may refuse; change the server's "prefix"`, "tool", name)
			}
			if first := owners[name]; first == nil {
				names = append(names, name)
				found[name] = entry
				owners[name] = u
			} else if first != u {
				log.Error(clash(name, first, u), "list", r.Method)
				if r.Method == wire.ListTools {
					delete(found, name)
				}
			}
		}
	}
	var items []value.Raw
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if entry := found[name]; entry != nil {
			items = append(items, entry.Raw())
		}
		if r.Method != wire.ListTools {
			s.owners[item{l.key == "prompts", name}] = owners[name]
		}
	}
	return wire.Success(wire.Null, value.Object{}.With(l.key, value.List(items...)))
}

// locate sends a request to the server that listed its prompt or resource, or
// else to each in turn until one takes it.
func (s *Session) locate(r *request, servers []*upstream.Server) wire.Message {
	about := r.Params
	if ref := r.Params.Object("ref"); ref != nil {
		about = ref
	}
	wanted := item{name: about.String("uri")}
	if r.Method == "prompts/get" || about.String("type") == "ref/prompt" {
		wanted = item{true, about.String("name")}
	}
	s.mu.Lock()
	owner := s.owners[wanted]
	s.mu.Unlock()
	for _, u := range servers {
		if u == owner {
			servers = []*upstream.Server{u}
		}
	}
	answer := wire.Error(wire.Null, wire.CodeInvalidParams, "no server has that")
	for i, u := range servers {
		m := r.Message
		if wanted.prompt {
			name, has := strings.CutPrefix(wanted.name, u.Spec.Prefix)
			if !has {
				continue
			}
			params := about.With("name", value.Quote(name))
			if r.Params.Get("ref") != nil {
				params = r.Params.With("ref", params.Raw())
			}
			m = m.WithParams(params)
		}
		reply := u.Begin(m, r).Wait(r.ctx)
		if reply.Result() != nil || r.ctx.Err() != nil {
			return reply.Message
		}
		if i == 0 || reply.Code() != wire.CodeNoMethod {
			answer = reply.Message
		}
	}
	return answer
}
