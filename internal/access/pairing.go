package access

import (
	"crypto/rand"
	"crypto/subtle"
	"strings"
	"time"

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

// NewCode stores a one-time code and returns it as it is shown.
func NewCode(tx *store.Tx, owner bool) (string, error) {
	code := rand.Text()[:codeLength]
	err := tx.AddPairingCode(store.PairingCode{Code: code, Owner: owner, Expires: time.Now().Add(CodeLifetime)})
	return code[:4] + "-" + code[4:], err
}

// Pair treats a stranger's private message as a code. It returns the answer, or "" if the message deserves none.
func Pair(tx *store.Tx, user chat.Address, name, text string) (answer string, err error) {
	// A code holds no 0, 1 or 8, so they are read as the letters that they resemble.
	guess := strings.NewReplacer("/START", "", "/PAIR", "", "-", "", " ", "", "`", "", "0", "O", "1", "I", "8", "B").
		Replace(strings.ToUpper(strings.TrimSpace(text)))
	if len(guess) != codeLength {
		return "", nil
	}
	codes, err := tx.PairingCodes()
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
