package trace

import (
	"errors"
	"math"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// A blob is stored in parts, since a database copies each value that it is given.
// A full part has a successor, which is sealed over its predecessor's tag.
const (
	partSize = 256 << 10
	nextPart = 1 << 48 // added to a name
	tagSize  = 16
)

// The ledger's own blobs have negative names, besides those of the snapshots. They are stored format.
const (
	haltKey      = -1 << 32 // no blob has this name; it selects the cipher of a halt's request
	baseName     = -2 << 32
	marksFrom    = -1 << 56 // plus the ledger's length at the mark
	leavesFrom   = -2 << 56 // plus the number of the first event
	contentsFrom = -3 << 56 // plus the ledger's length after the commit
	sourcesFrom  = -4 << 56 // plus the first seven bytes of the digest
	clearName    = -3 << 32 // the records that keep their names: see names.go
	restoredName = -4 << 32 // see loss.go
	preparedName = -5 << 32 // see rotate.go
	lastHaltName = -6 << 32
)

// Put stores data beside the ledger, encrypted and never exported, until it
// expires. The name is below 2^48.
func (tx *Tx) Put(name uint64, expires core.Time, data []byte) {
	tx.stored = true
	var sealed, tag []byte
	for part := int64(name); tx.err == nil; part += nextPart {
		size := min(len(data), partSize)
		sealed = tx.put(part, int64(expires), sealed[:0], data[:size], tag)
		if size < partSize || tx.err != nil {
			return
		}
		data = data[size:]
		tag = append(tag[:0], sealed[len(sealed)-tagSize:]...)
	}
}

// put seals data into the buffer, stores it and returns it.
func (tx *Tx) put(name, expires int64, buffer, data, follows []byte) []byte {
	key := tx.key()
	if tx.err != nil {
		return buffer
	}
	cipher, err := key.cipher(name)
	tx.note(err)
	if tx.err == nil {
		buffer = cipher.Seal(buffer, nil, data, follows)
		tx.note(tx.ledger.store.Put(name, expires, buffer))
	}
	return buffer
}

// Get returns what Put stored, or nil.
func (tx *Tx) Get(name uint64) []byte {
	if tx.err != nil {
		return nil
	}
	data, err := tx.ledger.get(int64(name))
	tx.note(err)
	return data
}

// get joins the parts of some data. The ledger's own are each in one part.
func (s *source) get(name int64) (data []byte, err error) {
	var tag []byte
	for part := name; ; part += nextPart {
		sealed, err := s.store.Get(part)
		if sealed == nil { // never stored, or it expired between two parts
			return nil, err
		}
		plain, err := s.unseal(part, sealed, tag)
		if err != nil {
			return nil, err
		}
		tag = sealed[max(len(sealed)-tagSize, 0):]
		if data == nil {
			data = plain // most data is one part, and needs no copy
		} else {
			data = append(data, plain...)
		}
		if len(plain) != partSize || name < 0 {
			return data, nil
		}
	}
}

// Delete deletes the stored data for whose names a condition holds. It reads every name.
func (tx *Tx) Delete(holds func(name uint64) bool) {
	tx.stored = true
	tx.eachPart(func(part store.Length) {
		if holds(uint64(part.Key % nextPart)) {
			tx.note(tx.ledger.store.DeleteBlobs(part.Key, part.Key))
		}
	})
}

// Sizes returns the size in bytes of all the stored data, by name.
func (tx *Tx) Sizes() map[uint64]int64 {
	sizes := map[uint64]int64{}
	tx.eachPart(func(part store.Length) { sizes[uint64(part.Key%nextPart)] += part.Bytes })
	return sizes
}

// Remove deletes what Put stored under one name. size is as Sizes gives it.
func (tx *Tx) Remove(name uint64, size int64) {
	tx.stored = true
	for i := range size/partSize + 1 {
		part := int64(name) + i*nextPart
		tx.note(tx.ledger.store.DeleteBlobs(part, part))
	}
}

func (tx *Tx) eachPart(visit func(store.Length)) {
	for from, more := int64(0), true; more && tx.err == nil; {
		parts, err := tx.ledger.store.BlobLengths(from, math.MaxInt64)
		tx.note(err)
		for _, part := range parts {
			visit(part)
			from = part.Key + 1
		}
		more = len(parts) == store.Page
	}
}

// unseal tries each key, the newest first, and then any that the file has gained.
func (s *source) unseal(name int64, sealed, follows []byte) ([]byte, error) {
	keys := s.keys.all()
	for range 2 {
		for _, key := range slices.Backward(keys) {
			cipher, err := key.cipher(name)
			if err != nil {
				return nil, err
			}
			if data, err := cipher.Open(nil, nil, sealed, follows); err == nil {
				return data, nil
			}
		}
		keys, _ = s.keys.reload() // without the file there is nothing more to try
	}
	return nil, errUnsealable
}

var errUnsealable = errors.New("data stored beside the ledger is damaged or was edited, or is under a key that the key file lacks")
