package facts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

const shop = `
database: {dialect: sqlite, read_with: q, tables: {t: {columns: [id, a, b], key: [id]}}}`

func statement(text string) string { return `{"sql":` + string(value.Quote(text)) + `}` }

// holding has the target show, of one row, the columns that a recheck asks for. It returns those rechecks.
func (w *world) holding(row map[string]any) *[]string {
	var asked []string
	w.target = func(read *facts.Call) facts.Answer {
		args, _ := value.Parse(read.Request.Args)
		text := args.(map[string]any)["sql"].(string)
		asked = append(asked, text)
		if row == nil {
			return facts.Answer{Text: "[]"}
		}
		shown := map[string]any{}
		for column, v := range row {
			if strings.Contains(text, `"`+column+`"`) {
				shown[column] = v
			}
		}
		return facts.Answer{Text: "[" + string(value.Of(shown)) + "]"}
	}
	return &asked
}

func TestAChangeNeedsTheColumnsThatItDestroys(t *testing.T) {
	w := newWorld(t, "q: {sql: sql}"+shop)
	row := map[string]any{"id": 1, "a": "x", "b": "y"}
	asked := w.holding(row)
	setA, remove := statement("UPDATE t SET a = 1 WHERE id = 1"), statement("DELETE FROM t WHERE id = 1")
	w.verdict("q", setA, "missing_evidence t/1")

	w.call("q", statement("SELECT id, a FROM t"), `[{"id":1,"a":"x"}]`)
	w.verdict("q", setA, "admitted")
	equal(t, len(*asked), 1)
	equal(t, strings.Contains((*asked)[0], "pragma_table_xinfo"), false)
	equal(t, said(w.verdict("q", remove, "missing_evidence")), "missing_evidence||The statement would destroy columns of row t/1 "+
		"that you were not shown: b. Read them with its key, as by `SELECT * FROM \"t\" WHERE \"id\" = '1'`, then try again.|")

	w.call("q", statement("SELECT id FROM t"), `[{"id":1}]`)
	w.call("q", statement("SELECT id, b FROM t"), `[{"id":1,"b":"y"}]`)
	*asked = nil
	pages := w.verdict("q", remove, "admitted").Rechecks[0].Pages
	equal(t, len(pages), 1) // the read that adds no column is not repeated
	equal(t, strings.Contains(string(pages[0].Read.Request.Args), `SELECT \"a\", \"id\",`), true)
	equal(t, strings.Contains((*asked)[0], ") > 3 THEN"), true)
	row["b"] = "changed"
	w.verdict("q", remove, "stale t/1")
}

func TestADeleteAllowsForAsManyColumnsAsWereShown(t *testing.T) {
	for result, width := range map[string]int{`{"id":1}`: 3, `{"id":1,"a":1,"b":1,"c":1}`: 4} {
		w := newWorld(t, "q: {sql: sql}"+shop)
		row, _ := value.Parse([]byte(result))
		asked := w.holding(row.(map[string]any))
		w.call("q", statement("SELECT * FROM t"), "["+result+"]")
		w.verdict("q", statement("DELETE FROM t WHERE id = 1"), "admitted")
		equal(t, strings.Contains((*asked)[0], fmt.Sprintf(") > %d THEN", width)), true)
	}
}

func TestADeleteCountsTheColumnsOfAllItsReads(t *testing.T) {
	w := newWorld(t, "q: {sql: sql}"+shop)
	asked := w.holding(map[string]any{"id": 1})
	w.call("q", statement("SELECT * FROM t"), `[{"id":1,"a":1,"b":1,"c":1}]`)
	w.call("q", statement("SELECT id FROM t"), `[{"id":1}]`)
	w.verdict("q", statement("DELETE FROM t WHERE id = 1"), "admitted")
	equal(t, strings.Contains((*asked)[0], ") > 4 THEN"), true)
}

func TestAnUpsertNeedsNoReadOnlyOfARowThatIsAbsent(t *testing.T) {
	w := newWorld(t, "q: {sql: sql}"+shop)
	upsert := statement("INSERT INTO t (id, a) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET a = 1")
	w.holding(nil)
	w.verdict("q", upsert, "admitted")
	w.holding(map[string]any{"id": 1})
	w.verdict("q", upsert, "missing_evidence t/1")
	for _, unclear := range []string{"Error: locked", `[{"id":"01"}]`, `[{"id":1,"interlock_effects":"trigger"}]`} {
		w.answers(unclear)
		w.verdict("q", upsert, "recheck_failed t/1")
	}
}

func TestWhichRowsAnAnswerShows(t *testing.T) {
	w := newWorld(t, "q: {sql: sql}"+shop)
	observe := func(text string, a facts.Answer) facts.Reading { return w.derive("q", statement(text)).Observe(a) }
	rows := facts.Answer{Text: `[{"id":"\ufffd"},{"id":2}]`}
	equal(t, summary(observe("SELECT id FROM t", rows)), "executed t/2")
	equal(t, summary(observe("INSERT INTO t VALUES (2, 1, 1) RETURNING id", rows)), "executed t/2")
	equal(t, len(observe("SELECT t.id FROM t, t u", rows).Found), 0)
	equal(t, len(observe("SELECT id FROM t", facts.Answer{Text: rows.Text, Failed: true}).Found), 0)
	equal(t, summary(observe("SELECT id FROM t", facts.Answer{Text: "[]"})), "executed empty")
	for n, trouble := range map[int]string{1000: "", 1001: "only the first 1000 rows are evidence"} {
		many := observe("SELECT id FROM t", facts.Answer{Text: "[" + strings.Repeat(`{"id":1},`, n-1) + `{"id":1}]`})
		equal(t, fmt.Sprint(len(many.Found), many.Trouble), fmt.Sprint(1000, trouble))
	}
}

func TestWhatRulesAndPeopleLearnOfAStatement(t *testing.T) {
	const rule = `[sql.kind, sql.tables, sql.columns, sql.rows, sql.sets] == ["keyed", ["t"], ["t.id", "t.a"], ["t/1"], ["a"]]`
	w := newWorld(t, "q: {sql: sql, require: ['sql.kind == \"read\" || "+rule+"']}"+shop)
	w.holding(map[string]any{"id": 1})
	w.call("q", statement("SELECT * FROM t"), `[{"id":1}]`)
	w.verdict("q", statement("UPDATE t SET b = 1 WHERE id = 1"), "requirement_failed")
	w.verdict("q", statement("UPDATE t SET a = 1 WHERE id = 1"), "admitted")

	w = newWorld(t, "q: {sql: sql}"+shop)
	elsewhere := w.parse("q", `{"sql":"SELECT a FROM t","database":"other"}`).Statement
	equal(t, fmt.Sprint(elsewhere.Tables, elsewhere.Columns), "[t] [t.a]")
	for args, why := range map[string]string{
		`{"sql":"SELECT 1","limit":1,"database":null}`: "",
		`{"sql":"SELECT 1","database":"other"}`:        `It comes with the argument "database", whose meaning is not known.`,
		`{"sql":"DELETE FROM t","database":"other"}`:   "It would delete every row of t.",
	} {
		equal(t, w.facts("q", args).Confirm, why != "")
		if why != "" {
			equal(t, rulesOf(w.derive("q", args)), "["+why+"]")
		}
	}
}
