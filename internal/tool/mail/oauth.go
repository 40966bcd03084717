package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/signin"
)

// tokens are an OAuth account's sessions for reading and for sending.
type tokens struct{ imap, sending *signin.Session }

// WithSignIns gives a new client the tokens of its OAuth accounts. Without them those are not signed in.
func (c *Client) WithSignIns(store signin.Store) *Client {
	for i, a := range c.accounts {
		sending := signin.SMTP
		if a.Graph {
			sending = signin.GraphMail
		}
		c.accounts[i].tokens = tokens{
			store.Account(a.Username, a.OAuth, signin.IMAP), store.Account(a.Username, a.OAuth, sending),
		}
	}
	return c
}

// xoauth2 is Google's and Microsoft's SASL mechanism, which go-sasl lacks.
type xoauth2 struct {
	username, token string
	challenged      bool
}

func (x *xoauth2) Start() (mechanism string, first []byte, err error) {
	return "XOAUTH2", []byte("user=" + x.username + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next answers the JSON with which a server begins a refusal. The refusal itself follows an empty answer.
func (x *xoauth2) Next([]byte) ([]byte, error) {
	if x.challenged {
		return nil, errors.New("the server does not follow XOAUTH2")
	}
	x.challenged = true
	return []byte{}, nil
}

// logInWithToken tries once more with a new token after a refusal, since one may be revoked before it expires.
// refused tells a refusal from a broken connection, and advice says what to do about it.
func logInWithToken(ctx context.Context, session *signin.Session, username string,
	authenticate func(*xoauth2) error, refused func(error) bool, advice string,
) (err error) {
	var token string
	for range 2 {
		if token, err = session.Token(ctx, token); err != nil {
			return err
		}
		if err = authenticate(&xoauth2{username: username, token: token}); !refused(err) {
			return err
		}
	}
	return fmt.Errorf("the server refused the sign-in; check that it was made as %s, and %s: %s",
		username, advice, strings.ReplaceAll(err.Error(), token, "[token]"))
}
