package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
)

const (
	openAIIssuer = "https://auth.openai.com"
	openAIAPI    = "https://api.openai.com/v1"
	// registration stands for the client id at a first sign-in, in which OpenAI issues one for this user alone.
	registration = "dynamic_agent_client"
	planScope    = "chatgpt.tokens.use.direct"
)

// ChatGPT is the subject of a home's one ChatGPT plan.
var ChatGPT = Subject{Name: config.ChatGPT}

// PlanAPI is the address to which a plan's tokens go, for a model's base_url, which may be empty.
func PlanAPI(baseURL string) string { return strings.TrimSuffix(cmp.Or(baseURL, openAIAPI), "/") }

// ChatGPT returns the session of the plan.
func (s Store) ChatGPT(baseURL string) *Session {
	return &Session{store: s, subject: ChatGPT, address: PlanAPI(baseURL)}
}

// BeginChatGPT starts Sign in with ChatGPT. An empty issuer or baseURL is OpenAI's own.
// It signs the earlier account in again, if there is one; SignOut makes way for another.
func (s Store) BeginChatGPT(ctx context.Context, issuer, baseURL string) (*Attempt, error) {
	provider, err := oidc.NewProvider(withClient(ctx), cmp.Or(issuer, openAIIssuer))
	if err != nil {
		return nil, fmt.Errorf("reach OpenAI's sign-in: %w", err)
	}
	host, err := s.hostID(ctx)
	if err != nil {
		return nil, err
	}
	endpoint := provider.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInParams
	login := &Login{
		URL: PlanAPI(baseURL), Resource: openAIAPI, TokenURL: endpoint.TokenURL, AuthStyle: endpoint.AuthStyle,
	}
	if earlier, _ := s.read(ChatGPT); earlier != nil && earlier.TokenURL == login.TokenURL { // Or else start afresh.
		login.ClientID, login.User = earlier.ClientID, earlier.User
	}
	a := &Attempt{subject: ChatGPT, verifier: oauth2.GenerateVerifier()}
	if a.Redirect, err = Listen(0); err != nil {
		return nil, err
	}
	a.client = oauth2.Config{
		ClientID: cmp.Or(login.ClientID, registration), Endpoint: endpoint,
		RedirectURL: fmt.Sprintf("http://127.0.0.1:%d/auth/callback", a.Port),
		Scopes:      []string{"openid", "profile", "email", "offline_access", "resource.invoke", planScope},
	}
	nonce := rand.Text()
	options := []oauth2.AuthCodeOption{
		oauth2.S256ChallengeOption(a.verifier), oidc.Nonce(nonce),
		oauth2.SetAuthURLParam("resource", openAIAPI), oauth2.SetAuthURLParam("ext_agent_host_id", host),
	}
	if login.ClientID == "" {
		options = append(options, oauth2.SetAuthURLParam("agent_name_hint", "Vigil"))
	}
	a.open(options)
	a.redeem = func(ctx context.Context, answer url.Values) (*Login, error) {
		return login, a.redeemPlan(ctx, answer, login, provider, nonce)
	}
	return a, nil
}

// redeemPlan fills in a login, once the ID token has shown whose it is.
func (a *Attempt) redeemPlan(
	ctx context.Context, answer url.Values, login *Login, provider *oidc.Provider, nonce string,
) error {
	refused := func(detail string) error { return &Error{Cause: Refused, Subject: ChatGPT, Detail: detail} }
	issued := cmp.Or(answer.Get("client_id"), login.ClientID)
	if issued == "" || issued == registration || login.ClientID != "" && issued != login.ClientID {
		return refused("the answer names no client, or another")
	}
	login.ClientID, a.client.ClientID = issued, issued
	token, err := a.client.Exchange(ctx, answer.Get("code"),
		oauth2.VerifierOption(a.verifier), oauth2.SetAuthURLParam("resource", openAIAPI))
	if err != nil {
		return login.explain(ChatGPT, err)
	}
	raw, _ := token.Extra("id_token").(string)
	given, _ := token.Extra("scope").(string)
	switch id, err := provider.Verifier(&oidc.Config{ClientID: issued}).Verify(ctx, raw); {
	case err != nil:
		return refused(err.Error())
	case id.Nonce != nonce:
		return refused("the ID token belongs to another attempt")
	case login.User != "" && id.Subject != login.User:
		return refused("that is not the account that was signed in before")
	case !covers(strings.Fields(given), planScope):
		return &Error{Cause: MissingScope, Subject: ChatGPT, Detail: "the use of the plan"}
	default:
		login.User = id.Subject
	}
	login.keep("", token)
	return nil
}

// hostID names this home to OpenAI, which wants it chosen before the first sign-in and never changed.
func (s Store) hostID(ctx context.Context) (id string, _ error) {
	s.unsaved = nil
	path := filepath.Join(filepath.Dir(s.path(ChatGPT)), "host-id")
	err := s.locked(ctx, ChatGPT, func() error {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			data = []byte(uuid.New().URN())
			err = disk.WritePrivate(path, data)
		}
		id = string(data)
		return err
	})
	return id, err
}
