package e2e_test

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-gate/interlock/internal/value"
)

// agent is a client of a real server, behind the policy that init gave it.
type agent struct{ *peer }

func (w *world) drafted(preset string, server ...string) agent {
	w.Helper()
	w.ok(os.Remove(w.path("policy.yaml")))
	w.run(append([]string{"init", "-o", "policy.yaml", "--pass-env", "GITLAB_*,GITHUB_*", "--"}, server...)...)
	if text := w.file("policy.yaml"); preset != "" && (!strings.Contains(text, "\npreset: "+preset) || strings.Contains(text, "\ntools:")) {
		w.Fatalf("the preset does not cover the server:\n%s", text)
	} else if preset != "" {
		w.run("policy", "check", "policy.yaml", "--servers", "--strict")
	}
	a := agent{w.proxy()}
	a.reply(a.ask("initialize", greeting("{}")))
	a.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return a
}

func (a agent) reply(id doc) doc {
	a.Helper()
	for {
		if line := a.next(); line == "" || line.at("id") == id {
			return line
		}
	}
}

// does makes a call that must end for that reason, or with that outcome. It cites the handles of an earlier answer.
func (a agent) does(want, tool, args string, cited ...doc) doc {
	a.Helper()
	var handles []value.Raw
	for _, answer := range cited {
		for _, found := range value.Items(value.Raw(answer.report().at("evidence"))) {
			handles = append(handles, value.Members(found).Get("handle"))
		}
	}
	if handles != nil {
		args = string(value.Members([]byte(args)).With("evidence", value.List(handles...)).Raw())
	}
	answer := a.reply(a.call(tool, args))
	if r := answer.report(); r.at("reason").text() != want && r.at("outcome").text() != want {
		a.Fatalf("%s %s: want %s, got %.2000s", tool, args, want, answer)
	}
	return answer
}

func TestSixEditsAfterOneReadAreSevenCalls(t *testing.T) {
	server := npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	w.write("note", "v0")
	a := w.drafted("filesystem", server, w.dir)
	edit := func(n int) string {
		return fmt.Sprintf(`{"path":%q,"edits":[{"oldText":"v%d","newText":"v%d"}]}`, w.path("note"), n, n+1)
	}
	last := a.does("executed", "read_text_file", fmt.Sprintf(`{"path":%q}`, w.path("note")))
	for n := range 6 {
		last = a.does("executed", "edit_file", edit(n), last)
	}
	w.write("note", w.file("note")+" and another's words")
	a.does("stale", "edit_file", edit(6), last)
	w.contains(w.file("note"), "v6 and another's words")
}

func TestTheGitPreset(t *testing.T) {
	server := needs(t, "mcp-server-git", "it is not on npm; put it on the path")
	w := newWorld(t, "")
	git := func(args ...string) string {
		return w.output(exec.Command("git", append([]string{"-C", w.path("repo")}, args...)...))
	}
	w.ok(os.Mkdir(w.path("repo"), 0o700))
	git("init")
	git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "first")
	w.write("repo/a", "a")
	a := w.drafted("git", server)
	in := func(rest string) string { return fmt.Sprintf(`{"repo_path":%q%s}`, w.path("repo"), rest) }
	a.does("missing_evidence", "git_add", in(`,"files":["."]`))
	seen := a.does("executed", "git_status", in(""))
	w.write("repo/b", "another's")
	a.does("stale", "git_add", in(`,"files":["."]`), seen)
	added := a.does("executed", "git_add", in(`,"files":["a"]`), a.does("executed", "git_status", in("")))
	a.does("executed", "git_commit", in(`,"message":"second"`), added)
	if got := git("ls-files"); got != "a\n" {
		t.Errorf("the repository has %q", got)
	}
}

// hosting stands in for a hosted API. It holds files by their paths, and the time of the last change.
type hosting struct {
	mu     sync.Mutex
	files  map[string]string
	change int
}

func (w *world) host(serve func(h *hosting, r *http.Request, body doc) string) (*hosting, string) {
	h := &hosting{files: map[string]string{"a.txt": "one"}}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		answer := serve(h, r, doc(body))
		out.Header().Set("Content-Type", "application/json")
		if answer == "" {
			out.WriteHeader(http.StatusNotFound)
			answer = `{"message":"Not Found"}`
		}
		fmt.Fprint(out, answer)
	}))
	w.Cleanup(server.Close)
	return h, server.URL
}

// put makes a change from outside, and returns what was there.
func (h *hosting) put(name, text string) (before string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before, h.files[name] = h.files[name], text
	h.change++
	return before
}

// blob returns git's id for a text, which GitHub's server checks, and the text as both APIs send it.
func blob(text string) (id, content string) {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))), base64.StdEncoding.EncodeToString([]byte(text))
}

// files checks what both hosts' presets promise of a file.
func (a agent) files(h *hosting, read, write func(name string) string) {
	a.Helper()
	a.does("missing_evidence", "create_or_update_file", write("a.txt"))
	seen := a.does("executed", "get_file_contents", read("a.txt"))
	h.put("b.txt", "other")
	a.does("wrong_record", "create_or_update_file", write("b.txt"), seen)
	written := a.does("executed", "create_or_update_file", write("a.txt"), seen)
	written = a.does("executed", "create_or_update_file", write("a.txt"), written)
	a.contains(h.put("a.txt", "another's"), "mine")
	a.does("stale", "create_or_update_file", write("a.txt"), written)
	a.does("executed", "create_or_update_file", write("new.txt"))
	a.contains(h.put("a.txt", "")+h.put("b.txt", "")+h.put("new.txt", ""), "another'sothermine")
}

