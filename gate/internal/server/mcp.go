package server

import (
	"errors"
	"mime"
	"net/http"
	"slices"

	"github.com/interlock-gate/interlock/gate/internal/proxy"
	"github.com/interlock-gate/interlock/gate/internal/rpc"
	"github.com/interlock-gate/interlock/gate/internal/value"
)

const headerRun = "Interlock-Run"

// withSessions lists the revisions that start with "initialize".
var withSessions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

func (s *Server) post(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, rpc.Error(rpc.Null, rpc.CodeInvalidRequest, "the Content-Type must be application/json"))
		return
	}
	frame, whole := readFrame(w, r)
	if !whole {
		refuse(w, http.StatusBadRequest, rpc.Error(rpc.Null, rpc.CodeParse, "the body was cut short"))
		return
	}
	messages, batch := frame.Messages()
	first, id := messages[0], rpc.Null
	if rpc.ValidID(first.ID()) && !batch {
		id = first.ID()
	}
	sessionID, revision := r.Header.Get(rpc.HeaderSession), r.Header.Get(rpc.HeaderVersion)
	opens := first.Method == rpc.Initialize && first.IsRequest() && first.Revision() == "" && !batch
	stateless := first.Revision() != "" || !opens && sessionID == "" && (revision >= rpc.Stateless || first.Err != nil)
	if stateless {
		sessionID = ""
	} else if !opens && sessionID == "" {
		refuse(w, http.StatusBadRequest, rpc.Error(id, rpc.CodeInvalidRequest, `send "initialize" first and then its Mcp-Session-Id, or use the revision `+rpc.Stateless))
		return
	}
	session, ok := s.useSession(w, who, sessionID, opens, id)
	if !ok {
		return
	}
	defer s.sessions.release(session)

	stream := rpc.NewQueue()
	defer stream.Close()
	delivery := proxy.Delivery{Stream: stream, Run: r.Header.Get(headerRun), Done: stream.Close}
	if fault := s.headerFault(r, session, messages, stateless); fault.Object != nil {
		for _, p := range messages {
			if p.MayCall() { // refused, and on the record
				p.Err = errors.New(fault.Failure().String("message"))
				session.Handle([]rpc.Parsed{p}, false, delivery)
			}
		}
		if opens {
			s.sessions.end(session)
		}
		refuse(w, http.StatusBadRequest, fault.WithID(id))
		return
	}
	if stateless { // with a session, a dropped stream cancels nothing
		delivery.Present = r.Context()
	}
	if opens {
		w.Header().Set(rpc.HeaderSession, session.id)
	}
	if !session.Handle(messages, batch, delivery) {
		if slices.ContainsFunc(messages, func(p rpc.Parsed) bool { return p.MayCall() || p.Err != nil }) {
			refuse(w, http.StatusBadRequest, rpc.Error(rpc.Null, rpc.CodeInvalidRequest, "the message was not passed on"))
		} else {
			w.WriteHeader(http.StatusAccepted)
		}
		return
	}
	s.respond(w, r, stream, stateless)
}

func (s *Server) useSession(w http.ResponseWriter, who proxy.Identity, sessionID string, fresh bool, id value.Raw) (*session, bool) {
	session, err := s.sessions.use(who, sessionID, fresh)
	if errors.Is(err, errNoSession) {
		refuse(w, http.StatusNotFound, rpc.Error(id, rpc.CodeInvalidRequest, err.Error()))
	} else if err != nil {
		refuse(w, http.StatusServiceUnavailable, rpc.Error(id, rpc.CodeInternal, err.Error()))
	}
	return session, err == nil
}

// statusOf gives the errors that have one their HTTP status.
func statusOf(answer []byte, stateless bool) int {
	const longestError = 16 << 10
	if len(answer) > longestError {
		return http.StatusOK
	}
	m, _ := rpc.Parse(answer)
	switch code := m.Code(); {
	case code != 0 && m.ID().Kind() == 'n':
		return http.StatusBadRequest
	case !stateless:
	case code == rpc.CodeNoMethod:
		return http.StatusNotFound
	case code == rpc.CodeHeaderMismatch, code == rpc.CodeMissingCapability, code == rpc.CodeUnsupportedVersion, code == rpc.CodeInvalidParams:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// named returns the session that a GET or DELETE names.
func (s *Server) named(w http.ResponseWriter, r *http.Request, who proxy.Identity) (*session, bool) {
	id := r.Header.Get(rpc.HeaderSession)
	if id == "" {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, rpc.Error(rpc.Null, rpc.CodeInvalidRequest, "without an Mcp-Session-Id there is only POST"))
		return nil, false
	}
	return s.useSession(w, who, id, false, rpc.Null)
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	if session, ok := s.named(w, r, who); ok {
		defer s.sessions.release(session)
		s.broadcast(w, r, session.unrelated, s.sessions.listen(session))
	}
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request, who proxy.Identity) {
	if session, ok := s.named(w, r, who); ok {
		s.sessions.release(session)
		s.sessions.end(session)
		w.WriteHeader(http.StatusNoContent)
	}
}
