package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/login"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// accountFlags name a login: in the ledger at hand, or at a running gate.
type accountFlags struct{ file, person, gate string }

func (f *accountFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "policy", "", "the policy `file` that names the server; without it SERVER is a URL")
	cmd.Flags().StringVar(&f.person, "for", "", "whose login it is, where the server takes each `person`'s own (default: your login name)")
	cmd.Flags().StringVar(&f.gate, "gate", "", "the `URL` of the serve that keeps your own login; $INTERLOCK_TOKEN is your agent's token")
	cmd.Flags().Bool("shared", false, "the login for the gate's own calls, where the server takes each person's own")
	cmd.MarkFlagsMutuallyExclusive("gate", "policy")
	cmd.MarkFlagsMutuallyExclusive("gate", "for", "shared")
}

// server returns the server to log in to: one that the policy names, or else one that is given by its URL.
func (f *accountFlags) server(name string) (spec policy.Server, err error) {
	if f.file == "" {
		if !strings.Contains(name, "://") {
			return spec, fmt.Errorf("give the --policy that names %s, or the --gate that has it, or the server's URL", value.Word(name))
		}
		return upstream.Resolve(policy.Server{Name: "server", URL: name})
	}
	p, err := policy.Load(f.file)
	if err != nil {
		return spec, err
	}
	i := slices.IndexFunc(p.Servers, func(s policy.Server) bool { return s.Name == name })
	switch {
	case i < 0:
		return spec, fmt.Errorf("the policy has no server %s", value.Word(name))
	case p.Servers[i].URL == "" || p.Servers[i].Authorized() || p.Servers[i].OAuth.ClientCredentials:
		return spec, fmt.Errorf("%s takes no login: it is a command, or the policy gives its credentials", value.Word(name))
	}
	return upstream.Resolve(p.Servers[i])
}

// withAccount opens the ledger, and calls use with the account that the flags choose.
func (a *app) withAccount(cmd *cobra.Command, f *accountFlags, name string, create bool, use func(login.Account) error) error {
	spec, err := f.server(name)
	if err != nil {
		return err
	}
	account := login.Account{Server: spec}
	if shared, _ := cmd.Flags().GetBool("shared"); spec.OAuth.PerPerson && !shared {
		account.Person = principal(cmp.Or(f.person, loginName()))
	} else if f.person != "" {
		return errors.New("--for needs a server with oauth.per_person")
	}
	return a.withLedger(create, func(ledger *trace.Ledger) error {
		account.Ledger = ledger
		return use(account)
	})
}

func (a *app) login() *cobra.Command {
	var f accountFlags
	var port uint16
	var noBrowser bool
	cmd := &cobra.Command{Use: "login SERVER", Short: "Log the gate in to a server that needs OAuth", Args: takes(1)}
	f.add(cmd)
	cmd.Flags().Uint16Var(&port, "port", 0, "the `port` of http://127.0.0.1:PORT/callback, for a client that is registered with one")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the link")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		back, err := login.Listen(port)
		if err != nil {
			return err
		}
		defer back.Close()
		browse := func(ctx context.Context, page string) (url.Values, error) {
			return back.Await(ctx, page, func() {
				fmt.Fprintf(cmd.OutOrStdout(), "Log in with a browser on this machine:\n%s\n", value.Visible(page))
				if !noBrowser {
					go func() { _ = browser.OpenURL(page) }() // the link above serves if this fails
				}
			})
		}
		var lapses time.Time
		if f.gate != "" {
			err = loginAtGate(cmd.Context(), f.gate, args[0], back.URL, browse)
		} else {
			err = a.withAccount(cmd, &f, args[0], true, func(account login.Account) (err error) {
				lapses, err = account.Login(cmd.Context(), back.URL, browse)
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("cannot log in: %w", err)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "logged in")
		if !lapses.IsZero() {
			fmt.Fprintf(cmd.OutOrStdout(), "The provider gave no refresh token, so this login lapses at %s. To get one, add "+
				"offline_access to the server's oauth.scopes, or set oauth.params to access_type=offline.\n",
				lapses.UTC().Format(time.RFC3339))
		}
		return err
	}
	return cmd
}

func (a *app) logout() *cobra.Command {
	var f accountFlags
	cmd := &cobra.Command{Use: "logout SERVER", Short: "Forget a login", Args: takes(1)}
	f.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if f.gate != "" {
			_, err = askGate(cmd.Context(), http.MethodDelete, f.gate, args[0], nil)
		} else {
			err = a.withAccount(cmd, &f, args[0], false, func(account login.Account) error {
				was, err := account.Logout()
				if err == nil && !was {
					return finding{errors.New("there is no such login")}
				}
				return err
			})
		}
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "logged out")
		}
		return err
	}
	return cmd
}

// surveyLogins gives a survey the user's own logins, if there is a ledger. The result must be closed.
func (a *app) surveyLogins() (logins func(policy.Server) upstream.Credentials, closeLedger func()) {
	var ledger *trace.Ledger
	open := sync.OnceFunc(func() {
		var err error
		ledger, err = trace.OpenExisting(a.location(), a.log)
		if err != nil && !errors.Is(err, trace.ErrNoLedger) {
			a.log.Warn("no stored login is used", "error", err)
		}
	})
	logins = func(spec policy.Server) upstream.Credentials {
		open()
		return login.For(login.Account{Ledger: ledger, Server: spec, Person: principal(loginName())}, false)
	}
	return logins, func() {
		if ledger != nil {
			ledger.Close()
		}
	}
}
