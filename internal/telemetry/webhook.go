package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// webhook posts what needs a person, from any process on the ledger. A receiver
// that is slow or down loses notices and never holds up a call.
type webhook struct {
	engine       *engine.Engine
	url, console string
	secret       []byte
	queue        chan notice
	unlisten     func()
	stop         context.CancelFunc
	done         chan struct{}
}

const secretPrefix = "whsec_"

// WebhookSecret returns what signs the posts, in the form of the Standard Webhooks specification.
func WebhookSecret(ledger *trace.Ledger) string {
	given := strings.TrimPrefix(strings.TrimSpace(os.Getenv("INTERLOCK_WEBHOOK_SECRET")), secretPrefix)
	return secretPrefix + cmp.Or(given, base64.StdEncoding.EncodeToString(ledger.MAC("webhook", nil)))
}

// startWebhook checks the URL and the secret, and starts to post notices in the background.
func startWebhook(e *engine.Engine, address, console string) (*webhook, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the webhook must be an http:// or https:// URL")
	}
	secret, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(WebhookSecret(e.Ledger), secretPrefix))
	if err != nil || len(secret) < 24 {
		return nil, errors.New("$INTERLOCK_WEBHOOK_SECRET must be at least 24 bytes in base64, as `openssl rand -base64 32` prints")
	}
	w := &webhook{engine: e, url: address, console: console, secret: secret, queue: make(chan notice, 1024), done: make(chan struct{})}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	w.unlisten = e.Listen(w.hear)
	go func() {
		defer close(w.done)
		told := map[notice]bool{}
		for n := range w.queue {
			// An agent repeats a pending call, and each repeat is held anew.
			key := notice{Event: n.Event, Call: n.Call, Reason: n.Reason}
			if n.Call == 0 || !told[key] && w.matters(n) {
				if len(told) > policy.Requests.Capacity() {
					clear(told)
				}
				told[key] = true
				w.deliver(ctx, n)
			}
		}
	}()
	return w, nil
}

// hear queues a notice for each event that needs a person.
func (w *webhook) hear(step trace.Step) {
	for i, c := range history.Glimpses(&step) {
		e := step.Events[i]
		n := notice{
			Seq: step.Seq + int64(i), Call: c.ID, Policy: c.Policy, Run: c.Run,
			Principal: c.Principal, Tool: c.Tool, Outcome: c.Outcome, Reason: c.Reason,
		}
		switch {
		case c.State == core.PhaseWaiting:
			n.Event, n.Call = "pending", e.Related // people answer the request, which may be an earlier call's
		case c.Outcome != "" && c.Target == core.TargetUnknown:
			n.Event = "unknown"
		case c.Contradicted:
			n.Event = "contradicted"
		default:
			continue
		}
		w.add(n)
	}
}

func (w *webhook) add(n notice) {
	select {
	case w.queue <- n:
	default:
		w.engine.Log.Warn("the webhook is behind; a notice was dropped", "event", n.Event, "call", n.Call)
	}
}

// matters reports whether a notice needs a person. An unknown read does not, nor does a write that was answered.
func (w *webhook) matters(n notice) bool {
	matters := true
	if n.Event == "unknown" {
		_ = w.engine.Ledger.View(func(tx *trace.Tx) {
			c, known := tx.State().Call(n.Call)
			matters = known && c.InDoubt()
		})
	}
	return matters
}

// deliver posts a notice, with up to three attempts.
func (w *webhook) deliver(ctx context.Context, n notice) {
	var err error
	id := fmt.Sprint("event_", n.Seq)
	body := value.Of(n.worded(w.console))
	if n.Seq == 0 {
		id = "notice_" + rand.Text()
	}
	for _, pause := range []time.Duration{0, time.Second, 5 * time.Second} {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		err = w.post(ctx, id, body)
		if err == nil {
			return
		}
	}
	w.engine.Log.Warn("the webhook did not take a notice", "call", n.Call, "error", err)
}

// direct follows no redirect that would turn the post into a GET, and lose it without an error.
var direct = &http.Client{CheckRedirect: func(req *http.Request, via []*http.Request) error {
	if req.Method != http.MethodPost || len(via) >= 10 {
		return http.ErrUseLastResponse
	}
	return nil
}}

// post makes one signed request.
func (w *webhook) post(ctx context.Context, id string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body)) // the URL was parsed at the start
	req.Header.Set("Content-Type", "application/json")
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, w.secret)
	fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", now)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, err := direct.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which is often the secret
	}
	response.Body.Close()
	if to, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return fmt.Errorf("HTTP status %d, a redirect to %s://%s, which is not followed", response.StatusCode, to.Scheme, to.Host)
	}
	if response.StatusCode >= 300 {
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return nil
}

func (w *webhook) close(ctx context.Context) {
	w.unlisten()
	close(w.queue)
	defer context.AfterFunc(ctx, w.stop)()
	<-w.done
	w.stop()
}
