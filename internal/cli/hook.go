package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/hook"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

func (a *app) hook() *cobra.Command {
	commands := []*cobra.Command{a.hookInstall(), a.hookUninstall()}
	for _, name := range []agent.Name{agent.Claude, agent.Codex, agent.Gemini} {
		var file, person string
		cmd := &cobra.Command{Use: string(name), Short: "Take one event from " + string(name) + " on standard input", Args: takes(0)}
		hookFlags(cmd, &file, &person)
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.runHook(cmd, name, file, person) }
		commands = append(commands, cmd)
	}
	return group("hook", "Guard the built-in tools of Claude Code, Codex or Gemini CLI", commands...)
}

// hookFlags adds the flags that a hook takes, and that install passes on to it.
func hookFlags(cmd *cobra.Command, file, person *string) {
	cmd.Flags().StringVar(file, "policy", "", "the policy `file` (default: the preset "+agent.Preset+")")
	cmd.Flags().StringVar(person, "for", "", "the `person` who confirms the agent's calls (default: your login name)")
}

// agentPolicy loads a policy for coding agents, which is their preset if no file is named.
func agentPolicy(file string) (*policy.Policy, error) {
	if file == "" {
		return policy.Preset(agent.Preset)
	}
	return policy.Load(file)
}

// runHook answers one event of a coding agent. Before a call it fails with status 2, which stops the call. After a
// call it fails with status 1, since 2 would then hide a result, or keep the agent from ending its turn.
func (a *app) runHook(cmd *cobra.Command, name agent.Name, file, person string) error {
	var after atomic.Bool
	defer time.AfterFunc(hook.Deadline, func() {
		fmt.Fprintln(os.Stderr, "interlock: the hook ran out of time")
		if after.Load() {
			os.Exit(1)
		}
		os.Exit(2)
	}).Stop()
	event, err := hook.ReadEvent(name, cmd.InOrStdin())
	if err != nil {
		return err
	}
	after.Store(!event.Blocks())
	out, err := a.handleEvent(cmd.Context(), event, name, file, person)
	if err != nil && after.Load() {
		return finding{err}
	}
	if err == nil {
		_, err = cmd.OutOrStdout().Write(out)
	}
	return err
}

// handleEvent joins the ledger for one event, and returns the hook's answer.
func (a *app) handleEvent(ctx context.Context, event *hook.Event, name agent.Name, file, person string) (value.Raw, error) {
	loaded := sync.OnceValues(func() (*policy.Policy, error) {
		p, err := agentPolicy(file)
		if err != nil {
			return nil, err
		}
		return hook.Fit(p), nil
	})
	go func() { _, _ = loaded() }() // while the ledger opens; Join takes the result
	// Gemini CLI would take JSON on standard error for the hook's answer.
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	e, err := engine.Join(loaded, a.location(), log)
	if err != nil {
		return nil, err
	}
	defer suspendOutsideCommits(e.Ledger)()
	out, err := hook.Handle(ctx, e, event, principal(cmp.Or(a.as, string(name))), principal(cmp.Or(person, loginName())))
	if event.EndsTurn() {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second) // the next day's hook goes on from there
		defer cancel()
		tidy(ctx, e)
	}
	return out, errors.Join(err, e.Close())
}
