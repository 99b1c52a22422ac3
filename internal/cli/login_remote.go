package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/internal/login"
	"github.com/interlock-gate/interlock/internal/value"
)

// loginAtGate lends a gate this machine's browser. The tokens never leave the gate.
func loginAtGate(ctx context.Context, gate, server, redirect string, browse login.Browser) error {
	begun, err := askGate(ctx, http.MethodPost, gate, server, value.Object{}.With("redirect", value.Quote(redirect)).Raw())
	if err != nil {
		return err
	}
	query, err := browse(ctx, begun.String("page"))
	if err == nil {
		_, err = askGate(ctx, http.MethodPut, gate, server, value.Object{}.With("query", value.Quote(query.Encode())).Raw())
	}
	return err
}

// askGate makes a request about a server's login to a running gate, with the agent's token.
func askGate(ctx context.Context, method, gate, server string, body value.Raw) (value.Object, error) {
	token := strings.TrimSpace(os.Getenv("INTERLOCK_TOKEN"))
	if token == "" {
		return nil, errors.New("--gate needs your agent's token in $INTERLOCK_TOKEN")
	}
	gate = strings.TrimSuffix(strings.TrimSuffix(gate, "/"), "/mcp")
	req, err := http.NewRequestWithContext(ctx, method, gate+"/v1/logins/"+url.PathEscape(server), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	answer, _ := value.ParseObject(text) // a success may have no body
	if err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("the gate answered %d: %s", response.StatusCode, answer.String("error"))
	}
	return answer, err
}
