package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/console"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/trace"
)

// fromHistory answers with what ask finds in the ledger.
func fromHistory[T any](s *Server, w http.ResponseWriter, ask func(*trace.Reader) (T, error)) {
	var found T
	reader, err := trace.OpenReader(s.Location)
	if err == nil {
		defer reader.Close()
		found, err = ask(reader)
	}
	answer(s, w, http.StatusNotFound, found, err)
}

// answer replies with what was found, or with a status of its own for a denial.
func answer[T any](s *Server, w http.ResponseWriter, denial int, found T, err error) {
	if denied, is := errors.AsType[*operator.Denied](err); is {
		reply(w, denial, problem{denied.Message, denied.Reason})
	} else if missing, is := errors.AsType[*history.NotFound](err); is {
		reply(w, denial, problem{missing.Error(), core.ReasonUnknownCall})
	} else if err != nil {
		s.unavailable(w, err)
	} else {
		reply(w, http.StatusOK, found)
	}
}

func callOf(w http.ResponseWriter, r *http.Request) (id core.CallID, ok bool) {
	ok = id.UnmarshalText([]byte(r.PathValue("call"))) == nil && id != 0
	if !ok {
		fail(w, http.StatusBadRequest, "a call is written like c17")
	}
	return id, ok
}

func (s *Server) explain(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	if id, ok := callOf(w, r); ok {
		fromHistory(s, w, func(reader *trace.Reader) (history.Explanation, error) {
			return history.Explain(r.Context(), s.Ledger, reader, id)
		})
	}
}

func (s *Server) plan(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	if id, ok := callOf(w, r); ok {
		plan, err := s.worklist.Plan(id)
		plan.Serverless = s.Hub != nil && len(proxy.Servers(s.Policy(), s.Hub.Command)) == 0
		answer(s, w, http.StatusConflict, plan, err)
	}
}

// deeds answers with one page of operators' acts.
func (s *Server) deeds(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	terms := r.URL.Query()
	q, err := history.ParseDeedQuery(terms.Get)
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	q.Before, err = strconv.ParseInt(cmp.Or(terms.Get("before"), "0"), 10, 64)
	if err != nil || q.Before < 0 {
		fail(w, http.StatusBadRequest, `"before" is the number of an event`)
		return
	}
	fromHistory(s, w, func(reader *trace.Reader) (history.Deeds, error) { return q.Page(r.Context(), reader) })
}

func (s *Server) summary(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	if q, ok := query(w, r); ok {
		fromHistory(s, w, func(reader *trace.Reader) (history.Report, error) { return history.Summarize(r.Context(), reader, q) })
	}
}

func (s *Server) listReloads(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	type list struct {
		Reloads []console.Reload `json:"reloads"`
	}
	fromHistory(s, w, func(reader *trace.Reader) (out list, err error) {
		out.Reloads, err = s.reloads.Latest(r.Context(), s.Ledger, reader)
		return out, err
	})
}
