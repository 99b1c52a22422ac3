package wire

// outline keeps a message's two outer levels and shortens its strings. That is
// enough to answer and record one that cannot be parsed or held.
type outline struct {
	text             []byte
	depth, deepest   int
	length           int // of the string that is open
	quoted, escaping bool
	hex              int // digits that an escape still needs
}

// write takes more of a message, and keeps only its top two levels with their texts cut short. That is enough to
// find its id and method.
func (o *outline) write(data []byte) {
	const levels, mostText, most = 2, 1 << 10, 64 << 10
	for _, b := range data {
		keep := o.depth <= levels
		switch {
		case o.escaping:
			o.escaping, keep = false, keep && o.length <= mostText
			if b == 'u' {
				o.hex = 4
			}
		case o.quoted && b == '"':
			o.quoted, o.hex = false, 0
		case o.hex > 0:
			o.hex, keep = o.hex-1, keep && o.length <= mostText
		case o.quoted:
			o.length++
			o.escaping = b == '\\'
			keep = keep && o.length <= mostText
		case b == '"':
			o.quoted, o.length = true, 0
		case b == '{' || b == '[':
			o.depth++
			o.deepest = max(o.deepest, o.depth)
		case b == '}' || b == ']':
			o.depth--
			keep = o.depth <= levels
		case b <= ' ':
			keep = false
		}
		if keep && len(o.text) < most {
			o.text = append(o.text, b)
		}
	}
}
