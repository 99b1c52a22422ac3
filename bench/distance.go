package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// A delayLine stands between the gates and PostgreSQL. It holds each answer back, and counts the questions.
type delayLine struct {
	net.Listener
	delay, trips atomic.Int64
}

func newDelayLine(server string) *delayLine {
	d := &delayLine{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	go func() {
		for gate, err := d.Accept(); err == nil; gate, err = d.Accept() {
			go d.carry(gate, must(net.Dial("tcp", server)))
		}
	}()
	return d
}

// carry passes bytes between the gate and the database. It holds back each answer by the delay, and counts round trips.
func (d *delayLine) carry(gate, database net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	var asked atomic.Bool
	packets := make(chan packet, 1024)
	go func() {
		each(gate, func(data []byte) {
			asked.Store(true)
			_, _ = database.Write(data) // the reader notices a broken connection
		})
		database.Close()
	}()
	go func() {
		each(database, func(data []byte) {
			if asked.Swap(false) {
				d.trips.Add(1)
			}
			packets <- packet{bytes.Clone(data), time.Now().Add(time.Duration(d.delay.Load()))}
		})
		close(packets)
	}()
	for p := range packets {
		// Go's own timers are good to a millisecond only.
		for left := time.Until(p.due); left > 0; left = time.Until(p.due) {
			pause := syscall.NsecToTimespec(int64(left))
			_ = syscall.Nanosleep(&pause, nil) // an interrupted sleep is repeated
		}
		_, _ = gate.Write(p.data)
	}
	gate.Close()
}

func each(from io.Reader, take func([]byte)) {
	buffer := make([]byte, 1<<16)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		take(buffer[:n])
	}
}

// A node is a running `serve`, and an agent's token for it.
type node struct {
	cmd        *exec.Cmd
	url, token string
}

var (
	servingPattern = regexp.MustCompile(`console=(http://[^/]+)/`)
	taskPattern    = regexp.MustCompile(`"task":\{"id":"([^"]+)"`)
	harnesses      = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
)

func (b bench) serve(token string, at ...string) node {
	cmd := exec.Command(b.interlock, append([]string{"serve", "--policy", b.path("policy.yaml"), "--listen", "127.0.0.1:0"}, at...)...)
	logged := bufio.NewReader(must(cmd.StderrPipe()))
	check(cmd.Start())
	for {
		if found := servingPattern.FindStringSubmatch(must(logged.ReadString('\n'))); found != nil {
			go func() { _, _ = io.Copy(os.Stderr, logged) }()
			return node{cmd, found[1], token}
		}
	}
}

func (n node) post(path, body string) []byte {
	request := must(http.NewRequest(http.MethodPost, n.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+n.token)
	response, err := harnesses.Do(request)
	check(err)
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}

var pings atomic.Int64

// ping makes one write as a harness does: it asks, and reports.
func (n node) ping() {
	answer := n.post("/v1/runs/r/calls", fmt.Sprintf(`{"tool":"ping","arguments":{"n":%d}}`, pings.Add(1)))
	if task := taskPattern.FindSubmatch(answer); task != nil {
		answer = n.post("/v1/tasks/"+string(task[1]), `{"result":{}}`)
	}
	if !bytes.Contains(answer, []byte(`"outcome":"executed"`)) {
		log.Panicf("a ping got %s", answer)
	}
}

// spacing has some workers call do for two seconds, and returns the mean time from one call's end to the next.
func spacing(workers int, do func(worker int)) time.Duration {
	var calls atomic.Int64
	var all sync.WaitGroup
	start := time.Now()
	for worker := range workers {
		all.Go(func() {
			for time.Since(start) < 2*time.Second {
				do(worker)
				calls.Add(1)
			}
		})
	}
	all.Wait()
	return time.Since(start) / time.Duration(calls.Load())
}

// atADistance measures `serve` on a PostgreSQL that is 2 ms away.
func (b bench) atADistance() {
	const delay, width = 2 * time.Millisecond, 48
	server := os.Getenv("INTERLOCK_TEST_POSTGRES")
	if server == "" {
		fmt.Println("| PostgreSQL at a distance | NOT RUN: set INTERLOCK_TEST_POSTGRES to a server's URL | | | | |")
		return
	}
	ctx := context.Background()
	address := must(url.Parse(server))
	name := fmt.Sprint("interlock_bench_", os.Getpid())
	admin := must(pgx.Connect(ctx, server))
	defer admin.Close(ctx)
	must(admin.Exec(ctx, "CREATE DATABASE "+name))
	defer func() { must(admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")) }()
	line := newDelayLine(address.Host)
	defer line.Close()
	address.Host, address.Path = line.Addr().String(), name

	check(os.WriteFile(b.path("policy.yaml"), []byte(refundPolicy), 0o600))
	at := []string{"--state", b.path("distance"), "--ledger", address.String()}
	token := strings.TrimSpace(string(must(exec.Command(b.interlock, append([]string{"token", "create", "agent"}, at...)...).Output())))
	rate := func(count int, delay time.Duration) func() time.Duration {
		return func() time.Duration {
			line.delay.Store(0)
			var nodes []node
			for range count {
				n := b.serve(token, at...)
				defer n.stop()
				nodes = append(nodes, n)
			}
			line.delay.Store(int64(delay))
			return spacing(width, func(worker int) { nodes[worker%count].ping() })
		}
	}

	lone := b.serve(token, at...)
	line.delay.Store(int64(delay))
	var trips []int64
	var times []time.Duration
	for range 200 {
		before := line.trips.Load()
		times = append(times, timed(lone.ping)())
		trips = append(trips, line.trips.Load()-before)
	}
	lone.stop()
	slices.Sort(trips)
	row("a lone call, 2 ms from PostgreSQL, p50",
		fmt.Sprintf("%d round trips, %s", trips[100], short(quantile(times, 0.5))), "one round trip", float64(trips[100]), 4)

	took := inTurn(rate(1, 0), rate(1, delay), rate(3, delay))
	compareRates("48 clients, one node, at 2 ms", took[1], "at 0 ms", took[0], 0.7)
	compareRates("the same over three nodes", took[2], "one node", took[1], 0.9)
}

func (n node) stop() {
	harnesses.CloseIdleConnections()
	check(n.cmd.Process.Signal(os.Interrupt))
	_, err := n.cmd.Process.Wait()
	check(err)
}
