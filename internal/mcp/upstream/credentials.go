package upstream

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// Credentials gives a server's access token.
type Credentials interface {
	// Token renews the token if need be. It is empty if there is no login, and none is required.
	Token(ctx context.Context) (string, error)
	// Refused says that the server answered a token with 401.
	Refused(token string)
	// Advice says how a person gets a new login.
	Advice() string
}

// authorize gets the token for the requests that follow.
func (r *remote) authorize(ctx context.Context) error {
	if r.credentials == nil {
		return nil
	}
	token, err := r.credentials.Token(ctx)
	if err == nil {
		r.mu.Lock()
		r.token = token
		r.mu.Unlock()
	}
	return err
}

// unauthorized reports a 401 to a request that a login could mend, and has the token renewed before its next use.
func (r *remote) unauthorized(response *http.Response) bool {
	if r.credentials == nil || response.StatusCode != http.StatusUnauthorized {
		return false
	}
	r.credentials.Refused(strings.TrimPrefix(response.Request.Header.Get("Authorization"), "Bearer "))
	return true
}

// hintsOf puts into words what the headers of an HTTP error say to do: wait, or get more scopes.
func hintsOf(response *http.Response) (hints string) {
	if wait := response.Header.Get("Retry-After"); wait != "" {
		if _, err := strconv.Atoi(wait); err == nil {
			wait += " seconds"
		}
		hints = fmt.Sprintf(". Try again after %.40s", wait)
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // one that is malformed gives no hint
	for _, c := range challenges {
		if c.Params["error"] == "insufficient_scope" && c.Params["scope"] != "" {
			hints += fmt.Sprintf(". The login lacks the scope %.200q: first add that to the server's oauth.scopes in the policy",
				c.Params["scope"])
		}
	}
	return hints
}
