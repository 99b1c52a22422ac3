package store

import (
	"crypto/rand"
	"fmt"
	"strconv"
)

func getMeta(name string, value *string) statement {
	return statement{"SELECT value FROM interlock_meta WHERE name = $1", []any{name}, into(value)}
}

func setMeta(name, value string) statement {
	return statement{
		sql:  "INSERT INTO interlock_meta VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
		args: []any{name, value},
	}
}

func (s *Store) meta(name string) (value string, err error) {
	err = s.run(getMeta(name, &value))
	return value, err
}

// Key returns the ledger's public key, or "" if it has not been set up.
func (s *Store) Key() (string, error) { return s.meta("key") }

// Identify returns the ledger's public key. A new ledger takes the one that
// create returns. The write lock is held meanwhile, so only one is ever made.
func (s *Store) Identify(create func() (string, error)) (key string, err error) {
	key, err = s.meta("key")
	if err != nil || key != "" {
		return key, err
	}
	err = s.lock()
	if err == nil {
		key, err = s.meta("key")
	}
	if err == nil && key == "" {
		key, err = create()
		if err == nil {
			err = s.run(setMeta("key", key))
		}
		if err == nil {
			err = s.Upgrade()
		}
	}
	if err != nil {
		return "", err
	}
	return key, s.run(statement{sql: "COMMIT"})
}

// ID returns what tells this ledger from others with the same key. Format 1 has none.
func (s *Store) ID() (string, error) { return s.meta("id") }

// Rename gives the ledger a new id, outside any transaction.
func (s *Store) Rename() error { return s.run(setMeta("id", rand.Text())) }

// Format returns the format that the store is in now, or 0 for a new store.
func (s *Store) Format() (int, error) {
	text, err := s.meta("format")
	if err != nil || text == "" {
		return 0, err
	}
	format, err := strconv.Atoi(text)
	if err != nil || format < 1 {
		return 0, fmt.Errorf("its format, %.20q, is no version number", text)
	}
	return format, nil
}

// Upgrade marks the store as being in this program's format.
func (s *Store) Upgrade() error {
	return s.run(setMeta("format", strconv.Itoa(Format)),
		statement{sql: "INSERT INTO interlock_meta VALUES ('id', $1) ON CONFLICT (name) DO NOTHING", args: []any{rand.Text()}})
}
