package store

import (
	"cmp"
	"errors"
	"math"
)

// CopyTo replaces all that another store holds by what this one held at one moment. It is one transaction there, and
// holds up no writer here. Requests to halt stay where they are.
func (s *Store) CopyTo(to *Store) (err error) {
	defer s.Reset() // which ends the reading transaction
	defer func() {
		if err != nil {
			to.Reset()
		}
	}()
	if err := cmp.Or(s.freeze(), to.lock()); err != nil {
		return err
	}
	for _, step := range []func(*Store) error{(*Store).empty, s.copyMeta, s.copyCommits, s.copyBlobs} {
		if err := step(to); err != nil {
			return err
		}
	}
	if _, err := to.Commit(0, false); err != nil {
		return err
	}
	return to.Sync()
}

const lastingMeta = "name NOT LIKE 'halt %' AND name <> '" + recordedHalts + "'"

// empty deletes everything, a page at a time, so that no one statement takes long.
func (s *Store) empty() error {
	err := s.write(statement{sql: "DELETE FROM interlock_meta WHERE " + lastingMeta})
	return errors.Join(err,
		eachPage(s.CommitLengths, s.DeleteCommits),
		eachPage(s.BlobLengths, s.DeleteBlobs))
}

func (s *Store) copyMeta(to *Store) error {
	var rows []statement
	err := s.run(statement{sql: "SELECT name, value FROM interlock_meta WHERE " + lastingMeta, row: func(scan func(...any) error) error {
		var name, value string
		err := scan(&name, &value)
		rows = append(rows, setMeta(name, value))
		return err
	}})
	if err != nil {
		return err
	}
	return to.run(rows...)
}

func (s *Store) copyCommits(to *Store) error {
	const between = "SELECT size, seal, lines FROM interlock_commits WHERE size >= $1 AND size <= $2"
	return eachPage(s.CommitLengths, func(least, most int64) error {
		return s.run(statement{between, []any{least, most}, func(scan func(...any) error) error {
			var c Commit
			if err := scan(&c.Size, &c.Seal, &c.Lines); err != nil {
				return err
			}
			return to.Append(c)
		}})
	})
}

func (s *Store) copyBlobs(to *Store) error {
	return eachPage(s.BlobLengths, func(least, most int64) error {
		blobs, err := s.Blobs(least, most, Page)
		for _, b := range blobs {
			err = cmp.Or(err, to.Put(b.Name, b.Expires, b.Data))
		}
		return err
	})
}

// eachPage hands over the first key and the last of each page of a table.
func eachPage(lengths func(least, most int64) ([]Length, error), visit func(least, most int64) error) error {
	for from := int64(math.MinInt64); ; {
		rows, err := lengths(from, math.MaxInt64)
		if err != nil || len(rows) == 0 {
			return err
		}
		rows = Within(rows, pageBytes)
		last := rows[len(rows)-1].Key
		if err := visit(rows[0].Key, last); err != nil {
			return err
		}
		from = last + 1
	}
}
