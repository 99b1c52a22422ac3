package grade_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
)

func TestClosedSessionsTakeNoMemory(t *testing.T) {
	const sessions, reads = 4096, 6 // with two more calls each, a whole number of compactions
	var log strings.Builder
	for i := range sessions {
		log.WriteString(lines(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`))
		for j := range reads {
			log.WriteString(exchange(1, read(fmt.Sprint(i%16, "-", j))))
		}
		log.WriteString(exchange(1, refund(fmt.Sprint(i%16, "-0"))))
		// An error that does not prove the write stopped leaves a call that core remembers.
		log.WriteString(strings.Replace(exchange(1, refund(fmt.Sprint(i%16, "-1"))), `"result":{`, `"result":{"isError":true,`, 1))
	}
	var heap []int64
	seen := 0
	grade.New(billing(t),
		grade.Options{OnWrite: func(*grade.Write) {}, OnProblem: func(p runs.Problem) { t.Error(p) }, OnRun: func(*grade.Run) {
			seen++
			if seen == sessions/4-1 || seen == sessions-1 {
				var m runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&m)
				heap = append(heap, int64(m.HeapAlloc))
			}
		}}).Read(t.Context(), "f", strings.NewReader(log.String()))
	runtime.KeepAlive(log.String())
	if grown := heap[1] - heap[0]; grown > 256<<10 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestALongRunForgetsNothing(t *testing.T) {
	once := call{"once", "{}", "ok"}
	log := lines(mcp(turn{read("C1"), read("C2"), read("C3")}, turn{refund("C2")}, turn{failing(refund("C3"), "")}, turn{once})...) +
		lines(request(7, read("C4"))) + strings.Repeat(exchange(1, call{"echo", "{}", "x"}), 5000) + lines(response(7, read("C4"))) +
		lines(mcp(turn{refund("C1")}, turn{refund("C2")}, turn{refund("C3")}, turn{refund("C4")}, turn{once})...)
	const want = "supported, supported, supported, supported, stale, record_in_doubt, supported, limit_reached"
	if got := verdicts(t, billing(t), log); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
