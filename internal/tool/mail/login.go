package mail

import (
	"errors"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
)

// logIn never sends the password by a command that the server has said it will not take.
func (a account) logIn(client *imapclient.Client) (err error) {
	switch caps := client.Caps(); {
	case !caps.Has(imap.CapLoginDisabled):
		err = client.Login(a.Username, a.Password).Wait()
	case caps.Has(imap.AuthCap(sasl.Plain)):
		err = client.Authenticate(sasl.NewPlainClient("", a.Username, a.Password))
	case caps.Has(imap.AuthCap(sasl.Login)):
		err = client.Authenticate(sasl.NewLoginClient(a.Username, a.Password))
	default:
		return errors.New("the server takes no password (LOGINDISABLED), and Vigil has no other way to sign in; " +
			"switch passwords on at the provider, or forward the mail to an account that takes one")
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
