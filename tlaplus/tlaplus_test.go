package tlaplus

import (
	"archive/tar"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// mockEngine speaks as much of Docker's API as the runner uses.
type mockEngine struct {
	mu      sync.Mutex
	steps   []string
	files   map[string]string
	command []string
	broken  string // the step that fails
	running func()
	logged  string // the container's log driver
	started chan struct{}
}

var printed = []string{"one\n", "two\n", "No error has been found.\n"}

func frame(w io.Writer, lines ...string) {
	for _, line := range lines {
		_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{1, 0, 0, 0}, uint32(len(line))), line...))
	}
}

// attach gives all of the output to a client that came before the start, and none to one that came after.
func (m *mockEngine) attach(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	early := !slices.Contains(m.steps, "POST /containers/box/start")
	_, _ = io.WriteString(conn, "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
	go func() {
		defer conn.Close()
		<-m.started
		if m.running != nil {
			m.running()
			_, _ = io.Copy(io.Discard, conn)
		} else if early {
			frame(conn, printed...)
		}
	}()
}

func (m *mockEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	step := r.Method + " " + r.URL.Path
	m.mu.Lock()
	defer m.mu.Unlock()
	if step != "GET /version" {
		m.steps = append(m.steps, step)
	}
	switch step {
	case m.broken:
		http.Error(w, `{"message":"broken"}`, http.StatusInternalServerError)
	case "GET /version":
		_, _ = io.WriteString(w, `{"ApiVersion":"1.43"}`)
	case "GET /_ping", "POST /images/create", "DELETE /containers/box":
	case "POST /containers/box/start":
		close(m.started)
	case "POST /containers/box/attach":
		m.attach(w)
	case "POST /containers/create":
		var config struct {
			Cmd        []string
			HostConfig struct{ LogConfig struct{ Type string } }
		}
		if json.NewDecoder(r.Body).Decode(&config) == nil {
			m.command, m.logged = config.Cmd, config.HostConfig.LogConfig.Type
		}
		_, _ = io.WriteString(w, `{"Id":"box"}`)
	case "PUT /containers/box/archive":
		archive := tar.NewReader(r.Body)
		for header, err := archive.Next(); err == nil; header, err = archive.Next() {
			data, _ := io.ReadAll(archive)
			m.files[header.Name] = string(data)
		}
	case "GET /containers/box/logs": // as when it rotates, one line is lost and one comes twice
		frame(w, printed[0], printed[0], printed[2])
	default:
		http.NotFound(w, r)
	}
}

// useEngine points the runner at the mock, with a jar and without Java.
func useEngine(t *testing.T, m *mockEngine) {
	m.files, m.started = map[string]string{}, make(chan struct{})
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	jar := filepath.Join(t.TempDir(), "tools.jar")
	if err := os.WriteFile(jar, []byte("a jar"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"DOCKER_HOST": server.URL, "DOCKER_MACHINE_NAME": "", "DOCKER_CERT_PATH": "",
		"TLC_RUNNER": "", "TLA2TOOLS_JAR": jar, "PATH": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
}

func runOnce(ctx context.Context, t *testing.T) (string, error) {
	r, err := NewRunner(t.Context())
	if err != nil || !strings.HasPrefix(r.Name, "Docker") {
		t.Fatalf("got %+v, %v; want the Docker runner", r, err)
	}
	var out strings.Builder
	err = r.Run(ctx, Job{Module: "Gate", Config: "INIT Init", Limit: time.Minute}, &out)
	return out.String(), err
}

func TestDockerRunsTLCAndRemovesTheContainer(t *testing.T) {
	m := &mockEngine{}
	useEngine(t, m)
	if out, err := runOnce(t.Context(), t); err != nil || out != strings.Join(printed, "") || m.logged != "none" {
		t.Fatalf("got %q, %v, with the log driver %q", out, err, m.logged)
	}
	want := []string{
		"GET /_ping", "GET /images/" + image + "/json", "POST /images/create", "POST /containers/create",
		"PUT /containers/box/archive", "POST /containers/box/attach", "POST /containers/box/start", "DELETE /containers/box",
	}
	if !slices.Equal(m.steps, want) {
		t.Errorf("steps are %q, want %q", m.steps, want)
	}
	if m.files["tlc/tla2tools.jar"] != "a jar" || m.files["tlc/model.cfg"] != "INIT Init" ||
		!strings.Contains(m.files["tlc/Gate.tla"], "MODULE Gate") {
		t.Error("the jar, the configuration or the modules were not copied in")
	}
	if !slices.Contains(m.command, "-Xmx2g") || m.command[len(m.command)-1] != "Gate" {
		t.Errorf("the command is %q", m.command)
	}
}

func TestTheContainerIsRemovedWhenARunFails(t *testing.T) {
	for _, broken := range []string{
		"PUT /containers/box/archive", "POST /containers/box/start", "POST /containers/box/attach", "cancelled",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		m := &mockEngine{broken: broken}
		if broken == "cancelled" {
			m.running = cancel
		}
		useEngine(t, m)
		_, err := runOnce(ctx, t)
		m.mu.Lock()
		if err == nil || strings.Contains(err.Error(), "did not finish") || !slices.Contains(m.steps, "DELETE /containers/box") {
			t.Errorf("%s: error %v after %q", broken, err, m.steps)
		}
		m.mu.Unlock()
		cancel()
	}
}

func TestTheCurrentContextIsFollowed(t *testing.T) {
	useEngine(t, &mockEngine{})
	dir, mock := t.TempDir(), os.Getenv("DOCKER_HOST")
	broken := httptest.NewServer(&mockEngine{broken: "GET /_ping"})
	defer broken.Close()
	files := map[string]string{"config.json": `{"currentContext":"colima"}`}
	for name, host := range map[string]string{"colima": mock, "down": broken.URL, "far": "ssh://engine.invalid"} {
		files["contexts/meta/"+sum([]byte(name))+"/meta.json"] = `{"Endpoints":{"docker":{"Host":"` + host + `"}}}`
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("DOCKER_CONFIG", dir)
	for _, c := range []struct{ host, context, complaint string }{
		{"", "", ""},
		{"", "down", "broken"},
		{mock, "down", ""},
		{broken.URL, "", "broken"},
		{"", "far", "ssh"},
		{"", "unheard-of", `context "unheard-of"`},
	} {
		t.Setenv("DOCKER_HOST", c.host)
		t.Setenv("DOCKER_CONTEXT", c.context)
		if _, _, err := docker(t.Context()); (err == nil) != (c.complaint == "") ||
			err != nil && !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestWithNoWayToRunTLCItSaysWhatToInstall(t *testing.T) {
	useEngine(t, &mockEngine{broken: "GET /_ping"})
	for wanted, triesJava := range map[string]bool{"": true, "docker": false, "java": true} {
		t.Setenv("TLC_RUNNER", wanted)
		_, err := NewRunner(t.Context())
		if err == nil || !strings.Contains(err.Error(), "install Java") || strings.Contains(err.Error(), "no local Java") != triesJava {
			t.Errorf("TLC_RUNNER=%s: %v", wanted, err)
		}
	}
}

func TestTheJarIsDownloadedOnceAndChecked(t *testing.T) {
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = io.WriteString(w, "a jar")
	}))
	defer server.Close()
	t.Setenv("TLA2TOOLS_JAR", "")
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	for range 2 {
		if jar, err := (release{server.URL, sum([]byte("a jar"))}).find(t.Context()); err != nil ||
			string(jar) != "a jar" || downloads.Load() != 1 {
			t.Fatalf("got %q, %v after %d downloads", jar, err, downloads.Load())
		}
	}
	if _, err := (release{server.URL, sum([]byte("another"))}).find(t.Context()); err == nil || !strings.Contains(err.Error(), "SHA-256") {
		t.Fatalf("a jar with the wrong hash gave %v", err)
	}
}
