package trace

import (
	"errors"
	"fmt"
	"io/fs"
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

func (at Location) dir() (string, error) {
	if at.Dir != "" {
		return at.Dir, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "interlock"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "interlock"), err
}

// Missing returns an error if the location is a folder that holds no ledger.
func (at Location) Missing() error {
	dir, err := at.dir()
	if err != nil || at.Postgres != "" {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, storeFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no ledger in %s", dir)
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
}

// open opens the store and loads the keys. A key that cannot be loaded is no error yet, since an export can do without one.
func (at Location) open(create bool) (*source, error) {
	dir, err := at.dir()
	if err != nil {
		return nil, err
	}
	if create {
		err = os.MkdirAll(dir, 0o700)
	} else {
		err = at.Missing()
	}
	if err != nil {
		return nil, err
	}
	s := source{at: Location{dir, at.Postgres}}
	if at.Postgres != "" {
		s.store, err = store.OpenPostgres(at.Postgres)
	} else {
		s.store, err = store.OpenSQLite(filepath.Join(dir, storeFile))
	}
	if err != nil {
		return nil, err
	}
	s.format, err = s.store.Format()
	if err == nil {
		err = checkFormat(s.format)
	}
	if err == nil {
		s.public, err = s.store.Identify(func() (string, error) { return makeKey(dir) })
	}
	if err == nil && s.format == 0 { // it is new, and this process or another has just set it up
		s.format, err = s.store.Format()
		if err == nil && s.format == 0 {
			err = errors.New("it names no format: the ledger is damaged")
		}
	}
	if err == nil {
		err = s.openHead()
	}
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.keys, s.keyErr = loadKeys(dir, s.public)
	return &s, nil
}
