package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A Span is the place of a secret in a text, in bytes.
type Span struct{ From, To int }

// A place is a way in which a text holds a secret.
type place struct {
	// cues are texts in lower case, of which one must be there. They spare most texts the pattern.
	cues []string
	// pattern has the secret as its last group that matches, and its name, if any, as the group "name".
	pattern func() *regexp.Regexp
	// named judges that name.
	named func(string) bool
}

func compiled(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

const (
	name = `(?P<name>[A-Za-z_][\w.-]*)`
	// quoted is a value between quotes, which may themselves be escaped. It goes to the end of a text that was cut.
	quoted = `\\"((?:[^\\]|\\[^"])*)|"((?:[^"\\]|\\.)*)|[eE]?'((?:[^']|'')*)`
	scheme = `(?:(?i:bearer|basic|token|digest) +)?`
)

var nameCues = list("pass pw secret cred key token auth cookie jwt dsn otp cvv cvc mnemonic conn pat pin sig bearer")

var places = []place{
	{cues: list("://"), pattern: compiled(`://[^/@\s:]*:([^\s"']+)@`)},
	{cues: list("://"), pattern: compiled(`https?://([^/@\s:]+)@`)},
	{cues: nameCues, named: NamesOption, pattern: compiled(`[?&;]` + name + `=([^\s&#"';]+)`)},
	// TOKEN=x, --token=x, password = 'x'
	{cues: nameCues, named: Named, pattern: compiled(name + `\\?["'\x60]?\]?(?:: \w+)? ?:?= ?(?:` + quoted + `|([^\s&;"'=][^\s&;"']*))`)},
	// "token": "x", and a header or a line of YAML
	{cues: nameCues, named: Named, pattern: compiled(name + `\\?["']? ?:[ \t]*(?:` + quoted + `|` + scheme + `([^\s"',}/][^\s"']*))`)},
	{cues: list("cookie"), pattern: compiled(`(?i)\bcookie: *([^\r\n"']+)`)},
	// --token x
	{cues: nameCues, named: NamesOption, pattern: compiled(
		`(?:^|\s)--?` + name + `(?:[ =]|\\\r?\n)+(?:` + quoted + `|(-?[^\s"'-][^\s"']+))`)},
	// A line of YAML, and the block that may follow it.
	{cues: nameCues, named: Named, pattern: compiled(`(?m)^[ \t-]*` + name + `:[ \t]+(?:[|>][+-]?\r?\n((?:[ \t]+.*\n?)+)|` +
		scheme + `([^\s"'{\[$][^=\r\n]*?)\r?$)`)},
	// - name: DB_PASSWORD, with its value on the next line
	{cues: nameCues, named: Named, pattern: compiled(`(?:name|key): *["']?` + name + `["']?\s+value: *(?:` + quoted + `|(\S+))`)},
	// <password>x</password>, define('DB_PASSWORD', 'x')
	{cues: nameCues, named: Named, pattern: compiled(`<` + name + `>([^<]+)</`)},
	{cues: nameCues, named: isSetting, pattern: compiled(`\(["']` + name + `["'], *(?:` + quoted + `)`)},
	{cues: list("secret"), pattern: compiled(`\bsecrets?\b[^|;&\n]*? (?:-b|--body|--value)[ =](?:` + quoted + `|([^\s"']+))`)},
	{cues: list("machine"), pattern: compiled(`\blogin\s+\S+\s+password\s+(\S+)`)},
	// redis-cli SET db_password x, git config user.token x
	{cues: nameCues, named: isSetting, pattern: compiled(
		`(?i:\b(?:set|setx|setenv|env|config)) +` + name + ` +(?:` + quoted + `|([^\s"'=]+))`)},
	{cues: list("bearer"), pattern: compiled(`(?i)\bbearer +([\w.~+/=-]{12,})`)},
	{cues: list("curl wget http"), pattern: compiled(`\s(?:-u|--user|--proxy-user)[ =]*["']?[^\s:"']*:([^\s"']+)`)},
	{cues: list("mysql maria"), pattern: compiled(`\b(?:mysql|maria)\w*\b[^|;&\n]*? -p(?:` + quoted + `|([^\s"']+))`)},
	{
		cues:    list("sshpass login mongo redis-cli"),
		pattern: compiled(`(?:\b(?:sshpass|login|mongo\w*)\b[^|;&\n]*? -p|\bredis-cli\b[^|;&\n]*? -a) *(?:` + quoted + `|([^\s"']+))`),
	},
	{cues: list("password identified"), pattern: compiled(`(?i)\b(?:password|identified(?: with \w+)? by) +e?'((?:[^']|'')*)`)},
	{cues: list("-stdin --with-token"), pattern: compiled(
		`\b(?:echo|printf) +(?:-n +)?(?:` + quoted + `|([^\s"']+))["']? *\|[^|;&\n]*(?:-stdin|--with-token)`)},
}

var randomPaths = []place{{cues: list("://"), pattern: compiled(`://\S*?/([A-Za-z0-9_+=-]{24,})`)}}

// issued are the secrets that say what they are.
var issued = []place{
	{cues: []string{"private key"}, pattern: compiled(`(?s)-----BEGIN[ A-Z]*PRIVATE KEY[ A-Z]*-----(.+?)(?:-----END|$)`)},
	{cues: list("private+key+"), pattern: compiled(`PRIVATE\+KEY\+(\S+)`)},
	// Tokens that say who issued them. The rules of shapes.go ask for their exact lengths.
	{cues: list("gh glpat- sk- sk_ rk_ xox shp ntn_ akia aiza eyj"), pattern: compiled(
		`\b((?:gh[pousr]_|github_pat_|glpat-|sk[-_]|rk_|xox[a-z]-|shp[a-z]{2}_|ntn_|AKIA|AIza|eyJ)[\w.=-]{12,})`)},
}

// isSetting is Named for a word of a sentence, where "set password to" gives none away.
func isSetting(name string) bool { return len(words(name)) > 1 && Named(name) }

// isReference holds for a variable, a placeholder or a type, which stands for a secret and is none.
var isReference = compiled(`^(?:\$\{?[A-Za-z_]\w*\}?|\$\{\{.*|\$\(.*|true|false|null|[sS]tr(?:ing)?)$`)

// Find returns the secrets that a text gives away, in order and apart.
func Find(text string) []Span {
	const shortestTelling, longestShapeless = len("pw=x"), 12
	// Most texts are names and ids. A place needs some sign around its secret, so one word can only have a shape.
	isWord := !strings.ContainsFunc(text, isSign)
	if len(text) < shortestTelling || isWord && len(text) <= longestShapeless {
		return nil
	}
	lower := strings.ToLower(text)
	spans := append(findIn(issued, text, lower), findShapes(text, lower)...)
	if !isWord {
		spans = slices.Concat(spans, findIn(places, text, lower), findInserted(text, lower))
	}
	return merged(spans)
}

func isSign(c rune) bool {
	return c != '_' && c != '-' && c != '.' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}

func findIn(places []place, text, lower string) (spans []Span) {
	for _, p := range places {
		if slices.ContainsFunc(p.cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
			spans = append(spans, p.find(text)...)
		}
	}
	return spans
}

func (p place) find(text string) (spans []Span) {
	pattern := p.pattern()
	for from := 0; from < len(text); {
		at := pattern.FindStringSubmatchIndex(text[from:])
		if at == nil {
			break
		}
		rest := text[from:]
		if p.named != nil && !p.named(rest[at[2]:at[3]]) {
			from += at[3] // its value may hold a secret of its own
			continue
		}
		s := lastGroup(at)
		isLiteral := s.From > 0 && rest[s.From-1] == '\'' // a shell expands nothing there
		if s.To > s.From && rest[s.From:s.To] != Mark && (isLiteral || !isReference().MatchString(rest[s.From:s.To])) {
			spans = append(spans, Span{from + s.From, from + s.To})
		}
		from += at[1]
	}
	return spans
}

// lastGroup returns the last group of a match that took part in it, or else the whole match.
func lastGroup(at []int) Span {
	for at[len(at)-1] < 0 {
		at = at[:len(at)-2]
	}
	return Span{at[len(at)-2], at[len(at)-1]}
}

func merged(spans []Span) (apart []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	for _, s := range spans {
		if last := len(apart) - 1; last >= 0 && s.From <= apart[last].To {
			apart[last].To = max(apart[last].To, s.To)
		} else {
			apart = append(apart, s)
		}
	}
	return apart
}

var (
	insertion = compiled(`(?is)\(([^()]+)\)\s*values\s*\(`)
	sqlToken  = compiled(`'(?:[^']|'')*'?|[(),;]`)
)

// findInserted finds the texts that an SQL statement inserts in a column with a secret's name.
func findInserted(text, lower string) (spans []Span) {
	if !strings.Contains(lower, "insert") {
		return nil
	}
	for _, at := range insertion().FindAllStringSubmatchIndex(text, mostKnown) {
		columns := strings.Split(text[at[2]:at[3]], ",")
		if !slices.ContainsFunc(columns, Named) {
			continue
		}
		depth, column := 1, 0
		for _, token := range sqlToken().FindAllStringIndex(text[at[1]:], -1) {
			from, to := at[1]+token[0], at[1]+token[1]
			switch c := text[from]; {
			case c == '(' && depth == 0:
				depth, column = 1, 0
			case c == '(':
				depth++
			case c == ')':
				depth--
			case c == ',' && depth == 1:
				column++
			case c == '\'' && column < len(columns) && Named(columns[column]) && to-from > len("''"):
				spans = append(spans, Span{from + 1, to - 1})
			}
			if text[from] == ';' {
				break
			}
		}
	}
	return spans
}
