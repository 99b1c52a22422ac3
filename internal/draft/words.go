package draft

import (
	"regexp"
	"slices"
	"strings"
)

// vocabulary is a set of words in the singular.
type vocabulary []string

func list(text string) vocabulary { return strings.Fields(text) }

func (v vocabulary) has(word string) bool { return slices.Contains(v, word) }

func (v vocabulary) inAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

func (v vocabulary) inAll(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !v.has(word) })
}

// effect is what an operation is taken to do, from the least harm to the most.
type effect int

const (
	fetches effect = iota + 1 // reads one record
	browses                   // reads, but lists or computes
	creates                   // makes something new
	adds                      // makes something new in an existing record
	changes
	upserts // changes a record, or makes it if there is none
	destroys
	unclear
)

func (e effect) onlyReads() bool { return e == fetches || e == browses }

var verbs = map[effect]vocabulary{
	fetches: list("get read fetch show describe view lookup retrieve inspect cat"),
	browses: list(`
		list search find query count check browse validate verify explain analyze analyse compare diff calculate compute estimate
		preview download export select grep suggest summarize monitor debug ping whoami think look display discover
		learn`),
	creates: list("create new send post fork clone duplicate copy invite generate init register book schedule submit notify reply"),
	adds:    list("add append prepend insert attach comment log record"),
	changes: list(`
		update edit modify change set patch replace rename move alter merge swap combine close reopen cancel approve unapprove
		reject accept decline resolve unresolve assign unassign archive unarchive restore enable disable activate deactivate lock
		unlock publish unpublish mark toggle refund capture void pay charge transfer exchange complete finish start stop pause
		resume restart retry rerun scale upgrade push commit rebase revert rollback link unlink tag untag label pin unpin star
		unstar watch unwatch follow unfollow subscribe unsubscribe grant suspend ban block unblock reorder sort split convert
		transition adjust increment decrement extend renew confirm fulfill ship dismiss snooze mute unmute share unshare checkout
		detach reindex sync promote leave join return protect unprotect freeze unfreeze amend rebook reschedule reassign escalate
		connect disconnect process refresh undo rotate resize reboot shutdown rebuild regenerate deploy redeploy install reinstall
		repair skip switch resend deny abort logout claim`),
	upserts: list("write save put upsert store upload overwrite apply"),
	destroys: list("delete del remove rm drop destroy purge wipe erase truncate clear clean cleanup prune reset flush kill " +
		"terminate revoke discard trash uninstall evict pop"),
	unclear: list("execute exec run eval invoke call trigger perform manage import login"),
}

