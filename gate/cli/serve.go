package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/gate/internal/auth"
	"github.com/interlock-gate/interlock/gate/internal/operator"
	"github.com/interlock-gate/interlock/gate/internal/policy"
	"github.com/interlock-gate/interlock/gate/internal/proxy"
	"github.com/interlock-gate/interlock/gate/internal/server"
	"github.com/interlock-gate/interlock/trace"
)

// door is where serve and console listen.
type door struct {
	address, certificate, key string
	hosts, origins            []string
}

func (d *door) addFlags(cmd *cobra.Command, address string) {
	flags := cmd.Flags()
	flags.StringVar(&d.address, "listen", address, "the `address` to listen on")
	flags.StringVar(&d.certificate, "tls-cert", "", "serve TLS with this PEM certificate `file`")
	flags.StringVar(&d.key, "tls-key", "", "the certificate's PEM key `file`")
	flags.StringSliceVar(&d.hosts, "allow-host", nil, "a host `name` by which clients reach the gate, besides localhost and addresses")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func loopback(l net.Listener) bool { return l.Addr().(*net.TCPAddr).IP.IsLoopback() }

// open returns the listener and its URL.
func (d *door) open(log *slog.Logger) (net.Listener, string, error) {
	var config *tls.Config
	if d.certificate != "" {
		pair, err := tls.LoadX509KeyPair(d.certificate, d.key)
		if err != nil {
			return nil, "", fmt.Errorf("cannot load the certificate: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	l, err := net.Listen("tcp", d.address)
	if err != nil {
		return nil, "", err
	}
	if config != nil {
		return tls.NewListener(l, config), "https://" + l.Addr().String(), nil
	}
	if !loopback(l) {
		log.Warn("tokens cross the network in the clear; use --tls-cert, or a proxy that ends TLS")
	}
	return l, "http://" + l.Addr().String(), nil
}

// serveUntil serves until ctx ends, and then drains.
func serveUntil(ctx context.Context, l net.Listener, s *server.Server, drain time.Duration) (err error) {
	web := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn)}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(l) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.Drain(drain) // with the door open, since a call may need its client's answer to finish
	last, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if web.Shutdown(last) != nil {
		web.Close()
	}
	return err
}

func (a *app) serve() *cobra.Command {
	var r running
	var d door
	var provider auth.Provider
	var anonymous string
	var drain time.Duration
	cmd := &cobra.Command{Use: "serve --policy FILE [-- SERVER...]", Short: "Guard MCP servers for many agents over HTTP, with the console and the API"}
	r.addFlags(cmd)
	d.addFlags(cmd, "127.0.0.1:8750")
	flags := cmd.Flags()
	flags.StringSliceVar(&d.origins, "allow-origin", nil, "a web `origin` whose pages may call the gate")
	flags.StringVar(&provider.Issuer, "oidc-issuer", "", "also accept JWTs from this OpenID Connect `URL`")
	flags.StringVar(&provider.Audience, "oidc-audience", "", "the `audience` that those JWTs must name")
	flags.StringVar(&provider.Claim, "oidc-claim", "sub", "the `claim` that names the principal")
	flags.StringVar(&anonymous, "anonymous", "", "take a request with no token for the agent of this `name`; loopback only")
	flags.DurationVar(&drain, "drain", 30*time.Second, "how long running calls may finish at shutdown")
	cmd.MarkFlagsRequiredTogether("oidc-issuer", "oidc-audience")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		l, url, err := d.open(a.log)
		if err != nil {
			return err
		}
		defer l.Close()
		if anonymous != "" && !loopback(l) {
			return errors.New("--anonymous needs a loopback address to listen on")
		}
		return r.run(a, cmd, args, false, func() error {
			e := r.hub.Engine
			verifier, err := auth.NewVerifier(ctx, e.Ledger, provider)
			if err != nil {
				return err
			}
			own := r.hub.Own()
			defer own.Close(0)
			if err := r.survey(ctx, own); err != nil {
				return err
			}
			e.CompensateThrough(own.Target())
			s := server.New(server.Config{
				Ledger: e.Ledger, Location: a.location(), Listen: e.Listen, Log: a.log, Policy: e.Policy, Verifier: verifier,
				Hosts: d.hosts, Origins: d.origins, Anonymous: principal(anonymous), Hub: r.hub, Reload: r.reload, Metrics: r.telemetry.Metrics,
			})
			defer s.Close()
			a.log.Info("serving", "mcp", url+"/mcp", "console", url+"/")
			return serveUntil(ctx, l, s, drain)
		})
	}
	return cmd
}

// survey refuses to start on a clash of names. A server that is down or slow is
// only reported: it must not keep the others from serving.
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
	} else if err != nil {
		e.Log.Warn("not every server could be listed at the start", "error", err)
	}
	return nil
}

func (a *app) console() *cobra.Command {
	var d door
	var file string
	cmd := &cobra.Command{Use: "console", Short: "Serve the console for a ledger, and print a link that logs you in", Args: takes(0)}
	d.addFlags(cmd, "127.0.0.1:8751")
	cmd.Flags().StringVar(&file, "policy", "", "the policy `file` whose workflow to show")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var p *policy.Policy
		if file != "" {
			if p, err = policy.Load(file); err != nil {
				return err
			}
		}
		l, url, err := d.open(a.log)
		if err != nil {
			return err
		}
		defer l.Close()
		return a.withLedger(true, func(ledger *trace.Ledger) error {
			verifier, err := auth.NewVerifier(cmd.Context(), ledger, auth.Provider{})
			if err != nil {
				return err
			}
			s := server.New(server.Config{
				Ledger: ledger, Location: a.location(), Listen: operator.Follow(ledger), Log: a.log,
				Policy: func() *policy.Policy { return p }, Verifier: verifier, Hosts: d.hosts,
			})
			defer s.Close()
			fmt.Fprintf(cmd.OutOrStdout(), "%s/#%s\n", url, verifier.Admit(auth.Holder{Name: a.actor(), Operator: true}))
			return serveUntil(cmd.Context(), l, s, 0)
		})
	}
	return cmd
}
