package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// maxBatchBytes is several times the size of the 100 largest updates.
const maxBatchBytes = 64 << 20

var (
	errOtherPoller = errors.New("another program is polling Telegram with this bot's token; " +
		"stop it, or give Vigil a bot of its own")
	errWebhook = errors.New("this Telegram bot has a webhook, so its messages go to another program; " +
		"give Vigil a bot of its own, " +
		"or remove the webhook by opening https://api.telegram.org/bot<token>/deleteWebhook")
)

// listener is the state of one Listen. Only its loop touches it.
type listener struct {
	*Channel
	host     chat.Host
	username string
	// offset acknowledges every update below it with the next poll.
	offset int64
	albums albums
	paste  paste
	tasks  sync.WaitGroup
}

// Listen polls until ctx ends or Telegram refuses the token.
// An update is acknowledged only after the host has stored it.
func (c *Channel) Listen(ctx context.Context, host chat.Host) error {
	l := &listener{Channel: c, host: host}
	ctx, cancel := context.WithCancel(ctx)
	defer c.client.http.CloseIdleConnections()
	defer l.tasks.Wait()
	defer cancel()
	l.tasks.Go(func() { l.registerMenu(ctx) })

	// A poll that is not held shows at once whether the connection works.
	retry, hold := platform.NewPauses(c.timing.firstRetry, c.timing.lastRetry), time.Duration(0)
	for {
		err := l.poll(ctx, hold)
		if ctx.Err() != nil {
			return nil
		}
		host.Health(err)
		switch {
		case err == nil:
			retry.Reset()
			hold = c.timing.poll
			continue
		case errors.Is(err, errToken):
			return err
		case !errors.Is(err, errOtherPoller): // only a held poll can show that the other one has gone
			hold = 0
		}
		c.log.Debug("telegram poll failed", zap.Error(err))
		retry.After(ctx, err)
	}
}

// poll fetches one batch, hands it to the host, and only then moves the offset.
func (l *listener) poll(ctx context.Context, hold time.Duration) (err error) {
	if l.username == "" {
		if l.username, err = l.Identify(ctx); err != nil {
			return err
		}
		if err := l.name.save(ctx, l.username); err != nil {
			l.log.Warn("the bot's name was not saved", zap.Error(err))
		}
	}
	start := time.Now()
	batch, err := l.getUpdates(ctx, hold)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Code == http.StatusConflict {
		if strings.Contains(refused.Description, "webhook") {
			return errWebhook
		}
		return errOtherPoller
	}
	if err != nil {
		return l.client.explain(err)
	}
	if len(batch) == 0 {
		// Every update is acknowledged. After a quiet week, Telegram may go on from a lower id.
		l.offset = 0
		// A server that does not hold polls must not be asked in a tight loop.
		routine.Sleep(ctx, min(hold, l.timing.firstRetry)-time.Since(start))
		return nil
	}
	updates := make([]update, len(batch))
	for i, raw := range batch {
		updates[i], err = l.decode(raw)
		if err != nil {
			return l.client.explain(err)
		}
	}
	if err := l.handle(ctx, updates); err != nil {
		return fmt.Errorf("telegram: messages wait, as they could not be stored: %w", err)
	}
	l.offset = updates[len(updates)-1].ID + 1
	return nil
}

func (l *listener) getUpdates(ctx context.Context, hold time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, hold+l.timing.call)
	defer cancel()
	form := url.Values{
		"offset":  {strconv.FormatInt(l.offset, 10)},
		"timeout": {strconv.Itoa(int(hold.Seconds()))},
		// Left out, this would stay as the bot's last program had set it.
		"allowed_updates": {`["message","edited_message","callback_query"]`},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.client.methods+"/getUpdates",
		strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBatchBytes))
	if err != nil {
		return nil, err
	}
	var answer struct {
		OK     bool              `json:"ok"`
		Result []json.RawMessage `json:"result"`
	}
	if json.Unmarshal(body, &answer) != nil || !answer.OK {
		return nil, errors.New("the answer to getUpdates is not the Bot API's; " +
			"check channels.telegram.base_url and any proxy")
	}
	return answer.Result, nil
}

// registerMenu keeps trying, as the network is often not up yet when a machine starts.
func (l *listener) registerMenu(ctx context.Context) {
	var menu bot.SetMyCommandsParams
	for _, command := range l.host.Commands() {
		description := command.Description
		if command.Args != "" {
			description += " (" + command.Args + ")"
		}
		menu.Commands = append(menu.Commands, models.BotCommand{
			Command: command.Name, Description: clip.Short(description, 255),
		})
	}
	retry := platform.NewPauses(l.timing.firstRetry, l.timing.lastRetry)
	for len(menu.Commands) > 0 && ctx.Err() == nil {
		callCtx, cancel := context.WithTimeout(ctx, l.timing.call)
		_, err := l.api.SetMyCommands(callCtx, &menu)
		cancel()
		if err == nil {
			return
		}
		if badRequest(err) {
			l.log.Warn("telegram refused the menu of commands", zap.Error(l.client.explain(err)))
			return
		}
		retry.After(ctx, l.client.explain(err))
	}
}