var (
	// alsoNouns are the verbs that often name a thing, so that their place in a name decides.
	alsoNouns = list(`
		list view search query count check read diff preview export download debug return look display monitor post fork copy
		process book schedule reply invite comment log record change set patch merge mark refund capture charge transfer exchange
		push commit link tag label pin star watch grant block lock split transition share checkout sync store upload archive trash
		run call trigger import new estimate ship leave claim deploy install switch repair`)
	// viewNouns end the name of a read that has no verb.
	viewNouns = list("detail info information status summary history stat statistic overview health version usage balance guide")
	// fillers say nothing of which record is meant.
	fillers = list("a an the single specific one bulk batch multiple many existing tool api mcp detail content data by")
	// aspects end the name of a read that may leave out a record's content.
	aspects = list("info information metadata summary overview schema definition")
	// ownFields end the name of a read that gives a record's own fields, though it is in the plural.
	ownFields = list("setting attribute property")
	// attributes end the name of a write that changes a part of its record.
	attributes = list(`
		state status title name description body text priority done read unread complete completed date due color position amount
		price quantity email address password visibility owner value field property setting flag archived as patch
		credential secret option`)
	// associations are joined to a record, and outlive that. Some are people, whom no "delete" removes but from the record.
	people       = list("member assignee reviewer watcher follower participant collaborator")
	links        = list("link relation relationship dependency association")
	associations = slices.Concat(people, links, list("label tag user role group category"))
	// undoings are made by a "create", and change the record that they are for.
	undoings = list("refund capture cancellation reversal")
	// relatives make a thing another one of its kind.
	relatives = list("parent child other related")
	// setVerbs may take an id as the new value, as in "change_kernel(droplet_id, kernel_id)".
	setVerbs = list("set change switch apply")
	// joinVerbs tie two records that both go on existing.
	joinVerbs = list("assign unassign attach detach link unlink connect disconnect")
	// mergeVerbs change every record that they name, and copyVerbs may overwrite their destination.
	mergeVerbs  = list("merge swap combine")
	copyVerbs   = list("copy clone duplicate")
	lookUpVerbs = list("find list search query")
	addingWords = list("include with expand full verbose show")
	// sendVerbs make something new, unless they are given the id of something that exists.
	sendVerbs = list("send post submit schedule")
	// qualifiers may stand before a thing's name without making it another thing.
	qualifiers   = list("default current active primary full")
	folders      = list("directory folder dir")
	idAdjectives = list("public unique global")
	// texts are things whose bare name, as an argument, is their content.
	texts        = list("comment note message")
	conjunctions = list("and or then")
	prepositions = list("to from in on of for into with")

	// idWords end the name of an argument that can only be an id, and nameWords of one that may be.
	idWords   = list("id iid uuid guid gid uid sid pk key number num no identifier sha arn slug sku isbn")
	nameWords = list("name path filename filepath username ref uri url email handle code index hash token alias")
	pathWords = list("path filename filepath")
	// plainIDs are spellings of "id", where "iid", "key" and "number" may be a second id of the same record.
	plainIDs = list("id gid identifier")
	// wholeFormats are forms in which a read gives all of its record.
	wholeFormats = list("full content raw json complete")
	// scopes say within what a name is unique.
	scopes = list("namespace schema database db branch ref context cluster project workspace owner repo repository org " +
		"organization region bucket account tenant environment")
	// sorts name the argument that says what sort of record is meant.
	sorts = list("type kind entity resource")
	// anyThing are the names of a record of any sort.
	anyThing = list("record entity object resource item")
	// origins and targets tell the two ends of a move apart.
	origins = list("old source src from current original")
	targets = list("new destination dest dst target to output out local")

	// These are whole names of arguments, with their words joined by "_".
	operationArguments = list("operation op action mode method command subcommand sub_command verb")
	holderArguments    = list("param parameter input request argument arg path path_param")
	statementArguments = list("sql statement command cmd script code graphql cypher expression pipeline sql_query")
	commandArguments   = list("sql statement command cmd script graphql cypher sql_query")
	selectorArguments  = list("where filter query selector label_selector field_selector pattern glob all all_namespace match manifest")
	overwriteArguments = list("force overwrite replace or_replace upsert truncate truncate_first truncate_target amend")
	historyArguments   = list("version revision rev sha commit at as_of snapshot version_id revision_id commit_id")

	wordPattern = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z][a-z0-9]*`)
	acronymEnd  = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`)
	apiVersion  = regexp.MustCompile(`([a-zA-Z]V|[_.-][vV])[0-9]$`)
	plural      = regexp.MustCompile(`(ch|sh|ss|x|tus|ias)es$`)
)

// spelled splits a name in any style into its words, in lower case. It leaves out a version at the end, as in "getUserV2".
func spelled(name string) []string {
	if apiVersion.MatchString(name) {
		name = name[:len(name)-len("v2")]
	}
	all := wordPattern.FindAllString(acronymEnd.ReplaceAllString(name, "$1 $2"), -1)
	for i, word := range all {
		all[i] = strings.ToLower(word)
	}
	return all
}

// words returns a name's words in the singular.
func words(name string) (all []string) {
	for _, word := range spelled(name) {
		switch stem, ies := strings.CutSuffix(word, "ies"); {
		case ies:
			word = stem + "y"
		case plural.MatchString(word) && word != "caches":
			word = strings.TrimSuffix(word, "es")
		case len(word) > 2 && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") && word != "alias":
			word = strings.TrimSuffix(word, "s")
		}
		all = append(all, word)
	}
	return all
}

// effectOf returns what a verb says, or 0 for another word.
func effectOf(word string) effect {
	for e, known := range verbs {
		if known.has(word) {
			return e
		}
	}
	if undone, found := strings.CutPrefix(word, "un"); found && (effectOf(undone) != 0 || associations.has(undone)) { // "unread", "ungroup"
		return changes
	}
	return 0
}

func isPlainVerb(word string) bool { return effectOf(word) != 0 && !alsoNouns.has(word) }

// alike holds for a word and its abbreviation, as "doc" is of "document".
func alike(a, b string) bool {
	return a == b || a != "" && b != "" && (abbreviations[a] == b || abbreviations[b] == a)
}

var abbreviations = map[string]string{
	"doc": "document", "repo": "repository", "org": "organization", "msg": "message", "app": "application", "env": "environment",
	"config": "configuration", "dir": "directory", "sub": "subscription", "txn": "transaction", "var": "variable",
}

func endsWith(all, tail []string) bool {
	return len(tail) <= len(all) && slices.Equal(all[len(all)-len(tail):], tail)
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
