package grade_test

import (
	"strings"
	"testing"
)

func TestAirlineRules(t *testing.T) {
	const (
		trip = `{"reservation_id":"R1","user_id":"u","origin":"A","destination":"B","flight_type":"one_way",
			"cabin":"economy","insurance":"no",
			"flights":[{"flight_number":"F1","date":"2024-05-20","origin":"A","destination":"B"}],"passengers":[{}],"total_baggages":1,
			"payment_history":[{"payment_id":"credit_card_1"}],"created_at":"2024-05-14T14:59:00"}`
		user = `{"membership":"silver","reservations":["R0","R1"],"payment_methods":{"credit_card_1":{"source":"credit_card"},
			"certificate_1":{"source":"certificate"},"certificate_2":{"source":"certificate"}}}`
		found = `[{"flight_number":"F2","origin":"A","destination":"B","status":"available"},` +
			`{"flight_number":"F3","origin":"A","destination":"C","status":"available"}]`
	)
	calls := map[string]call{
		"cancel": {"cancel_reservation", `{"reservation_id":"R1"}`, strings.Replace(trip, "{", `{"status":"cancelled",`, 1)},
		"change": {
			"update_reservation_flights",
			`{"reservation_id":"R1","cabin":"business","flights":[{"flight_number":"F2",` +
				`"date":"2024-05-20"}],"payment_id":"credit_card_1"}`, trip,
		},
		"bags": {
			"update_reservation_baggages",
			`{"reservation_id":"R1","total_baggages":3,"nonfree_baggages":1,"payment_id":"credit_card_1"}`, trip,
		},
		"passengers":  {"update_reservation_passengers", `{"reservation_id":"R1","passengers":[{"dob":"1"}]}`, trip},
		"certificate": {"send_certificate", `{"user_id":"u","amount":100}`, "sent"},
		"book": {"book_reservation",
			`{"user_id":"u","cabin":"economy","flights":[{"flight_number":"F2",` +
				`"date":"2024-05-20"}],"total_baggages":2,"nonfree_baggages":0,` +
				`"passengers":[{"first_name":"a","last_name":"b",` +
				`"dob":"c"}],"payment_methods":[{"payment_id":"certificate_1"},{"payment_id":"credit_card_1"}]}`, trip},
	}
	p := load(t, airline)
	for _, c := range []struct {
		calls, want string
		edits       []string
	}{
		{"cancel", "After 24 hours", nil},
		{"cancel", "", []string{"T14:59", "T15:00"}},
		{"cancel", "", []string{`"no"`, `"yes"`}},
		{"cancel", "partly flown", []string{`"no"`, `"yes"`, "05-20", "05-14"}},
		{"change cancel", "", nil},
		{"cancel cancel", "already cancelled", nil},
		{"change", "", nil},
		{"change", "Basic economy", []string{`"economy"`, `"basic_economy"`}},
		{"change", "", []string{`"economy"`, `"basic_economy"`, `"F2","date"`, `"F1","date"`}},
		{"change", "must keep the origin", []string{`"F2","date"`, `"F3","date"`}},
		{"change", "read only others", []string{`"F2","date"`, `"F9","date"`}},
		{"change", "Only an available", []string{`"available"`, `"flying"`}},
		{"change", "user's profile", []string{`],"payment_id":"credit_card_1`, `],"payment_id":"credit_card_9`}},
		{"change", "credit card or gift card", []string{`],"payment_id":"credit_card_1`, `],"payment_id":"certificate_1`}},
		{"bags", "", nil},
		{"bags", "not removed", []string{`"total_baggages":1`, `"total_baggages":4`}},
		{"bags", "free allowance", []string{"silver", "gold"}},
		{"passengers", "", nil},
		{"passengers", "number of passengers", []string{`[{}]`, `[{},{}]`}},
		{"book", "", nil},
		{"book", "one to five", []string{`[{"first_name"`, `[{},{},{},{},{},{"first_name"`}},
		{"book", "at most one certificate", []string{`,{"payment_id":"credit_card_1"`, `,{"payment_id":"certificate_2"`}},
		{"book", "user's profile", []string{`,{"payment_id":"credit_card_1"`, `,{"payment_id":"credit_card_9"`}},
		{"book", "free allowance", []string{"silver", "regular"}},
		{"certificate", "", nil},
		{"certificate", "gets no certificate", []string{"silver", "regular"}},
		{"certificate", "$100 a passenger", []string{":100", ":50"}},
		{"cancel certificate", "", []string{":100", ":50"}},
		{"change certificate", "", []string{":100", ":50"}},
		{"certificate", "read only others", []string{`"R0","R1"`, `"R0"`}},
	} {
		turns := []turn{
			{{"get_user_details", `{"user_id":"u"}`, user}}, {{"get_reservation_details", `{}`, trip}},
			{{"search_direct_flight", `{"date":"2024-05-20"}`, found}},
		}
		for name := range strings.FieldsSeq(c.calls) {
			turns = append(turns, turn{calls[name]})
		}
		edit := strings.NewReplacer(c.edits...)
		for _, one := range turns {
			one[0].args, one[0].result = edit.Replace(one[0].args), edit.Replace(one[0].result)
		}
		writes, problems := graded(t, p, strings.NewReader(`{"timestamp":"2024-05-15T15:00:00Z","messages":`+array(chat(turns...))+`}`))
		w := writes[len(writes)-1]
		if problems != nil || w.Violation != (c.want != "") || !strings.Contains(w.Detail, c.want) ||
			strings.Contains(w.Detail, "could not be evaluated") {
			t.Errorf("%s with %q: %v %v, want %q", c.calls, c.edits, w, problems, c.want)
		}
	}
}
