package facts

import (
	"regexp"
	"strings"
	"sync"
)

// No read can show that a write which is still on its way will not land, so here the gate has only the error's words
// to go by. They only ever add a doubt. A policy's "in_doubt_if" takes their place.
var unfinished = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		// Time ran out.
		`time[ds]?[ _-]?out`, `deadline[ _]?(exceeded|expired|passed)`, `(time|deadline) (limit )?(was |has )?(exceeded|ran out|run out)`,
		`exceeded (the |its )?(time limit|deadline)`, `(took|taking) too long`, `(did not|didn't|failed to) (respond|answer|reply)`,
		`no (response|reply|answer) (from|within|after|received)`, `(operation|request) (was )?aborted`, `context cancell?ed`,
		`execution expired`, `task was cancell?ed`,
		// A connection broke.
		`(connection|socket|stream|pipe|channel|transport)[ _]?(was |is |has been |unexpectedly |prematurely |forcibly )*` +
			`(reset|closed|closing|lost|broken|broke|aborted|dropped|interrupted|terminated|ended|hang ?up|error)`,
		`(lost|broken|closed|reset|dropped) (the )?(connection|pipe)`, `(server|remote|peer|upstream)[ _]?disconnect`, `reset by peer`,
		`\bE(CONNRESET|CONNABORTED|PIPE)\b`, `unexpected EOF|(^|: )EOF\b`, `premature close`, `other side closed`,
		`empty reply from server`,
		`incomplete ?read`, `fetch failed`, `failed to fetch$`, `network[ _]?error`, `server has gone away`,
		`communications link failure`, `\bhttp(x|core)\.(Read|Write|RemoteProtocol)Error`,
		// A gateway failed.
		`bad[ _]?gateway`, `gateway[ _]?(error|fail)`, `service[ _]?unavailable`, `upstream (connect|request|server)? ?(error|fail)`,
		`(status|code|http|error)\W{0,4}(code\W{1,3})?(408|50[234]|52[024])\b`, `^\W*(408|50[234]|52[024])\b`,
		`(said|returned|responded|answered|replied|failed|got|received)( with)?( an?)?\W{1,3}(408|50[234]|52[024])\b`,
		// The same in some other languages.
		`zeitüberschreitung|zeitlimit|verbindung (wurde )?(abgebrochen|unterbrochen|zurückgesetzt|getrennt)`,
		`délai .{0,20}(dépassé|expiré)|connexion (a été )?(interrompue|perdue|réinitialisée)`,
		`tiempo de espera|conexión (se )?(perdida|interrumpida|cerrada|restablecida)|tempo (limite|esgotado|scaduto)|conexão perdida`,
		`тайм-?аут|время ожидания|соединение (разорвано|сброшено)|超时|超時|逾時|连接(被)?(中断|重置|断开)|タイムアウト|接続が(切断|リセット)|시간 초과`,
	}, "|"))
})

// harmless matches those words where they report no such thing: in a field of JSON that is not true, an argument that the
// error objects to, the name of a function or a file, a login that has lapsed, or a parser's complaint about its input.
var harmless = sync.OnceValue(func() *regexp.Regexp {
	const name = `["'` + "`" + `]?\w*time_?d?_?out\w*["'` + "`" + `]?`
	return regexp.MustCompile(`(?i)"\w*time_?d?_?out\w*"\s*:\s*(false|null|\d+)|` +
		`(invalid|unknown|missing|unexpected) ((value for|argument|parameter|field|key):? )?` + name + `|` +
		name + ` (must|should|is required|is invalid|cannot be)|` +
		`\b(set|clear|on|listOn)timeout|[\w-]*timeout[\w-]*\.[a-z]{1,4}\b|` +
		`(session|login|token) (has )?timed? ?out|EOF while (parsing|scanning)`)
})

// gaveUp reports whether an error says that time ran out, a connection broke or a gateway failed. Whatever is behind
// the server may then still act. What the error only quotes of the call's arguments does not count.
func gaveUp(a Answer, args map[string]any) bool {
	const most = 16 << 10
	for _, text := range []string{a.Text, string(a.Structured), string(a.Detail)} {
		if len(text) > 2*most { // an error states its cause at its start or at its end
			text = text[:most] + "\n" + text[len(text)-most:]
		}
		if unfinished().MatchString(text) && unfinished().MatchString(harmless().ReplaceAllString(unquote(text, args), "")) {
			return true
		}
	}
	return false
}

// unquote takes out of a text what it quotes of a value.
func unquote(text string, v any) string {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			text = unquote(text, item)
		}
	case map[string]any:
		for _, item := range v {
			text = unquote(text, item)
		}
	case string:
		if strings.Contains(text, v) && unfinished().MatchString(v) {
			return withoutQuote(text, v)
		}
	}
	return text
}

// withoutQuote takes a value out of an error that has a sentence of its own around it. In any other, the value may be
// the error itself.
func withoutQuote(text, quoted string) string {
	rest := strings.NewReplacer(`"`+quoted+`"`, "", "'"+quoted+"'", "").Replace(text)
	if unfinished().FindString(quoted) != quoted { // it has other words too, so it is no coincidence
		rest = strings.ReplaceAll(text, quoted, "")
	}
	const shortestSentence = 3 // words
	if len(strings.Fields(rest)) < shortestSentence {
		return text
	}
	return rest
}
