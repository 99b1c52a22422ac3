package trace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Location names a ledger.
type Location struct {
	// Dir holds the key and, without Postgres, the SQLite file. The default is
	// the user's state folder.
	Dir string
	// Postgres is the URL of a database that several machines share.
	Postgres string
}

// ErrNoLedger is wrapped by the error for a location that has never held a ledger.
var ErrNoLedger = store.ErrNoLedger

// resolved returns the location with its folder filled in.
func (at Location) resolved() (_ Location, err error) {
	if at.Dir != "" {
		return at, nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		state, err = os.UserHomeDir()
		state = filepath.Join(state, ".local", "state")
	}
	at.Dir = filepath.Join(state, "interlock")
	return at, err
}

// String says where the ledger is, without a password.
func (at Location) String() string {
	if at.Postgres == "" {
		at, _ = at.resolved() // without a home the folder is still named in part
		return at.Dir
	}
	place, _ := store.PostgresPlace(at.Postgres) // whoever opens it hears that the URL does not parse
	return place
}

// Missing returns an error if the location has never held a ledger. Any other trouble is left for Open to report.
func (at Location) Missing() error {
	s, err := at.open(existing)
	if err == nil {
		_ = s.close()
	}
	if errors.Is(err, ErrNoLedger) {
		return err
	}
	return nil
}

const storeFile = "ledger.db"

// source is an open store with its keys. keyErr says why the keys are missing.
type source struct {
	at     Location // with its folder filled in
	store  *store.Store
	head   headFile
	format int // as it was when the store was opened
	public string
	keys   *keyring
	keyErr error
	made   bool // the location had no ledger
	// swapped says that this machine last found another ledger here, or this one before a restore.
	swapped bool
	// lenient lets a reader go on without the keys, once it meets one that the file lacks.
	lenient bool
}

// creation says when a ledger is made in a place that has none.
type creation int

const (
	existing  creation = iota // never
	firstUse                  // unless this machine has seen one there
	afterLoss                 // in any case
)

// open opens the store and loads the keys. A key that cannot be loaded is no error yet, since an export can do without one.
func (at Location) open(how creation) (*source, error) {
	at, err := at.resolved()
	if err != nil {
		return nil, err
	}
	// This comes first, since a process that makes the ledger meanwhile notes its place afterwards.
	before, err := at.lastSeen()
	if err != nil {
		return nil, err
	}
	s := &source{at: at}
	err = s.connect(false)
	switch {
	case !errors.Is(err, ErrNoLedger):
	case before != "" && how != afterLoss:
		err = s.reportEmptied()
	case how == existing:
		err = fmt.Errorf("%w in %s", ErrNoLedger, at)
	default:
		err, s.made = s.connect(true), true
	}
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.identify(at.Dir), s.findHead()); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.swapped = before != "" && before != s.head.name()
	if s.swapped && s.keyErr != nil {
		s.keyErr = fmt.Errorf("the ledger in %s is not the one that this machine used there. "+
			"Run `interlock ledger restore FILE` to put a backup of that one in its place; to go on with this one, "+
			"add its key to the key file and run `interlock ledger accept-loss` (%w)", at, s.keyErr)
	}
	return s, nil
}

// connect opens the store, and reads the ledger's public key.
func (s *source) connect(create bool) (err error) {
	if create {
		if err := os.MkdirAll(s.at.Dir, 0o700); err != nil {
			return err
		}
	}
	s.store, err = s.at.openStore(create)
	if err != nil {
		return err
	}
	if create {
		s.public, err = s.store.Identify(func() (string, error) { return makeKey(s.at.Dir) })
	} else {
		s.public, err = s.store.Key()
	}
	if err == nil && s.public == "" {
		err = ErrNoLedger
	}
	if err != nil {
		return errors.Join(err, s.store.Close())
	}
	return nil
}

func (at Location) openStore(create bool) (*store.Store, error) {
	if at.Postgres != "" {
		return store.OpenPostgres(at.Postgres, create)
	}
	return store.OpenSQLite(filepath.Join(at.Dir, storeFile), create)
}

// identify reads the store's format, and loads its keys from a folder.
func (s *source) identify(dir string) (err error) {
	s.format, err = s.store.Format()
	if err == nil && s.format == 0 {
		err = fmt.Errorf("it names no format: %w", store.ErrDamaged)
	}
	if err != nil {
		return err
	}
	s.keys, s.keyErr = loadKeys(dir, s.public)
	return checkFormat(s.format)
}

func (s *source) close() error { return errors.Join(s.store.Close(), s.head.close()) }
