package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/demo"
)

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a scripted agent work a billing service, with and without the gate", Args: takes(0),
		Long: "Watch a scripted agent work a billing service, with and without the gate.\n" +
			"With --state it keeps the ledger in that new folder.",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			dir := a.state
			if !cmd.Flags().Changed("state") { // never the ledger that the environment names
				dir, err = os.MkdirTemp("", "interlock-demo")
				if err != nil {
					return err
				}
				defer os.RemoveAll(dir)
			}
			return demo.Run(cmd.Context(), cmd.OutOrStdout(), dir)
		},
	}
}
