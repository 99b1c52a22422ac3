package hook

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/value"
)

// answer reads the tool's response, which is text, a list of parts, an MCP result or any other object.
func (e *Event) answer() facts.Answer {
	if e.moment == afterFailure {
		return facts.Answer{Failed: true, Text: e.Error}
	}
	o := value.Members(e.Response)
	content, failure := e.Response, o.Object("error")
	switch {
	case e.agent == agent.Gemini && failure != nil:
		return facts.Answer{Failed: true, Text: failure.String("message")}
	case e.agent == agent.Gemini:
		content = o.Get("llmContent")
	case o.Get("content").Kind() == '[':
		content = o.Get("content")
	}
	if content.Kind() == '"' {
		content = value.Quote(e.unwrapped(value.String(content)))
	}
	if content.Kind() != '[' {
		return facts.JSONAnswer(content)
	}
	a := facts.Answer{Failed: o.Get("isError").Kind() == 't', Structured: o.Get("structuredContent")}
	var texts []string
	for _, part := range value.Items(content) {
		if text := value.Members(part).Get("text"); text.Kind() == '"' || part.Kind() == '"' {
			texts = append(texts, e.unwrapped(cmp.Or(value.String(text), value.String(part))))
		} else {
			a.Other = append(a.Other, part)
		}
	}
	a.Text = strings.Join(texts, "\n")
	return a
}

// unwrapped takes off the tags between which Gemini CLI puts a tool's text.
func (e *Event) unwrapped(text string) string {
	const closing = "</untrusted_context>"
	opening, rest, _ := strings.Cut(text, ">\n")
	inside, isClosed := strings.CutSuffix(rest, "\n"+closing)
	if e.agent != agent.Gemini || !strings.HasPrefix(opening, "<untrusted_context") || !isClosed {
		return text
	}
	return strings.ReplaceAll(inside, "&lt;/untrusted_context&gt;", closing)
}

// Of a long output the hook gets more than the model does. These are the lengths at which the agents cut it.
const (
	claudePreview = 2000
	geminiStart   = 8000
	geminiEnd     = 32_000
)

// shownText returns the text that a built-in tool showed to the model.
func (e *Event) shownText(runs bool) string {
	o := value.Members(e.Response)
	switch {
	case e.moment == afterFailure:
		return e.Error
	case e.agent == agent.Gemini && runs:
		text := strings.TrimPrefix(e.unwrapped(o.String("llmContent")), "Output: ")
		if len(text) > geminiStart+geminiEnd {
			return text[:geminiStart] + "…\n…" + text[len(text)-geminiEnd:]
		}
		return text
	case o.Get("persistedOutputPath") != nil:
		text := o.String("stdout")
		return text[:min(len(text), claudePreview)]
	case o.Get("stdout") != nil:
		return o.String("stdout") + "\n" + o.String("stderr")
	case o.Object("file") != nil:
		return o.Object("file").String("content")
	}
	return e.answer().Text
}

// showsAll reports whether a read tool says that it showed a whole file, in a form that need not be its lines.
func (e *Event) showsAll() bool {
	o := value.Members(e.Response)
	if e.agent == agent.Gemini {
		return o.Object("llmContent").Get("inlineData") != nil
	}
	switch file := o.Object("file"); o.String("type") {
	case "image", "notebook", "pdf":
		return value.Members(e.Input).Get("pages") == nil
	case "text":
		lines := string(file.Get("numLines"))
		return lines != "" && lines == string(file.Get("totalLines")) && file.Get("truncatedByTokenCap").Kind() != 't' &&
			!strings.Contains(file.String("content"), "[truncated]")
	}
	return false
}

// provesDenial reports whether the response in a batch is Claude Code's own word that a call did not run.
// question is what the hook had it ask, if anything.
func provesDenial(response value.Raw, question string) bool {
	text := value.String(response)
	return text != "" && text == question || strings.HasPrefix(text, "The user doesn't want to proceed with this tool use") ||
		strings.HasPrefix(text, "Claude requested permissions to ")
}

// input returns the call's arguments, with the path that the agent will really use. Gemini CLI drops the "@" with which
// its users mention a file, and decodes a path like a URL.
func (e *Event) input() value.Raw {
	args := value.Members(e.Input)
	path := strings.ReplaceAll(args.String("file_path"), "\x00", "")
	if e.agent != agent.Gemini || path == "" || strings.HasPrefix(string(e.Tool), "mcp_") {
		return e.Input
	}
	first, _, _ := strings.Cut(path, "/")
	if rest, isMention := strings.CutPrefix(path, "@"); isMention && !exists(shell.Path(e.Dir, path)) {
		if first == "@" || !exists(filepath.Join(e.Dir, first)) {
			path = cmp.Or(strings.TrimLeft(rest, `/\`), path)
		}
	}
	if decoded, err := url.PathUnescape(strings.TrimPrefix(path, "file://")); err == nil {
		path = decoded
	}
	return args.With("file_path", value.Quote(path)).Raw()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
