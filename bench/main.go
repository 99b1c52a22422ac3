// Command bench measures Interlock beside its peers, in one run, and prints the table of docs/measurements.md. It
// is a module of its own, and `make bench` runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"testing"
	"time"
)

// rounds is how often each side is measured, in turn. The median counts.
const rounds = 5

// bench is a scratch folder, and the product's binary in it.
type bench struct{ dir, interlock string }

func main() {
	testing.Init()
	only := flag.String("only", "", "measure only what matches this regular expression")
	profile := flag.String("cpuprofile", "", "write this process's CPU profile to a file")
	flag.Parse()
	check(flag.Set("test.benchtime", "300ms"))
	switch flag.Arg(0) {
	case "server":
		serve()
		return
	case "passthrough":
		passThrough(flag.Arg(1))
		return
	}
	dir := must(os.MkdirTemp("", "interlock-bench"))
	defer os.RemoveAll(dir)
	b := bench{dir, filepath.Join(dir, "interlock")}
	build := exec.Command("go", "build", "-o", b.interlock, "./cmd/interlock")
	build.Dir, build.Stderr = "..", os.Stderr
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as a release is built
	check(build.Run())
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, %s/%s, %d cores\n\n| measure | Interlock | beside | ratio | target | met |\n|---|---|---|---|---|---|\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, m := range []struct {
		name    string
		measure func()
	}{
		{"decision", decisions}, {"trip", b.roundTrips}, {"large", b.largeResults},
		{"durable", b.durableWrites}, {"ledger", b.longLedgers}, {"replay", b.replays},
		{"crowded", b.crowdedHooks}, {"shell", b.shellHooks}, {"distance", b.atADistance}, {"laptop", b.manyProxies},
	} {
		if regexp.MustCompile(*only).MatchString(m.name) {
			m.measure()
		}
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

// noTarget is the limit of a figure that is only reported.
const noTarget = 0

// row prints one comparison. The target is met if the ratio is at most limit.
func row(measure, ours, beside string, ratio, limit float64) {
	if limit == noTarget {
		fmt.Printf("| %s | %s | %s | %#.3g | | |\n", measure, ours, beside, ratio)
		return
	}
	printRow(measure, ours, beside, ratio, fmt.Sprintf("≤ %g", limit), ratio <= limit)
}

// compareRates takes the time for one call on each side. The target is met if our rate over theirs is at least least.
func compareRates(measure string, ours time.Duration, name string, theirs time.Duration, least float64) {
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f/s", 1/d.Seconds()) }
	ratio := float64(theirs) / float64(ours)
	printRow(measure, rate(ours), name+": "+rate(theirs), ratio, fmt.Sprintf("≥ %g", least), ratio >= least)
}

func printRow(measure, ours, beside string, ratio float64, target string, met bool) {
	verdict := "**no**"
	if met {
		verdict = "yes"
	}
	fmt.Printf("| %s | %s | %s | %#.3g | %s | %s |\n", measure, ours, beside, ratio, target, verdict)
}

func compare(measure string, ours time.Duration, name string, theirs time.Duration, limit float64) {
	row(measure, short(ours), name+": "+short(theirs), float64(ours)/float64(theirs), limit)
}

func short(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.3g µs", float64(d)/1e3)
	case d < time.Second:
		return fmt.Sprintf("%.3g ms", float64(d)/1e6)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func quantile(samples []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)))]
}

// inTurn measures each side once a round, so that noise falls on all alike.
func inTurn(sides ...func() time.Duration) (medians []time.Duration) {
	samples := make([][]time.Duration, len(sides))
	for range rounds {
		for i, side := range sides {
			samples[i] = append(samples[i], side())
		}
	}
	for _, of := range samples {
		medians = append(medians, quantile(of, 0.5))
	}
	return medians
}

func perCall(do func()) func() time.Duration {
	return func() time.Duration {
		return time.Duration(testing.Benchmark(func(b *testing.B) {
			for b.Loop() {
				do()
			}
		}).NsPerOp())
	}
}

func timed(do func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		do()
		return time.Since(start)
	}
}
