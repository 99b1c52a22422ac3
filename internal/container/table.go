package container

// Table is a map of maps that keeps no empty row.
type Table[Row, Column comparable, Value any] map[Row]map[Column]Value

// Set puts a value in a cell.
func (t Table[Row, Column, Value]) Set(row Row, column Column, value Value) {
	if t[row] == nil {
		t[row] = map[Column]Value{}
	}
	t[row][column] = value
}

// Unset empties a cell.
func (t Table[Row, Column, Value]) Unset(row Row, column Column) {
	delete(t[row], column)
	if len(t[row]) == 0 {
		delete(t, row)
	}
}
