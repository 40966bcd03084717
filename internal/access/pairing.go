package access

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// A code has 40 bits, so all the guesses that are allowed hit it less than once in a billion times.
const (
	CodeLifetime      = time.Hour
	codeLength        = 8
	maxGuessesPerUser = 5
	maxGuessesInAll   = 500
)

// Role is what a code makes of whoever sends it.
type Role int

// The roles.
const (
	AsGuest Role = iota
	AsOwner
	// AsFirstOwner works only on a channel that has no owner yet. Set-up prints such codes unasked, and those
	// that are left over must not let a second owner in.
	AsFirstOwner
)

// NewCode stores a one-time code and returns it as it is shown.
func NewCode(tx *store.Tx, role Role) (string, error) {
	code := rand.Text()[:codeLength]
	err := tx.AddPairingCode(store.PairingCode{
		Code: code, Owner: role != AsGuest, FirstOwner: role == AsFirstOwner, Expires: time.Now().Add(CodeLifetime),
	})
	return code[:4] + "-" + code[4:], err
}

// HasOwnerOn reports whether an owner has an account on a channel.
func (p People) HasOwnerOn(channel string) bool {
	return slices.ContainsFunc(p.Owners, func(owner chat.Address) bool { return owner.Channel == channel })
}

// OpenCodes lists the codes that work on a channel.
func (p People) OpenCodes(db *store.Reader, channel string) ([]store.PairingCode, error) {
	codes, err := db.PairingCodes()
	hasEnded := func(c store.PairingCode) bool { return c.FirstOwner && p.HasOwnerOn(channel) }
	return slices.DeleteFunc(codes, hasEnded), err
}

// Pair treats a stranger's private message as a code. It returns the answer, or "" if the message deserves none.
func Pair(cfg *config.Config, tx *store.Tx, user chat.Address, name, text string) (answer string, err error) {
	// A code holds no 0, 1 or 8, so they are read as the letters that they resemble.
	guess := strings.NewReplacer("/START", "", "/PAIR", "", "-", "", " ", "", "`", "", "0", "O", "1", "I", "8", "B").
		Replace(strings.ToUpper(strings.TrimSpace(text)))
	if len(guess) != codeLength {
		return "", nil
	}
	people, err := Load(cfg, tx.Reader)
	if err != nil {
		return "", err
	}
	codes, err := people.OpenCodes(tx.Reader, user.Channel)
	if err != nil || len(codes) == 0 {
		return "", err
	}
	wrong, err := tx.WrongGuesses(user)
	if err != nil || wrong.ByUser >= maxGuessesPerUser || wrong.ByAll >= maxGuessesInAll {
		return "", err
	}
	for _, code := range codes {
		if subtle.ConstantTimeCompare([]byte(code.Code), []byte(guess)) == 0 {
			continue
		}
		if err := tx.RemovePairingCode(code.Code); err != nil {
			return "", err
		}
		answer = "You are paired. Say hello, or send /help."
		if code.Owner {
			answer = "You are paired, as an owner. Say hello, or send /help."
		}
		return answer, tx.AddPaired(store.Paired{User: user, Name: name, Owner: code.Owner})
	}
	return "That code is wrong or has expired. Ask the owner for a new one.", tx.AddWrongGuess(user)
}
