// Package proxy stands between MCP clients and servers. It sends tool calls through the engine, rewrites the list
// of tools, and relays the rest.
//
// A [Hub] has one [Session] for each client's connection. inbound.go takes a client's messages, and outbound.go a
// server's. Package upstream holds the connections to servers, and package wire reads and writes the messages.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Hub is what the sessions of one process share.
type Hub struct {
	Engine *engine.Engine
	// Command, if set, is the server, in place of the policy's.
	Command []string
	// Stderr gets the servers' own logs.
	Stderr io.Writer

	workers workers
	closing context.Context
	close   context.CancelFunc
	work    sync.WaitGroup
}

// NewHub returns a hub with no session.
func NewHub(e *engine.Engine, command []string, stderr io.Writer) *Hub {
	h := &Hub{Engine: e, Command: command, Stderr: stderr, workers: make(workers)}
	h.closing, h.close = context.WithCancel(context.Background())
	return h
}

// Servers returns the servers that a policy and a command line name.
func Servers(p *policy.Policy, command []string) []policy.Server {
	if len(command) > 0 {
		return []policy.Server{{Name: "server", Command: command, PassEnv: p.PassEnv}}
	}
	servers := slices.Clone(p.Servers)
	if len(servers) == 1 { // of several, each must name its own variables
		servers[0].PassEnv = slices.Concat(servers[0].PassEnv, p.PassEnv)
	}
	return servers
}

// Check reports the servers that could not even be tried.
func Check(servers []policy.Server) (err error) {
	for _, spec := range servers {
		if _, fault := upstream.Resolve(spec); fault != nil {
			err = errors.Join(err, fmt.Errorf("cannot use the server %s: %w", value.Word(spec.Name), fault))
		}
	}
	return err
}

// retire keeps a server that is no longer wanted until its late answers are in.
func (h *Hub) retire(s *upstream.Server) { h.work.Go(func() { s.Retire(h.closing) }) }

// Close ends every server. The sessions must have been closed.
func (h *Hub) Close() {
	h.close()
	h.work.Wait()
}

// Own returns a session that no client has, for compensations and listings.
func (h *Hub) Own() *Session { return h.Open(Identity{Principal: "interlock", gate: true}, nil) }

// Identity is who is on the other end of a session.
type Identity struct {
	Principal core.Principal
	// Person is whom the principal acts for.
	Person core.Principal
	// gate marks the gate's own session.
	gate bool
}

// await waits for work, but no longer than patience.
func await(work *sync.WaitGroup, patience time.Duration) {
	done := make(chan struct{})
	go func() {
		work.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
}
