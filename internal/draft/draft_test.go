package draft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// define makes definitions of signatures such as `get_issue(project, id, full?)`, or takes one that is JSON.
// An argument may end in [] for a list, in [a b] for a list of objects, or in =a|b for its choices.
func define(signatures ...string) (all []value.Object) {
	for _, signature := range signatures {
		if strings.HasPrefix(signature, "{") {
			all = append(all, value.Members([]byte(signature)))
			continue
		}
		name, rest, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
		all = append(all, value.Object{}.With("name", value.Quote(name)).With("inputSchema", schema(strings.Split(rest, ", "))))
	}
	return all
}

func schema(arguments []string) value.Raw {
	var properties value.Object
	required := []string{}
	for _, text := range slices.DeleteFunc(arguments, func(text string) bool { return text == "" }) {
		own := value.Raw(`{"type":"string"}`)
		text, optional := strings.CutSuffix(text, "?")
		if name, choices, found := strings.Cut(text, "="); found {
			text, own = name, value.Members(own).With("enum", value.Of(strings.Split(choices, "|"))).Raw()
		} else if name, fields, found := strings.Cut(strings.TrimSuffix(text, "]"), "["); found {
			text = name
			if fields != "" {
				own = schema(strings.Fields(fields))
			}
			own = value.Raw(`{"type":"array","items":` + string(own) + `}`)
		}
		properties = properties.With(text, own)
		if !optional {
			required = append(required, text)
		}
	}
	return value.Object{}.With("type", value.Quote("object")).With("properties", properties.Raw()).With("required",
		value.Of(required)).Raw()
}

func describedID(name, description string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"required":["id"],"properties":{"id":{"description":%q}}}}`, name, description)
}

func withParams(name string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"properties":{"params":%s}}}`, name, schema([]string{"bookingUid"}))
}

var someServer = &policy.Server{Name: "server", Command: []string{"node", "a b.js", "123"}}

