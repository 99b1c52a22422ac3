package httpapi

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// headerFault returns the error for headers that do not say what the body says.
// Whatever routes or limits by header would otherwise be deceived.
func (s *Server) headerFault(r *http.Request, session *session, messages []wire.Parsed, stateless bool) wire.Message {
	revision := r.Header.Get(wire.HeaderVersion)
	for _, p := range messages {
		if p.Err != nil || p.Method == "" {
			continue
		}
		required := stateless && p.IsRequest()
		if required && (p.Revision() == "" || p.Meta().Object(wire.MetaCapabilities) == nil) {
			return wire.Error(wire.Null, wire.CodeInvalidParams,
				fmt.Sprintf("_meta needs %s and %s", wire.MetaVersion, wire.MetaCapabilities))
		}
		wanted := http.Header{wire.HeaderMethod: {p.Method}}
		if name, has := p.Subject(); has {
			wanted.Set(wire.HeaderName, wire.EncodeHeader(name))
		}
		if required {
			wanted.Set(wire.HeaderVersion, p.Revision())
		}
		name := mismatch(r.Header, wanted, required)
		if name == "" && required && p.Method == wire.CallTool {
			name = mismatch(r.Header, session.Mirrored(r.Context(), p.Message), true)
		}
		if name != "" {
			return wire.Error(wire.Null, wire.CodeHeaderMismatch, "the header "+name+" is missing, or differs from the body")
		}
		unknownInSession := !stateless && p.Method != wire.Initialize && revision != "" && !slices.Contains(withSessions, revision)
		if required && revision != wire.Stateless || unknownInSession {
			return unsupported(revision)
		}
	}
	return wire.Message{}
}

// mismatch names a header that does not have the wanted value.
func mismatch(given, wanted http.Header, required bool) string {
	for name, texts := range wanted {
		if len(given[name]) == 0 && !required {
			continue
		}
		want, _ := wire.DecodeHeader(texts[0])
		got, ok := wire.DecodeHeader(given.Get(name))
		if number := value.Raw(got); got != want && number.Kind() == '0' && number.IsValid() && name != wire.HeaderName {
			got = wire.Key(number)
		}
		if len(given[name]) != 1 || !ok || got != want {
			return name
		}
	}
	return ""
}

func unsupported(revision string) wire.Message {
	m := wire.Error(wire.Null, wire.CodeUnsupportedVersion, "Unsupported protocol version")
	data := value.Object{}.With("supported", value.Of(append([]string{wire.Stateless}, withSessions...))).With("requested",
		value.Quote(revision))
	m.Object = m.With("error", m.Failure().With("data", data.Raw()).Raw())
	return m
}
