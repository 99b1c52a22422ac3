package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/footprint"
	"github.com/interlock-gate/interlock/internal/hook"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/value"
)

func (a *app) hook() *cobra.Command {
	commands := []*cobra.Command{a.hookInstall(), a.hookUninstall(), a.hookDoctor(), hookRisks()}
	for _, name := range agent.Names {
		var flags hookFlags
		cmd := &cobra.Command{Use: string(name), Short: "Take one event from " + string(name) + " on standard input", Args: takes(0)}
		flags.add(cmd)
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.runHook(cmd, name, flags) }
		commands = append(commands, cmd)
	}
	return group("hook", "Guard the built-in tools of Claude Code, Codex or Gemini CLI", commands...)
}

// hookFlags are the flags that a hook takes, and that install passes on to it.
type hookFlags struct{ policy, person, risks string }

func (f *hookFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.policy, "policy", "", "the policy `file` (default: the preset "+agent.Preset+")")
	cmd.Flags().StringVar(&f.person, "for", "", "the `person` who confirms the agent's calls (default: your login name)")
	cmd.Flags().StringVar(&f.risks, "risks", "", "a `file` of more commands that wait for a person")
}

// check reads the files that the flags name.
func (f hookFlags) check() error {
	_, policyErr := agentPolicy(f.policy)
	_, listErr := f.list()
	return errors.Join(policyErr, listErr)
}

// list returns the commands that wait for a person.
func (f hookFlags) list() (footprint.List, error) {
	if f.risks == "" {
		return footprint.ReadList(nil)
	}
	own, err := os.ReadFile(f.risks)
	if err != nil {
		return nil, err
	}
	list, err := footprint.ReadList(own)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.risks, err)
	}
	return list, nil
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
func (a *app) runHook(cmd *cobra.Command, name agent.Name, flags hookFlags) error {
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
	out, err := a.handleEvent(cmd.Context(), event, flags)
	if err != nil && after.Load() {
		return finding{err}
	}
	if err == nil {
		_, err = cmd.OutOrStdout().Write(out)
	}
	return err
}

// handleEvent joins the ledger for one event, and returns the hook's answer.
func (a *app) handleEvent(ctx context.Context, event *hook.Event, flags hookFlags) (value.Raw, error) {
	loaded := sync.OnceValues(func() (*policy.Policy, error) {
		p, err := agentPolicy(flags.policy)
		if err != nil {
			return nil, err
		}
		return hook.Fit(p), nil
	})
	go func() { _, _ = loaded() }() // while the ledger opens; Join takes the result
	e, err := engine.Join(loaded, a.location(), a.quietLog())
	if err != nil {
		return nil, err
	}
	defer suspendOutsideCommits(e.Ledger)()
	out, err := hook.Handle(ctx, e, event, hook.Options{
		Who: principal(cmp.Or(a.as, string(event.Agent()))), Person: principal(cmp.Or(flags.person, loginName())),
		Flags: a.placeFlags(), Risks: flags.list,
	})
	if event.EndsTurn() {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second) // the next day's hook goes on from there
		defer cancel()
		tidy(ctx, e)
	}
	return out, errors.Join(err, e.Close())
}

// quietLog takes only errors, and as text. Gemini CLI would take JSON on standard error for the hook's answer.
func (*app) quietLog() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
}

// placeFlags returns the flags with which another command reaches this ledger, each after a space.
func (a *app) placeFlags() (flags string) {
	if folder, err := filepath.Abs(a.state); err == nil && a.state != "" {
		flags += " --state " + shell.Quote(folder)
	}
	if a.postgres != "" && !hasPassword(a.postgres) {
		flags += " --ledger " + shell.Quote(a.postgres)
	}
	return flags
}