func drafted(t *testing.T, from draft.Sources) (*policy.Policy, string) {
	t.Helper()
	from.Name = "test"
	if from.Server == nil && from.Runs == nil {
		from.Server = someServer
	}
	text, _ := draft.Policy(from)
	p, err := policy.Parse("draft", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return p, text
}

const (
	read   = "nothing: a read"
	free   = "nothing"
	person = "a person"
)

func on(kind, id string) string { return fmt.Sprintf("evidence for the %s `%s`", kind, id) }

func guarded(t *testing.T, from draft.Sources, want map[string]string) (*policy.Policy, string) {
	t.Helper()
	p, text := drafted(t, from)
	got := map[string]string{}
	for _, row := range draft.Coverage(p, from.Definitions) {
		got[row.Tool] = strings.Split(row.Guard, ", which")[0]
		if row.Warning != "" {
			t.Errorf("the draft's own %s %s", row.Tool, row.Warning)
		}
	}
	for tool, guard := range want {
		if got[tool] != guard {
			t.Errorf("%s is guarded by %q, want %q", tool, got[tool], guard)
		}
	}
	if faults, notes := draft.Compare(p, from.Definitions); from.Definitions != nil && (faults != nil || notes != nil) {
		t.Errorf("the draft does not fit its own server: %q %q", faults, notes)
	}
	if t.Failed() {
		t.Log(text)
	}
	return p, text
}

func TestAWriteNeedsItsOwnRecordOrAPerson(t *testing.T) {
	issue := on("issue", "joinID([args.project_id, args.issue_iid])")
	for name, c := range map[string]struct {
		tools []string
		want  map[string]string
	}{
		"parents": {
			[]string{"get_project(project_id)", "get_issue(project_id, issue_iid)",
				"delete_issue(project_id, issue_iid)", "close_issue(project_id, issue_iid)",
				"update_project(project_id, name?)", "delete_wiki_page(project_id, slug)",
				"delete_issue_note(project_id, issue_iid, note_id)", "create_issue(project_id, title)"},
			map[string]string{"delete_issue": issue, "close_issue": issue, "update_project": on("project", "args.project_id"),
				"delete_wiki_page": person, "delete_issue_note": person, "create_issue": free, "get_issue": read},
		},
		"lists": {
			[]string{
				"getRecord(tableId, recordId)", "deleteRecords(tableId, recordIds[])",
				"updateRecords(tableId, records[id fields])", "get_user(id)", "ban_users(ids[])",
			},
			map[string]string{"deleteRecords": on("record", "args.recordIds.map(x, joinID([args.tableId, x]))"),
				"updateRecords": on("record", "args.records.map(x, joinID([args.tableId, x.id]))"), "ban_users": on("user", "args.ids")},
		},
		"operations": {
			[]string{
				"manage_charge(action=get|list|refund|frobnicate, charge_id?)",
				"update_plan(plan_id, merge_method=merge|ff)", "get_plan(plan_id)",
			},
			map[string]string{"manage_charge.get": read, "manage_charge.list": read, "manage_charge.refund": on("charge", "args.charge_id"),
				"manage_charge.refund_without_id": person, "manage_charge.frobnicate": person, "update_plan": on("plan", "args.plan_id")},
		},
		"the tool's own record in every operation": {
			[]string{
				"get_document(id)", "get_owner(id)",
				"edit_documents(documents[], method=set_owner|delete|rotate, owner?, cover_document_id?)",
			},
			map[string]string{
				"edit_documents.set_owner": on("document", "args.documents"),
				"edit_documents.rotate":    on("document", "args.documents"),
			},
		},
		"no promise": {
			[]string{"find_and_delete(filter)", "query(sql)", "wipe_all()", "get_or_create_user(email)",
				"frobnicate(id)", "return_order(order_id)", "get_order(order_id)",
				"check_in_guest(guest_id)", "select_seat(seat)", "read_messages(room_id)",
				"unread_message(room_id)", "search_users(query)", "list_runs()", "count_rows(table)"},
			map[string]string{"find_and_delete": person, "query": person, "wipe_all": person,
				"frobnicate": person, "return_order": on("order", "args.order_id"),
				"check_in_guest": person, "select_seat": person, "read_messages": person,
				"search_users": read, "list_runs": read, "count_rows": read},
		},
		"parts and namesakes": {
			[]string{"get_order(order_id)", "update_order_address(order_id, address)",
				"add_label_to_order(order_id, label_id)", "get_manual_account(account_id)",
				"update_linked_account(account_id)", "get_order_comments(order_id)", "set_delivery_slot(order_id, delivery_slot)",
				"update_wiki_page(order_id, wiki_page, text)", "create_order_group(ids[])"},
			map[string]string{"update_order_address": on("order", "args.order_id"),
				"add_label_to_order": on("order", "args.order_id"), "update_linked_account": person,
				"set_delivery_slot": on("order", "args.order_id"), "update_wiki_page": person, "create_order_group": person},
		},
		"files": {
			[]string{
				"read_note(path, end_line?)", "get_note_info(path)", "move_note(newPath, oldPath)",
				"write_note(path, content)", "export_notes(output_path)",
			},
			map[string]string{"write_note": on("note", "cleanPath(args.path)"), "export_notes": person,
				"move_note": on("note", "cleanPath(args.oldPath)") + ", and " + on("note", "cleanPath(args.newPath)")},
		},
		"a writing verb anywhere": {
			[]string{"read_file(path)", "search_replace(path, old_text, new_text)", "lookup_update_row(table, id)", "list_updates()",
				"get_commit(sha)", "get_pop()", "update_pop(window)", `{"name":"find_tag","description":"Find photos and tag them."}`,
				`{"name":"search_delete","annotations":{"readOnlyHint":true}}`},
			map[string]string{"search_replace": on("file", "cleanPath(args.path)"), "lookup_update_row": person, "list_updates": read,
				"get_commit": read, "get_pop": read, "find_tag": person, "search_delete": person},
		},
		"other spellings of an id": {
			[]string{"stories-get-by-id(storyPublicId)", "stories-update(storyPublicId, name?)",
				"stories-update-task(storyPublicId, taskPublicId)",
				"get_document(docId)", "delete_document(docId)", "get_user(identifier)",
				"update_user_role(id, role)", "delete_user_note(id)"},
			map[string]string{"stories-update": on("story", "args.storyPublicId"), "stories-update-task": person,
				"delete_document": on("document", "args.docId"), "update_user_role": on("user", "args.id"), "delete_user_note": person},
		},
		"verbs on what exists": {
			[]string{"get_draft(id)", "send_draft(id)", "send_message(to, text)",
				"get_event(event_id)", "respond_to_event(event_id, response)",
				"get_task(task_id)", "get_project(project_id)",
				"add_project_to_task(task_id, project_id)", "add_subtask(parent_id, child_id)",
				"update_task(task_id, command?)"},
			map[string]string{"send_draft": on("draft", "args.id"), "send_message": free, "respond_to_event": on("event", "args.event_id"),
				"add_project_to_task": on("task", "args.task_id"), "add_subtask": person,
				"update_task": on("task", "args.task_id") + ", and a person if `has(args.command)`"},
		},
		"other kinds of read": {
			[]string{"stats(queue)", "pause_queue(queue)", "get_pipeline_run(pipeline_id)",
				"get_pipeline_steps(pipeline_id)", "stop_pipeline(pipeline_id)",
				"delete_pipeline(pipeline_id)", "list_journals(journal_id?)",
				"update_journal(journal_id)", "get_tasks(ids[])", "close_tasks(ids[])"},
			map[string]string{"pause_queue": on("queue", "args.queue"),
				"stop_pipeline": on("pipeline", "args.pipeline_id"), "delete_pipeline": person,
				"update_journal": on("journal", "args.journal_id"), "close_tasks": on("task", "args.ids")},
		},
		"a type that chooses the record": {
			[]string{"get_bill(id)", "delete_entity(entity_type=bill|memo, id)", "service_info(project_id, service_id, environment_id)",
				"service_list(project_id)", "service_delete(project_id, service_id)",
				`{"name":"service_logs","description":"[API] Get logs."}`},
			map[string]string{"delete_entity.bill": on("bill", "args.id"), "delete_entity.memo": person, "service_logs": read,
				"service_delete": person},
		},
		"an id that only its description explains": {
			[]string{"get_time_entry(time_entry_id)", "get_project(id)", "get_pull_request(pull_request_id)",
				describedID("stop_timer", "The ID of the running time entry to stop"), describedID("enable_backups", "Project ID"),
				describedID("update_project_report", "ID of the project report"), describedID("adopt", "ID of the parent project"),
				describedID("approve_access_request", "The request's ID")},
			map[string]string{"stop_timer": on("time_entry", "args.id"), "enable_backups": on("project", "args.id"),
				"update_project_report": person, "adopt": person, "approve_access_request": person},
		},
		"a read of any sort of record": {
			[]string{"get_record(entity=case|run, id)", "update_case(id, title?)", "run_complete(code, id)", "run_delete(id)",
				"update_plan(id)"},
			map[string]string{"update_case": on("record", `joinID(["case", args.id])`), "update_plan": person,
				"run_complete": on("record", `joinID(["run", args.id])`)},
		},
		"an action and a type together": {
			[]string{"get_server(uuid)", "get_database(uuid)", "control(resource=server|database, action=start|stop, uuid)"},
			map[string]string{"control.start_server": on("server", "args.uuid"), "control.stop_database": on("database", "args.uuid")},
		},
		"links and children": {
			[]string{"get_cycle(cycle_id)", "add_cycle_issues(cycle_id, issues[])", "delete_cycle_issue(cycle_id, issue_id)",
				"delete_cycle_note(cycle_id, note_id)", "delete_cycle_member(cycle_id, user_id)", "get_tag(tag_id)",
				"attach_tag(tag_id, cycle_id)", "update_cycle_thread_status(cycle_id, thread_id, status)", "undo(cycle_id, action_id)",
				"publish_cycle_notes(cycle_id, note_ids[])", "list_sub_groups(parent_group_id)", "delete_group(group_id)",
				"get_child_pages(page_id)", "delete_page(page_id)"},
			map[string]string{"add_cycle_issues": on("cycle", "args.cycle_id"), "delete_cycle_issue": on("cycle", "args.cycle_id"),
				"delete_cycle_member": on("cycle", "args.cycle_id"), "attach_tag": on("cycle", "args.cycle_id"),
				"delete_cycle_note": person, "update_cycle_thread_status": person, "undo": person, "publish_cycle_notes": person,
				"delete_group": person, "delete_page": person},
		},
		"a list that can be narrowed to ids": {
			[]string{"get_board(board_id)", "list_board_items(board_id, item_ids[]?)", "change_item_values(board_id, item_id, values)"},
			map[string]string{"change_item_values": on("item_record", "joinID([args.board_id, args.item_id])")},
		},
		"ids inside an object that only holds arguments": {
			[]string{withParams("getBookingV2"), withParams("cancelABookingV2")},
			map[string]string{"cancelABookingV2": on("booking", "args.params.bookingUid")},
		},
		"a list of actions": {
			[]string{`{"name":"styles","inputSchema":{"required":["actions"],"properties":{"actions":{"type":"array","items":` +
				`{"properties":{"get_styles":{"type":"object"},"update_style":{"type":"object"}}}}}}}`},
			map[string]string{"styles.only_reads": read, "styles.other": person},
		},
		"changes that are called something else": {
			[]string{"get_file(path)", "create_commit(message, changes[path? patch?])", "copy_object(source_key, destination_key)",
				"get_domain(id)", `{"name":"verify_domain","description":"Trigger a verification.","inputSchema":` +
					`{"properties":{"id":{"type":"string"}},"required":["id"]}}`,
				`{"name":"create_upload","description":"Import contacts."}`, `{"name":"manage_entry","annotations":{"readOnlyHint":true}}`},
			map[string]string{"create_commit": person, "copy_object": "a person if `has(args.destination_key)`",
				"verify_domain": on("domain", "args.id"), "create_upload": person, "manage_entry": person},
		},
		"reads and creates that change something": {
			[]string{"get(key)", "rename(old_key, new_key)", "get_contact(contact_id)",
				"copy_contact(source_contact_id, target_contact_id)",
				"get_charge(charge_id)", "create_refund(charge_id)", "fetch(url, method?)", "download_file(url, path)",
				`{"name":"user_status","description":"Get or set the status."}`,
				`{"name":"count_stock","description":"Records a new count."}`,
				`{"name":"get_job","description":"Gets the next job and locks it."}`,
				`{"name":"create_end","description":"Cancel a plan."}`},
			map[string]string{"rename": on("record", "args.old_key") + ", and " + on("record", "args.new_key"),
				"copy_contact": on("contact", "args.target_contact_id"), "create_refund": on("charge", "args.charge_id"),
				"fetch": "a person if `args.?method.orValue(\"GET\") != \"GET\"`", "download_file": person, "user_status": person,
				"count_stock": free, "get_job": person, "create_end": person},
		},
		"a name that CEL has": {
			[]string{"get_list(list_id)", "archive_list(list_id)"}, map[string]string{"archive_list": on("list_record", "args.list_id")},
		},
		"annotations and references": {
			[]string{"get_file(path)",
				`{"name":"write_file","inputSchema":{"$ref":"#/$defs/A",` +
					`"$defs":{"A":{"properties":{"path":{"type":"string"}},"required":["path"]}}}}`,
				`{"name":"status_board","annotations":{"readOnlyHint":true}}`, `{"name":"delete_all","annotations":{"readOnlyHint":true}}`,
				`{"name":"get_next","annotations":{"readOnlyHint":false}}`,
				`{"name":"get_job","description":"Get a job and remove it from the queue."}`},
			map[string]string{
				"write_file":   on("file", "cleanPath(args.path)"),
				"status_board": read,
				"delete_all":   person,
				"get_next":     person,
				"get_job":      person,
			},
		},
	} {
		t.Run(name, func(t *testing.T) { guarded(t, draft.Sources{Definitions: define(c.tools...), Pin: true}, c.want) })
	}
}

func TestOnlyTheWholeRecordIsEvidence(t *testing.T) {
	p, text := drafted(t,
		draft.Sources{Definitions: define("get_note_info(path)", "read_note_lines(path, start_line)",
			"read_note(path, endLine?, revision?, plain?, api_key)",
			"edit_note(path, evidence, api_key)")})
	if got := p.Readers("note"); len(got) != 1 || got[0].Name != "read_note" || got[0].Reads[0].When.Source != "!(has(args.revision))" ||
		got[0].Reads[0].Part.When.Source != "cut || has(args.plain)" ||
		p.EvidenceArg == "evidence" ||
		len(p.Tools["edit_note"].Needs[0].Recheck.Args) != 2 {
		t.Error(text)
	}
}

func TestOnlyAWriteThatStoresAWholeRecordMayCreateIt(t *testing.T) {
	p, text := drafted(t, draft.Sources{Definitions: define("get(key)", "set(key, value)", "delete(key)", "get_ticket(ticket_id)",
		"set_ticket_status(ticket_id, status)", "put_ticket(ticket_id, body)", "save_ticket_priority(ticket_id, priority)")})
	for tool, want := range map[core.ToolID]bool{
		"set":                  true,
		"put_ticket":           true,
		"delete":               false,
		"set_ticket_status":    false,
		"save_ticket_priority": false,
	} {
		if needs := p.Tools[tool].Needs; len(needs) != 1 || needs[0].MayCreate != want {
			t.Errorf("%s may create: want %t\n%s", tool, want, text)
		}
	}
}

func TestAChangedServerIsReported(t *testing.T) {
	p, _ := drafted(t, draft.Sources{Definitions: define("get_issue(issue_id)", "close_issue(issue_id)", "purge()"), Pin: true})
	faults, notes := draft.Compare(p, define("get_issue(issue_id)", "close_issue(number)", "wipe()"))
	got := strings.Join(append(faults, notes...), "\n")
	if len(faults) != 3 || !strings.Contains(got, "close_issue has no argument issue_id") ||
		!strings.Contains(got, "close_issue is not the pinned one") || !strings.Contains(got, "has no tool purge") ||
		!strings.Contains(got, "wipe is not in the policy") {
		t.Error(got)
	}
}

func TestAProbeCallsOnlyReadsAndChangesNoRule(t *testing.T) {
	for answer, want := range map[string]string{
		"Kein Ticket %s (Anfrage 12).": "which shows that there is none",
		"!Ticket %s not found":         "which shows that there is none",
		`{"id":"%s","found":false}`:    "which shows that there is none",
		"Nichts.%.0s":                  "could also be a record's content",
		"!Unauthorized%.0s":            `give the read an "empty_if"`,
	} {
		from := draft.Sources{
			Name:        "test",
			Server:      someServer,
			Definitions: define("get_ticket(id)", "close_ticket(id)", "get_and_lock(id)"),
		}
		plain, _ := draft.Policy(from)
		from.Probe = func(tool string, args value.Raw) facts.Answer {
			if tool != "get_ticket" {
				t.Errorf("%s was called", tool)
			}
			text, failed := strings.CutPrefix(answer, "!")
			return facts.Answer{Failed: failed, Text: fmt.Sprintf(text, value.Members(args).String("id"))}
		}
		if text, notes := draft.Policy(from); text != plain || len(notes) != 1 || !strings.HasSuffix(notes[0], want) {
			t.Errorf("%s: got the notes %q, want %q\n%s", answer, notes, want, text)
		}
	}
}

func TestNoSecretIsWritten(t *testing.T) {
	const secret = "s3cr3t-v4lue"
	environment := map[string]string{"MY_API_TOKEN": "from-the-shell", "HOME": "/home/somebody"}
	for given, want := range map[string]string{
		"srv --api-key " + secret + " --port 80":        "srv --api-key ${API_KEY} --port 80",
		"srv --token=" + secret:                         "srv --token=${TOKEN}",
		"docker run -e DB_PASSWORD=" + secret + " img":  "docker run -e DB_PASSWORD=${DB_PASSWORD} img",
		"srv postgres://me:" + secret + "@db/x":         "srv postgres://me:${SERVER_PASSWORD}@db/x",
		"srv --header Authorization:Bearer_" + secret:   "srv --header Authorization:${AUTHORIZATION}",
		"srv https://h/mcp?a=1&apiKey=" + secret:        "srv https://h/mcp?a=1&apiKey=${API_KEY}",
		"srv https://h/s/Zm9vYmFyYmF6cXV4MTIzNDU2Nzg/x": "srv https://h/s/${SERVER_SECRET}/x",
		"srv ghp_0123456789abcdef":                      "srv ${SERVER_SECRET}",
		"srv x-from-the-shell":                          "srv x-${MY_API_TOKEN}",
		`srv {"password":"` + secret + `"}`:             `srv {"password":"${PASSWORD}"}`,
		"srv --token ${MINE} /home/somebody/notes":      "srv --token ${MINE} /home/somebody/notes",
		"npx -y @scope/server-filesystem@2026.8.31 .":   "npx -y @scope/server-filesystem@2026.8.31 .",
	} {
		p, text := drafted(t, draft.Sources{
			Server: &policy.Server{Name: "server", Command: strings.Fields(given)}, Environment: environment,
		})
		if got := strings.Join(p.Servers[0].Command, " "); got != want || strings.Contains(text, secret) {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
	server := &policy.Server{
		Name:    "server",
		URL:     "https://h/mcp",
		Headers: map[string]string{"Authorization": "Bearer " + secret, "X-Team": "blue-team", "Accept": "*/*"},
	}
	text, notes := draft.Policy(draft.Sources{
		Name: "test", Server: server, Definitions: define(`{"name":"get_x","description":"Uses ` + secret + `"}`),
	})
	if !strings.Contains(text, "headers: {Accept: '*/*', Authorization: 'Bearer ${SERVER_TOKEN}', X-Team: '${X_TEAM}'}") ||
		strings.Contains(text, secret) ||
		!strings.HasSuffix(notes[0], "set SERVER_TOKEN, X_TEAM") {
		t.Error(text, notes)
	}
}

func TestAPresetIsUsedWhereItFits(t *testing.T) {
	tools := []string{"git_status(repo_path)", "git_add(repo_path, files[])", "get_status(id)", "delete_status(id)"}
	p, text := guarded(t, draft.Sources{Definitions: define(tools...), Preset: "git", Pin: true},
		map[string]string{"git_add": on("status", "cleanPath(args.repo_path)"), "delete_status": on("status_record", "args.id")})
	if p.Tools["git_add"].Pin == "" || !p.Tools["git_add"].Needs[0].Renew {
		t.Error(text)
	}
	for _, other := range [][]string{{"git_status(path)", "git_add(path)"}, {"git_add(repo_path)"}, {"get_status(id)"}} {
		text, notes := draft.Policy(draft.Sources{Name: "test", Server: someServer, Definitions: define(other...), Preset: "git"})
		if strings.Contains(text, "preset:") || len(notes) != 1 {
			t.Error(text, notes)
		}
	}
}

func TestAnUnguardedWriteIsAWarning(t *testing.T) {
	p, err := policy.Parse("p", []byte(`version: 1
unlisted: pass
tools:
  delete_user: {writes: []}
  send_mail: {}
  purge_cache: {writes: [], confirm: false}
  create_user:
    # GUESS: it is harmless.
    writes: []
  users: {cases: [{name: list, when: true}, {name: drop, when: true, writes: []}]}
  query: {}
`))
	if err != nil {
		t.Fatal(err)
	}
	for want, definitions := range map[string][]value.Object{
		"delete_user send_mail users.drop": nil,
		"delete_user query wipe":           define("delete_user(id)", "query(sql)", "wipe()", "list_users()"),
	} {
		var warned []string
		for _, row := range draft.Coverage(p, definitions) {
			if row.Warning != "" {
				warned = append(warned, row.Tool)
			}
			if (row.Tool == "create_user") != slices.Equal(row.Guesses, []string{"it is harmless"}) {
				t.Errorf("%s has the guesses %q", row.Tool, row.Guesses)
			}
		}
		if got := strings.Join(warned, " "); got != want {
			t.Errorf("warned of %s, want %s", got, want)
		}
	}
}

// A server's text stays text: the draft loads, with these tools and no other rule.
func FuzzDraft(f *testing.F) {
	f.Add("a: b\n#", "x-y id", "line\nunlisted: pass\u2028enforce: false\u0085")
	f.Add("null", "in", "\x1b[2J\"")
	f.Add("<<", "2id", "")
	f.Add("type", "'id", "\t")
	f.Add("if", "// id", "")
	f.Fuzz(func(t *testing.T, name, argument, description string) {
		if !utf8.ValidString(argument) || !utf8.ValidString(name) || !utf8.ValidString(description) ||
			strings.TrimSpace(name) == "" || len(name)+len(argument) > 100 {
			t.Skip()
		}
		tool := func(name string) string {
			return fmt.Sprintf(`{"name":%s,"description":%s,"inputSchema":{"properties":{%s:{},`+
				`"mode":{"enum":["get","delete",%[1]s]}},"required":[%[3]s]}}`,
				value.Quote(name), value.Quote(description), value.Quote(argument))
		}
		p, text := drafted(t, draft.Sources{Definitions: define(tool("get_"+name), tool("delete_"+name), tool(name))})
		if len(p.Tools) != 3 || p.Tools[core.ToolID(name)] == nil || p.Shadow || p.PassUnlisted || value.Visible(text) != text {
			t.Error(text)
		}
	})
}

func TestEveryRecordThatAWriteChangesIsGuarded(t *testing.T) {
	p, text := drafted(t, draft.Sources{Definitions: define(
		"get_contact(contact_id)", "merge_contacts(source_contact_id, target_contact_id)", "merge_contact(contact_id, duplicate_id)",
		"read_note(path)", "copy_note(source, destination)", "contact_tool(action=read|archive, contact_id)",
	)})
	for tool, want := range map[core.ToolID][]string{
		"merge_contacts": {"args.source_contact_id", "args.target_contact_id"},
		"merge_contact":  {"args.contact_id", "args.duplicate_id"},
		"copy_note":      {"cleanPath(args.destination)"},
	} {
		var got []string
		for _, n := range p.Tools[tool].Needs {
			got = append(got, n.ID.Source)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s writes %q, want %q in\n%s", tool, got, want, text)
		}
	}
	if cases := p.Tools["contact_tool"].Cases; len(cases) != 2 || cases[0].Effect || !cases[1].Effect {
		t.Errorf("contact_tool is not a read and a write in\n%s", text)
	}
}

func TestADraftKnowsAReadsDefaultLimit(t *testing.T) {
	for _, limit := range []string{`{"type":"integer","default":100}`, `{"type":"integer","description":"Lines to read (default 100)"}`} {
		reader := `{"name":"read_note","inputSchema":{"properties":{"path":{"type":"string"},"limit":` + limit + `},"required":["path"]}}`
		_, text := drafted(t, draft.Sources{Definitions: define(reader, "write_note(path, content)")})
		if !strings.Contains(text, "defaults: {limit: 100}") {
			t.Errorf("no default limit in\n%s", text)
		}
	}
}