func TestTheGitLabPreset(t *testing.T) {
	server := npm(t, ".bin/mcp-server-gitlab")
	w := newWorld(t, "")
	h, url := w.host(func(h *hosting, r *http.Request, body doc) string {
		name := path.Base(r.URL.Path)
		text, exists := h.files[name]
		if r.Method != http.MethodGet {
			h.files[name] = body.at("content").text()
			return fmt.Sprintf(`{"file_path":%q,"branch":"main","commit_id":"c"}`, name)
		}
		if id, content := blob(text); exists {
			return fmt.Sprintf(`{"file_name":%q,"file_path":%[1]q,"size":1,"encoding":"base64",`+
				`"content":%q,"content_sha256":%q,"ref":"main","blob_id":%[3]q,"last_commit_id":"c"}`, name, content, id)
		}
		return ""
	})
	w.env = []string{"GITLAB_API_URL=" + url, "GITLAB_PERSONAL_ACCESS_TOKEN=test"}
	w.drafted("gitlab", server).files(h,
		func(name string) string { return fmt.Sprintf(`{"project_id":"g/p","ref":"main","file_path":%q}`, name) },
		func(name string) string {
			return fmt.Sprintf(`{"project_id":"g/p","branch":"main","file_path":%q,"content":"mine","commit_message":"m"}`, name)
		})
}

func github(h *hosting, r *http.Request, body doc) string {
	route, name := strings.TrimPrefix(r.URL.Path, "/api/v3/repos/o/r/"), path.Base(r.URL.Path)
	text, exists := h.files[name]
	id, content := blob(text)
	switch {
	case strings.HasPrefix(route, "git/ref/"):
		return `{"ref":"refs/heads/main","object":{"sha":"` + strings.Repeat("a", 40) + `"}}`
	case strings.HasPrefix(route, "git/trees/"):
		return `{"tree":[{"path":"a.txt","type":"blob","mode":"100644"},{"path":"docs/new.txt","type":"blob","mode":"100644"}]}`
	case strings.HasPrefix(route, "contents/") && r.Method == http.MethodPut:
		decoded, _ := base64.StdEncoding.DecodeString(body.at("content").text())
		h.files[name] = string(decoded)
		return `{"content":{"name":"x"},"commit":{"sha":"c"}}`
	case strings.HasPrefix(route, "contents/") && exists:
		return fmt.Sprintf(`{"type":"file","name":%q,"path":%[1]q,"size":%d,"sha":%q,"encoding":"base64","content":%q}`,
			name, len(text), id, content)
	case strings.HasSuffix(route, "/merge"):
		h.files["merged"] = "yes"
		return `{"merged":true}`
	case strings.HasPrefix(route, "issues/"), strings.HasPrefix(route, "pulls/"):
		if r.Method != http.MethodGet {
			h.change++
		}
		return fmt.Sprintf(`{"id":1,"number":%s,"title":"t","updated_at":"2026-01-01T00:00:%02dZ","head":{"sha":"h"}}`, name, h.change)
	}
	return ""
}

func TestTheGitHubPreset(t *testing.T) {
	server := needs(t, "github-mcp-server", "it is not on npm; put it on the path")
	w := newWorld(t, "")
	h, url := w.host(github)
	// As a proxy, the stand-in also gets what the server asks of its host's subdomains.
	w.env = []string{"GITHUB_PERSONAL_ACCESS_TOKEN=test", "HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=", "no_proxy="}
	a := w.drafted("github", server, "stdio", "--gh-host", url)
	in := func(format string, args ...any) string {
		return `{"owner":"o","repo":"r",` + fmt.Sprintf(format, args...) + "}"
	}
	a.files(h, func(name string) string { return in(`"ref":"refs/heads/main","path":%q`, name) }, func(name string) string {
		h.mu.Lock()
		defer h.mu.Unlock()
		id, _ := blob(h.files[name])
		if h.files[name] == "" {
			id = ""
		}
		return in(`"branch":"main","path":%q,"content":"mine","message":"m","sha":%q`, name, id)
	})
	h.put("a.txt", "one")
	a.does("missing_evidence", "push_files",
		in(`"branch":"main","message":"m","files":[{"path":"fresh.txt","content":""},{"path":"a.txt","content":""}]`))

	update := func(number int) string { return in(`"method":"update","issue_number":%d,"title":"new"`, number) }
	seen := a.does("executed", "issue_read", in(`"method":"get","issue_number":1`))
	a.does("wrong_record", "issue_write", update(2), seen)
	a.does("executed", "issue_write", update(1), a.does("executed", "issue_write", update(1), seen))

	pull := in(`"method":"get","pullNumber":3`)
	seen = a.does("executed", "pull_request_read", pull)
	h.put("pushed", "since")
	a.does("stale", "merge_pull_request", in(`"pullNumber":3`), seen)
	a.does("executed", "merge_pull_request", in(`"pullNumber":3`), a.does("executed", "pull_request_read", pull))
	a.contains(h.put("merged", ""), "yes")
}
