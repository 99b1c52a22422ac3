package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/clientconfig"
	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/recording"
	"github.com/interlock-gate/interlock/internal/telemetry"
)

// running is what proxy and serve share: a policy file, an engine and its servers.
type running struct {
	file, webhook, record string
	// url is where people reach the gate, or else its console. Without one, listening stands in the webhook's links.
	url, listening string
	watch          bool
	// wrapped is what `interlock wrap` has noted of the entry that started this proxy.
	wrapped string

	hub       *proxy.Hub
	telemetry *telemetry.Telemetry
	reloading sync.Mutex
}

func (r *running) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.file, "policy", "", "the policy `file`; SIGHUP reloads it")
	cmd.Flags().BoolVar(&r.watch, "watch", false, "also reload the policy when its file changes, unless that may make it laxer")
	cmd.Flags().StringVar(&r.webhook, "webhook", "", "post new requests and unknown writes to this `URL` (default $INTERLOCK_WEBHOOK)")
	cmd.Flags().StringVar(&r.record, "record", "", "append every call and answer to this private `file`, for grade and init --from")
	cmd.Flags().StringVar(&r.url, "url", "", "the `URL` at which people reach this serve, or the console of this proxy")
	_ = cmd.MarkFlagRequired("policy")
}

// run opens the gate, calls serve, and closes everything in order. needsServer
// is false for a gate that may guard only a harness's own tools.
func (r *running) run(a *app, cmd *cobra.Command, args []string, needsServer bool, serve func() error) error {
	own, command := splitAtDash(cmd, args)
	if len(own) > 0 {
		return fmt.Errorf("put -- before the server's command: %s", cmd.UseLine())
	}
	r.url = strings.TrimSuffix(strings.TrimSuffix(r.url, "/"), "/mcp")
	if r.url != "" && !isOrigin(r.url) {
		return errors.New("--url is a scheme and a host, such as https://gate.example.com")
	}
	p, err := r.readPolicy(command)
	if err != nil {
		return err
	}
	if needsServer && len(proxy.Servers(p, command)) == 0 {
		return errNoServer
	}
	if err := proxy.Check(proxy.Servers(p, command)); err != nil {
		return err
	}

	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	// With this, a client that has gone is a write error and not the process's end.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	var record func(*facts.Call) func(engine.Result)
	if r.record != "" {
		if sameFile(r.record, r.file) {
			return errors.New("--record names the policy; give it a file of its own")
		}
		file, err := recording.Open(r.record, a.log)
		if err != nil {
			return err
		}
		defer file.Close()
		record = file.Record
	}
	e, err := engine.Open(p, a.location(), a.log)
	if err != nil {
		return err
	}
	defer suspendOutsideCommits(e.Ledger)()
	e.Record = record
	e.Guard(r.record)
	r.telemetry, err = telemetry.Attach(e, cmp.Or(r.webhook, os.Getenv("INTERLOCK_WEBHOOK")), cmp.Or(r.url, r.listening))
	if err != nil {
		return errors.Join(err, e.Close())
	}
	r.hub = proxy.NewHub(e, command, cmd.ErrOrStderr())
	ctx, stop := context.WithCancel(cmd.Context())
	var follower sync.WaitGroup
	follower.Go(func() { r.follow(ctx, hangUps) })
	err = serve()
	stop()
	follower.Wait()
	r.hub.Close()
	r.telemetry.Close()
	return errors.Join(err, e.Close())
}

// readPolicy reads the file, and gives it the server of the command line or of a wrapped entry.
func (r *running) readPolicy(command []string) (*policy.Policy, error) {
	p, err := policy.Load(r.file)
	if err != nil {
		return nil, err
	}
	p.Command = command
	if server := clientconfig.Server(r.wrapped); server != nil && p.Servers == nil {
		p.Servers = []policy.Server{*server}
	}
	return p, nil
}

// isOrigin reports whether an address is only a scheme for HTTP and a host.
func isOrigin(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	return address == "http://"+u.Host || address == "https://"+u.Host
}

// reload puts the file in force, since someone has asked for that. If it is faulty, the old policy stays.
func (r *running) reload() error { return r.load(true) }

// load puts the file in force. Unless that was asked for, it must not be laxer than the old policy.
func (r *running) load(asked bool) error {
	r.reloading.Lock()
	defer r.reloading.Unlock()
	e := r.hub.Engine
	p, err := r.readPolicy(r.hub.Command)
	if err == nil {
		err = proxy.Check(proxy.Servers(p, r.hub.Command))
	}
	if err == nil && !asked {
		err = keepsGuards(e.Policy(), p)
	}
	if err == nil {
		err = e.Reload(p)
	}
	if err != nil {
		e.Log.Error("the policy was not reloaded; the old one stays", "error", err)
		return err
	}
	e.Log.Info("the policy was reloaded", "digest", p.Digest)
	return nil
}

// keepsGuards returns an error if a policy is or may be laxer than the one in force, as half of a file can be.
func keepsGuards(before, after *policy.Policy) error {
	weakened := compare.Weakened(before, after)
	if weakened == nil {
		return nil
	}
	return fmt.Errorf("--watch takes no policy that may be laxer; if you mean it, send SIGHUP or restart: %s", strings.Join(weakened, "; "))
}

// follow reloads the policy on a signal, or once its file has changed and then lain still.
func (r *running) follow(ctx context.Context, hangUps <-chan os.Signal) {
	var ticks <-chan time.Time
	if r.watch {
		ticks = time.Tick(500 * time.Millisecond)
	}
	stamp := func() string {
		if info, err := os.Stat(r.file); err == nil {
			return fmt.Sprint(info.ModTime(), info.Size())
		}
		return ""
	}
	for loaded, last := stamp(), ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-hangUps:
			_ = r.reload()
		case <-ticks:
			now := stamp()
			if now == last && now != loaded {
				loaded, _ = now, r.load(false)
			}
			last = now
		}
	}
}
