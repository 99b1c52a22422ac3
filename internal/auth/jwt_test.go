package auth_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/interlock-gate/interlock/internal/auth"
)

func TestWhomAJWTStandsFor(t *testing.T) {
	key, stranger := must(rsa.GenerateKey(rand.Reader, 1024)), must(rsa.GenerateKey(rand.Reader, 1024))
	curved := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{
		{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}, {PublicKey: curved.Public(), KeyID: "e", Algorithm: oidc.ES256},
	}}
	issuer := httptest.NewUnstartedServer(provider)
	provider.SetIssuer("http://" + issuer.Listener.Addr().String())
	issuer.Start()
	defer issuer.Close()
	claimsOf := func(text string) string {
		return fmt.Sprintf(`{"iss":%q,"exp":%d,%s}`, issuer.URL, time.Now().Add(time.Hour).Unix(), text)
	}
	verifier := func(p auth.Provider) *auth.Verifier {
		p.Issuer = issuer.URL
		return must(auth.NewVerifier(t.Context(), nil, p, slog.New(slog.DiscardHandler)))
	}
	bySubject := verifier(auth.Provider{Audience: "gate", OperatorAudience: "console", Claim: "sub"})
	byEmail := verifier(auth.Provider{Audience: "gate", Claim: "email"})
	ann, operator, nobody := auth.Holder{Name: "ann", Person: "ann"}, auth.Holder{Name: "ann", Operator: true}, auth.Holder{}
	for v, cases := range map[*auth.Verifier]map[string]auth.Holder{
		bySubject: {
			`"aud":"gate","sub":"ann","scope":"read","email_verified":false`:                 ann,
			`"aud":"gate","sub":"ann","client_id":"app","azp":"app"`:                         ann,
			`"aud":"gate","sub":"bot","client_id":"bot"`:                                     {Name: "bot"},
			`"aud":"gate","sub":"bot","azp":"bot"`:                                           {Name: "bot"},
			`"aud":"gate","sub":"bot@clients","azp":"bot"`:                                   {Name: "bot@clients"},
			`"aud":"gate","sub":"bot","gty":"client-credentials"`:                            {Name: "bot"},
			`"aud":"gate","sub":"bot","cid":"bot"`:                                           {Name: "bot"},
			`"aud":"gate","sub":"bot","preferred_username":"service-account-a"`:              {Name: "bot"},
			`"aud":"gate","sub":"bot","clientHost":"10.0.0.1"`:                               {Name: "bot"},
			`"aud":"gate","sub":"bot","idtyp":"app"`:                                         {Name: "bot"},
			`"aud":"gate","sub":"bot","oid":"bot"`:                                           {Name: "bot"},
			`"aud":"gate","sub":"bot","oid":"o","tid":"t"`:                                   {Name: "bot"},
			`"aud":"gate","sub":"app","idtyp":"app","act":{"sub":"bot"}`:                     {Name: "bot"},
			`"aud":"gate","sub":"ann","oid":"o","tid":"t","scp":"use"`:                       ann,
			`"aud":"gate","sub":"ann","gty":"password","preferred_username":"ann"`:           ann,
			`"aud":"gate","sub":"ann","scope":"read interlock:operator"`:                     operator,
			`"aud":"gate","sub":"ann","scp":["interlock:operator"]`:                          operator,
			`"aud":"gate","sub":"ann","roles":["interlock:operator"]`:                        ann,
			`"aud":["gate","console"],"sub":"ann","roles":["interlock:operator"]`:            ann,
			`"aud":"console","sub":"ann","roles":["interlock:operator"]`:                     operator,
			`"aud":"console","sub":"ann","groups":["staff","interlock:operator"]`:            operator,
			`"aud":"console","sub":"ann","roles":["staff"]`:                                  nobody,
			`"aud":"gate","sub":"ann","scope":"interlock:operator","act":{"sub":"bot"}`:      {Name: "bot", Person: "ann"},
			`"aud":"console","sub":"ann","roles":["interlock:operator"],"act":{"sub":"bot"}`: nobody,
			`"aud":"gate","sub":"ann","act":{}`:                                              nobody,
			`"aud":"other","sub":"ann","scope":"interlock:operator"`:                         nobody,
			`"aud":"/","sub":"ann"`:                                                          nobody,
			`"aud":"gate","scope":"interlock:operator"`:                                      nobody,
		},
		byEmail: {
			`"aud":"gate","email":"ann","email_verified":true`:                          ann,
			`"aud":"gate","email":"ann","email_verified":"true"`:                        ann,
			`"aud":"gate","email":"ann","email_verified":false`:                         nobody,
			`"aud":"gate","email":"ann","email_verified":"false"`:                       nobody,
			`"aud":"gate","email":"ann"`:                                                nobody,
			`"aud":"","email":"ann","email_verified":true,"scope":"interlock:operator"`: nobody,
		},
	} {
		for text, want := range cases {
			claims := claimsOf(text)
			if want.Name != "" {
				want.Claims = claims
			}
			t.Run(text, func(t *testing.T) { holds(t, v, oidctest.SignIDToken(key, "k", oidc.RS256, claims), want) })
		}
	}
	sign := func(text string) string { return oidctest.SignIDToken(key, "k", oidc.RS256, claimsOf(text)) }
	holds(t, bySubject, oidctest.SignIDToken(stranger, "k", oidc.RS256, claimsOf(`"aud":"gate","sub":"ann"`)), nobody)
	ann.Claims = claimsOf(`"aud":"gate","sub":"ann"`)
	holds(t, bySubject, oidctest.SignIDToken(curved, "e", oidc.ES256, ann.Claims), ann)
	holds(t, bySubject, "a.b.c", nobody)
	holds(t, must(auth.NewVerifier(t.Context(), nil, auth.Provider{}, nil)), sign(`"aud":"gate","sub":"ann"`), nobody)

	scoped := verifier(auth.Provider{Claim: "sub", Scopes: []string{"mcp", "read"}})
	for text, want := range map[string]error{
		`"aud":"https://gate/mcp","sub":"ann","scope":"read mcp"`:  nil,
		`"aud":"https://gate/mcp/","sub":"ann","scope":"read mcp"`: nil,
		`"aud":"https://gate/mcp","sub":"ann","scope":"mcp"`:       auth.ErrScope,
		`"aud":"https://other/mcp","sub":"ann","scope":"read mcp"`: auth.ErrInvalid,
	} {
		if _, err := scoped.Verify(t.Context(), sign(text), auth.Use{Resource: "https://gate/mcp"}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
	if got := fmt.Sprint(scoped.Advertised(), byEmail.Advertised(), bySubject.Advertised()); got != "[mcp read] [openid email] [openid]" {
		t.Errorf("the advertised scopes are %s", got)
	}

	unfetched := verifier(auth.Provider{Audience: "gate", Claim: "sub"})
	issuer.Close()
	if _, err := unfetched.Verify(t.Context(), sign(`"aud":"gate","sub":"ann"`), auth.Use{}); !errors.Is(err, auth.ErrProvider) {
		t.Errorf("in an outage: %v", err)
	}
	if _, err := auth.NewVerifier(t.Context(), nil, auth.Provider{Issuer: issuer.URL}, nil); err == nil ||
		!strings.Contains(err.Error(), "cannot reach") {
		t.Errorf("a provider that is not there gave %v", err)
	}
}
