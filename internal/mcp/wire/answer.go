package wire

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// ToolAnswer is the response to a tool call, as a policy reads it.
type ToolAnswer struct {
	Message Message
	// Result is nil for an error response.
	Result value.Object

	// Doubtful says that the transport knows the error to be no proof that the server has finished.
	Doubtful bool
}

// NewToolAnswer reads a response.
func NewToolAnswer(m Message) *ToolAnswer { return &ToolAnswer{Message: m, Result: m.Result()} }

// gaveUp matches the errors with which the official SDKs, and so most bridges,
// stop waiting for the server behind them. A tool's error may quote one.
var gaveUp = regexp.MustCompile(`MCP error -32001|^(MCP error -32000: )?Connection closed$|: MCP error -32000: Connection closed`)

// timeouts are the codes with which the TypeScript SDK and the Python SDK give up.
var timeouts = []int64{-32001, 408}

// codeVisitURL says that the request was not processed, and will not be until the user has visited a URL.
const codeVisitURL = -32042

// Read returns the answer as plain data. A result's content is decoded only on demand.
func (a *ToolAnswer) Read(content bool) (out facts.Answer) {
	flag := a.Result.Get("isError") // one that is not plainly false counts as true
	out.Failed = a.Result == nil || flag != nil && flag.Kind() != 'f' && flag.Kind() != 'n'
	if a.Result == nil {
		out.Text = a.Message.Failure().String("message")
		out.Detail = a.Message.Failure().Without("message").Raw()
	} else if content || out.Failed {
		a.decode(&out)
	}
	switch {
	case a.AsksForInput():
		out.Known = core.ReplyInput
	case !out.Failed:
	case a.Doubtful || slices.Contains(timeouts, a.Message.Code()) || gaveUp.MatchString(out.Text):
		out.Known = core.ReplyDoubt
	case a.Message.Code() == codeVisitURL:
		out.Known = core.ReplyStopped
	}
	return out
}

// Verbatim returns the response as the server sent it.
func (a *ToolAnswer) Verbatim() value.Raw { return a.Message.Raw() }

// decode joins the text blocks of a result, with a line end between them. Whatever it does not understand goes in
// Other, so that it is never taken for no content.
func (a *ToolAnswer) decode(out *facts.Answer) {
	if structured := a.Result.Get("structuredContent"); structured.Kind() != 'n' {
		out.Structured = structured
	}
	content := a.Result.Get("content")
	if content.Kind() != '[' && out.Structured == nil {
		rest := a.Result.Without("_meta").Without("isError").Without("resultType").Without("structuredContent")
		if len(rest) > 0 && string(rest.Raw()) != `{"content":null}` {
			out.Other = append(out.Other, rest.Raw())
		}
	}
	var texts []string
	for _, item := range value.Items(content) {
		if block := value.Members(item); block.String("type") == "text" && block.Get("text").Kind() == '"' {
			texts = append(texts, block.String("text"))
		} else if block != nil {
			out.Other = append(out.Other, block.Without("_meta").Raw())
		} else {
			out.Other = append(out.Other, item)
		}
	}
	out.Text = strings.Join(texts, "\n")
}

// AsksForInput reports whether the call goes on in a retry.
func (a *ToolAnswer) AsksForInput() bool { return a.Result.String("resultType") == "input_required" }

// Unfinished reports an answer that does not say how the call ended: a
// background task, an unknown type of result, or neither result nor error.
func (a *ToolAnswer) Unfinished() bool {
	if kind := a.Result.String("resultType"); kind != "" && kind != "complete" {
		return true
	}
	return a.Result.Get("task").Kind() == '{' || a.Result == nil && a.Message.Failure() == nil
}
