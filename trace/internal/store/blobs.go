package store

// Put stores data beside the ledger until it expires.
func (s *Store) Put(name, expires int64, data []byte) error {
	return s.write(statement{
		sql: "INSERT INTO interlock_blobs VALUES ($1, $2, " +
			"$3) ON CONFLICT (name) DO UPDATE SET expires = excluded.expires, data = excluded.data",
		args: []any{name, expires, data},
	})
}

// Get returns what Put stored, or nil.
func (s *Store) Get(name int64) (data []byte, err error) {
	err = s.run(statement{"SELECT data FROM interlock_blobs WHERE name = $1", []any{name}, into(&data)})
	return data, err
}

// Last returns the blob with the highest name from least to most, or nil.
func (s *Store) Last(least, most int64) (name int64, data []byte, err error) {
	err = s.run(statement{
		"SELECT name, data FROM interlock_blobs WHERE name >= $1 AND name <= $2 ORDER BY name DESC LIMIT 1",
		[]any{least, most}, into(&name, &data),
	})
	return name, data, err
}

// A Blob is what Put stored.
type Blob struct {
	Name, Expires int64
	Data          []byte
}

// Blobs returns the first n blobs whose names are from least to most.
func (s *Store) Blobs(least, most int64, n int) (blobs []Blob, err error) {
	err = s.run(statement{
		"SELECT name, expires, data FROM interlock_blobs WHERE name >= $1 AND name <= $2 ORDER BY name LIMIT $3",
		[]any{least, most, int64(n)},
		func(scan func(...any) error) error {
			var b Blob
			err := scan(&b.Name, &b.Expires, &b.Data)
			blobs = append(blobs, b)
			return err
		},
	})
	return blobs, err
}

// Sweep deletes the blobs that have expired, of those whose names are from least to most.
func (s *Store) Sweep(least, most, now int64) error {
	const expired = "DELETE FROM interlock_blobs WHERE name >= $1 AND name <= $2 AND expires <= $3"
	return s.write(statement{sql: expired, args: []any{least, most, now}})
}
