package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/hook"
	"github.com/interlock-gate/interlock/trace"
)

// agentSettings is the flags that install and uninstall share.
type agentSettings struct{ settingsFile }

// command returns a command that takes an agent's name, and works on that agent's settings file.
func (s *agentSettings) command(use, short string, run func(*cobra.Command, agent.Name) error) *cobra.Command {
	cmd := &cobra.Command{Use: use + " claude|codex|gemini", Short: short, Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			name := agent.Name(args[0])
			if !name.Known() {
				return fmt.Errorf("there is no hook for %.40q; name claude, codex or gemini", name)
			}
			if s.file == "" {
				s.file, err = hook.SettingsFile(name)
				if err != nil {
					return err
				}
			}
			return run(cmd, name)
		}}
	cmd.Flags().StringVar(&s.file, "settings", "",
		"the agent's settings `file`, such as one project's (default: your own, for all projects)")
	cmd.Flags().BoolVar(&s.print, "print", false, "print the settings as they would be, and change nothing")
	return cmd
}

func (a *app) hookInstall() *cobra.Command {
	var s agentSettings
	var flags hookFlags
	cmd := s.command("install", "Add the hook to an agent's settings", func(cmd *cobra.Command, name agent.Name) error {
		if runtime.GOOS == "windows" && !s.print {
			return errors.New("the hook's command is written for a POSIX shell; use --print, and adapt it to the shell that the agent uses")
		}
		if err := flags.check(); err != nil {
			return err
		}
		command, err := a.hookCommand(name, flags)
		if err == nil && !s.print { // a hook without a ledger would stop every call
			err = a.withLedger(true, func(*trace.Ledger) error { return nil })
		}
		if err == nil {
			_, err = s.change(cmd, func(settings []byte) ([]byte, error) { return hook.Install(settings, name, command) })
		}
		if err != nil || s.print {
			return err
		}
		return s.report(cmd, name)
	})
	flags.add(cmd)
	return cmd
}

// report says where the hook now is, and what still keeps the agent from running it.
func (s *agentSettings) report(cmd *cobra.Command, name agent.Name) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	next := "Start the agent anew."
	switch name {
	case agent.Codex:
		next = "Codex skips a new hook until you trust it: start Codex, and use /hooks."
	case agent.Gemini:
		next += " Gemini CLI runs hooks only in folders that you trust"
		if !hook.Trusted(cmd.Context(), name, dir).Holds {
			next += ", and this is not one"
		}
		next += "."
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The hook is in %s. %s\n", oneLine(s.file), next)
	if on := hook.SwitchedOn(name, dir, s.file); !on.Holds {
		_, why, _ := strings.Cut(on.Text, ": ")
		return finding{fmt.Errorf("the hook has no effect yet: %s", why)}
	}
	return nil
}

// hookCommand returns the command line that an agent runs as its hook.
func (a *app) hookCommand(name agent.Name, flags hookFlags) (string, error) {
	words, err := a.commandLine([]string{"hook", string(name)},
		setting{"--policy", flags.policy, true}, setting{"--risks", flags.risks, true}, setting{"--for", flags.person, false})
	if home := os.Getenv("XDG_STATE_HOME"); home != "" && a.state == "" {
		words = append([]string{"env", "XDG_STATE_HOME=" + home}, words...)
	}
	for i := 0; i < len(words) && err == nil; i++ {
		words[i], err = syntax.Quote(words[i], syntax.LangPOSIX)
	}
	return strings.Join(words, " "), err
}

func (*app) hookUninstall() *cobra.Command {
	var s agentSettings
	return s.command("uninstall", "Take the hook out of an agent's settings", func(cmd *cobra.Command, _ agent.Name) error {
		return s.takeOut(cmd, hook.Uninstall, "The hook was taken out of %s.\n", "There is no hook in %s.\n")
	})
}
