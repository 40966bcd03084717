package signin_test

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/text/secret"
)

const ann = "ann@example.com"

type (
	behaviour = fakeidentity.Behaviour
	refusal   = fakeidentity.Refusal
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestASignInIsTriedBeforeItIsSaved(t *testing.T) {
	for _, provider := range []string{config.Google, config.Microsoft} {
		var secrets secret.Masker
		identity := fakeidentity.New(t, provider)
		store := signin.Store{Home: config.Home(t.TempDir()), Secrets: &secrets}
		attempt := must(signin.Begin(ann, identity.App, signin.IMAP, signin.WriteCalendar))
		defer attempt.Close()
		for _, wrong := range []string{"", attempt.URL, "http://localhost/?code=x&state=another"} {
			if err := attempt.Paste(wrong); !errors.Is(err, signin.ErrNotTheAnswer) {
				t.Errorf("pasting %q gave %v", wrong, err)
			}
		}
		page, err := http.Get(attempt.URL)
		if err != nil {
			t.Fatal(err)
		}
		page.Body.Close()
		login := must(attempt.Wait(t.Context()))
		for use, scope := range map[signin.Use]string{signin.IMAP: "mail|IMAP", signin.ReadCalendar: "alendar"} {
			token := must(login.Trial(store).Account(ann, identity.App, use).Token(t.Context(), ""))
			_, given := identity.Lookup(token)
			if !regexp.MustCompile(scope).MatchString(fmt.Sprint(given)) || secrets.Mask(token) != "[secret]" {
				t.Errorf("the token for %s has %s, and is masked as %s", scope, given, secrets.Mask(token))
			}
		}
		if files := must(os.ReadDir(string(store.Home))); len(files) > 0 {
			t.Errorf("a trial wrote %v", files)
		}
		if err := login.Save(t.Context(), store); err != nil {
			t.Fatal(err)
		}
		session := store.Account("Ann@example.com", identity.App, signin.IMAP)
		must(session.Token(t.Context(), must(session.Token(t.Context(), ""))))
		if mode := must(os.Stat(filepath.Join(store.Home.State(), "logins", ann+".json"))).Mode(); mode != 0o600 {
			t.Errorf("the tokens' file has the mode %v", mode)
		}
		another := identity.App
		another.TokenURL += "/elsewhere"
		_, err = store.Account(ann, another, signin.IMAP).Token(t.Context(), "")
		if signin.CauseOf(err) != signin.Missing {
			t.Errorf("another provider's account got %v", err)
		}
	}
}

func TestEachRefusalHasItsCause(t *testing.T) {
	for _, c := range []struct {
		provider string
		behaviour
		cause signin.Cause
		fix   string
	}{
		{config.Microsoft, behaviour{AtToken: refusal{Code: "invalid_grant", Description: "AADSTS53003: Blocked."}},
			signin.Blocked, "administrator to allow"},
		{config.Google, behaviour{AtConsent: refusal{Code: "admin_policy_enforced"}}, signin.Blocked, "administrator"},
		{config.Microsoft, behaviour{AtConsent: refusal{Code: "access_denied", Description: "AADSTS90094: Ask."}},
			signin.NoConsent, "API permissions"},
		{config.Google, behaviour{AtConsent: refusal{Code: "access_denied"}}, signin.Declined, "test user"},
		{config.Google, behaviour{Unticked: "https://mail.google.com/"}, signin.MissingScope, "every box"},
		{config.Google, behaviour{AtToken: refusal{Code: "invalid_client", Description: "Not the-apps-secret"}},
			signin.WrongClient, "Not [secret]"},
		{config.Microsoft, behaviour{AtToken: refusal{Code: "invalid_request", Description: "AADSTS7000218: No."}},
			signin.WrongClient, "desktop app"},
	} {
		identity := fakeidentity.New(t, c.provider)
		identity.Set(func(b *behaviour) { *b = c.behaviour })
		attempt := must(signin.Begin(ann, identity.App, signin.IMAP, signin.ReadCalendar))
		pasted := attempt.Paste(fakeidentity.Consent(t, attempt.URL))
		_, err := attempt.Wait(t.Context())
		attempt.Close()
		if pasted != nil || signin.CauseOf(err) != c.cause || !strings.Contains(err.Error(), c.fix) {
			t.Errorf("%+v gave %v, %v", c, pasted, err)
		}
	}
}

func TestOnlyALapseEndsASignInAndItIsToldOnce(t *testing.T) {
	var told []bool
	identity := fakeidentity.New(t, config.Microsoft)
	store := signin.Store{Home: config.Home(t.TempDir())}
	store.Changed = func(_ signin.Subject, lapsed bool) { told = append(told, lapsed) }
	identity.Set(func(b *behaviour) { b.Lifetime = 1 })
	identity.SignIn(t, store, ann, signin.IMAP)
	session := store.Account(ann, identity.App, signin.IMAP)
	want := func(text string) {
		t.Helper()
		if _, err := session.Token(t.Context(), ""); !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %s", err, text)
		}
	}
	identity.Set(func(b *behaviour) { b.Down = true })
	want("HTTP 503")
	identity.Set(func(b *behaviour) {
		*b = behaviour{AtToken: refusal{Code: "invalid_grant", Description: "AADSTS53003: Not from here."}}
	})
	want("blocks")
	identity.Set(func(b *behaviour) { *b = behaviour{Lifetime: 1} })
	want("<nil>")
	if _, err := store.Account(ann, identity.App, signin.SMTP).Token(t.Context(), ""); signin.CauseOf(err) !=
		signin.MissingScope {
		t.Errorf("a use that was never allowed gave %v", err)
	}
	identity.Revoke()
	want("lapsed; run `vigil connect ann@example.com`")
	asked := identity.Refreshes()
	want("lapsed")
	identity.SignIn(t, store, ann, signin.IMAP)
	want("<nil>")
	if !slices.Equal(told, []bool{false, true, false}) || identity.Refreshes() != asked+1 {
		t.Errorf("told of %v, with %d refreshes after the lapse", told, identity.Refreshes()-asked)
	}
}

