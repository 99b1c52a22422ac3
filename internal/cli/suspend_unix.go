//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/interlock-gate/interlock/trace"
)

// suspendOutsideCommits puts Ctrl-Z off until this process holds no lock on the
// ledger, for which every other gate would wait.
func suspendOutsideCommits(ledger *trace.Ledger) (stop func()) {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTSTP)
	go func() {
		for range asked {
			ledger.Unlocked(suspend)
		}
	}()
	return func() {
		signal.Stop(asked)
		close(asked)
	}
}

// suspend returns when the process is continued. Kill alone may return before every thread has stopped.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}
