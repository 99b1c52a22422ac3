package e2e_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/internal/pgtest"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// relay has the world reach the cluster through a line whose answers pass through filter.
func (w *world) relay(cluster *pgtest.Cluster, filter func(client io.Writer) io.Writer, connections *atomic.Int64) {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	w.ok(err)
	w.Cleanup(func() { relay.Close() })
	go func() {
		for client, err := relay.Accept(); err == nil; client, err = relay.Accept() {
			connections.Add(1)
			if database, err := net.Dial("tcp", cluster.Address); err == nil {
				go func() { _, _ = io.Copy(database, client); database.Close() }()
				go func() { _, _ = io.Copy(filter(client), database); client.Close() }()
			}
		}
	}()
	w.ledger = append(w.ledger, "--ledger", strings.Replace(cluster.URL, cluster.Address, relay.Addr().String(), 1))
}

func TestTorturePostgreSQLRestarts(t *testing.T) {
	w := newWorld(t, billing)
	cluster := pgtest.NewCluster(t)
	w.ledger = append(w.ledger, "--ledger", cluster.URL)
	p := w.pair().greet("{}")
	evidence := p.read(`"C2"`)
	p.agent.call("refund", p.read(`"C1"`))
	running := p.server.next()
	cluster.Crash()
	p.refuses("refund", evidence, "ledger")
	p.server.answer(running, textResult("done"))
	w.ended(p.agent.next(), "failed unknown ledger") // what is not recorded is not reported
	cluster.Start()
	p.recovers()
	w.recorded(`{"kind":"ended","tool":"refund","outcome":"executed"}`)
	_, answer := p.through("refund", evidence, textResult("done"))
	w.ended(answer, "executed executed")
}

// losing passes on what PostgreSQL says until, once armed, it confirms a commit of something.
type losing struct {
	to       io.Writer
	armed    *atomic.Bool
	inserted bool
}

func (l *losing) Write(data []byte) (int, error) {
	l.inserted = l.inserted || l.armed.Load() && bytes.Contains(data, []byte("INSERT 0 1"))
	if l.inserted && bytes.Contains(data, []byte("COMMIT")) {
		l.armed.Store(false)
		return 0, io.ErrClosedPipe
	}
	return l.to.Write(data)
}

func TestTortureACommitWhoseAnswerIsLost(t *testing.T) {
	w := newWorld(t, billing+"  quick: {<<: *refund, ceiling: 300ms}")
	cluster := pgtest.NewCluster(t)
	var armed atomic.Bool
	w.relay(cluster, func(client io.Writer) io.Writer { return &losing{to: client, armed: &armed} }, new(atomic.Int64))
	p := w.pair().greet("{}")
	args := p.read(`"C1"`)
	armed.Store(true)
	p.refuses("quick", args, "ledger")
	w.recorded(`{"kind":"ended","tool":"quick","outcome":"timed_out","target":"unknown"}`) // the dispatch did commit
	p.recovers()
	p.refuses("quick", args, "record_in_doubt")
}

func TestTortureAHungDatabaseRefusesEveryWaiterAtOnce(t *testing.T) {
	w := newWorld(t, billing)
	cluster := pgtest.NewCluster(t)
	var hung sync.RWMutex
	var asked atomic.Int64
	direct := append(slices.Clone(w.ledger), "--ledger", cluster.URL)
	w.relay(cluster, func(client io.Writer) io.Writer {
		return writerFunc(func(data []byte) (int, error) {
			hung.RLock()
			defer hung.RUnlock()
			return client.Write(data)
		})
	}, &asked)
	g := w.serve()
	w.ledger = direct
	g.harnessRead("C1")
	hung.Lock()
	before := asked.Load()
	var waiters sync.WaitGroup
	for range 8 {
		waiters.Go(func() { g.do(http.StatusServiceUnavailable, "", "GET /healthz", "") })
	}
	waiters.Wait()
	if tried := asked.Load() - before; tried > 3 { // one cancels the query, and the gate's own look may follow
		t.Errorf("the waiters made %d connections, so each waited in turn", tried)
	}
	hung.Unlock()
	w.eventually("the gate to recover", func() bool { return g.metric("interlock_ledger_up") == 1 })
	g.harnessRead("C2")
}

func TestTortureAReportDuringAnOutageIsKept(t *testing.T) {
	w := newWorld(t, billing)
	cluster := pgtest.NewCluster(t)
	w.ledger = append(w.ledger, "--ledger", cluster.URL)
	g := w.serve()
	task := g.do(http.StatusOK, g.agent, "POST /v1/runs/r/calls", `{"tool":"refund","arguments":`+g.harnessRead("C1")+`}`).at("task",
		"id").text()
	cluster.Crash()
	time.Sleep(time.Second) // past the lease on the tokens
	g.do(http.StatusServiceUnavailable, g.agent, "POST /v1/runs/r/calls", `{"tool":"echo"}`)
	g.do(http.StatusServiceUnavailable, "ilk_unknown", "POST /v1/tasks/"+task, `{"result":"done"}`)
	w.has(g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+task, `{"result":"done"}`), `{"end":{"target":"unknown","reason":"ledger"}}`)
	cluster.Start()
	w.recorded(`{"kind":"ended","tool":"refund","outcome":"executed"}`)
}

func TestTortureAStandbyThatLacksARevocationIsRefused(t *testing.T) {
	w := newWorld(t, billing)
	cluster := pgtest.NewCluster(t)
	w.ledger = append(w.ledger, "--ledger", cluster.URL)
	p := w.pair().greet("{}")
	args := p.read(`"C1"`)
	promote := cluster.Standby()
	w.run("revoke", "agent", "support")
	p.agent.gets(`{"method":"notifications/tools/list_changed"}`)
	p.refuses("refund", args, "role_missing")
	promote()
	p.refuses("refund", args, "ledger")
	w.contains(w.exits(2, "proxy", "--policy", "policy.yaml", "--", "true"), "interlock ledger accept-loss")
	w.contains(w.exits(1, "ledger", "verify"), "is gone")
	w.run("ledger", "accept-loss")
	w.run("revoke", "agent", "support")
	w.run("resume")
}

func TestThroughPgBouncer(t *testing.T) {
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, billing)
			w.ledger = append(w.ledger, "--ledger", pgtest.NewCluster(t).Pooled(mode))
			one, other := w.pair().greet("{}"), w.pair().greet("{}")
			args, stale := one.read(`"C1"`), other.read(`"C1"`)
			_, answer := one.through("refund", args, textResult("done"))
			w.ended(answer, "executed executed")
			other.refuses("refund", stale, "stale")
			other.agent.call("refund", other.read(`"C2"`))
			other.server.next()
			w.run("halt")
			w.ended(other.agent.next(), "aborted unknown halted")
		})
	}
}
