package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/telemetry"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) key() *cobra.Command {
	webhook := &cobra.Command{Use: "webhook", Short: "Print the secret that signs the webhook's posts",
		Args: takes(0), RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withLedger(false, func(ledger *trace.Ledger) error {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), telemetry.WebhookSecret(ledger))
				return err
			})
		}}
	return group("key", "Manage the ledger's keys", a.rotate(), webhook)
}

func (a *app) rotate() *cobra.Command {
	var prepare bool
	var note string
	cmd := &cobra.Command{Use: "rotate", Short: "Put a new key in force, by an event that the old key and the new sign", Args: takes(0)}
	cmd.Flags().BoolVar(&prepare, "prepare", false, "only add the next key to the key file, so that other nodes can have it first")
	addNote(cmd, &note, "the `text` to record with it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withLedger(false, func(ledger *trace.Ledger) error {
			out := cmd.OutOrStdout()
			file := value.Visible(filepath.Join(ledger.Location().Dir, "key"))
			if prepare {
				public, err := ledger.PrepareKey()
				if err == nil {
					fmt.Fprintln(out, "prepared", public)
					fmt.Fprintf(out, "Copy %s to every other node, then run `interlock key rotate` within a day.\n", file)
				}
				return err
			}
			public, prepared, err := ledger.Rotate(a.actor(), note)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "rotated to %s\nBack up %s again, and keep a new `interlock ledger checkpoint`.\n", public, file)
			if a.postgres != "" && !prepared {
				fmt.Fprintln(out, "Copy that file to every other node now: a node refuses calls until it has the new key.")
			}
			return nil
		})
	}
	return cmd
}
