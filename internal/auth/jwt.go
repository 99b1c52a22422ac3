package auth

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

// ErrScope reports a valid JWT that lacks one of the provider's Scopes.
var ErrScope = errors.New("the token lacks a scope")

// operatorScope makes an operator: as a scope, or in a token for the operators' audience as a role or group too.
const operatorScope = "interlock:operator"

// Provider is an OpenID Connect provider. Without an Issuer there is none.
type Provider struct {
	Issuer, Audience, OperatorAudience string
	// Claim names the principal.
	Claim string
	// Scopes are those that an agent's token must have.
	Scopes []string
}

// Advertised returns the scopes that a client should ask for.
func (p Provider) Advertised() []string {
	if p.Scopes != nil {
		return p.Scopes
	}
	if p.Claim == "email" {
		return []string{"openid", "email"}
	}
	return []string{"openid"}
}

var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// jwt checks a JWT's signature, issuer, expiry and audience, and returns its holder.
func (v *Verifier) jwt(ctx context.Context, secret, resource string) (Holder, error) {
	signed, err := jose.ParseSignedCompact(secret, algorithms)
	if v.keys == nil || err != nil {
		return Holder{}, ErrInvalid
	}
	header := signed.Signatures[0].Header
	keys, err := v.keys.find(header.KeyID)
	if err != nil {
		return Holder{}, err
	}
	config := &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: []string{header.Algorithm}}
	token, err := oidc.NewVerifier(v.Issuer, &oidc.StaticKeySet{PublicKeys: keys}, config).Verify(ctx, secret)
	var raw value.Raw
	if err != nil || token.Claims(&raw) != nil {
		return Holder{}, ErrInvalid // the cause may quote the token
	}
	names := func(audience string) bool { return audience != "" && slices.Contains(token.Audience, audience) }
	forAgents := names(v.Audience) || resource != "" && (names(resource) || names(resource+"/"))
	if !forAgents && !names(v.OperatorAudience) {
		return Holder{}, ErrInvalid
	}
	return v.holder(raw, forAgents)
}

// holder reads the claims of a valid token. One that was issued for agents gives no
// operator's rights by a role, since the person who has the role handed it to an agent.
func (p Provider) holder(raw value.Raw, forAgents bool) (Holder, error) {
	claims := value.Members(raw)
	name := func(text string) core.Principal { return core.Principal(handle.Label(text)) }
	h := Holder{Name: name(claims.String(p.Claim)), Claims: string(raw)}
	verified := claims.Get("email_verified").Kind() == 't' || claims.String("email_verified") == "true"
	// A token with "cnf" is bound to a key, and the gate takes no proof of one.
	if h.Name == "" || p.Claim == "email" && !verified || claims.Get("cnf") != nil {
		return Holder{}, ErrInvalid
	}
	scopes := listed(claims, "scope", "scp")
	person := h.Name
	if isMachine(claims) {
		person = ""
	}
	switch {
	case claims.Get("act") != nil: // a delegated token (RFC 8693) is the actor's, whatever its subject may do
		h.Person, h.Name = person, name(claims.Object("act").String("sub"))
	case slices.Contains(scopes, operatorScope), !forAgents && slices.Contains(listed(claims, "roles", "groups"), operatorScope):
		h.Operator = true
		return h, nil
	default:
		h.Person = person
	}
	if h.Name == "" || !forAgents {
		return Holder{}, ErrInvalid
	}
	if slices.ContainsFunc(p.Scopes, func(scope string) bool { return !hasScope(claims, scopes, scope) }) {
		return Holder{}, ErrScope
	}
	return h, nil
}

// hasScope allows for Entra, where a client asks for api://APP/access, and "scp" then has only access.
func hasScope(claims value.Object, granted []string, scope string) bool {
	short := scope[strings.LastIndexByte(scope, '/')+1:]
	return slices.Contains(granted, scope) || strings.Contains(scope, "://") && slices.Contains(listed(claims, "scp"), short)
}

// listed returns the items of claims that are lists, or words in a string.
func listed(claims value.Object, names ...string) (items []string) {
	for _, name := range names {
		items = append(items, strings.Fields(claims.String(name))...)
		for _, item := range value.Items(claims.Get(name)) {
			items = append(items, value.String(item))
		}
	}
	return items
}
