package conformance

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/interlock-gate/interlock/conformance/internal/linear"
)

// Main runs the command line of cmd/verify in os.Args, and returns the exit status.
func Main() int {
	linear.ServeIfWorker() // the histories start this program again
	o := options{Progress: os.Stdout}
	flags := flag.NewFlagSet("verify", flag.ExitOnError)
	links := flags.String("links", "", "run only these, separated by commas: "+strings.Join(linkNames(), ", "))
	flags.BoolVar(&o.NoTLC, "no-tlc", false, "run only the links that need nothing but Go")
	flags.StringVar(&o.Out, "out", "build/verify", "the `folder` for the report")
	flags.Uint64Var(&o.Seed, "seed", 1, "the seed of everything random; 0 picks a fresh one")
	flags.DurationVar(&o.Budget, "nightly", 0, "check harder, for about this long")
	flags.StringVar(&o.Mutants, "mutants", "", "try the code mutants whose names match this `regexp`, not a sample")
	flags.BoolVar(&o.Update, "update", false, "rewrite the committed graph, the wrong designs' scripts and the record of the proof")
	flags.BoolVar(&o.Complete, "complete", false, "fail unless every link ran")
	flags.BoolVar(&o.Whole, "whole", false, "narrow no configuration, and try the proof under each wrong design")
	flags.StringVar(&o.Export, "export", "", "have TLC also validate this `file` from interlock ledger export")
	_ = flags.Parse(os.Args[1:]) // it exits on an error
	if flags.NArg() > 0 {
		flags.Usage()
		return 2
	}
	if *links != "" {
		o.Links = strings.Split(*links, ",")
	}
	if o.Seed == 0 {
		o.Seed = rand.Uint64N(1 << 48)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "verify:", err)
		return 1
	}
	return 0
}

func run(o options) (err error) {
	if _, err := os.Stat("tlaplus/Gate.tla"); err != nil {
		return errors.New("run this from the root of the repository")
	}
	o.Root, err = os.Getwd()
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return verify(ctx, o)
}
