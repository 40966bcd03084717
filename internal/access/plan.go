package access

import (
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

var (
	errNotSubscriber = errors.New("a ChatGPT plan serves only its subscriber, in private; " +
		`give the model "fallbacks" for other users and groups, or list your own users in chatgpt.subscriber`)
	errGeneralAPI = errors.New("a ChatGPT plan may not be offered to other programs as an API; " +
		`give the model "fallbacks"`)
	errNoConsent = errors.New("a ChatGPT plan does background work only with its subscriber's consent; " +
		`set chatgpt.background to true in config.json, or give the model "fallbacks"`)
)

// MayUsePlan returns nil if OpenAI's terms let the ChatGPT plan pay for this identity's work.
// A group never qualifies, because what its other members write becomes part of the request.
func (s Identity) MayUsePlan(cfg *config.Config, db *store.Reader, background bool) error {
	subscriber := cfg.ChatGPT.Subscriber
	if len(subscriber) == 0 {
		first, err := OwnerChat(cfg, db)
		if err != nil {
			return err
		}
		subscriber = []chat.Address{first}
	}
	isHeartbeat := s.Owner && s.User == chat.Address{}
	switch {
	case ViaAPI(s.User):
		return errGeneralAPI
	case s.Group || !isHeartbeat && !s.User.IsLocal() && !slices.Contains(subscriber, s.User):
		return errNotSubscriber
	case background && !cfg.ChatGPT.Background:
		return errNoConsent
	}
	return nil
}
