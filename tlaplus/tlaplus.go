// Package tlaplus holds the gate's specification and runs TLC on it.
//
// The rules are the modules from Vocabulary to Gate. World sets a hostile world
// around them, Invariants says what must hold in it, and the folder configs
// holds the bounds. Protocol is the rules without their detail, Proof proves its
// promises, and Refinement ties the two together.
package tlaplus

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// Files are the modules and, under configs, the configurations.
//
//go:embed *.tla configs/*.cfg
var Files embed.FS

// Job is one run of TLC, on one worker.
type Job struct {
	Module string
	// Config is the text of the configuration.
	Config string
	// Generated holds further modules, by file name.
	Generated map[string]string
	// Args are further arguments for TLC.
	Args []string
	// Limit is the time after which the run is killed.
	Limit time.Duration
	// Brief says that the run is too short to repay Java's optimising compiler.
	Brief bool
}

// Runner runs TLC. It is safe for concurrent use.
type Runner struct {
	// Name says where TLC runs, and JarSum is the SHA-256 of its jar.
	Name, JarSum string

	jar  []byte
	host host
}

// A host runs java with the arguments in a folder that holds the files. It
// reports an error if Java could not run, and not for its exit status.
type host func(ctx context.Context, files map[string][]byte, args []string, out io.Writer) error

// NewRunner picks Docker if an engine answers, and else the local Java.
// TLC_RUNNER=docker or TLC_RUNNER=java insists on one. The jar is the file that
// TLA2TOOLS_JAR names, or else the official release, downloaded once.
func NewRunner(ctx context.Context) (*Runner, error) {
	r := &Runner{}
	var err error
	switch wanted := os.Getenv("TLC_RUNNER"); wanted {
	case "docker":
		r.Name, r.host, err = docker(ctx)
	case "java":
		r.Name, r.host, err = java(ctx)
	case "":
		r.Name, r.host, err = docker(ctx)
		if err != nil {
			noDocker := err
			r.Name, r.host, err = java(ctx)
			if err != nil {
				err = errors.Join(noDocker, err)
			}
		}
	default:
		return nil, fmt.Errorf("TLC_RUNNER is %q; it can be docker or java", wanted)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run TLC: install and start Docker, or install Java 11 or later\n%w", err)
	}
	r.jar, err = official.find(ctx)
	if err != nil {
		return nil, err
	}
	r.JarSum = sum(r.jar)
	return r, nil
}

// Run writes TLC's output to out. The verdict is in that output: an error means
// only that TLC could not run, or was killed.
func (r *Runner) Run(ctx context.Context, job Job, out io.Writer) error {
	files := map[string][]byte{"tla2tools.jar": r.jar, "model.cfg": []byte(job.Config)}
	modules, err := fs.Glob(Files, "*.tla")
	if err != nil {
		return err
	}
	for _, name := range modules {
		files[name], err = Files.ReadFile(name)
		if err != nil {
			return err
		}
	}
	for name, text := range job.Generated {
		files[name] = []byte(text)
	}
	// TLC unpacks its standard modules into the temporary folder, which runs must not share.
	args := []string{
		"-Xmx2g", "-Xss64m", "-XX:+UseSerialGC", "-Djava.io.tmpdir=tmp", "-cp", "tla2tools.jar",
		"tlc2.TLC", "-nowarning", "-workers", "1", "-fp", "0", "-config", "model.cfg",
	}
	if job.Brief {
		args = append([]string{"-XX:TieredStopAtLevel=1"}, args...)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, job.Limit, fmt.Errorf("TLC did not finish within %v", job.Limit))
	defer cancel()
	err = r.host(ctx, files, append(append(args, job.Args...), job.Module), out)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
