package proxy

import (
	"net/url"
	"slices"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/value"
)

// noteRoots keeps the folders in a client's answer to "roots/list", since a server may take a relative path from them.
func (s *Session) noteRoots(result value.Object) {
	const most = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, root := range value.Items(result.Get("roots")) {
		u, err := url.Parse(value.Members(root).String("uri"))
		if err == nil && !slices.Contains(s.roots, u.Path) {
			s.roots = append(s.roots[max(0, len(s.roots)-most):], u.Path)
		}
	}
}

func (s *Session) foldersOf(server *upstream.Server) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(server.Folders, s.roots)
}

// readsFiles are the requests besides tool calls that can name a file.
var readsFiles = []string{"resources/read", "resources/subscribe", "prompts/get"}

// trespass says why a request that is no tool call must not be relayed, if it names one of the gate's own files.
func (s *Session) trespass(r *request, servers []*upstream.Server) string {
	if !slices.Contains(readsFiles, r.Method) {
		return ""
	}
	for _, member := range r.Params { // each of them, since a server may take the first or the last of one name
		if value.TooMany(member.Value) {
			return "policy_rejection: The request is too large: " + value.ErrTooMany.Error() + "."
		}
		parsed, _ := value.Parse(member.Value)
		for _, server := range servers {
			route := facts.Route{Remote: server.Remote, Folders: s.foldersOf(server)}
			if why := s.hub.Engine.Trespass("", map[string]any{member.Name: parsed}, route); why != "" {
				return "policy_rejection: " + why
			}
		}
	}
	return ""
}
