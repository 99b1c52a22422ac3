package auth

import (
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// isMachine reports whether a token was issued to a client for itself, with no person behind it. Each provider says so in its own way.
func isMachine(claims value.Object) bool {
	subject := claims.String("sub")
	for _, name := range []string{"client_id", "azp", "cid", "appid"} { // RFC 9068, OpenID Connect, Okta, Entra
		if subject != "" && subject == claims.String(name) {
			return true
		}
	}
	grant := claims.String("gty") + claims.String("grant_type")
	auth0 := strings.HasSuffix(subject, "@clients") || strings.ReplaceAll(grant, "_", "-") == "client-credentials"
	keycloak := strings.HasPrefix(claims.String("preferred_username"), "service-account-") ||
		claims.Get("clientHost") != nil || claims.Get("clientAddress") != nil
	// Entra's "idtyp" is optional. A person's token has scopes, and a subject that differs from their object id.
	entra := claims.String("idtyp") == "app" || subject != "" && subject == claims.String("oid") ||
		claims.Get("tid") != nil && claims.Get("oid") != nil && claims.Get("scp") == nil && claims.Get("preferred_username") == nil
	return auth0 || keycloak || entra
}
