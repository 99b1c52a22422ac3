package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/hook"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) hookDoctor() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Say for each agent whether the hook would run in this folder, and when it last did", Args: takes(0),
	}
	cmd.Flags().StringVar(&file, "settings", "", "one more settings `file`, as given to install")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		var rows [][]string
		present, broken := 0, 0
		for _, name := range agent.Names {
			c := hook.Examine(cmd.Context(), name, dir, file, trace.Location{Dir: a.state}.String())
			if err := flagsIn(c.Words).check(); err != nil && c.Installed.Holds {
				c.Installed = hook.Finding{Text: fmt.Sprintf("%s, but it stops calls: %v", c.Installed.Text, err)}
			}
			rows = append(rows, []string{string(name), "installed", c.Installed.Text})
			if !c.Present {
				continue
			}
			rows = append(rows, []string{" ", "switched on", c.On.Text}, []string{" ", "trusted", c.Trusted.Text},
				[]string{" ", "last fired", firing(c.Fired)})
			present++
			if !c.Installed.Holds || !c.On.Holds || !c.Trusted.Holds {
				broken++
			}
		}
		switch err := printTable(cmd.OutOrStdout(), rows); {
		case err != nil:
			return err
		case present == 0:
			return finding{errors.New("the hook is installed for no agent")}
		case broken > 0:
			return finding{fmt.Errorf("the hook is not known to work for %s", counted(broken, "agent"))}
		}
		return nil
	}
	return cmd
}

// flagsIn returns the flags in the words of a hook's command.
func flagsIn(words []string) (flags hookFlags) {
	cmd := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	flags.add(cmd)
	_ = cmd.ParseFlags(words) // install wrote them
	return flags
}

func firing(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return fmt.Sprintf("%s, %s ago", at.Format(time.RFC3339), time.Since(at).Round(time.Second))
}

func hookRisks() *cobra.Command {
	return &cobra.Command{
		Use: "risks", Short: "Print the built-in list of commands that wait for a person", Args: takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(footprint.BuiltIn)
			return err
		},
	}
}
