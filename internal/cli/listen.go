package cli

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/httpapi"
)

// listenFlags is where serve and console listen.
type listenFlags struct {
	address, certificate, key string
	hosts, origins            []string
}

func (listen *listenFlags) addFlags(cmd *cobra.Command, address string) {
	flags := cmd.Flags()
	flags.StringVar(&listen.address, "listen", address, "the `address` to listen on")
	flags.StringVar(&listen.certificate, "tls-cert", "", "serve TLS with this PEM certificate `file`")
	flags.StringVar(&listen.key, "tls-key", "", "the certificate's PEM key `file`")
	flags.StringSliceVar(&listen.hosts, "allow-host", nil, "a host `name` by which clients reach the gate, besides localhost and addresses")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func loopback(l net.Listener) bool { return l.Addr().(*net.TCPAddr).IP.IsLoopback() }

// open returns the listener and its URL.
func (listen *listenFlags) open(log *slog.Logger) (net.Listener, string, error) {
	var config *tls.Config
	if listen.certificate != "" {
		pair, err := tls.LoadX509KeyPair(listen.certificate, listen.key)
		if err != nil {
			return nil, "", fmt.Errorf("cannot load the certificate: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	l, err := net.Listen("tcp", listen.address)
	if err != nil {
		return nil, "", err
	}
	if config != nil {
		return tls.NewListener(l, config), "https://" + l.Addr().String(), nil
	}
	if !loopback(l) {
		log.Warn("tokens cross the network in the clear; use --tls-cert, or a proxy that ends TLS")
	}
	return l, "http://" + l.Addr().String(), nil
}

// serveUntil serves until ctx ends, and then drains.
func serveUntil(ctx context.Context, l net.Listener, s *httpapi.Server, drain time.Duration) (err error) {
	web := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(l) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.Drain(drain) // while it still listens, since a call may need its client's answer to finish
	last, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if web.Shutdown(last) != nil {
		web.Close()
	}
	return err
}
