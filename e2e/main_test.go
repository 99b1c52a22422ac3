package e2e_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/interlock-gate/interlock/internal/cli"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// The tests run real processes. The test binary stands on PATH under each of these names.
func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){
		"interlock":  func() { os.Exit(cli.Main()) },
		"puppet":     puppet,
		"sdkserver":  sdkServerMain,
		"journalist": journalist,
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

// journalist is a quick server that notes each write's number in a file before
// it answers. It never answers "hang", and lists as many records as "many" asks for.
func journalist() {
	journal, err := os.OpenFile(os.Args[1], os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		os.Exit(1)
	}
	_ = wire.ReadLines(os.Stdin, func(f wire.Frame) {
		m, _ := wire.Parse(f.Data)
		args, result := m.Params.Object("arguments"), hello
		switch m.Params.String("name") {
		case "hang":
			return
		case "get_charge":
			result = textResult(`{"version":1,"id":` + string(args.Get("charge_id")) + `}`)
		case "many":
			var ids []string
			for n := range 10_000 {
				ids = append(ids, fmt.Sprint(string(args.Get("page")), "-", n))
			}
			result = textResult(string(value.Of(ids)))
		case "objects":
			n, _ := strconv.Atoi(string(args.Get("n")))
			objects := make([]string, n)
			for i := range objects {
				objects[i] = fmt.Sprintf(`{"a":%d}`, i)
			}
			result = textResult("[" + strings.Join(objects, ",") + "]")
		case "large":
			result = textResult(fmt.Sprintf(`{"id":%s,"text":%q}`, args.Get("n"), strings.Repeat("x", 1<<20)))
		case "refund":
			fmt.Fprintln(journal, args.String("number"))
			result = textResult("done")
		}
		if m.IsRequest() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", string(m.ID()), result)
		}
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t,
		testscript.Params{Dir: "testdata/script", RequireExplicitExec: true, Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits N COMMAND... runs a command and checks its exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, want the exit status %s", err, args[0])
				}
			},
		}})
}
