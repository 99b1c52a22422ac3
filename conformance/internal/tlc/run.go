// Package tlc puts the specification's questions to TLC and reads its answers. It knows the configurations and the
// wrong designs, and retells a counterexample as sentences. Package tlaplus finds and starts TLC itself.
package tlc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/tlaplus"
)

// Outcome is what a run of TLC came to.
type Outcome struct {
	Version string
	// Violated names the property that failed. A liveness property is "temporal".
	Violated         string
	States, Examined int
	// Log is the output, without what the specification printed.
	Log string
}

var (
	version   = regexp.MustCompile(`TLC2 Version .*`)
	violation = regexp.MustCompile(`(?m)^Error: (?:(?:Invariant|Action property) ([\w!]+) is violated|Temporal properties were violated)`)
	totals    = regexp.MustCompile(`(?m)^(\d+) states generated, (\d+) distinct states found`)
	simulated = regexp.MustCompile(`(?m)^Progress: (\d+) states checked.*\nFinished in `)
)

// Run runs a job, and hands each string that the specification prints to take.
// It fails unless TLC either finished its search or found a counterexample.
func Run(ctx context.Context, runner *tlaplus.Runner, job tlaplus.Job, take func(string) error) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, w := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		w.CloseWithError(runner.Run(ctx, job, w))
	}()
	outcome, err := read(r, take)
	cancel()
	r.Close()
	<-ended
	return outcome, err
}

// read takes in TLC's output, and returns its verdict. Output that has no verdict, or has lost lines, is an error.
func read(r io.Reader, take func(string) error) (Outcome, error) {
	var log strings.Builder
	var seen tally
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		printed, err := strconv.Unquote(lines.Text())
		if err != nil {
			log.WriteString(lines.Text() + "\n")
			err = seen.ownLine(lines.Text())
		} else {
			err = seen.printedLine(printed, take)
		}
		if err != nil {
			return Outcome{}, err
		}
	}
	o := Outcome{Log: log.String()}
	o.Version = version.FindString(o.Log)
	finished := strings.Contains(o.Log, "No error has been found")
	if m := totals.FindStringSubmatch(o.Log); m != nil {
		o.Examined, _ = strconv.Atoi(m[1])
		o.States, _ = strconv.Atoi(m[2])
		if finished {
			if err := seen.complete(o.Examined, strings.Contains(o.Log, "Finished checking temporal properties")); err != nil {
				return o, err
			}
		}
	} else if m := simulated.FindStringSubmatch(o.Log); m != nil {
		o.Examined, _ = strconv.Atoi(m[1])
		finished = true
	}
	if m := violation.FindStringSubmatch(o.Log); m != nil {
		o.Violated = m[1]
		if o.Violated == "" {
			o.Violated = "temporal"
		}
		return o, lines.Err()
	}
	if _, trouble, failed := strings.Cut(o.Log, "Error"); failed || !finished {
		if !failed {
			trouble = o.Log[max(0, len(o.Log)-2000):]
		}
		return o, errors.Join(lines.Err(), fmt.Errorf("TLC came to no verdict, or its lines were lost: %.2000s", trouble))
	}
	return o, lines.Err()
}
