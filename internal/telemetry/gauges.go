package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// gauges reads the ledger's state at each scrape, so they cover all processes.
type gauges struct{ engine *engine.Engine }

func (g gauges) Describe(out chan<- *prometheus.Desc) {}

// Collect reads the gauges from the ledger's present state.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, n int) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("interlock_"+name, help, nil, nil), prometheus.GaugeValue, float64(n))
	}
	var running, doubtful, handles, requests, up int
	err := g.engine.Ledger.View(func(tx *trace.Tx) {
		_, handles, requests = tx.State().Load()
		running = len(tx.State().Open((*core.Call).Live))
		doubtful = len(tx.State().Open((*core.Call).Blocks))
	})
	if err == nil && g.engine.Health() == nil {
		up = 1
	}
	gauge("ledger_up", "Whether the ledger answers.", up)
	if err == nil {
		gauge("calls_running", "Calls that have not ended.", running)
		gauge("calls_in_doubt", "Writes that block their records until they are settled.", doubtful)
		gauge("requests_open", "Requests for a confirmation or an approval.", requests)
		gauge("handles", "Handles that are remembered.", handles)
		fullest := map[policy.Resource]float64{}
		for _, p := range g.engine.Pressures() {
			fullest[p.Resource] = max(fullest[p.Resource], float64(p.Used)/float64(p.Limit))
		}
		near := prometheus.NewDesc("interlock_near_limit", "The used part of the fullest share or capacity, or 0 while that is under 0.8.",
			[]string{"resource"}, nil)
		for _, r := range policy.Resources {
			out <- prometheus.MustNewConstMetric(near, prometheus.GaugeValue, fullest[r], string(r))
		}
	}
}
