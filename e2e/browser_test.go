package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

type browser struct {
	*world
	ctx context.Context
}

func (w *world) browser() browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(needs(w.T, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "install Chromium, or name it in CHROMIUM")),
		chromedp.WindowSize(1240, 900), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	w.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	w.Cleanup(closeTab)
	w.ok(chromedp.Do(ctx)) // it starts here, under no deadline
	return browser{w, ctx}
}

func perform[T any](b browser, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	b.ok(err)
	return result
}

func (b browser) visit(url string) { perform(b, chromedp.Navigate(url)) }

func (b browser) evaluate(script string) string {
	return perform(b, chromedp.Evaluate[string]("String("+script+")"))
}

func (b browser) sees(selector, text string) {
	b.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(b.text(selector), text); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("waited in vain for %q in %s. The page says:\n%.3000s", text, selector, b.text("body"))
		}
	}
}

func (b browser) text(selector string) string {
	return b.evaluate(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))
}

// counts waits until so many elements match.
func (b browser) counts(selector string, n int) {
	b.Helper()
	b.eventually(fmt.Sprint(n, " of ", selector), func() bool {
		return b.evaluate(fmt.Sprintf("document.querySelectorAll(%q).length", selector)) == strconv.Itoa(n)
	})
}

// inView waits until an element is on the screen, with nothing over it.
func (b browser) inView(selector string) {
	b.Helper()
	b.eventually(selector+" in view", func() bool {
		return b.evaluate(fmt.Sprintf(`((node, box = node?.getBoundingClientRect()) =>
			node?.contains(document.elementFromPoint(box.x + 5, box.y + 5)))(document.querySelector(%q))`, selector)) == "true"
	})
}

// aim returns a click at the place where an element is now, whatever is there later.
func (b browser) aim(selector string) (click func(count int)) {
	b.Helper()
	b.counts(selector, 1)
	at := perform(b, chromedp.Evaluate[[]float64](fmt.Sprintf(`{
		const node = document.querySelector(%q);
		node.scrollIntoView({ block: "center" });
		const box = node.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector)))
	return func(count int) { perform(b, chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count))) }
}

func (b browser) doubleClick(selector string) {
	b.Helper()
	click := b.aim(selector)
	click(1)
	click(2)
}

// confirm answers the open dialog with a double click, after a note if there is one.
func (b browser) confirm(note ...string) {
	b.Helper()
	for _, text := range note {
		b.enter("dialog [name=note]", text)
	}
	b.doubleClick("#yes:enabled")
	b.counts("dialog", 0)
}

func (b browser) open(hash string) { b.evaluate(fmt.Sprintf("location.hash = %q", hash)) }

func (b browser) click(selector string) {
	b.Helper()
	b.aim(selector)(1)
}

func (b browser) enter(selector, text string) {
	perform(b, chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b browser) logIn(g *site) {
	b.Helper()
	b.visit(g.url)
	b.enter("#token", g.operator+"\r")
	b.sees("#status", "approver")
}

// attempt has a harness ask for a call, and returns its next step.
func (g *site) attempt(run, tool, args string) doc {
	g.Helper()
	return g.do(http.StatusOK, g.agent, "POST /v1/runs/"+run+"/calls", fmt.Sprintf(`{"tool":%q,"arguments":%s}`, tool, args))
}

func (g *site) finish(step doc, report string) doc {
	g.Helper()
	return g.do(http.StatusOK, g.agent, "POST /v1/tasks/"+step.at("task", "id").text(), report)
}

// waiting leaves a request for approval open, and returns its call. The policy must have "wait: 0s".
func (g *site) waiting(charge string) string {
	g.Helper()
	return g.attempt("r", "approved", g.harnessRead(charge)).at("end", "call").text()
}

// unknown leaves a refund in doubt, and returns its step.
func (g *site) unknown(charge string) (call string, step doc) {
	g.Helper()
	step = g.attempt("r", "refund", g.harnessRead(charge))
	call = step.at("task", "call").text()
	g.run("cancel", call)
	return call, step
}

// of selects something within what the console shows of a call.
func of(list, call, part string) string { return fmt.Sprintf("%s [data-call=%s] %s", list, call, part) }
