//go:build unix

package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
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
	c := &Cluster{t: t, bin: found[len(found)-1], Address: freeAddress(t)}
	_, port, _ := net.SplitHostPort(c.Address)
	c.URL = "postgres://postgres@" + c.Address + "/postgres?sslmode=disable"
	c.dir = filepath.Join("/tmp", fmt.Sprint("interlock-pg-", os.Getpid(), "-", port))
	t.Cleanup(func() { os.RemoveAll(c.dir) })
	c.control("initdb", "-o", "-A trust -U postgres --no-sync")
	c.Start()
	t.Cleanup(c.Crash)
	return c
}

func freeAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func (c *Cluster) control(args ...string) {
	c.t.Helper()
	c.run(slices.Concat([]string{c.bin, "-D", c.dir}, args)...)
}

func (c *Cluster) run(args ...string) {
	c.t.Helper()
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

// Standby copies the server, as a standby that then falls behind. promote
// crashes the server, and starts the copy at the same address.
func (c *Cluster) Standby() (promote func()) {
	copied := c.dir + "-standby"
	c.t.Cleanup(func() { os.RemoveAll(copied) })
	c.run(filepath.Join(filepath.Dir(c.bin), "pg_basebackup"), "-d", c.URL, "-D", copied, "--checkpoint=fast", "--no-sync")
	return func() {
		c.Crash()
		// The server's socket lies in its folder, so the copy has the lock on that.
		locks, _ := filepath.Glob(filepath.Join(copied, ".s.*.lock"))
		if err := errors.Join(os.Remove(locks[0]), os.RemoveAll(c.dir), os.Rename(copied, c.dir)); err != nil {
			c.t.Fatal(err)
		}
		c.Start()
	}
}

// Pooled starts PgBouncer before the server and returns its URL, or skips the test.
func (c *Cluster) Pooled(mode string) string {
	const program = "/usr/sbin/pgbouncer"
	if _, err := os.Stat(program); err != nil {
		c.t.Skip("NOT RUN: Debian's pgbouncer package is missing")
	}
	address := freeAddress(c.t)
	config := filepath.Join(c.t.TempDir(), "pgbouncer.ini")
	_, own, _ := net.SplitHostPort(address)
	_, server, _ := net.SplitHostPort(c.Address)
	text := fmt.Sprintf(
		"[databases]\npostgres = host=127.0.0.1 port=%s user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\n"+
			"unix_socket_dir =\nauth_type = any\npool_mode = %s\n", server, own, mode)
	if os.Geteuid() == 0 {
		text += "user = postgres\n"
	}
	cmd := osexec.Command(program, config)
	if err := errors.Join(os.WriteFile(config, []byte(text), 0o600), cmd.Start()); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for range 1000 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return strings.Replace(c.URL, c.Address, address, 1)
}
