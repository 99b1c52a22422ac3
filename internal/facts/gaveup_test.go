package facts_test

import (
	"strings"
	"testing"
)

func TestAnErrorThatGaveUpLeavesAWriteInDoubt(t *testing.T) {
	w := newWorld(t, `send: {writes: []}
  own: {writes: [], in_doubt_if: 'text == "hm"'}
  sure: {writes: [], stopped_if: 'text.contains("nothing was sent")'}
  look: {}`)
	reply := func(tool, args, text string) string {
		return summary(w.derive(tool, args).Observe(answer{Text: text, Failed: true}))
	}
	for _, text := range []string{
		"Request timed out", "ETIMEDOUT", "ReadTimeout: HTTPSConnectionPool", "context deadline exceeded", "socket hang up",
		"read ECONNRESET", "Post \"https://a\": EOF", "Connection unexpectedly closed", "502 Bad Gateway", "HTTP 504",
		"Request failed with status code 503", "Zeitüberschreitung der Anforderung", "请求超时",
		"The API responded with 503", "EOF", "execution expired", "Communications link failure", "httpx.ReadError", "A task was canceled.",
		"ConnectionTimeoutError", "OperationTimeout", "SocketResetTimeout",
		"requests.exceptions.ReadTimeout. Giving up", "TimeoutError: at Timeout.onTimeout (timers.js:1)",
		strings.Repeat("at frame\n", 10_000) + "TimeoutError",
	} {
		equal(t, reply("send", "{}", text), "doubt")
		equal(t, reply("own", "{}", text), "error")
		equal(t, reply("look", "{}", text), "error")
	}
	for _, text := range []string{
		"No such recipient", "Order 504 is closed", "timeout must be positive", `{"error":"quota","timed_out":false}`,
		"Invalid value for timeout", "connection refused", "Not found: setTimeout(f, 5)", "No match in src/timeout.go",
		"SyntaxError: unexpected EOF while parsing", "Session timed out, please log in again",
	} {
		equal(t, reply("send", "{}", text), "error")
	}
	equal(t, reply("send", `{"subject":"The build timed out"}`, `No recipient for "The build timed out"`), "error")
	equal(t, reply("send", `{"subject":"timeout"}`, "timeout after 30 s"), "doubt")
	equal(t, reply("send", `{"say":"The request timed out"}`, "Error: The request timed out"), "doubt")
	equal(t, reply("send", `{"say":"ECONNRESET"}`, `{"error": "ECONNRESET"}`), "doubt")
	for _, detail := range []string{`{"code":504}`, `{"code":-32603,"data":{"cause":"ETIMEDOUT"}}`} {
		equal(t, summary(w.derive("send", "{}").Observe(answer{Text: "Failed", Failed: true, Detail: []byte(detail)})), "doubt")
	}
	equal(t, reply("own", "{}", "hm"), "doubt")
	equal(t, reply("sure", "{}", "timed out, so nothing was sent"), "stopped")
}
