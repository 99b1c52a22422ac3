package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// processorTime sums what Linux has counted for each thread of the proxies.
func processorTime(proxies []*client) (sum time.Duration) {
	for _, c := range proxies {
		for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", c.cmd.Process.Pid))) {
			var ran time.Duration
			must(fmt.Sscan(string(must(os.ReadFile(thread))), &ran))
			sum += ran
		}
	}
	return sum
}

// manyProxies measures 30 proxies on one SQLite ledger, first idle and then all writing.
func (b bench) manyProxies() {
	const count, rest = 30, 10 * time.Second
	var proxies []*client
	for range count {
		c := b.proxy("many")
		defer c.close()
		proxies = append(proxies, c)
	}
	time.Sleep(2 * time.Second)
	before := processorTime(proxies)
	time.Sleep(rest)
	used := processorTime(proxies) - before
	row("30 idle proxies on one SQLite ledger",
		fmt.Sprintf("%.1f%% of a core", 100*used.Seconds()/rest.Seconds()), "one core", used.Seconds()/rest.Seconds(), 0.02)

	alone := b.proxy("alone")
	defer alone.close()
	write := func(c *client) { c.call("ping", `{"n":%d}`, pings.Add(1)) }
	took := inTurn(func() time.Duration {
		return spacing(count, func(worker int) { write(proxies[worker]) })
	}, func() time.Duration {
		time.Sleep(3 * time.Second) // the others take in what they missed
		return spacing(1, func(int) { write(alone) })
	})
	compareRates("30 proxies that all write", took[0], "one proxy", took[1], 0.5)
}
