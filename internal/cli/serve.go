package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2"

	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/httpapi"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
)

func (a *app) serve() *cobra.Command {
	var r running
	var listen listenFlags
	var provider auth.Provider
	signIn := &oauth2.Config{ClientSecret: os.Getenv("INTERLOCK_OIDC_SECRET")}
	var anonymous string
	var drain time.Duration
	cmd := &cobra.Command{
		Use:   "serve --policy FILE [-- SERVER...]",
		Short: "Guard MCP servers for many agents over HTTP, with the console and the API",
	}
	r.addFlags(cmd)
	listen.addFlags(cmd, "127.0.0.1:8750")
	flags := cmd.Flags()
	flags.StringSliceVar(&listen.origins, "allow-origin", nil, "a web `origin` whose pages may call the gate")
	flags.StringVar(&provider.Issuer, "oidc-issuer", "", "also accept JWTs from this OpenID Connect `URL`")
	flags.StringVar(&provider.Audience, "oidc-audience", "", "an `audience` that those JWTs may name, besides the URL of /mcp")
	flags.StringVar(&provider.OperatorAudience, "oidc-operator-audience", "",
		"the `audience` of operators' JWTs, under which a role or group makes an operator")
	flags.StringSliceVar(&provider.Scopes, "oidc-scope", nil, "a `scope` that clients are told to ask for, and that agents' JWTs must have")
	flags.StringVar(&signIn.ClientID, "oidc-client", "",
		"let operators sign in to the console, as the client of this `id`; its secret, if any, is $INTERLOCK_OIDC_SECRET")
	flags.StringSliceVar(&signIn.Scopes, "oidc-client-scope",
		[]string{"openid", "profile", "email"}, "the `scopes` that that sign-in asks for")
	flags.StringVar(&provider.Claim, "oidc-claim", "sub", "the `claim` that names the principal")
	flags.StringVar(&anonymous, "anonymous", "", "take a request with no token for the agent of this `name`; loopback only")
	flags.DurationVar(&drain, "drain", 30*time.Second, "how long running calls may finish at shutdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		provider.OperatorAudience = cmp.Or(provider.OperatorAudience, signIn.ClientID)
		if provider.Issuer == "" && (provider.Audience != "" || provider.OperatorAudience != "" || provider.Scopes != nil) {
			return errors.New("the other --oidc flags need --oidc-issuer")
		}
		if provider.OperatorAudience != "" && provider.OperatorAudience == provider.Audience {
			return errors.New("--oidc-operator-audience and --oidc-client must differ from --oidc-audience")
		}
		l, url, err := listen.open(a.log)
		if err != nil {
			return err
		}
		defer l.Close()
		if anonymous != "" && !loopback(l) {
			return errors.New("--anonymous needs a loopback address to listen on")
		}
		r.listening = url
		return r.run(a, cmd, args, false, func() error {
			e := r.hub.Engine
			verifier, err := auth.NewVerifier(ctx, e.Ledger, provider, a.log)
			if err != nil {
				return err
			}
			signIn.Endpoint = verifier.Endpoint
			if signIn.ClientID == "" {
				signIn = nil
			}
			own := r.hub.Own()
			defer own.Close(0, engine.ErrShutdown)
			if err := r.survey(ctx, own); err != nil {
				return err
			}
			e.CompensateThrough(own.Target())
			s := httpapi.New(httpapi.Config{
				Ledger: e.Ledger, Location: a.location(), Listen: e.Listen, Log: a.log, Policy: e.Policy, Verifier: verifier,
				URL: r.url, SignIn: signIn, Hosts: listen.hosts, Origins: listen.origins,
				Anonymous: principal(anonymous), Hub: r.hub, Reload: r.reload, Metrics: r.telemetry.Metrics,
			})
			a.log.Info("serving", "mcp", url+"/mcp", "console", url+"/")
			return serveUntil(ctx, l, s, drain)
		})
	}
	return cmd
}

// survey asks each server for its tools before serving, and refuses to start if two have a tool of one name. A
// server that is down or slow is only reported, since it must not keep the others from serving.
func (r *running) survey(ctx context.Context, own *proxy.Session) error {
	e := r.hub.Engine
	if len(proxy.Servers(e.Policy(), r.hub.Command)) < 2 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := own.Definitions(ctx)
	if _, clash := errors.AsType[*proxy.Clash](err); clash {
		return err
	}
	if err != nil {
		e.Log.Warn("not every server could be listed at the start", "error", err)
	}
	return nil
}
