package trace

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash"
	"strings"
	"sync"

	"golang.org/x/mod/sumdb/note"
)

// A key is one secret, and those that are derived from it. The key in force signs,
// seals and encrypts. The ledger's first makes handles and digests for good, since
// pending approvals and limits are stored under digests.
type key struct {
	public string
	signer note.Signer
	macs   sync.Pool
	blobs  []byte
}

// parseKey reads a secret key, and derives from it the keys for seals and blobs.
func parseKey(secret string) (*key, error) {
	signer, err := note.NewSigner(secret)
	if err != nil {
		return nil, err
	}
	// NewSigner has checked the form: PRIVATE+KEY+name+hash+base64 of an algorithm's byte and a seed.
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(secret, "+", 5)[4])
	public, err := note.NewEd25519VerifierKey(signer.Name(), ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey))
	if err != nil {
		return nil, err
	}
	derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "interlock", 64)
	if err != nil {
		return nil, err
	}
	return &key{
		public: public,
		signer: signer,
		blobs:  derived[32:],
		macs:   sync.Pool{New: func() any { return hmac.New(sha256.New, derived[:32]) }},
	}, nil
}

func (k *key) mac(purpose string, data []byte) []byte {
	h := k.macs.Get().(hash.Hash)
	defer k.macs.Put(h)
	h.Reset()
	h.Write(append([]byte(purpose), 0))
	h.Write(data)
	return h.Sum(nil)
}

// seal returns the MAC that vouches for everything up to the end of a commit. It is far cheaper than a signature,
// and keeps an export from signing what was changed in the store.
func (k *key) seal(t *tree) []byte {
	data := binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(t.Peaks)*sha256.Size), uint64(t.Size))
	for _, peak := range t.Peaks {
		data = append(data, peak[:]...)
	}
	return k.mac("seal", data)[:sealSize]
}

// cipher returns the cipher for one blob. Each name has a key of its own, so blobs cannot be swapped, and no key
// meets GCM's bound on random nonces.
func (k *key) cipher(name int64) (cipher.AEAD, error) {
	key := sha256.Sum256(binary.BigEndian.AppendUint64(bytes.Clone(k.blobs), uint64(name)))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
