package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

func refuse(w http.ResponseWriter, status int, m wire.Message) { writeJSON(w, status, m.Raw()) }

func writeJSON(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// readFrame reads a request's body. It stops soon after the body has passed the limit.
func readFrame(w http.ResponseWriter, r *http.Request) (wire.Frame, bool) {
	frame, err := wire.ReadBody(http.MaxBytesReader(w, r.Body, 2*wire.MaxSize))
	return frame, err == nil || frame.Cut
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	writeJSON(w, status, append(value.Of(body), '\n'))
}

// problem is the body of every error outside MCP.
type problem struct {
	Error  string      `json:"error"`
	Reason core.Reason `json:"reason,omitzero"`
}

func fail(w http.ResponseWriter, status int, text string) { reply(w, status, problem{Error: text}) }

// unavailable logs the ledger's failure, whose text is not for every caller.
func (s *Server) unavailable(w http.ResponseWriter, err error) {
	s.Log.Error("a request failed on the ledger", "error", err)
	reply(w, http.StatusServiceUnavailable, problem{"the ledger does not answer; the gate's log says why", core.ReasonLedger})
}

// decode reads a JSON body, which may be empty, and answers if it cannot.
func decode[T any](w http.ResponseWriter, r *http.Request, limit int64) (body T, ok bool) {
	var err error
	if r.ContentLength != 0 {
		err = json.UnmarshalRead(http.MaxBytesReader(w, r.Body, limit), &body, json.RejectUnknownMembers(true))
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", limit))
	} else if err != nil {
		fail(w, http.StatusBadRequest, fmt.Sprintf("the body does not fit this route: %.300s", err.Error()))
	}
	return body, err == nil
}
