package tlaplus

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ory/dockertest/v3"
	dc "github.com/ory/dockertest/v3/docker"
)

// connect picks the engine as the docker command does: DOCKER_HOST, else
// DOCKER_CONTEXT, else the context that `docker context use` chose.
func connect() (*dc.Client, error) {
	name, dir, err := currentContext()
	if err != nil {
		return nil, err
	}
	if name == "" || name == "default" {
		pool, err := dockertest.NewPool("")
		if err != nil {
			return nil, err
		}
		return pool.Client, nil
	}
	client, err := openContext(filepath.Join(dir, "contexts"), name)
	if err != nil {
		return nil, fmt.Errorf("the Docker context %q: %w", name, err)
	}
	return client, nil
}

// currentContext returns the name of Docker's context and the folder of its configuration. Both are empty if DOCKER_HOST is set.
func currentContext() (name, dir string, err error) {
	if os.Getenv("DOCKER_HOST") != "" {
		return "", "", nil
	}
	dir = os.Getenv("DOCKER_CONFIG")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", "", err
		}
		dir = filepath.Join(home, ".docker")
	}
	if name := os.Getenv("DOCKER_CONTEXT"); name != "" {
		return name, dir, nil
	}
	var config struct{ CurrentContext string }
	if err := readJSON(filepath.Join(dir, "config.json"), &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", err
	}
	return config.CurrentContext, dir, nil
}

// openContext reads Docker's store, which files a context under the hash of its name.
func openContext(store, name string) (*dc.Client, error) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints map[string]struct {
			Host          string
			SkipTLSVerify bool
		}
	}
	if err := readJSON(filepath.Join(store, "meta", id, "meta.json"), &meta); err != nil {
		return nil, err
	}
	engine := meta.Endpoints["docker"]
	keys := filepath.Join(store, "tls", id, "docker")
	if strings.HasPrefix(engine.Host, "ssh:") {
		return nil, errors.New("an engine behind ssh is not supported; forward its socket and set DOCKER_HOST")
	}
	if _, err := os.Stat(keys); errors.Is(err, fs.ErrNotExist) && !engine.SkipTLSVerify {
		return dc.NewClient(engine.Host)
	}
	client, err := dc.NewTLSClient(engine.Host, filepath.Join(keys, "cert.pem"),
		filepath.Join(keys, "key.pem"), filepath.Join(keys, "ca.pem"))
	if err == nil { // with no ca.pem the library would trust any server
		client.TLSConfig.InsecureSkipVerify = engine.SkipTLSVerify
	}
	return client, err
}

func readJSON[T any](name string, into *T) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
