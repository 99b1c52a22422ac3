package probe

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// Question is a read whose record is named by its arguments.
type Question struct {
	Tool string
	Args map[string]any
	// IDs are the paths of the arguments that the record's id is made of. The last is its own, and the others its parents'.
	IDs [][]string
	// Unaskable says that the arguments name several records, of which the answer may be about any.
	Unaskable bool
}

// NewQuestion keeps those of the paths at which the arguments have a string or a number.
func NewQuestion(tool string, args map[string]any, paths [][]string) Question {
	q := Question{Tool: tool, Args: args}
	for _, path := range paths {
		if text, _ := value.Text(q.valueAt(path)); text != "" {
			q.IDs = append(q.IDs, path)
		}
	}
	return q
}

// about returns the same question with other arguments.
func (q Question) about(args map[string]any) Question {
	q.Args = args
	return q
}

func (q Question) valueAt(path []string) any {
	var v any = q.Args
	for _, name := range path {
		object, _ := v.(map[string]any)
		v = object[name]
	}
	return v
}

// texts returns the values of the ids.
func (q Question) texts() (all []string) {
	for _, path := range q.IDs {
		text, _ := value.Text(q.valueAt(path))
		all = append(all, text)
	}
	return all
}

func (q Question) own() string { return q.texts()[len(q.IDs)-1] }

// parents says where the record lies: under its other ids, and in the folder that its own names.
func (q Question) parents() string {
	texts := q.texts()
	texts[len(texts)-1], _, _ = splitID(q.own())
	return strings.Join(texts, "\x00")
}

var extension = regexp.MustCompile(`(\.[A-Za-z0-9]{1,5}|@[\w.-]+)$`)

// splitID takes an id apart, so that a made-up one can keep its folder, and its extension or mail domain.
func splitID(id string) (folder, stem, suffix string) {
	at := strings.LastIndexAny(strings.TrimRight(id, `/\`), `/\`) + 1
	folder, stem = id[:at], id[at:]
	if found := extension.FindString(stem); found != stem {
		suffix = found
	}
	return folder, strings.TrimSuffix(stem, suffix), suffix
}

// madeUp returns the question for a record that is all but sure not to exist. The id keeps the form of the real one,
// so that the server looks it up and does not reject it. A short id is made longer, unless sameLength asks otherwise.
func (q Question) madeUp(sameLength bool) Question {
	path := q.IDs[len(q.IDs)-1]
	folder, stem, suffix := splitID(q.own())
	var id any = folder + lookAlike(stem, sameLength) + suffix
	if _, isText := q.valueAt(path).(string); !isText {
		id = value.Number(lookAlike(strings.TrimPrefix(q.own(), "-"), sameLength))
	}
	return q.about(with(q.Args, path, id))
}

func with(object map[string]any, path []string, v any) map[string]any {
	object = maps.Clone(object)
	if len(path) > 1 {
		inner, _ := object[path[0]].(map[string]any)
		v = with(inner, path[1:], v)
	}
	object[path[0]] = v
	return object
}

var (
	uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}$`)
	// counted matches an id that ends in a number, as "7", "T-42" and "order_1001" do.
	counted = regexp.MustCompile(`^(\D*)(\d+)$`)
	// typed matches the start of an id that says what it is of, as in "cus_Nf3…" and "rec8xK…".
	typed = regexp.MustCompile(`^[A-Za-z]{1,8}[_:-]|^[a-z]{3}`)
)

// The least number of random characters in a made-up id, and in one that must keep its length.
const (
	enough = 9
	fewest = 4
)

// lookAlike returns a random id of the same form as a real one: a UUID, a number, or text after a prefix such as "cus_".
func lookAlike(id string, sameLength bool) string {
	if uuid.MatchString(id) {
		return scramble(id[:14]) + id[14:15] + scramble(id[15:19]) + id[19:20] + scramble(id[20:]) // the version and the variant stay
	}
	if parts := counted.FindStringSubmatch(id); parts != nil {
		digits := len(parts[2])
		if !sameLength || digits < fewest {
			digits = max(digits, enough)
		}
		first := "9"
		if digits > enough { // so that it fits wherever the real one does
			first = parts[2][:1]
		}
		return parts[1] + first + scramble(strings.Repeat("0", digits-1))
	}
	prefix := typed.FindString(id)
	if len(id)-len(prefix) < enough {
		prefix = ""
	}
	rest := id[len(prefix):]
	random := len(rest) - len(strings.Map(func(r rune) rune {
		if alphabetOf(r, false) != "" {
			return -1
		}
		return r
	}, rest))
	if random < fewest || !sameLength && random < enough {
		rest += strings.Repeat("x", enough-random)
	}
	return prefix + scramble(rest)
}

// scramble replaces each letter and digit by another of its sort. Hexadecimal text stays so.
func scramble(text string) string {
	isHex := strings.Trim(strings.ToLower(text), "0123456789abcdef-") == ""
	return strings.Map(func(r rune) rune {
		if alphabet := alphabetOf(r, isHex); alphabet != "" {
			return rune(alphabet[rand.IntN(len(alphabet))])
		}
		return r
	}, text)
}

// alphabetOf returns the characters that may replace r, or "" if it stays.
func alphabetOf(r rune, isHex bool) string {
	letters := "bcdfghjkmnpqrstvwxz" // with no vowel, they spell no word
	if isHex {
		letters = "abcdef"
	}
	switch {
	case '0' <= r && r <= '9':
		return "0123456789"
	case 'a' <= r && r <= 'z':
		return letters
	case 'A' <= r && r <= 'Z':
		return strings.ToUpper(letters)
	}
	return ""
}
