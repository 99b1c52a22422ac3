package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) token() *cobra.Command {
	revoke := &cobra.Command{Use: "revoke ID", Short: "Make a token useless",
		Args: takes(1), RunE: func(cmd *cobra.Command, args []string) error {
			return a.withLedger(false, func(ledger *trace.Ledger) error {
				err := auth.Revoke(ledger, a.actor(), args[0])
				if errors.Is(err, auth.ErrNoToken) {
					return finding{err}
				}
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "revoked the token")
				}
				return err
			})
		}}
	return group("token", "Manage the bearer tokens of serve", a.createToken(), a.listTokens(), revoke)
}

func (a *app) createToken() *cobra.Command {
	var holder auth.Holder
	var person string
	var life time.Duration
	cmd := &cobra.Command{Use: "create NAME", Short: "Make a token for an agent or an operator, and print it this once", Args: takes(1)}
	cmd.Flags().BoolVar(&holder.Operator, "operator", false, "for a person who approves, revokes and reads the ledger, and calls no tool")
	cmd.Flags().StringVar(&person, "for", "", "the `person` that the agent acts for, who confirms its calls")
	cmd.Flags().DurationVar(&life, "expires", 0, "how long it lasts (default: until it is revoked)")
	cmd.MarkFlagsMutuallyExclusive("operator", "for")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if life < 0 {
			return errors.New("--expires must not be negative")
		}
		holder.Name = principal(args[0])
		holder.Person = principal(person)
		return a.withLedger(true, func(ledger *trace.Ledger) error {
			secret, err := auth.Create(ledger, a.actor(), holder, life)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
			}
			return err
		})
	}
	return cmd
}

func (a *app) listTokens() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "list", Short: "List the tokens", Args: takes(0)}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withLedger(false, func(ledger *trace.Ledger) error {
			tokens, err := auth.List(ledger)
			if err != nil || asJSON {
				return errors.Join(err, printLines(cmd.OutOrStdout(), tokens))
			}
			rows := [][]string{{"ID", "NAME", "KIND", "FOR", "CREATED", "EXPIRES"}}
			for _, t := range tokens {
				kind, expires := "agent", ""
				if t.Operator {
					kind = "operator"
				}
				if !t.Expires.IsZero() {
					expires = t.Expires.Format(time.RFC3339)
				}
				rows = append(rows, []string{t.ID, string(t.Name), kind, string(t.Person), t.Created.Format(time.RFC3339), expires})
			}
			return printTable(cmd.OutOrStdout(), rows)
		})
	}
	return cmd
}
