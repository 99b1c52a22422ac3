package cli_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/interlock-gate/interlock/gate/cli"
)

// The tests run real processes. The test binary stands on PATH under each of these names.
func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){
		"interlock": func() { os.Exit(cli.Main()) },
		"puppet":    puppet,
		"sdkserver": sdkServerMain,
	})
}

// puppet is a stdio server whose lines the test reads and writes, through a socket.
func puppet() {
	conn, err := net.Dial("unix", os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		if os.Getenv("STUBBORN") == "" {
			os.Exit(0)
		}
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(3)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", RequireExplicitExec: true, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// exits N COMMAND... runs a command and checks its exit status.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
				ts.Fatalf("got %v, want the exit status %s", err, args[0])
			}
		},
	}})
}
