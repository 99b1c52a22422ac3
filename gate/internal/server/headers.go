package server

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/interlock-gate/interlock/gate/internal/rpc"
	"github.com/interlock-gate/interlock/gate/internal/value"
)

// headerFault returns the error for headers that do not say what the body says.
// Whatever routes or limits by header would otherwise be deceived.
func (s *Server) headerFault(r *http.Request, session *session, messages []rpc.Parsed, stateless bool) rpc.Message {
	revision := r.Header.Get(rpc.HeaderVersion)
	for _, p := range messages {
		if p.Err != nil || p.Method == "" {
			continue
		}
		required := stateless && p.IsRequest()
		if required && (p.Revision() == "" || p.Meta().Object(rpc.MetaCapabilities) == nil) {
			return rpc.Error(rpc.Null, rpc.CodeInvalidParams, fmt.Sprintf("_meta needs %s and %s", rpc.MetaVersion, rpc.MetaCapabilities))
		}
		wanted := http.Header{rpc.HeaderMethod: {p.Method}}
		if name, has := p.Subject(); has {
			wanted.Set(rpc.HeaderName, rpc.EncodeHeader(name))
		}
		if required {
			wanted.Set(rpc.HeaderVersion, p.Revision())
		}
		name := mismatch(r.Header, wanted, required)
		if name == "" && required && p.Method == rpc.CallTool {
			name = mismatch(r.Header, session.Mirrored(r.Context(), p.Message), true)
		}
		if name != "" {
			return rpc.Error(rpc.Null, rpc.CodeHeaderMismatch, "the header "+name+" is missing, or differs from the body")
		}
		if required && revision != rpc.Stateless || !stateless && p.Method != rpc.Initialize && revision != "" && !slices.Contains(withSessions, revision) {
			return unsupported(revision)
		}
	}
	return rpc.Message{}
}

// mismatch names a header that does not have the wanted value.
func mismatch(given, wanted http.Header, required bool) string {
	for name, texts := range wanted {
		if len(given[name]) == 0 && !required {
			continue
		}
		want, _ := rpc.DecodeHeader(texts[0])
		got, ok := rpc.DecodeHeader(given.Get(name))
		if number := value.Raw(got); got != want && number.Kind() == '0' && number.IsValid() && name != rpc.HeaderName {
			got = rpc.Key(number)
		}
		if len(given[name]) != 1 || !ok || got != want {
			return name
		}
	}
	return ""
}

func unsupported(revision string) rpc.Message {
	m := rpc.Error(rpc.Null, rpc.CodeUnsupportedVersion, "Unsupported protocol version")
	data := value.Object{}.With("supported", value.Of(append([]string{rpc.Stateless}, withSessions...))).With("requested", value.Quote(revision))
	m.Object = m.With("error", m.Failure().With("data", data.Raw()).Raw())
	return m
}
