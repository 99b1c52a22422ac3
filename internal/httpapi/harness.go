package httpapi

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/harness"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

func (s *Server) openRun(w http.ResponseWriter, _ *http.Request, _ proxy.Identity) {
	reply(w, http.StatusCreated, struct {
		Run string `json:"run"`
	}{strings.ToLower(rand.Text())})
}

func (s *Server) closeRun(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	e := s.Hub.Engine
	if err := e.CloseRun(who.Principal, e.Run(who.Principal, r.PathValue("run"))); err != nil {
		s.unavailable(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// admit starts a harness's call, and answers with its first task or its refusal. A malformed body is a refused call
// too, so that it is on record.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, who auth.Holder) {
	e := s.Hub.Engine
	frame, _ := readFrame(w, r)
	body, err := value.ParseObject(frame.Data)
	if err == nil {
		err = body.Ambiguity("tool", "arguments", "id")
	}
	if err == nil && (body.String("tool") == "" || len(body.Without("tool").Without("arguments").Without("id")) > 0) {
		err = errors.New(`the body is an object with "tool", "arguments" and, if you like, "id"`)
	}
	req := facts.Request{Args: body.Get("arguments"), Claims: value.Raw(who.Claims), Origin: core.Origin{
		Run: e.Run(who.Name, r.PathValue("run")), Principal: who.Name, Person: who.Person,
		Tool: core.ToolID(body.String("tool")), Invocation: engine.Invocation(body.Get("id")),
	}}
	if frame.Cut {
		req.Fault = core.ReasonTooLarge
		req.Flaw = wire.ErrTooLarge.Error()
	} else if err != nil {
		req.Fault = core.ReasonBadArguments
		req.Flaw = err.Error()
	}
	reply(w, http.StatusOK,
		s.harness.Admit(e, engine.Request{
			Request: req, Trace: engine.Trace{Parent: r.Header.Get("Traceparent"), State: r.Header.Get("Tracestate")},
		}).Next(r.Context()))
}

func (s *Server) task(w http.ResponseWriter, r *http.Request, who proxy.Identity) *harness.Task {
	t := s.harness.Find(r.PathValue("task"), who.Principal, who.Person)
	if t == nil {
		fail(w, http.StatusNotFound, "there is no such task here: it was reported, was given up, or is another node's")
	}
	return t
}

// report takes the outcome of a harness's task, and answers with what the call needs next.
func (s *Server) report(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	t := s.task(w, r, who)
	if t == nil {
		return
	}
	outcome, ok := decode[harness.Outcome](w, r, wire.MaxSize)
	if !ok {
		return
	}
	if next, err := t.Report(r.Context(), outcome); err != nil {
		fail(w, http.StatusBadRequest, err.Error())
	} else {
		reply(w, http.StatusOK, next)
	}
}

// watch waits to learn whether a task's call is aborted.
func (s *Server) watch(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	const longest = 300
	t := s.task(w, r, who)
	if t == nil {
		return
	}
	seconds, err := strconv.ParseFloat(r.URL.Query().Get("wait"), 64)
	if r.URL.Query().Has("wait") && (err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > longest) {
		fail(w, http.StatusBadRequest, `"wait" is a number of seconds, at most 300`)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(seconds*float64(time.Second)))
	defer cancel()
	reply(w, http.StatusOK, t.Watch(ctx))
}
