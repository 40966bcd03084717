package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/signin"
)

// Subscription is a person's answers about their ChatGPT plan.
type Subscription struct {
	// Issuer and BaseURL are empty for OpenAI's own.
	Issuer, BaseURL string
	// Background is their express consent to work that nobody waits for.
	Background bool
}

func isPlanModel(m config.Model) bool { return m.Provider == config.ChatGPT }

// SavedSubscription returns the plan's settings in a home, which may be empty.
func SavedSubscription(home config.Home) (s Subscription, err error) {
	cfg, err := config.Load(home)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	if i := slices.IndexFunc(cfg.Models, isPlanModel); i >= 0 {
		s.BaseURL = cfg.Models[i].BaseURL
	}
	s.Issuer, s.Background = cfg.ChatGPT.Issuer, cfg.ChatGPT.Background
	return s, nil
}

// SaveSubscription signs in with ChatGPT, after calling show with the attempt. Unless the config has a model of the
// plan, the first that the plan offers becomes the default, and the earlier default its fallback.
func SaveSubscription(
	ctx context.Context, home config.Home, s Subscription, show func(*signin.Attempt),
) (string, error) {
	saved := signin.Store{Home: home}
	attempt, err := saved.BeginChatGPT(ctx, s.Issuer, s.BaseURL)
	if err != nil {
		return "", err
	}
	defer attempt.Close()
	show(attempt)
	login, err := attempt.Wait(ctx)
	if err != nil {
		return "", err
	}
	offered, err := model.PlanModels(ctx, login.Trial(saved), s.BaseURL)
	if err != nil || len(offered) == 0 {
		return "", cmp.Or(err, errors.New("this ChatGPT plan offers no model to other programs"))
	}
	if err := login.Save(ctx, saved); err != nil {
		return "", err
	}
	m := config.Model{
		Name: config.ChatGPT, Provider: config.ChatGPT, Model: config.Literal(offered[0].ID), BaseURL: s.BaseURL,
	}
	done := fmt.Sprintf("Signed in. Vigil now uses %s on your plan.", m.Model)
	if IsEmpty(home) {
		plan := config.Plan{Issuer: s.Issuer, Background: s.Background}
		return done, Create(home, &config.Config{Models: []config.Model{m}, ChatGPT: plan})
	}
	err = save(home, func(e *edit) {
		update(e, e.before.ChatGPT.Issuer, s.Issuer, "chatgpt", "issuer")
		update(e, e.before.ChatGPT.Background, s.Background, "chatgpt", "background")
		if slices.ContainsFunc(e.before.Models, isPlanModel) {
			done = "Signed in again."
			return
		}
		m.Fallbacks = []string{e.before.Agents.Defaults.Model}
		done += " What the plan may not or cannot do goes to the model " + m.Fallbacks[0] + "."
		e.add(m, "models")
		e.set(m.Name, "agents", "defaults", "model")
	})
	return done, err
}
