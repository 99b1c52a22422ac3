// Package handle turns core's handles into the tokens that agents hold.
package handle

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"regexp"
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

// A handle, or a bearer token of the gate's.
var secret = regexp.MustCompile(`ev_[a-z2-7]{20,29}|ilk_[A-Za-z2-7]{26,}`)

// Appears reports whether text holds something shaped like a handle.
func Appears(text string) bool { return strings.Contains(text, prefix) && secret.MatchString(text) }

// Scrub takes handles and bearer tokens out of text that is bound for the
// ledger. Texts that differed still differ.
func Scrub(text string) string {
	if !strings.Contains(text, prefix) && !strings.Contains(text, "ilk_") {
		return text
	}
	return secret.ReplaceAllStringFunc(text, func(found string) string { return "[secret " + brief(found) + "]" })
}

// Label makes an agent's or a target's text fit to be a name in the ledger:
// valid UTF-8, without secrets, and short. Texts that differed still differ.
func Label(text string) string {
	const most = 512
	clean := strings.ToValidUTF8(Scrub(text), "?")
	if len(clean) <= most && clean == Scrub(text) {
		return clean
	}
	return strings.ToValidUTF8(clean[:min(len(clean), most)], "") + "…" + brief(text)
}

func brief(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
