package httpapi

import (
	"errors"
	"mime"
	"net/http"
	"slices"

	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

const headerRun = "Interlock-Run"

// withSessions lists the revisions that start with "initialize".
var withSessions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// post takes a POST to the MCP endpoint. It works out which session the messages belong to, checks their headers,
// and hands them to the proxy.
func (s *Server) post(w http.ResponseWriter, r *http.Request, holder auth.Holder) {
	who := identity(holder)
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType,
			wire.Error(wire.Null, wire.CodeInvalidRequest, "the Content-Type must be application/json"))
		return
	}
	frame, whole := readFrame(w, r)
	if !whole {
		refuse(w, http.StatusBadRequest, wire.Error(wire.Null, wire.CodeParse, "the body was cut short"))
		return
	}
	messages, batch := frame.Messages()
	first, id := messages[0], wire.Null
	if wire.ValidID(first.ID()) && !batch {
		id = first.ID()
	}
	sessionID := r.Header.Get(wire.HeaderSession)
	revision := r.Header.Get(wire.HeaderVersion)
	opens := first.Method == wire.Initialize && first.IsRequest() && first.Revision() == "" && !batch
	stateless := first.Revision() != "" || !opens && sessionID == "" && (revision >= wire.Stateless || first.Err != nil)
	if stateless {
		sessionID = ""
	} else if !opens && sessionID == "" {
		refuse(w, http.StatusBadRequest,
			wire.Error(id, wire.CodeInvalidRequest,
				`send "initialize" first and then its Mcp-Session-Id, or use the revision `+wire.Stateless))
		return
	}
	session, ok := s.useSession(w, who, sessionID, opens, id)
	if !ok {
		return
	}
	defer s.sessions.release(session)

	stream := wire.NewQueue()
	defer stream.Close()
	delivery := proxy.Delivery{Stream: stream, Run: r.Header.Get(headerRun), Claims: value.Raw(holder.Claims), Done: stream.Close}
	if fault := s.headerFault(r, session, messages, stateless); fault.Object != nil {
		for _, p := range messages {
			if p.MayCall() { // refused, and on the record
				p.Err = errors.New(fault.Failure().String("message"))
				session.Handle([]wire.Parsed{p}, false, delivery)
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
		w.Header().Set(wire.HeaderSession, session.id)
	}
	if !session.Handle(messages, batch, delivery) {
		if slices.ContainsFunc(messages, func(p wire.Parsed) bool { return p.MayCall() || p.Err != nil }) {
			refuse(w, http.StatusBadRequest, wire.Error(wire.Null, wire.CodeInvalidRequest, "the message was not passed on"))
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
		refuse(w, http.StatusNotFound, wire.Error(id, wire.CodeInvalidRequest, err.Error()))
	} else if err != nil {
		refuse(w, http.StatusServiceUnavailable, wire.Error(id, wire.CodeInternal, err.Error()))
	}
	return session, err == nil
}

// statusOf returns the HTTP status for a JSON-RPC error, where the protocol gives it one.
func statusOf(answer []byte, stateless bool) int {
	const longestError = 16 << 10
	if len(answer) > longestError {
		return http.StatusOK
	}
	m, _ := wire.Parse(answer)
	switch code := m.Code(); {
	case code != 0 && m.ID().Kind() == 'n':
		return http.StatusBadRequest
	case !stateless:
	case code == wire.CodeNoMethod:
		return http.StatusNotFound
	case code == wire.CodeHeaderMismatch, code == wire.CodeMissingCapability,
		code == wire.CodeUnsupportedVersion, code == wire.CodeInvalidParams:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// named returns the session that a GET or DELETE names.
func (s *Server) named(w http.ResponseWriter, r *http.Request, who proxy.Identity) (*session, bool) {
	id := r.Header.Get(wire.HeaderSession)
	if id == "" {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed,
			wire.Error(wire.Null, wire.CodeInvalidRequest, "without an Mcp-Session-Id there is only POST"))
		return nil, false
	}
	return s.useSession(w, who, id, false, wire.Null)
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
