package trace

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"
)

// proofLine shows that the base extends the ledger as it was at a size.
type proofLine struct {
	Kind   string         `json:"kind"`
	Size   int64          `json:"size"`
	Hashes tlog.TreeProof `json:"hashes"`
}

func isProof(text []byte) bool { return bytes.HasPrefix(text, []byte(`{"kind":"proof",`)) }

// prove writes the proof from a size to the base's.
func (s *source) prove(w io.Writer, size, base int64) error {
	hashes, err := tlog.ProveTree(base, size, tlog.HashReaderFunc(s.archivedNodes))
	if err != nil {
		return err
	}
	text, err := json.Marshal(proofLine{"proof", size, hashes})
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

// archivedNodes computes nodes of the tree, in one pass over the hashes that the archives left.
func (s *source) archivedNodes(indexes []int64) ([]tlog.Hash, error) {
	type subtree struct {
		tree
		from, to int64
	}
	var subtrees []subtree
	var end int64
	for _, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		subtrees = append(subtrees, subtree{from: n << level, to: (n + 1) << level})
		end = max(end, (n+1)<<level)
	}
	err := s.eachArchivedHash(end, func(at int64, leaf tlog.Hash) {
		for i := range subtrees {
			if t := &subtrees[i]; t.from <= at && at < t.to {
				t.addHash(leaf)
			}
		}
	})
	var nodes []tlog.Hash
	for _, t := range subtrees {
		nodes = append(nodes, t.root())
	}
	return nodes, err
}

// eachArchivedHash hands over the hashes of the first n events, counting from 0.
func (s *source) eachArchivedHash(n int64, visit func(at int64, leaf tlog.Hash)) error {
	for at := int64(0); at < n; {
		leaves, err := s.store.Get(leavesFrom + at + 1)
		if err != nil {
			return err
		}
		if len(leaves) == 0 || len(leaves)%tlog.HashSize != 0 {
			return errors.New("the hashes of the archived events are damaged; verify with the segments")
		}
		for leaf := range slices.Chunk(leaves, tlog.HashSize) {
			if at < n {
				visit(at, tlog.Hash(leaf))
			}
			at++
		}
	}
	return nil
}
