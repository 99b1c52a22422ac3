// Package cli is the interlock command. Each file has one command or a few: its flags, its messages and what it
// prints. The work is done by the packages below, and this one holds no rule.
//
// A command returns a finding for exit status 1, and any other error for status 2.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/version"
	"github.com/interlock-gate/interlock/trace"
)

// finding is an error that makes the exit status 1: the command ran, and the answer is no.
type finding struct{ error }

func (f finding) Unwrap() error { return f.error }

// app is the flags that all commands share.
type app struct {
	state, postgres, as string
	logFormat           string
	logLevel            string
	log                 *slog.Logger
}

// Main runs the command line in os.Args. It returns the exit status: 0 for
// success, 1 for a finding or a refused act, 2 for a usage or input error.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := new(app).root().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "interlock:", value.Visible(err.Error()))
	_, denied := errors.AsType[*operator.Denied](err)
	if _, found := errors.AsType[finding](err); found || denied {
		return 1
	}
	return 2
}

// root returns the command with all its subcommands, and the flags that they share.
func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "interlock",
		Short: "A gate between AI agents and their tools",
		Long: "Interlock lets an agent write a record only on the evidence of a read of that record,\n" +
			"as it is now, and keeps every attempt in a signed ledger. Start with `interlock demo`.",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.setUp() },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.state, "state", "", "the `folder` of the ledger and its key (default $INTERLOCK_STATE, else your state folder)")
	flags.StringVar(&a.postgres, "ledger", "", "the postgres:// `URL` of a shared ledger (default $INTERLOCK_LEDGER)")
	flags.StringVar(&a.as, "as", "", "the `name` of who acts (default: agent for proxy, else your login name)")
	flags.StringVar(&a.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&a.logLevel, "log-level", "info", "debug, info, warn or error")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{
			"Guard tools:",
			[]*cobra.Command{
				a.demo(), a.wrap(), a.unwrap(), a.hook(), a.init(), a.policy(), a.proxy(), a.serve(), a.token(), a.login(), a.logout(),
			},
		},
		{"Operate:", append([]*cobra.Command{a.calls(), a.explain(), a.report(), a.deeds(), a.console(), a.undo()}, a.acts()...)},
		{"Audit:", []*cobra.Command{a.ledger(), a.key(), a.grade()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

// setUp takes the defaults of the shared flags from the environment, and makes the logger.
func (a *app) setUp() error {
	a.state = cmp.Or(a.state, os.Getenv("INTERLOCK_STATE"))
	// The word --ledger= names the state folder's own ledger. --ledger "", as a script may pass it, leaves the default.
	if a.postgres == "" && !slices.Contains(os.Args, "--ledger=") {
		a.postgres = os.Getenv("INTERLOCK_LEDGER")
	}
	if a.postgres != "" && !strings.HasPrefix(a.postgres, "postgres://") && !strings.HasPrefix(a.postgres, "postgresql://") {
		return errors.New("--ledger takes a postgres:// URL; name a folder with --state")
	}
	var level slog.Level
	if level.UnmarshalText([]byte(a.logLevel)) != nil {
		return errors.New("--log-level is debug, info, warn or error")
	}
	switch options := (&slog.HandlerOptions{Level: level}); a.logFormat {
	case "text":
		a.log = slog.New(slog.NewTextHandler(os.Stderr, options))
	case "json":
		a.log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	default:
		return errors.New("--log-format is text or json")
	}
	return nil
}

func (a *app) location() trace.Location { return trace.Location{Dir: a.state, Postgres: a.postgres} }

func principal(name string) core.Principal { return core.Principal(handle.Label(name)) }

func loginName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "operator"
}

func (a *app) actor() core.Principal { return principal(cmp.Or(a.as, loginName())) }

// withLedger opens the ledger for one command. It says so if it makes a new one, since an act on a mistyped folder
// must not look as if it had reached a gate.
func (a *app) withLedger(create bool, use func(*trace.Ledger) error) error {
	ledger, err := trace.OpenExisting(a.location(), a.log)
	if create && errors.Is(err, trace.ErrNoLedger) {
		a.warnOfNewLedger()
		ledger, err = trace.Open(a.location(), a.log)
	}
	if err != nil {
		return err
	}
	defer suspendOutsideCommits(ledger)()
	return errors.Join(use(ledger), ledger.Close())
}

func (a *app) warnOfNewLedger() {
	fmt.Fprintf(os.Stderr, "interlock: there is no ledger in %s yet, so this starts one\n", value.Visible(a.location().String()))
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("%s needs a subcommand; see `%s --help`", use, cmd.CommandPath())
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// takes checks the number of arguments, none of which may be blank.
func takes(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, arg := range args {
			if strings.TrimSpace(arg) == "" {
				return errors.New("an argument is blank")
			}
		}
		if len(args) != n {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// addNote adds the flag for a note, which refuses one that the ledger would have to cut.
func addNote(cmd *cobra.Command, note *string, usage string) {
	cmd.Flags().StringVar(note, "note", "", usage)
	cmd.PreRunE = func(*cobra.Command, []string) error { return operator.CheckNote(*note) }
}

// splitAtDash returns a command's own arguments, and the server's command line.
func splitAtDash(cmd *cobra.Command, args []string) (own, server []string) {
	if at := cmd.ArgsLenAtDash(); at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}
