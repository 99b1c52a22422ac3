package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/console"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/trace"
)

type callList struct {
	Calls []console.Item `json:"calls"`
}

// act answers an operator's request to act.
func (s *Server) act(w http.ResponseWriter, r *http.Request, who auth.Holder) {
	order, ok := decode[operator.Order](w, r, 1<<20)
	if !ok {
		return
	}
	done, status, err := s.do(r.Context(), core.Op(r.PathValue("act")), who.Name, order)
	if denied, is := errors.AsType[*operator.Denied](err); is {
		reply(w, http.StatusConflict, problem{denied.Message, denied.Reason})
	} else if _, bad := errors.AsType[operator.BadOrder](err); bad || status == http.StatusBadRequest {
		fail(w, http.StatusBadRequest, err.Error())
	} else if err != nil {
		s.unavailable(w, err)
	} else {
		reply(w, status, done)
	}
}

// do carries out an order, and returns the status for its answer. A halt that is in force but not yet recorded gets 202.
func (s *Server) do(ctx context.Context, op core.Op, by core.Principal, order operator.Order) (done operator.Done, status int, err error) {
	order.Guard, err = s.worklist.Guard(ctx, op, order)
	if err != nil {
		return done, http.StatusOK, err
	}
	if order.Bulk(op) {
		done, err = operator.DoBulk(s.Ledger, op, by, order)
		return done, http.StatusOK, err
	}
	cmd, err := order.Command(op, by)
	if err != nil {
		return done, http.StatusBadRequest, err
	}
	recorded := true
	if op == core.OpHalt {
		var h trace.Halting
		done.Calls, h, err = operator.Halt(s.Location, by, order.Note, s.Ledger.Tick)
		recorded = h.Step.Seq != 0
	} else {
		done.Calls, err = operator.Do(ctx, s.Ledger, s.Listen, cmd, order)
	}
	if !recorded {
		return done, http.StatusAccepted, err
	}
	return done, http.StatusOK, err
}

func (s *Server) reload(w http.ResponseWriter, r *http.Request, who auth.Holder) {
	if err := s.Reload(); err != nil {
		fail(w, http.StatusConflict, err.Error())
		return
	}
	s.status(w, r, who)
}

// calls lists the calls that are in the states which the request names.
func (s *Server) calls(w http.ResponseWriter, r *http.Request, who auth.Holder) {
	q, ok := query(w, r)
	if !ok {
		return
	}
	which := history.Which{Query: q}
	flags := map[string]*bool{
		"running":     &which.Running,
		"unknown":     &which.Unknown,
		"pending":     &which.Pending,
		"compensable": &which.Compensable,
	}
	states := r.URL.Query()["state"]
	if states == nil {
		states = []string{"running", "unknown", "pending"}
	}
	for _, state := range states {
		if flags[state] == nil {
			fail(w, http.StatusBadRequest, `"state" is running, unknown, pending or compensable`)
			return
		}
		*flags[state] = true
	}
	if calls, err := s.worklist.List(r.Context(), which, who.Name); err != nil {
		s.unavailable(w, err)
	} else {
		reply(w, http.StatusOK, callList{calls})
	}
}
