package proof

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/conformance/internal/group"
)

// ErrNoProver says that the machine has no TLAPS.
var ErrNoProver = errors.New("TLAPS is not installed: put tlapm on the PATH, or name it in TLAPM")

// Prover is TLAPS's proof manager.
type Prover struct{ path, version string }

// Find returns the program that TLAPM names, or else tlapm on the PATH.
func Find(ctx context.Context) (Prover, error) {
	path := os.Getenv("TLAPM")
	if path == "" {
		var err error
		path, err = exec.LookPath("tlapm")
		if err != nil {
			return Prover{}, ErrNoProver
		}
	}
	version, err := exec.CommandContext(ctx, path, "--version").Output()
	if err != nil {
		return Prover{}, fmt.Errorf("cannot run %s: %w", path, err)
	}
	if strings.ContainsRune(path, filepath.Separator) { // it will run in another folder
		path, err = filepath.Abs(path)
	}
	return Prover{path, strings.TrimSpace(string(version))}, err
}

// run works in a new folder, so that no result of an earlier run is trusted. It
// stops at the first obligation that fails, and returns that one's place.
func (p Prover) run(ctx context.Context, protocol string, args ...string) (log, failed string, err error) {
	dir, err := os.MkdirTemp("", "tlaps")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	for name, module := range map[string]string{protocolFile: protocol, proofFile: text(proofFile)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(module), 0o600); err != nil {
			return "", "", err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Hour, errors.New("TLAPS did not finish within an hour"))
	defer cancel()
	cmd := exec.CommandContext(ctx, p.path, append(args, "--method", "smt", "--threads", "1", proofFile)...)
	r, w := io.Pipe()
	cmd.Dir = dir
	cmd.Stdout = w
	cmd.Stderr = w
	cmd.WaitDelay = time.Second
	group.Bind(cmd)
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Run()
		w.Close()
	}()
	log, failed = read(r)
	cause := context.Cause(ctx)
	cancel()
	r.Close()
	err = errors.Join(cause, <-ended)
	if failed != "" && cause == nil {
		return log, failed, nil
	}
	if err != nil {
		err = fmt.Errorf("TLAPS: %w\n%s", err, log[max(0, len(log)-2000):])
	}
	return log, "", err
}

// read returns the prover's output up to the first obligation that fails, and that one's place.
func read(r io.Reader) (log, failed string) {
	var all strings.Builder
	var place string
	lines := bufio.NewScanner(r)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		all.WriteString(lines.Text() + "\n")
		if at, ok := strings.CutPrefix(lines.Text(), "@!!loc:"); ok {
			place, _, _ = strings.Cut(at, ":")
		} else if lines.Text() == "@!!status:failed" {
			return all.String(), proofFile + ":" + place
		}
	}
	return all.String(), ""
}

var (
	allProved = regexp.MustCompile(`Proof\.tla".*\n\[INFO\]: All ([1-9]\d*) obligations proved\.`)
	// TLAPS accepts a claim that has no proof in silence, and counts it only in its summary.
	unproved = regexp.MustCompile(`(missing|omitted|suppressed)_proofs?_count = [1-9].*`)
)

// Prove checks the whole proof. The provers get far more time than they need,
// so that a busy machine does not pass for a wrong proof.
func (p Prover) Prove(ctx context.Context) (Result, error) {
	if err := honest(text(protocolFile), text(proofFile)); err != nil {
		return Result{}, err
	}
	summary, _, err := p.run(ctx, text(protocolFile), "--summary")
	if err != nil {
		return Result{}, err
	}
	if gap := unproved.FindString(summary); gap != "" || !strings.Contains(summary, "obligations_count") {
		return Result{}, fmt.Errorf("TLAPS's summary does not show a whole proof:\n%s", summary)
	}
	log, failed, err := p.run(ctx, text(protocolFile), "--toolbox", "0", "0", "--stretch", "20")
	m := allProved.FindStringSubmatch(log)
	switch {
	case err != nil:
		return Result{}, err
	case failed != "":
		return Result{}, errors.New("TLAPS cannot prove " + failed)
	case m == nil:
		return Result{}, fmt.Errorf("TLAPS came to no verdict: %s", log[max(0, len(log)-2000):])
	}
	obligations, err := strconv.Atoi(m[1])
	return Result{Version: p.version, Obligations: obligations, Invariants: Invariants()}, err
}

// Fails returns an error unless TLAPS fails to prove the mistake's step.
func (p Prover) Fails(ctx context.Context, m Mistake) error {
	protocol, err := m.Protocol()
	from, to, linesErr := m.lines()
	err = errors.Join(err, linesErr)
	if err != nil {
		return err
	}
	_, failed, err := p.run(ctx, protocol, "--toolbox", strconv.Itoa(from), strconv.Itoa(to))
	if err == nil && failed == "" {
		return fmt.Errorf("%s: TLAPS still proves %s", m.Design, m.step)
	}
	return err
}
