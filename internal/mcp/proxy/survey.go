package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Clash is a name that two servers have.
type Clash struct{ text string }

func (c *Clash) Error() string { return c.text }

// Survey is what servers offer, which were started only to be asked that.
type Survey struct {
	Definitions []value.Object
	// Name is what the last server calls itself.
	Name    string
	servers []*upstream.Server
}

// StartSurvey lists the servers' tools, as Definitions does. After an error, the survey is closed, and has what was found.
func StartSurvey(ctx context.Context, specs []policy.Server, options upstream.Options) (s *Survey, err error) {
	s = new(Survey)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	options.Receive = func(in upstream.Incoming) {
		if in.IsRequest() {
			in.Reply(wire.Error(wire.Null, wire.CodeNoMethod, "the client cannot be asked"))
		}
	}
	if err := Check(specs); err != nil {
		return s, err
	}
	for _, spec := range specs {
		u := upstream.Start(spec, options)
		s.servers = append(s.servers, u)
		s.Name, err = u.Greet(ctx)
		if err != nil {
			return s, fmt.Errorf("the handshake failed: %w", err)
		}
	}
	s.Definitions, err = definitions(ctx, s.servers, true)
	return s, err
}

// Call calls a tool of the first server, with no gate between.
func (s *Survey) Call(ctx context.Context, tool string, args value.Raw) facts.Answer {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	u := s.servers[0]
	r := u.Begin(u.Own(wire.CallTool, value.Object{}.With("name", value.Quote(tool)).With("arguments", args)), nil).Wait(ctx)
	answer := wire.NewToolAnswer(r.Message).Read(true)
	answer.Lost = r.Loss != 0
	return answer
}

// Close ends the servers.
func (s *Survey) Close() {
	for _, u := range s.servers {
		u.Close()
	}
	s.servers = nil
}

// Definitions lists the tools of all the session's servers, under the names that
// agents see. It reports the servers that cannot be listed, and each *Clash.
func (s *Session) Definitions(ctx context.Context) ([]value.Object, error) {
	return definitions(ctx, s.ready(ctx), false)
}

// definitions lists the tools of the servers under the names that agents see, and reports each name that two of them have.
func definitions(ctx context.Context, servers []*upstream.Server, fresh bool) (all []value.Object, err error) {
	owners := map[string]*upstream.Server{}
	for _, u := range servers {
		tools, fault := u.Tools(ctx, fresh)
		err = errors.Join(err, fault)
		for _, definition := range tools {
			name := u.Spec.Prefix + definition.String("name")
			if first := owners[name]; first != nil && first != u {
				err = errors.Join(err, &Clash{clash(name, first, u)})
			}
			owners[name] = u
			all = append(all, definition.With("name", value.Quote(name)))
		}
	}
	return all, err
}

// Mirrored returns the headers in which a stateless tool call must repeat its arguments.
func (s *Session) Mirrored(ctx context.Context, call wire.Message) http.Header {
	// What cannot be listed is checked by its own server.
	servers, list := s.ready(ctx), (*upstream.Server).Tools
	if len(servers) > 1 {
		list = (*upstream.Server).PromptTools
	}
	for _, u := range servers {
		if definition, _ := lookUp(ctx, u, call.Params.String("name"), list, false); definition != nil {
			return upstream.Mirrored(definition, call.Params.Get("arguments"))
		}
	}
	return nil
}
