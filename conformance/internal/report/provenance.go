package report

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

// Provenance says what was checked, with what, and where.
type Provenance struct {
	Commit  string            `json:"commit"`
	Started string            `json:"started"`
	Seconds int               `json:"seconds"`
	Seed    uint64            `json:"seed,string"`
	Machine string            `json:"machine"`
	Runner  string            `json:"tlc_runner"`
	TLC     string            `json:"tlc_version"`
	JarSum  string            `json:"tlc_jar_sha256"`
	Tools   map[string]string `json:"tools"`
	Hashes  map[string]string `json:"sha256"`
}

// Identify records the commit, the tools and the hashes of the files under root that the claims are about.
func (p *Provenance) Identify(ctx context.Context, root string, seed uint64) error {
	p.Seed = seed
	p.Started = time.Now().UTC().Format(time.RFC3339)
	p.Machine = fmt.Sprintf("%s/%s, %d processors", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	p.Commit = "unknown: not a git checkout"
	if commit, err := exec.CommandContext(ctx, "git", "-C", root, "rev-parse", "HEAD").Output(); err == nil {
		p.Commit = strings.TrimSpace(string(commit))
		if changes, err := exec.CommandContext(ctx, "git", "-C", root, "status", "--porcelain").Output(); err != nil || len(changes) > 0 {
			p.Commit += ", with uncommitted changes"
		}
	}
	p.Tools = map[string]string{"go": runtime.Version()}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range build.Deps {
			for _, tool := range []string{"/rapid", "/go-cmp", "/porcupine", "/dockertest/v3", "/sqlite", "/pgx/v5"} {
				if strings.HasSuffix(dep.Path, tool) {
					p.Tools[dep.Path] = dep.Version
				}
			}
		}
	}
	p.Hashes = map[string]string{}
	for _, pattern := range []string{
		"tlaplus/*.tla", "tlaplus/configs/*", "core/*.go", "internal/container/*.go", "spec/*.go",
		"gate/*.go", "internal/*/*.go", "internal/mcp/*/*.go", "trace/*.go", "trace/internal/*/*.go", "conformance/testdata/*.*",
	} {
		names, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
		for _, name := range names {
			data, err := fs.ReadFile(os.DirFS(root), name)
			if err != nil {
				return err
			}
			p.Hashes[name] = fmt.Sprintf("%x", sha256.Sum256(data))
		}
	}
	return nil
}
