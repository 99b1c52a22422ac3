package trace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/sumdb/note"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

const (
	secretFile = "key"
	publicFile = "key.pub"
)

// A keyring is the file of secrets, a line each and the newest last. It only
// grows, since old commits and blobs stay under old keys, and other ledgers may share it.
type keyring struct {
	path  string
	first *key // this ledger's

	mu   sync.Mutex
	text string
	keys []*key
}

// makeKey returns the newest public key in dir, and makes a pair if there is none.
// The secret half is written last, so a crash leaves a whole pair or no pair.
func makeKey(dir string) (string, error) {
	ring := &keyring{path: filepath.Join(dir, secretFile)}
	if _, err := os.Stat(ring.path); err == nil {
		keys, err := ring.reload()
		if err != nil {
			return "", err
		}
		return keys[len(keys)-1].public, nil
	}
	secret, public, err := note.GenerateKey(rand.Reader, "interlock/"+strings.ToLower(rand.Text()[:10]))
	if err != nil {
		return "", err
	}
	if err := store.WriteFile(filepath.Join(dir, publicFile), []byte(public+"\n")); err != nil {
		return "", err
	}
	return public, store.WriteFile(ring.path, []byte(secret+"\n"))
}

// loadKeys reads the key file, which must hold the ledger's first key.
func loadKeys(dir, public string) (*keyring, error) {
	ring := &keyring{path: filepath.Join(dir, secretFile)}
	keys, err := ring.reload()
	if err != nil {
		return nil, err
	}
	if _, err := note.NewVerifier(public); err != nil {
		return nil, fmt.Errorf("its public key is damaged: %w", err)
	}
	ring.first = among(keys, public)
	if ring.first == nil {
		return nil, fmt.Errorf("%s is the key of another ledger: put this ledger's key there", ring.path)
	}
	return ring, nil
}

// reload reads the file, which has at least one key. Keys that it has lost stay known.
func (r *keyring) reload() (inFile []*key, err error) {
	text, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("its key %s is missing: restore it, or copy it from a node that has it", r.path)
	}
	if err != nil {
		return nil, err
	}
	secrets := strings.Fields(string(text))
	for _, secret := range secrets {
		if k, err := parseKey(secret); err == nil {
			inFile = append(inFile, k)
		}
	}
	if len(inFile) < max(1, len(secrets)) {
		return nil, fmt.Errorf("its key %s is damaged: restore it", r.path)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text = strings.Join(secrets, "\n") + "\n"
	for _, k := range inFile {
		if among(r.keys, k.public) == nil {
			r.keys = append(r.keys, k)
		}
	}
	return inFile, nil
}

func among(keys []*key, public string) *key {
	if i := slices.IndexFunc(keys, func(k *key) bool { return k.public == public }); i >= 0 {
		return keys[i]
	}
	return nil
}

func (r *keyring) all() []*key {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys
}

// find looks in the file again for a key that is new, so a node needs no restart.
func (r *keyring) find(public string) (*key, error) {
	if k := among(r.all(), public); k != nil {
		return k, nil
	}
	keys, err := r.reload()
	if k := among(keys, public); k != nil || err != nil {
		return k, err
	}
	return nil, unread{fmt.Errorf("the key was rotated, and %s lacks the new one: copy that file from where it was rotated", r.path)}
}

// add appends a new key to the file.
func (r *keyring) add() (*key, error) {
	if _, err := r.reload(); err != nil {
		return nil, err
	}
	secret, public, err := note.GenerateKey(rand.Reader, r.first.signer.Name())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	text := r.text + secret + "\n"
	r.mu.Unlock()
	if err := store.WriteFile(r.path, []byte(text)); err != nil {
		return nil, err
	}
	return r.find(public)
}
