package engine

import (
	"bytes"
	"hash/crc32"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// The blobs that a call can have beside the ledger. They are stored format.
const (
	blobRecords = iota // the records that it found, a line each
	blobBasis          // what facts.Result.Basis returned
	blobAnswer         // its answer, for a compensation
	blobRemarks        // why it was refused, and with no reason its target's error
	blobKinds
)

// blobName gives no call the names below blobKinds. The gate's tokens are there.
func blobName(call core.CallID, kind uint64) uint64 { return uint64(call)*blobKinds + kind }

// memoName is the blob that an admitted call leaves for the process that reports it.
func memoName(call core.CallID) uint64 { return 1<<47 + uint64(call) }

// MemoryName is a blob in which the hook remembers something of a run. The key should be a digest.
func MemoryName(key uint64) uint64 { return 1<<47 + 1<<46 + key%(1<<46) }

// resultName is the blob with the result that a call keeps for identical ones.
func resultName(call core.CallID) uint64 { return 1<<44 + uint64(call) }

// startedName is the blob that says which policy of this name Join recorded last.
func startedName(policy core.PolicyName) uint64 {
	return 1<<46 + uint64(crc32.ChecksumIEEE([]byte(policy)))
}

// namesakesName is the blob with the names that policy files without one go by.
const namesakesName = 1 << 45

// rejectionName is the blob that says which step rejected a request.
func rejectionName(request core.CallID) uint64 { return namesakesName + 1 + uint64(request) }

// Forget deletes all that is stored of some calls beside the ledger. A call that is running keeps what its report needs.
// A retry of one that is forgotten is still not sent: it is told that the call was made, without its result.
func Forget(tx *trace.Tx, calls map[core.CallID]bool) {
	var hadResults []core.Call
	tx.Delete(func(name uint64) bool {
		switch {
		case name < resultName(0):
			return calls[core.CallID(name/blobKinds)]
		case name < namesakesName:
			id := core.CallID(name - resultName(0))
			if call, known := tx.State().Call(id); known && calls[id] {
				hadResults = append(hadResults, call)
			}
			return calls[id]
		default:
			id := core.CallID(name - memoName(0))
			call, known := tx.State().Call(id)
			return calls[id] && (!known || call.Answered)
		}
	})
	for _, call := range hadResults {
		tx.Put(resultName(call.ID), tx.Now()+core.Time(call.Terms.Keep), []byte("{}"))
	}
}

// Basis returns the arguments, destination and records of a call that waited
// for a person, as JSON.
func Basis(tx *trace.Tx, call core.CallID) value.Raw { return tx.Get(blobName(call, blobBasis)) }

// Remarks returns what the policy's rules had to say of a call, while that is stored.
func Remarks(tx *trace.Tx, call core.CallID) (remarks []facts.Remark, err error) {
	if data := tx.Get(blobName(call, blobRemarks)); data != nil {
		err = json.Unmarshal(data, &remarks)
	}
	return remarks, err
}

// AsRead returns the record behind a handle as JSON, or nil if it is no longer stored.
func AsRead(tx *trace.Tx, h core.Handle) value.Raw {
	if content := decodeRecord(newRecordStore(tx).line(h), true); content != nil {
		return value.Append(nil, content.Body)
	}
	return nil
}

// Executed returns what is stored of a call for its compensation.
func Executed(tx *trace.Tx, call core.CallID) (basis value.Raw, answer facts.Answer) {
	return Basis(tx, call), decodeAnswer(tx.Get(blobName(call, blobAnswer)))
}

func encodeAnswer(a facts.Answer) []byte {
	return append(append(value.Quote(a.Text), '\n'), a.Structured...)
}

func decodeAnswer(data []byte) facts.Answer {
	text, structured, _ := bytes.Cut(data, []byte("\n"))
	return facts.Answer{Text: value.String(text), Structured: structured}
}
