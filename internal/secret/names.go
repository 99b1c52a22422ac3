package secret

import (
	"slices"
	"strings"
	"unicode"
)

func list(text string) []string { return strings.Fields(text) }

var (
	// alone are the words that end a secret's name, whatever comes before them.
	alone = list(`
		password passwd pwd passphrase passcode secret credential creds apikey apitoken accesstoken authtoken privatekey secretkey
		bearer authorization cookie jwt dsn otp totp cvv cvc mnemonic`)
	// last are such words too, but only if they are the whole name or follow one of the qualifiers.
	last       = list("pass pw pat auth pin")
	qualifiers = list("db smtp mail ftp ssh user admin root proxy basic redis mysql github gitlab new old card http")
	// keyKinds make a key a secret, where "issue_key" is an id.
	keyKinds = list("api access secret private license app service auth encryption signing master session admin client account " +
		"subscription shared deploy ssh write ingest routing")
	// publicTokens only mark a place in a list, or a request.
	publicTokens = list("page next prev previous continuation cursor sync pagination paging idempotency max min " +
		"input output total num")
	// forms may follow a secret's name, and it is still the secret.
	forms = list("value string text hash confirm confirmation again base64 b64 pem json data plain header")

	// labels name the member that says what an object's value is, and payloads the value.
	labels = list("key name id field variable var header path parameter param setting property")
	// locators name the member that says where on a page a text is typed.
	locators = list("selector element locator label placeholder")
	payloads = list("value val content data text body payload")
)

// longestName spares the work on a text that is no name.
const longestName = 128

// words splits a name in any style into words, in lower case and without a plural's "s" or a trailing number.
func words(name string) (all []string) {
	if len(name) > longestName {
		return nil
	}
	for word := range strings.FieldsFuncSeq(spaced(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		if slices.Contains(forms, word) {
			all = append(all, word)
			continue
		}
		word = strings.TrimRight(word, "0123456789")
		if !strings.HasSuffix(word, "ss") && word != "creds" {
			word = strings.TrimSuffix(word, "s")
		}
		if word != "" {
			all = append(all, word)
		}
	}
	return all
}

// spaced returns a name in lower case, with a space wherever a capital began a word.
func spaced(name string) string {
	if strings.ToLower(name) == name {
		return name
	}
	var out strings.Builder
	runes := []rune(name)
	for i, c := range runes {
		afterLower := i > 0 && unicode.IsLower(runes[i-1])
		endsAcronym := i > 0 && i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
		if unicode.IsUpper(c) && (afterLower || endsAcronym) {
			out.WriteByte(' ')
		}
		out.WriteRune(unicode.ToLower(c))
	}
	return out.String()
}

// ending returns a name's last word that is no form, and the word before that.
func ending(name string) (before, word string) {
	all := words(name)
	for len(all) > 1 && slices.Contains(forms, all[len(all)-1]) {
		if all[len(all)-2] == "connection" || all[len(all)-2] == "conn" {
			return "", "dsn"
		}
		all = all[:len(all)-1]
	}
	all = append([]string{"", ""}, all...)
	return all[len(all)-2], all[len(all)-1]
}

// Named reports whether a name is a secret's, as "db_password", "slackToken" and "API_KEY" are.
func Named(name string) bool {
	switch before, word := ending(name); {
	case word == "key":
		isVariable := before != "" && name == strings.ToUpper(name)
		return isVariable || slices.Contains(keyKinds, before)
	case word == "token":
		return !slices.Contains(publicTokens, before)
	case slices.Contains(last, word):
		isVariable := before != "" && name == strings.ToUpper(name)
		return before == "" && word != "pin" || isVariable || slices.Contains(qualifiers, before)
	default: // PGPASSWORD is one word
		return slices.Contains(alone, word) || strings.HasSuffix(word, "password") || strings.HasSuffix(word, "secret")
	}
}

// NamesOption is Named for a flag, a variable or a URL's parameter. There a plain "key" or "sig" is a secret too.
func NamesOption(name string) bool {
	before, word := ending(name)
	return Named(name) || word == "key" && before == "" || word == "sig" || word == "signature"
}

// Stores reports whether a name has a word for a secret anywhere, as "set_secret" and "Password field" do.
func Stores(tool string) bool {
	return slices.ContainsFunc(words(tool), func(word string) bool { return slices.Contains(alone, word) })
}

func isLabel(key string) bool {
	_, word := ending(key)
	return slices.Contains(labels, word) || slices.Contains(labels, strings.ToLower(key))
}

func isLocator(key string) bool {
	_, word := ending(key)
	return slices.Contains(locators, word)
}

func isPayload(key string) bool {
	all := words(key)
	return len(all) > 0 && slices.Contains(payloads, all[len(all)-1])
}
