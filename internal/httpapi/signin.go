package httpapi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/interlock-gate/interlock/internal/auth"
)

// The console signs in by the authorization code flow, with PKCE. The tab keeps the
// state and the verifier, so any node can finish what another began. The gate only
// redeems the code, since the page may talk to no other site.

func (s *Server) signInClient(w http.ResponseWriter, r *http.Request) (client oauth2.Config, ok bool) {
	if s.SignIn == nil {
		fail(w, http.StatusNotFound, "this gate has no sign-in")
		return client, false
	}
	client = *s.SignIn
	client.RedirectURL = s.ownURL(r) + "/"
	return client, true
}

func (s *Server) beginSignIn(w http.ResponseWriter, r *http.Request) {
	if client, ok := s.signInClient(w, r); ok {
		state := rand.Text()
		verifier := oauth2.GenerateVerifier()
		reply(w, http.StatusOK, struct {
			Page     string `json:"page"`
			State    string `json:"state"`
			Verifier string `json:"verifier"`
		}{client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), state, verifier})
	}
}

// finishSignIn exchanges a sign-in's code at the provider, and answers with a token that makes its holder an operator.
func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request) {
	client, ok := s.signInClient(w, r)
	if !ok {
		return
	}
	body, ok := decode[struct {
		Code     string `json:"code"`
		Verifier string `json:"verifier"`
	}](w, r, 1<<14)
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	tokens, err := client.Exchange(ctx, body.Code, oauth2.VerifierOption(body.Verifier))
	if refusal, is := errors.AsType[*oauth2.RetrieveError](err); is {
		fail(w, http.StatusBadGateway, fmt.Sprintf("the provider refused the sign-in: %.60q", refusal.ErrorCode))
		return
	}
	if err != nil {
		s.Log.Error("a sign-in failed", "error", err)
		fail(w, http.StatusBadGateway, "the provider does not answer")
		return
	}
	identity, _ := tokens.Extra("id_token").(string)
	for _, token := range []string{identity, tokens.AccessToken} {
		if holder, err := s.Verifier.Verify(ctx, token, auth.Use{}); errors.Is(err, auth.ErrProvider) {
			fail(w, http.StatusServiceUnavailable, err.Error())
			return
		} else if holder.Operator {
			reply(w, http.StatusOK, struct {
				Token string `json:"token"`
			}{token})
			return
		}
	}
	fail(w, http.StatusForbidden, "you are signed in, but the provider does not give you the role interlock:operator")
}
