package trace

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// A ledger that lacks a commit which some machine has seen may lack a payment, a revocation or a halt. Whoever notices
// leaves a report in the store, which stops every other gate too, until an operator accepts the loss (accept.go).

// ErrLost is wrapped by the error for a ledger that has lost commits.
var ErrLost = errors.New("no call is admitted until an operator runs `interlock ledger restore FILE` " +
	"to put a backup in place, or `interlock ledger accept-loss` to go on with what is there")

func lossError(cause error) error { return fmt.Errorf("%w; %w", cause, ErrLost) }

// checkHead fails if the ledger lacks a commit that this machine has noted. reach is then as far as it may have come.
func (s *source) checkHead() (reach int64, err error) {
	heads, err := s.heads()
	for _, h := range heads {
		reach = max(reach, h.reach)
		if err == nil {
			err = s.extends(h.size, h.seal)
		}
	}
	return reach, err
}

// extends fails unless the ledger has a commit, or an operator has accepted the loss of everything up to it.
func (s *source) extends(size int64, seal []byte) error {
	stored, err := s.store.Seal(size)
	if err != nil || size == 0 || bytes.Equal(stored, seal) {
		return err
	}
	if accepted, err := s.restoredAt(); err != nil || accepted > size {
		return err
	}
	if archived, err := s.archivedWith(size, seal); err != nil || archived {
		return err
	}
	return lossError(fmt.Errorf("event %d is gone: the ledger went back in time, or is another one", size))
}

// archivedWith reports whether the hashes that the archives left lead to a seal.
func (s *source) archivedWith(size int64, seal []byte) (bool, error) {
	if archived, err := s.store.Archived(); err != nil || archived < size {
		return false, err
	}
	var t tree
	err := s.eachArchivedHash(size, func(_ int64, leaf tlog.Hash) { t.addHash(leaf) })
	_, _ = s.keys.reload() // the key of that time may be newer than this process
	return slices.ContainsFunc(s.keys.all(), func(k *key) bool { return hmac.Equal(k.seal(&t), seal) }), err
}

// restoredAt returns the number of the last "restored" event, or zero. Every event that was lost had a lower one.
func (s *source) restoredAt() (int64, error) {
	sealed, err := s.store.Get(restoredName)
	if sealed == nil {
		return 0, err
	}
	text, err := s.unseal(restoredName, sealed, nil)
	if err != nil {
		return 0, fmt.Errorf("the ledger was restored, and this machine may lack its new key: %w", err)
	}
	return strconv.ParseInt(string(text), 10, 64)
}

func (tx *Tx) putRestoredAt(seq int64) {
	tx.put(restoredName, math.MaxInt64, nil, strconv.AppendInt(nil, seq, 10), nil)
}

// A report of a loss is a request to halt that no gate records. Its id says how far the ledger may have come.
const reportID = "loss-%d-"

// reportedLoss returns the furthest reach among the reports, and the requests that are none.
func reportedLoss(requests []store.Halt) (reach int64, reported bool, halts []store.Halt) {
	for _, h := range requests {
		var n int64
		if _, err := fmt.Sscanf(h.ID, reportID, &n); err == nil {
			reach, reported = max(reach, n), true
		} else {
			halts = append(halts, h)
		}
	}
	return reach, reported, halts
}

// reportLoss leaves a report, unless one already says as much. It returns the id of the one that it left.
func reportLoss(db *store.Store, reach int64) (id string, err error) {
	news, err := db.Look(math.MaxInt64)
	if known, reported, _ := reportedLoss(news.Halts); err != nil || reported && known >= reach {
		return "", err
	}
	h := newReport(reach)
	return h.ID, db.RequestHalt(h)
}

func newReport(reach int64) store.Halt {
	return store.Halt{ID: fmt.Sprintf(reportID, reach) + rand.Text()}
}

// reportEmptied returns the error for a location whose ledger has gone. Other machines may share a database, and one that
// is new would take it for unused. So there it leaves a report, in tables that hold nothing else.
func (s *source) reportEmptied() error {
	lost := lossError(fmt.Errorf("the ledger in %s was emptied or deleted, or a restore of it did not finish", s.at))
	if s.at.Postgres == "" {
		return lost
	}
	db, err := s.at.openStore(true)
	if err != nil {
		return errors.Join(lost, err)
	}
	heads, _ := s.heads() // a report without a reach stops the gates as well
	var reach int64
	for _, h := range heads {
		reach = max(reach, h.reach)
	}
	_, err = reportLoss(db, reach)
	return errors.Join(lost, err, db.Close())
}

// witness reports the loss that check has found. An operator may have accepted it meanwhile, so it checks once more,
// and then takes the report back.
func (s *source) witness(reach int64, check func() error) error {
	id, unreported := reportLoss(s.store, reach)
	err := check()
	if err == nil && id != "" {
		return s.store.WithdrawHalt(id)
	}
	return errors.Join(err, unreported)
}

// rejoin lets the replica start afresh after the ledger has changed under it, if the ledger still has all that the
// replica knew. It returns nil if the failed step is worth another try.
func (l *Ledger) rejoin(failure error) error {
	_, broken := errors.AsType[breach](failure)
	if !broken && !errors.Is(failure, store.ErrReplaced) {
		return failure
	}
	l.store.Reset()
	known := l.known.Load()
	check := func() error { return l.extends(known.Tree.Size, known.Seal) }
	err := check()
	if errors.Is(err, store.ErrReplaced) && l.at.Postgres != "" {
		return l.reportEmptied()
	}
	if errors.Is(err, ErrLost) && l.reported != known {
		l.reported = known
		err = l.witness(known.Tree.Size, check)
	}
	if err == nil {
		err = l.findHead()
	}
	if err != nil {
		return err
	}
	l.setReplica(nil)
	if broken {
		l.known.Store(&cursor{})
		l.missed()
	}
	return nil
}
