package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// pageSize is the most calls in a page, and the default.
const pageSize = 2000

// A page is the answer to a query at one length of the ledger. The last is kept, since the console asks again and again.
type page struct {
	query string
	head  int64
	body  value.Raw
}

// history answers with one page of past calls.
func (s *Server) history(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	terms := r.URL.Query()
	q, ok := query(w, r)
	if !ok {
		return
	}
	last, err := strconv.Atoi(cmp.Or(terms.Get("last"), strconv.Itoa(pageSize)))
	if err != nil || last < 1 || last > pageSize {
		fail(w, http.StatusBadRequest, `"last" is a number from 1 to 2000`)
		return
	}
	var before core.CallID
	if text := terms.Get("before"); text != "" && (before.UnmarshalText([]byte(text)) != nil || before == 0) {
		fail(w, http.StatusBadRequest, `"before" is a call, written like c17`)
		return
	}
	body, err := s.page(r, q, last, before)
	if err != nil {
		s.unavailable(w, err)
		return
	}
	writeJSON(w, http.StatusOK, body)
}

// page returns a page of calls as JSON. It reuses the last one if the query and the ledger's length are the same.
func (s *Server) page(r *http.Request, q history.Query, last int, before core.CallID) (value.Raw, error) {
	reader, err := trace.OpenReader(s.Location)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	search, err := history.NewSearch(r.Context(), reader, q)
	if err != nil {
		return nil, err
	}
	asked := fmt.Sprintf("%#v %d %d", q, last, before)
	if p := s.lastPage.Load(); p != nil && p.query == asked && p.head == search.Head() {
		return p.body, nil
	}
	var out struct {
		Calls []*history.Call `json:"calls"`
		// Next is the "before" of the page of older calls.
		Next core.CallID `json:"next,omitzero"`
		// Since and Until are the query's, for an address that means the same tomorrow.
		Since        core.Time `json:"since,omitzero"`
		Until        core.Time `json:"until,omitzero"`
		history.Gaps `json:",embed"`
	}
	out.Calls, err = search.Last(r.Context(), last+1, before)
	if err != nil {
		return nil, err
	}
	out.Gaps, out.Since, out.Until = search.Gaps, q.Since, q.Until
	if len(out.Calls) > last {
		out.Calls, out.Next = out.Calls[1:], out.Calls[1].ID
	}
	p := &page{asked, search.Head(), value.Of(out)}
	s.lastPage.Store(p)
	return p.body, nil
}

// query reads the terms in a request's URL, or answers that it cannot.
func query(w http.ResponseWriter, r *http.Request) (q history.Query, ok bool) {
	q, err := history.ParseQuery(r.URL.Query().Get)
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
	}
	return q, err == nil
}

// export streams the whole ledger, or the events that match a query.
func (s *Server) export(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	q, ok := query(w, r)
	if !ok {
		return
	}
	follow, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("follow"), "false"))
	if err != nil {
		fail(w, http.StatusBadRequest, `"follow" is true or false`)
		return
	}
	reader, err := trace.OpenReader(s.Location)
	if err != nil {
		s.unavailable(w, err)
		return
	}
	defer reader.Close()
	w.Header().Set("Content-Type", "application/x-ndjson")
	if q == (history.Query{}) && !follow {
		err = reader.Export(w, trace.Exporting{})
	} else {
		err = history.Events(r.Context(), reader, q, history.Listing{Follow: follow, To: w, Flush: func() error {
			if follow && (s.draining.Load() || s.lapsed(r)) {
				return errors.New("the gate is shutting down, or the token has lapsed")
			}
			return http.NewResponseController(w).Flush()
		}})
	}
	if err != nil {
		s.Log.Error("an export was cut short", "error", err)
		panic(http.ErrAbortHandler) // so that the client sees a broken body, not a shorter ledger
	}
}
