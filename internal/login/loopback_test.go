package login

import (
	"net/http"
	"testing"
)

func TestOnlyTheAwaitedBrowserComesBack(t *testing.T) {
	l, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	visit := func(query string, want int) {
		t.Helper()
		response, err := http.Get(l.URL + "?" + query)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Fatalf("%s got the status %d", query, response.StatusCode)
		}
	}
	visit("state=", http.StatusBadRequest)
	for _, scheme := range []string{"https", "http"} {
		back, err := l.Await(t.Context(), scheme+"://provider.invalid/?state=mine", func() {
			visit("state=other&code=1", http.StatusBadRequest)
			visit("state=mine&code=2", http.StatusOK)
		})
		if err != nil || back.Get("code") != "2" {
			t.Errorf("got %v, %v", back, err)
		}
	}
	if _, err := l.Await(t.Context(), "file:///page", func() { t.Fatal("a file was shown") }); err == nil {
		t.Error("a file is no login page")
	}
}
