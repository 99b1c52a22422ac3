package trace

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// tree is a Merkle tree reduced to the roots of its complete subtrees, largest
// first, which is all that appending and signing need.
type tree struct {
	Size  int64       `json:"size"`
	Peaks []tlog.Hash `json:"peaks"`
}

func (t *tree) add(leaf []byte) { t.addHash(tlog.RecordHash(leaf)) }

func (t *tree) addHash(h tlog.Hash) {
	for n := t.Size; n&1 == 1; n >>= 1 {
		last := len(t.Peaks) - 1
		h = tlog.NodeHash(t.Peaks[last], h)
		t.Peaks = t.Peaks[:last]
	}
	t.Peaks = append(t.Peaks, h)
	t.Size++
}

func (t *tree) root() tlog.Hash {
	if t.Size == 0 {
		return sha256.Sum256(nil)
	}
	h := t.Peaks[len(t.Peaks)-1]
	for i := len(t.Peaks) - 2; i >= 0; i-- {
		h = tlog.NodeHash(t.Peaks[i], h)
	}
	return h
}

// text is what a checkpoint signs: the ledger's name, its length and its root.
func (t *tree) text(name string) string {
	root := t.root()
	return fmt.Sprintf("%s\n%d\n%s\n", name, t.Size, base64.StdEncoding.EncodeToString(root[:]))
}

// checkpoint returns a checkpoint line, with its line end.
func (t *tree) checkpoint(signer note.Signer, format int) ([]byte, error) {
	signed, err := note.Sign(&note.Note{Text: t.text(signer.Name())}, signer)
	if err != nil {
		return nil, err
	}
	if format == 1 { // which had no such field
		format = 0
	}
	text, err := json.Marshal(checkpointLine{"checkpoint", format, t.Size, string(signed)})
	return append(text, '\n'), err
}
