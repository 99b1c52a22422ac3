package cli

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) proxy() *cobra.Command {
	var r running
	var person string
	cmd := &cobra.Command{Use: "proxy --policy FILE [-- SERVER...]", Short: "Guard MCP servers for one client on stdio"}
	r.addFlags(cmd)
	cmd.Flags().StringVar(&person, "for", "", "the `person` that the run acts for, who confirms its calls (default: your login name)")
	cmd.Flags().StringVar(&r.wrapped, "wrapped", "", "what `wrap` has noted of the client's entry, for unwrap and to find its server")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		who := proxy.Identity{Principal: principal(cmp.Or(a.as, "agent")), Person: principal(cmp.Or(person, loginName()))}
		return r.run(a, cmd, args, true, func() error {
			defer keepTidy(cmd.Context(), r.hub.Engine)()
			return r.hub.ServeStream(cmd.Context(), who, cmd.InOrStdin(), cmd.OutOrStdout())
		})
	}
	return cmd
}

// keepTidy has the ledger archive by itself, in the background, until stop is called.
func keepTidy(ctx context.Context, e *engine.Engine) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() {
		for hourly := time.Tick(time.Hour); ctx.Err() == nil; {
			tidy(ctx, e)
			select {
			case <-hourly:
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		work.Wait()
	}
}

func tidy(ctx context.Context, e *engine.Engine) {
	if err := e.Ledger.Tidy(ctx, trace.DefaultTidiness); err != nil && ctx.Err() == nil {
		e.Log.Error("old events could not be archived", "error", err)
	}
}
