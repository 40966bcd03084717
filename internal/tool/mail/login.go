package mail

import (
	"context"
	"errors"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
)

// logIn never sends the password by a command that the server has said it will not take.
func (a account) logIn(ctx context.Context, client *imapclient.Client) (err error) {
	if a.OAuth.IsSet() {
		return logInWithToken(ctx, a.tokens.imap, a.Username,
			func(login *xoauth2) error { return client.Authenticate(login) },
			func(err error) bool { return errors.As(err, new(*imap.Error)) },
			"that IMAP is switched on for that account")
	}
	switch caps := client.Caps(); {
	case !caps.Has(imap.CapLoginDisabled):
		err = client.Login(a.Username, a.Password).Wait()
	case caps.Has(imap.AuthCap(sasl.Plain)):
		err = client.Authenticate(sasl.NewPlainClient("", a.Username, a.Password))
	case caps.Has(imap.AuthCap(sasl.Login)):
		err = client.Authenticate(sasl.NewLoginClient(a.Username, a.Password))
	default:
		return errors.New("the server takes no password (LOGINDISABLED); switch passwords on at the provider, " +
			"or sign a Google or Microsoft account in with `vigil connect`")
	}
	return explain(err,
		`the login was refused; check "username" and "password" (many providers want an app password)`)
}

// introduce tells the server what it may need to know before it opens a folder. It fails only if the connection does.
func introduce(client *imapclient.Client) error {
	caps := client.Caps()
	if caps.Has(imap.CapID) { // NetEase opens no folder for a client without a name.
		if _, err := client.ID(&imap.IDData{Name: "Vigil"}).Wait(); isBroken(err) {
			return err
		}
	}
	// go-imap speaks the second revision to any server that lists it, but a server that lists both waits to be told.
	if caps.Has(imap.CapIMAP4rev2) && caps.Has(imap.CapIMAP4rev1) {
		if _, err := client.Enable(imap.CapIMAP4rev2).Wait(); isBroken(err) {
			return err
		}
	}
	return nil
}

// isBroken reports a failure that is not the server's refusal of a command.
func isBroken(err error) bool { return err != nil && !errors.As(err, new(*imap.Error)) }
