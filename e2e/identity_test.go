package e2e_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

func TestEachTokenOpensOnlyItsOwnRoutes(t *testing.T) {
	g := newWorld(t, billing).serve()
	expired := g.token("agent", "--expires", "1ns")
	for token, routes := range map[string][]string{
		g.agent: {"POST /v1/acts/approve", "POST /v1/acts/grant", "POST /v1/reload",
			"GET /v1/ledger", "GET /v1/calls", "GET /v1/timeline", "GET /v1/status",
			"GET /v1/acts", "GET /v1/calls/c1", "GET /v1/calls/c1/compensation", "GET /v1/coverage", "GET /v1/shadow"},
		g.operator: {"POST /mcp", "GET /mcp", "POST /v1/runs", "POST /v1/runs/r/calls", "POST /v1/tasks/t"},
	} {
		for _, route := range routes {
			g.do(http.StatusForbidden, token, route, "{}")
			for _, useless := range []string{"", token + "A", "a.b.c", expired} {
				g.do(http.StatusUnauthorized, useless, route, "{}")
			}
		}
	}
	g.do(http.StatusCreated, g.agent, "POST /v1/runs", "")
	first, _, _ := strings.Cut(g.run("token", "list", "--json"), "\n")
	g.run("token", "revoke", g.has(doc(first), `{"name":"agent","for":"requester","operator":false,"hash":null}`).at("id").text())
	g.do(http.StatusUnauthorized, g.agent, "POST /v1/runs", "")
}

func TestHostAndOrigin(t *testing.T) {
	g := newWorld(t, billing).serve("--allow-host", "gate.example", "--allow-origin", "https://app.example", "--anonymous", "guest")
	for _, c := range []struct {
		status        int
		header, value string
	}{
		{http.StatusCreated, "Host", "localhost:1"}, {http.StatusCreated, "Host", "[::1]:1"},
		{http.StatusCreated, "Host", "Gate.example:443"},
		{http.StatusCreated, "Origin", g.url}, {http.StatusCreated, "Origin", "https://app.example"},
		{http.StatusForbidden, "Host", "rebound.example"}, {http.StatusForbidden, "Host", "localhost.example"},
		{http.StatusForbidden, "Origin", "null"}, {http.StatusForbidden, "Origin", "http://127.0.0.1:1"},
		{http.StatusForbidden, "Origin", "https://app.example.org"},
	} {
		g.do(c.status, "", "POST /v1/runs", "", c.header, c.value)
	}
	g.do(http.StatusForbidden, "", "POST /v1/acts/halt", "")
}

func TestOpenIDConnect(t *testing.T) {
	w := newWorld(t, billing)
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	stranger, _ := rsa.GenerateKey(rand.Reader, 2048)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	issuer := httptest.NewUnstartedServer(provider)
	provider.SetIssuer("http://" + issuer.Listener.Addr().String())
	issuer.Start()
	t.Cleanup(issuer.Close)
	g := w.serve("--oidc-issuer", issuer.URL, "--oidc-audience", "gate")
	jwt := func(key *rsa.PrivateKey, issuer, audience string, life time.Duration, claims string) string {
		return oidctest.SignIDToken(key, "k", oidc.RS256,
			fmt.Sprintf(`{"iss":%q,"aud":%q,"exp":%d,%s}`, issuer, audience, time.Now().Add(life).Unix(), claims))
	}
	valid := func(claims string) string { return jwt(key, issuer.URL, "gate", time.Hour, claims) }
	const operator = `"sub":"approver","scope":"openid interlock:operator"`
	for _, token := range []string{
		jwt(stranger, issuer.URL, "gate", time.Hour, operator), jwt(key, issuer.URL+"/other", "gate", time.Hour, operator),
		jwt(key, issuer.URL, "another", time.Hour, operator),
		jwt(key, issuer.URL, "gate", -time.Hour, operator), valid(`"scope":"interlock:operator"`),
	} {
		g.do(http.StatusUnauthorized, token, "GET /v1/status", "")
	}
	g.has(g.do(http.StatusOK, valid(operator), "GET /v1/status", ""), `{"you":"approver"}`)
	g.do(http.StatusForbidden, valid(`"sub":"agent"`), "GET /v1/status", "")
	delegated := valid(operator + `,"act":{"sub":"agent"}`)
	g.do(http.StatusForbidden, delegated, "GET /v1/status", "")
	g.do(http.StatusOK, delegated, "POST /v1/runs/r/calls", `{"tool":"echo"}`)
	g.recorded(`{"kind":"attempted","principal":"agent","person":"approver"}`)
	g.has(g.do(http.StatusOK, "", "GET /.well-known/oauth-protected-resource", ""), `{"authorization_servers":["`+issuer.URL+`"]}`)
}

func TestTLS(t *testing.T) {
	w := newWorld(t, billing)
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	w.ok(err)
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	g := w.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	g.client = lender.Client()
	w.contains(g.url, "https://")
	g.do(http.StatusCreated, g.agent, "POST /v1/runs", "")
}
