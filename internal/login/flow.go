package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// patience bounds each request to a provider.
const patience = 10 * time.Second

var client = &http.Client{Transport: transport(withoutFinalSlash), Timeout: patience}

// Browser sends a person to a page, and returns the query with which they come back.
type Browser func(ctx context.Context, page string) (url.Values, error)

// Login has a person authorize the gate, as MCP's specification says, and stores the tokens. If the provider gave
// no refresh token, it returns when the login lapses.
func (a Account) Login(ctx context.Context, redirect string, browse Browser) (lapses time.Time, err error) {
	var g grant
	// The provider's error counts only once the library has checked the issuer, which it does before it redeems the code.
	var said error
	checked := &http.Client{Timeout: patience, Transport: transport(func(req *http.Request) (*http.Response, error) {
		if said != nil {
			return nil, said
		}
		return withoutFinalSlash(req)
	})}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: checked, RequestRefreshToken: true, AcceptUnadvertisedIss: true, PreregisteredClient: a.registered(),
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil {
				return nil, err
			}
			query := page.Query()
			g.Resource = query.Get("resource")
			if slices.Contains(strings.Fields(query.Get("scope")), "offline_access") {
				page.RawQuery += "&prompt=consent" // without which OpenID Connect gives no refresh token
			}
			if params := a.Server.OAuth.Params; params != "" {
				page.RawQuery += "&" + params
			}
			back, err := browse(ctx, page.String())
			if err == nil && back.Has("error") {
				said = fmt.Errorf("the provider said %.100q: %.300q", back.Get("error"), back.Get("error_description"))
			}
			return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state"), Iss: back.Get("iss")}, err
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, t *oauth2.Token) (oauth2.TokenSource, error) {
			g.TokenURL = c.Endpoint.TokenURL
			g.AuthStyle = c.Endpoint.AuthStyle
			g.ClientID = c.ClientID
			g.ClientSecret = c.ClientSecret
			g.take(t)
			return oauth2.StaticTokenSource(t), nil
		},
	}
	if config.PreregisteredClient == nil {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Interlock", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err == nil {
		err = a.authorize(ctx, handler, new(string))
	}
	switch {
	case said != nil && errors.Is(err, said):
		return lapses, said
	case err != nil:
		return lapses, err
	case g.Refresh == "":
		lapses = g.Expires
	}
	return lapses, a.save(g)
}

func (a Account) registered() *oauthex.ClientCredentials {
	o := a.Server.OAuth
	if o.ClientID == "" {
		return nil
	}
	c := &oauthex.ClientCredentials{ClientID: o.ClientID, Issuer: o.Issuer}
	if o.ClientSecret != "" {
		c.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
	}
	return c
}

// authorize pings the server with no token, and gives the handler its challenge.
// A server that lets that through may still have its metadata at the well-known place.
// It sets named to the resource that the tokens are for.
func (a Account) authorize(ctx context.Context, handler auth.OAuthHandler, named *string) error {
	if o := a.Server.OAuth; o.ClientSecret != "" && o.Issuer == "" {
		return errors.New(`a "client_secret" needs "issuer" beside it in the policy, or it would go to any provider that the server names`)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.Server.URL,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return a.withoutSecrets(err)
	}
	for name, text := range a.Server.Headers {
		req.Header.Set(name, text)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := direct.Do(req)
	if err != nil {
		return a.withoutSecrets(err)
	}
	response.Body.Close()
	response.StatusCode = http.StatusUnauthorized
	response.Body = http.NoBody
	if scopes := a.Server.OAuth.Scopes; scopes != nil { // the first challenge that names a scope counts
		response.Header["Www-Authenticate"] = slices.Insert(response.Header["Www-Authenticate"],
			0, fmt.Sprintf("Bearer scope=%q", strings.Join(scopes, " ")))
	}
	found, err := findResource(ctx, req.URL, response.Header["Www-Authenticate"])
	if err != nil {
		return err
	}
	if found != nil {
		req.URL = found.name
		response.Header["Www-Authenticate"] = slices.Insert(response.Header["Www-Authenticate"],
			0, fmt.Sprintf("Bearer resource_metadata=%q", found.metadata))
	}
	*named = req.URL.String()
	return a.withoutSecrets(handler.Authorize(ctx, req, response))
}

// asClient gets a token by client credentials.
func (a Account) asClient(ctx context.Context) (g grant, err error) {
	resource := new(namingResource)
	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
		Credentials: a.registered(), HTTPClient: &http.Client{Transport: resource, Timeout: patience},
	})
	if err == nil {
		err = a.authorize(ctx, handler, (*string)(resource))
	}
	if err != nil {
		return g, err
	}
	source, _ := handler.TokenSource(ctx) // it cannot fail
	t, err := source.Token()
	if err == nil {
		g.take(t)
	}
	return g, a.withoutSecrets(err)
}

// namingResource adds RFC 8707's parameter to a request for a token, which the library leaves out for client credentials.
type namingResource string

// RoundTrip adds the resource to each request for a token, which the OAuth library cannot do for every grant.
func (resource *namingResource) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPost {
		extra := "&resource=" + url.QueryEscape(string(*resource))
		body := struct {
			io.Reader
			io.Closer
		}{io.MultiReader(req.Body, strings.NewReader(extra)), req.Body}
		req = req.Clone(req.Context())
		req.Body = body
		req.GetBody = nil
		req.ContentLength += int64(len(extra))
	}
	return withoutFinalSlash(req)
}

// refused is a token endpoint's error. It has the code and not the body, which might repeat a secret.
type refused struct{ status, code string }

func (r refused) Error() string {
	return fmt.Sprintf("the provider gave no token: status %s, error %.60q", r.status, r.code)
}

func (a Account) withoutSecrets(err error) error {
	if failure, is := errors.AsType[*oauth2.RetrieveError](err); is {
		return refused{strconv.Itoa(failure.Response.StatusCode), failure.ErrorCode}
	} else if failure, is := errors.AsType[*url.Error](err); is && failure.URL == a.Server.URL {
		return fmt.Errorf("the server cannot be reached: %w", failure.Err)
	}
	return err
}
