//go:build unix

package upstream

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// family is a process group: a server, whatever it starts, and a watchdog. The
// watchdog reads a pipe from the gate and ends the group when that closes, so
// nothing is left behind even if the gate is killed. As the group's leader, it
// also keeps the group's id from being reused.
type family struct{ watchdog *exec.Cmd }

// startFamily starts the watchdog, and then the server in its process group.
func startFamily(cmd *exec.Cmd) (family, error) {
	f := family{exec.Command("/bin/sh", "-c", `trap "" TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0`)}
	f.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := f.watchdog.StdinPipe()
	err = errors.Join(err, f.watchdog.Start())
	if err != nil {
		return f, fmt.Errorf("cannot start its watchdog: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: f.watchdog.Process.Pid}
	err = cmd.Start()
	if err != nil {
		f.kill()
	}
	return f, err
}

func (f family) terminate() { _ = syscall.Kill(-f.watchdog.Process.Pid, syscall.SIGTERM) }

func (f family) kill() {
	_ = syscall.Kill(-f.watchdog.Process.Pid, syscall.SIGKILL)
	_ = f.watchdog.Wait()
}