// The identity server takes each refresh token once, so a single lost or repeated one would end the sign-in.
func TestProcessesRefreshAtOnceAndAreKilled(t *testing.T) {
	const processes, rounds = 3, 20
	if home, tokenURL, isChild := strings.Cut(os.Getenv("SIGNIN_CHILD"), "|"); isChild {
		app := config.OAuth{Provider: config.Microsoft, ClientID: "the-owners-app", TokenURL: tokenURL}
		for i := range rounds {
			use := []signin.Use{signin.IMAP, signin.GraphMail}[i%2]
			must(signin.Store{Home: config.Home(home)}.Account(ann, app, use).Token(t.Context(), ""))
		}
		fmt.Println("done")
		_, _ = os.Stdin.Read(make([]byte, 1)) // It waits here to be killed.
		return
	}
	identity, store := fakeidentity.New(t, config.Microsoft), signin.Store{Home: config.Home(t.TempDir())}
	identity.Set(func(b *behaviour) { b.Lifetime = 1 })
	identity.SignIn(t, store, ann, signin.IMAP, signin.GraphMail)
	outputs := map[*exec.Cmd]*bufio.Reader{}
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SIGNIN_CHILD="+string(store.Home)+"|"+identity.App.TokenURL)
		must(child.StdinPipe())
		outputs[child] = bufio.NewReader(must(child.StdoutPipe()))
		must(0, child.Start())
	}
	for child, output := range outputs {
		if line, _ := output.ReadString('\n'); line != "done\n" {
			t.Errorf("a process said %q", line)
		}
		must(0, child.Process.Kill())
		_ = child.Wait()
	}
	must(store.Account(ann, identity.App, signin.IMAP).Token(t.Context(), ""))
	if got := identity.Refreshes(); got != processes*rounds+1 {
		t.Errorf("%d refreshes, want %d", got, processes*rounds+1)
	}
}
