// Package handle turns core's handles into the tokens that agents hold, and back. A token is signed, so an agent
// cannot make one up. The package also keeps tokens out of the ledger, and makes the labels under which names are
// stored there.
package handle

import (
	"crypto/subtle"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/interlock-gate/interlock/core"
)

// MAC authenticates data under the gate's key, for one purpose.
type MAC func(purpose string, data []byte) []byte

const (
	prefix  = "ev_"
	tagSize = 10 // bytes: 80 bits, and every guess is a recorded refusal
)

// One case and no 0, 1 or 8, which are easily taken for letters.
var alphabet = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Token returns the signed form of h: at most 32 characters for the first 2^35
// calls and 2^21 records of one read.
func (mac MAC) Token(h core.Handle) string {
	body := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(h.Call)), uint64(h.Index))
	return prefix + alphabet.EncodeToString(append(body, mac("handle", body)[:tagSize]...))
}

// Open returns the handle of a token that Token made, spelled exactly so.
func (mac MAC) Open(token string) (core.Handle, bool) {
	if len(token) > 64 {
		return core.Handle{}, false
	}
	data, _ := alphabet.DecodeString(strings.TrimPrefix(token, prefix))
	call, n := binary.Uvarint(data)
	index, _ := binary.Uvarint(data[max(n, 0):])
	h := core.Handle{Call: core.CallID(call), Index: int(index)}
	if subtle.ConstantTimeCompare([]byte(mac.Token(h)), []byte(token)) != 1 {
		return core.Handle{}, false
	}
	return h, true
}

// Digest stands for data in the ledger without giving it away.
func (mac MAC) Digest(data []byte) core.Digest {
	return core.Digest(hex.EncodeToString(mac("digest", data)[:16]))
}
