// Package telemetry tells the outside world of an engine's calls, through logs, Prometheus metrics, OpenTelemetry
// spans and a webhook. `proxy` and `serve` attach it to their engine. None of these carries arguments, records or
// handles.
package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
)

// Telemetry observes one engine.
type Telemetry struct {
	Metrics http.Handler

	engine   *engine.Engine
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	spans    *sdktrace.TracerProvider // nil unless the environment names a collector
	hook     *webhook
	stop     context.CancelFunc
	watching sync.WaitGroup
}

// Attach starts observing. The webhook, and the URL of the console that it links to, may be empty.
func Attach(e *engine.Engine, webhook, console string) (t *Telemetry, err error) {
	t = &Telemetry{
		engine: e,
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "interlock_calls_total", Help: "Calls that this process answered."},
			[]string{"tool", "outcome", "target", "reason"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "interlock_call_duration_seconds", Help: "From a call's arrival to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"tool"}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(t.calls, t.seconds, gauges{e}, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	t.Metrics = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" || os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != "" {
		exporter, err := otlptracehttp.New(context.Background())
		if err != nil {
			return nil, err
		}
		service, _ := resource.Merge(resource.NewSchemaless(attribute.String("service.name", "interlock")), resource.Environment())
		t.spans = sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	}
	if webhook != "" {
		t.hook, err = startWebhook(e, webhook, console)
		if err != nil {
			return nil, err
		}
	}
	var ctx context.Context
	ctx, t.stop = context.WithCancel(context.Background())
	t.watching.Go(func() { t.watchPressure(ctx) })
	e.Observe = t.observe
	return t, nil
}

// observe starts to measure a call, and returns the function that takes its end.
func (t *Telemetry) observe(o core.Origin, from engine.Trace) func(engine.Report) {
	started := time.Now()
	tool := string(o.Tool)
	if t.engine.Policy().Tools[o.Tool] == nil {
		tool = "(unlisted)" // an agent must not be able to make up series
	}
	endSpan := t.startSpan(o, tool, from)
	return func(r engine.Report) {
		took := time.Since(started)
		t.calls.WithLabelValues(tool, string(r.Outcome), string(r.Target), string(r.Reason)).Inc()
		t.seconds.WithLabelValues(tool).Observe(took.Seconds())
		level := slog.LevelDebug
		if r.Reason != "" {
			level = slog.LevelInfo
		}
		if ctx := context.Background(); t.engine.Log.Enabled(ctx, level) {
			t.engine.Log.Log(ctx, level, "call", "call", r.Call, "run", o.Run, "tool", o.Tool,
				"outcome", r.Outcome, "target", r.Target, "reason", r.Reason, "took", took)
		}
		endSpan(r)
	}
}

// Close sends what is still queued, within a few seconds.
func (t *Telemetry) Close() {
	t.stop()
	t.watching.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if t.hook != nil {
		t.hook.close(ctx)
	}
	if t.spans != nil {
		if err := t.spans.Shutdown(ctx); err != nil {
			t.engine.Log.Warn("the last spans were not exported", "error", err)
		}
	}
}
