package tlaplus

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

type release struct{ url, sum string }

var official = release{
	url: "https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar",
	sum: "936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88",
}

const largestJar = 64 << 20

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// find checks a cached jar as it does a downloaded one. A jar that the user
// names is taken on trust, and its hash goes into the report.
func (r release) find(ctx context.Context) ([]byte, error) {
	if name := os.Getenv("TLA2TOOLS_JAR"); name != "" {
		jar, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("TLA2TOOLS_JAR: %w", err)
		}
		return jar, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("nowhere to keep tla2tools.jar; set TLA2TOOLS_JAR: %w", err)
	}
	name := filepath.Join(cache, "interlock", "tla2tools-"+r.sum[:12]+".jar")
	if jar, err := os.ReadFile(name); err == nil && sum(jar) == r.sum {
		return jar, nil
	}
	jar, err := r.download(ctx)
	if err != nil {
		return nil, fmt.Errorf("download %s, or set TLA2TOOLS_JAR to a copy of it: %w", r.url, err)
	}
	return jar, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, jar, 0o600))
}

// download fetches the jar, and checks its hash.
func (r release) download(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	jar, err := io.ReadAll(io.LimitReader(response.Body, largestJar))
	if err != nil {
		return nil, err
	}
	if got := sum(jar); got != r.sum {
		return nil, fmt.Errorf("its SHA-256 is %s, not %s", got, r.sum)
	}
	return jar, nil
}
