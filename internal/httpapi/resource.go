package httpapi

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
)

// resourceMetadata is where an MCP client learns whom to ask for a token (RFC 9728).
const resourceMetadata = "/.well-known/oauth-protected-resource"

func (s *Server) ownURL(r *http.Request) string {
	if s.URL != "" {
		return s.URL
	}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// trustedResource returns the resource that the gate advertises to this request, if that is known to be the gate's
// own. The caller chooses the Host header, so it could otherwise name another server there, and bring a token that
// was meant for that one.
func (s *Server) trustedResource(r *http.Request) string {
	own := slices.Clone(s.Hosts)
	if local, known := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); known {
		own = append(own, local.String())
		if local.IP.IsLoopback() {
			own = append(own, fmt.Sprint("localhost:", local.Port))
		}
		for _, host := range s.Hosts {
			own = append(own, fmt.Sprint(host, ":", local.Port))
		}
	}
	if s.URL == "" && !slices.ContainsFunc(own, func(host string) bool { return strings.EqualFold(host, r.Host) }) {
		return ""
	}
	return s.ownURL(r) + "/mcp"
}

func (s *Server) challenge(r *http.Request) string {
	if s.Verifier.Issuer == "" {
		return `Bearer realm="interlock"`
	}
	return fmt.Sprintf(`Bearer realm="interlock", resource_metadata=%q, scope=%q`,
		s.ownURL(r)+resourceMetadata, strings.Join(s.Verifier.Advertised(), " "))
}

func (s *Server) describeResource(w http.ResponseWriter, r *http.Request) {
	reply(w, http.StatusOK, struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported"`
	}{s.ownURL(r) + "/mcp", []string{s.Verifier.Issuer}, s.Verifier.Advertised()})
}
