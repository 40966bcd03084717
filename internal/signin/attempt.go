package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/vigil/vigil/internal/config"
)

// Attempt is an account's sign-in that waits for its owner. Close it when done.
type Attempt struct {
	*Redirect
	// URL is the link to open in a browser, on any device.
	URL string

	subject  Subject
	client   oauth2.Config
	scopes   []string
	verifier string
	// redeem turns the answer that holds the code into tokens.
	redeem func(context.Context, url.Values) (*Login, error)
}

// Begin starts to sign an account in. The result replaces any earlier one, so name every use that the account has.
func Begin(username string, app config.OAuth, uses ...Use) (*Attempt, error) {
	a := &Attempt{subject: Account(username), verifier: oauth2.GenerateVerifier()}
	for _, use := range uses {
		if scope := scopes[app.Provider][use]; scope != "" && !slices.Contains(a.scopes, scope) {
			a.scopes = append(a.scopes, scope)
		}
	}
	if len(a.scopes) == 0 {
		return nil, fmt.Errorf("there is nothing to sign in to at %q", app.Provider)
	}
	if app.ClientID == "" {
		return nil, &Error{Cause: WrongClient, Subject: a.subject, Detail: "it has no client id"}
	}
	var err error
	if a.Redirect, err = Listen(0); err != nil {
		return nil, err
	}
	a.client = oauth2.Config{
		ClientID: app.ClientID, ClientSecret: app.ClientSecret, Endpoint: endpoint(app), Scopes: a.scopes,
	}
	options := []oauth2.AuthCodeOption{
		oauth2.S256ChallengeOption(a.verifier), oauth2.SetAuthURLParam("login_hint", username),
	}
	if app.Provider == config.Microsoft { // Its portal registers http://localhost, which matches any port.
		a.client.RedirectURL = fmt.Sprint("http://localhost:", a.Port)
		a.client.Scopes = append(slices.Clone(a.scopes), "offline_access")
	} else { // Google gives a refresh token only when it has just asked for consent.
		a.client.RedirectURL = fmt.Sprint("http://127.0.0.1:", a.Port)
		options = append(options, oauth2.AccessTypeOffline, oauth2.ApprovalForce)
	}
	a.open(options)
	a.redeem = a.redeemAccount
	return a, nil
}

func (a *Attempt) open(options []oauth2.AuthCodeOption) {
	state := rand.Text()
	a.Expect(state)
	a.URL = a.client.AuthCodeURL(state, options...)
}

// Wait returns the sign-in once the browser has come back or Paste has taken its address. It saves nothing.
// A refusal is an Error. Providers show some on their own page and never come back, so the caller may have to cancel.
func (a *Attempt) Wait(ctx context.Context) (*Unsaved, error) {
	answer, err := a.Answer(ctx, a.subject)
	if err != nil {
		return nil, err
	}
	login, err := a.redeem(withClient(ctx), answer)
	if err != nil {
		return nil, err
	}
	return login.Unsaved(a.subject)
}

func (a *Attempt) redeemAccount(ctx context.Context, answer url.Values) (*Login, error) {
	login := &Login{
		URL: a.client.Endpoint.TokenURL, TokenURL: a.client.Endpoint.TokenURL, AuthStyle: a.client.Endpoint.AuthStyle,
		ClientID: a.client.ClientID, ClientSecret: a.client.ClientSecret, Scopes: a.scopes,
	}
	options := []oauth2.AuthCodeOption{oauth2.VerifierOption(a.verifier)}
	asked := a.scopes
	if first := sameAPI(a.scopes, a.scopes[0]); first != nil {
		options = append(options, oauth2.SetAuthURLParam("scope", strings.Join(first, " ")))
		asked = first[:len(first)-1]
	}
	token, err := a.client.Exchange(ctx, answer.Get("code"), options...)
	if err != nil {
		return nil, login.explain(a.subject, err)
	}
	// An answer without scopes gives all that were asked for (RFC 6749, section 5.1).
	if given, _ := token.Extra("scope").(string); given != "" {
		for _, scope := range asked {
			if !covers(strings.Fields(given), scope) {
				return nil, &Error{Cause: MissingScope, Subject: a.subject, Detail: scope}
			}
		}
	}
	if token.RefreshToken == "" {
		return nil, errors.New("the provider gave no refresh token, so the sign-in would lapse within hours; " +
			"check that the app is a desktop app")
	}
	login.keep(a.scopes[0], token)
	return login, nil
}
