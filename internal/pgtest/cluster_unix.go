//go:build unix

package pgtest

import (
	"fmt"
	"net"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Cluster is a PostgreSQL server that one test may stop and start.
type Cluster struct {
	URL, Address string
	t            testing.TB
	bin, dir     string
}

// NewCluster starts a server from Debian's build, or skips the test.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if found == nil {
		t.Skip("NOT RUN: Debian's postgresql package is missing")
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l.Close()
	c := &Cluster{t: t, bin: found[len(found)-1], Address: l.Addr().String()}
	c.URL = "postgres://postgres@" + c.Address + "/postgres?sslmode=disable"
	c.dir = filepath.Join("/tmp", fmt.Sprint("interlock-pg-", os.Getpid(), "-", l.Addr().(*net.TCPAddr).Port))
	t.Cleanup(func() { os.RemoveAll(c.dir) })
	c.control("initdb", "-o", "-A trust -U postgres --no-sync")
	c.Start()
	t.Cleanup(c.Crash)
	return c
}

func (c *Cluster) control(args ...string) {
	c.t.Helper()
	args = slices.Concat([]string{c.bin, "-D", c.dir}, args)
	if os.Geteuid() == 0 { // PostgreSQL does not run as root
		args = append([]string{"runuser", "-u", "postgres", "--"}, args...)
	}
	cmd := osexec.Command(args[0], args[1:]...)
	cmd.Dir = "/"
	if out, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("%q: %v\n%s", args, err, out)
	}
}

// Start returns once the server answers.
func (c *Cluster) Start() {
	_, port, _ := net.SplitHostPort(c.Address)
	c.control("start", "-w", "-l", filepath.Join(c.dir, "log"), "-o", "-h 127.0.0.1 -p "+port+" -k "+c.dir)
}

// Crash stops the server with no shutdown, so that it must recover.
func (c *Cluster) Crash() { c.control("stop", "-w", "-m", "immediate") }
