package login

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/interlock-gate/interlock/internal/value"
)

// A resource is what a server's metadata calls it, with the address of that metadata.
type resource struct {
	name     *url.URL
	metadata string
}

// findResource reads the server's metadata. The library takes only a resource that is the URL byte for byte, but servers
// also name a parent of it, or leave out its query. It returns nil if the server has no metadata.
func findResource(ctx context.Context, server *url.URL, challenges []string) (*resource, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	var places []string
	parsed, _ := oauthex.ParseWWWAuthenticate(challenges) // the library reports one that is malformed
	for _, c := range parsed {
		if place := c.Params["resource_metadata"]; place != "" {
			places = append(places, place)
		}
	}
	origin := server.Scheme + "://" + server.Host
	var misfit error
	for _, place := range append(places, origin+wellKnown+server.EscapedPath(), origin+wellKnown) {
		named := resourceAt(ctx, place)
		name, err := url.Parse(named)
		switch {
		case named == "" || err != nil:
		case covers(name, server):
			return &resource{name, place}, nil
		case misfit == nil:
			misfit = fmt.Errorf("the server's metadata is for the resource %.200q, of which its URL is no part", named)
		}
	}
	return nil, misfit
}

func resourceAt(ctx context.Context, place string) string {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return ""
	}
	response, err := client.Do(req)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	metadata, _ := value.ParseObject(body)
	if response.StatusCode != http.StatusOK {
		return ""
	}
	return metadata.String("resource")
}

func covers(name, server *url.URL) bool {
	folder := func(u *url.URL) string { return strings.TrimSuffix(u.Path, "/") + "/" }
	return name.Scheme == server.Scheme && strings.EqualFold(name.Host, server.Host) && strings.HasPrefix(folder(server), folder(name))
}

// transport is a function that makes a round trip.
type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) { return t(req) }

// withoutFinalSlash asks for a well-known address as RFC 8414 has it. The library keeps an issuer's final slash.
func withoutFinalSlash(req *http.Request) (*http.Response, error) {
	if strings.HasPrefix(req.URL.Path, "/.well-known/") && !strings.HasPrefix(req.URL.Path, "/.well-known/oauth-protected-resource") {
		req = req.Clone(req.Context())
		req.URL.Path, req.URL.RawPath = strings.TrimSuffix(req.URL.Path, "/"), ""
	}
	return http.DefaultTransport.RoundTrip(req)
}
