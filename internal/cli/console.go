package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/httpapi"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) console() *cobra.Command {
	var listen listenFlags
	var file string
	cmd := &cobra.Command{Use: "console", Short: "Serve the console for a ledger, and print a link that logs you in", Args: takes(0)}
	listen.addFlags(cmd, "127.0.0.1:8751")
	cmd.Flags().StringVar(&file, "policy", "",
		"the policy `file` for its coverage, workflow and names, and to show what a compensation sends")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var p *policy.Policy
		if file != "" {
			p, err = policy.Load(file)
			if err != nil {
				return err
			}
		}
		l, url, err := listen.open(a.log)
		if err != nil {
			return err
		}
		defer l.Close()
		return a.withLedger(true, func(ledger *trace.Ledger) error {
			verifier, err := auth.NewVerifier(cmd.Context(), ledger, auth.Provider{}, a.log)
			if err != nil {
				return err
			}
			s := httpapi.New(httpapi.Config{
				Ledger: ledger, Location: a.location(), Listen: operator.Follow(ledger), Log: a.log,
				Policy: func() *policy.Policy { return p }, Verifier: verifier, Hosts: listen.hosts,
			})
			fmt.Fprintf(cmd.OutOrStdout(), "%s/#%s\n", url, verifier.Admit(auth.Holder{Name: a.actor(), Operator: true}))
			return serveUntil(cmd.Context(), l, s, 0)
		})
	}
	return cmd
}
