package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Records, limits and doubts belong to a policy's name. A file with no "name" would lose them when it is renamed,
// and would share them with every other file of its name. So the ledger remembers which name each such file goes by.

// A namesake is a policy file with no name of its own. It is stored format.
type namesake struct {
	Name core.PolicyName `json:"name"`
	Path string          `json:"path"`
	// Digest is that of its text, and Servers that of the servers that it guards.
	Digest  string `json:"digest"`
	Servers string `json:"servers"`
}

// is reports whether two files are one policy: the same file, or one for the same servers that was copied, moved or renamed.
func (n namesake) is(other namesake) bool {
	_, err := os.Stat(other.Path)
	moved := errors.Is(err, fs.ErrNotExist)
	return n.Servers == other.Servers && (n.Digest == other.Digest || filepath.Base(n.Path) == filepath.Base(other.Path) || moved)
}

// christen returns the policy under the name that it goes by in this ledger.
func (e *Engine) christen(p *policy.Policy) (*policy.Policy, error) {
	if !p.Nameless {
		return p, nil
	}
	path, err := filepath.Abs(p.File)
	if err != nil {
		return nil, err
	}
	this := namesake{Name: p.Name, Path: path, Digest: p.Digest, Servers: string(e.mac.Digest(value.Of([]any{p.Servers, p.Command})))}
	var unreadable error
	err = e.Ledger.Update(func(tx *trace.Tx) {
		var known []namesake
		if data := tx.Get(namesakesName); data != nil {
			unreadable = json.Unmarshal(data, &known)
		}
		this.Name = this.nameAmong(known)
		if unreadable == nil && !slices.Contains(known, this) {
			known = slices.DeleteFunc(known, func(other namesake) bool { return other.Path == path })
			tx.Put(namesakesName, math.MaxInt64, value.Of(append(known, this)))
		}
	})
	return p.Named(this.Name), errors.Join(err, unreadable)
}

// nameAmong returns the name that the file goes by: the one that it had, that of the policy it was copied from, or
// else one that no other has.
func (n namesake) nameAmong(known []namesake) core.PolicyName {
	if i := slices.IndexFunc(known, func(other namesake) bool { return other.Path == n.Path }); i >= 0 {
		return known[i].Name
	}
	if i := slices.IndexFunc(known, n.is); i >= 0 {
		return known[i].Name
	}
	if slices.ContainsFunc(known, func(other namesake) bool { return other.Name == n.Name }) {
		return core.PolicyName(fmt.Sprintf("%s-%.4x", n.Name, sha256.Sum256([]byte(n.Path))))
	}
	return n.Name
}
