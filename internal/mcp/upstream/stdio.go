package upstream

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
)

// grace is how long a server has to exit: after its input closes, and again
// after it is asked to terminate.
const grace = time.Second

// process is a link to a child process.
type process struct {
	queue *wire.Queue
	stop  func()
	ended chan struct{}
	why   string
}

// spawn starts a server's process, and returns the link to it. When the link ends, the process is asked to stop and then killed.
func spawn(s *Server, spec policy.Server) (link, error) {
	cmd := exec.Command(spec.Command[0], spec.Command[1:]...)
	env, withheld := environment(spec)
	cmd.Dir = spec.Dir
	cmd.Env = append([]string{}, env...) // nil would have it inherit everything
	const few = 8                        // a shell has more, but a client's configuration passes only what was meant for the server
	if len(withheld) <= few {
		s.tellOf(withheld)
	}
	// Pipes of our own, since Wait would close exec's before all is read.
	childIn, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	output, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer childOut.Close()
	cmd.Stdin = childIn
	cmd.Stdout = childOut
	cmd.Stderr = s.Stderr
	cmd.WaitDelay = grace
	family, err := startFamily(cmd)
	if err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}

	stopping := make(chan struct{})
	exited := make(chan struct{})
	p := &process{queue: wire.NewQueue(), ended: make(chan struct{}), stop: sync.OnceFunc(func() { close(stopping) })}
	var pipes sync.WaitGroup
	pipes.Go(func() {
		defer p.stop()
		defer input.Close()
		_ = p.queue.WriteLines(input) // the exit status says more than a broken pipe
	})
	pipes.Go(func() {
		defer p.stop()
		_ = wire.ReadLines(output, func(f wire.Frame) { s.receive(p, f, nil) })
	})
	go func() {
		_ = cmd.Wait()
		close(exited)
		p.stop()
	}()
	go func() {
		<-stopping
		p.queue.Close()
		for _, next := range []func(){family.terminate, family.kill} {
			select {
			case <-exited:
			case <-time.After(grace):
			}
			next()
		}
		<-exited
		// Something that left the family may still hold the pipes.
		timer := time.AfterFunc(grace, func() { _ = errors.Join(input.Close(), output.Close()) })
		pipes.Wait()
		timer.Stop()
		output.Close()
		p.why = "its process ended (" + cmd.ProcessState.String() + ")"
		if cmd.ProcessState.ExitCode() > 0 {
			s.tellOf(withheld)
		}
		close(p.ended)
	}()
	return p, nil
}

// send queues a message for the process. If the process is ending, a request is told how it ended, once that is known.
func (p *process) send(m wire.Message, c *Call) ticket {
	item := p.queue.Send(m)
	switch {
	case item != nil:
		return queued{p.queue, item}
	case c == nil || !p.queue.Closed():
		return nil
	}
	go func() {
		why, _ := p.wait()
		c.lose(Unsent, why)
	}()
	return stranded{}
}

func (p *process) wait() (string, bool) {
	<-p.ended
	return p.why, true
}

func (p *process) close() { p.stop() }

type queued struct {
	queue *wire.Queue
	item  *wire.Item
}

func (q queued) withdraw() bool { return q.queue.Withdraw(q.item) }
func (queued) hangUp(bool) bool { return false }

// stranded is a request that came too late for the process.
type stranded struct{}

func (stranded) withdraw() bool   { return true }
func (stranded) hangUp(bool) bool { return false }
