package store

import "strconv"

// Archived returns the number of events that have been archived. Nothing vouches for it.
func (s *Store) Archived() (int64, error) {
	text, err := s.meta("archived")
	if err != nil || text == "" {
		return 0, err
	}
	return strconv.ParseInt(text, 10, 64)
}

// SetArchived sets what Archived returns.
func (s *Store) SetArchived(events int64) error {
	return s.write(setMeta("archived", strconv.FormatInt(events, 10)))
}

// Length is the key of a row, and the size of its data in bytes.
type Length struct{ Key, Bytes int64 }

// CommitLengths lists the first Page commits whose sizes are from least to most.
func (s *Store) CommitLengths(least, most int64) ([]Length, error) {
	const page = "SELECT size, length(lines) FROM interlock_commits WHERE size >= $1 AND size <= $2 ORDER BY size LIMIT 512"
	return s.lengths(page, least, most)
}

// BlobLengths lists the first Page blobs whose names are from least to most.
func (s *Store) BlobLengths(least, most int64) ([]Length, error) {
	const page = "SELECT name, length(data) FROM interlock_blobs WHERE name >= $1 AND name <= $2 ORDER BY name LIMIT 512"
	return s.lengths(page, least, most)
}

func (s *Store) lengths(sql string, least, most int64) (rows []Length, err error) {
	err = s.run(statement{sql, []any{least, most}, func(scan func(...any) error) error {
		var row Length
		err := scan(&row.Key, &row.Bytes)
		rows = append(rows, row)
		return err
	}})
	return rows, err
}

// Within returns the first rows, up to the one that brings them to so many bytes.
func Within(rows []Length, bytes int64) []Length {
	for i, row := range rows {
		bytes -= row.Bytes
		if bytes <= 0 {
			return rows[:i+1]
		}
	}
	return rows
}

// DeleteCommits deletes the commits whose sizes are from least to most.
func (s *Store) DeleteCommits(least, most int64) error {
	return s.write(statement{sql: "DELETE FROM interlock_commits WHERE size >= $1 AND size <= $2", args: []any{least, most}})
}

// DeleteBlobs deletes the blobs whose names are from least to most.
func (s *Store) DeleteBlobs(least, most int64) error {
	return s.write(statement{sql: "DELETE FROM interlock_blobs WHERE name >= $1 AND name <= $2", args: []any{least, most}})
}
