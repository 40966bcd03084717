package fakediscord

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
)

type command struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Options     []command `json:"options"`
}

func (c command) valid() bool {
	odd := func(r rune) bool { return !unicode.IsLower(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	return within(c.Name, 32) && !strings.ContainsFunc(c.Name, odd) && within(c.Description, 100) &&
		!slices.ContainsFunc(c.Options, func(option command) bool { return !option.valid() })
}

type interaction struct {
	id, token string
	began     time.Time
	// pressed is the message with the button, or nil for a command.
	pressed             *message
	responded, thinking bool
}

func (s *Server) setMenu(r *http.Request) any {
	var menu []command
	err := json.NewDecoder(r.Body).Decode(&menu)
	if err != nil || menu == nil || len(menu) > 100 ||
		slices.ContainsFunc(menu, func(c command) bool { return !c.valid() }) {
		return invalidBody()
	}
	s.menu = menu
	return menu
}

// Menu lists the names of the bot's slash commands.
func (s *Server) Menu() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.menu {
		names = append(names, c.Name)
	}
	return names
}

// Slash picks a command from the menu, once it is there and the bot is online. m.Text reads "/name arguments".
func (s *Server) Slash(m Message) {
	s.t.Helper()
	name, args, _ := strings.Cut(strings.TrimPrefix(m.Text, "/"), " ")
	s.Wait("/"+name+" to be in the menu", func() bool { return s.Online() && slices.Contains(s.Menu(), name) })
	defer s.mu.Change()()
	data := object{"type": 1, "name": name}
	options := s.menu[slices.IndexFunc(s.menu, func(c command) bool { return c.Name == name })].Options
	if args != "" && len(options) == 0 {
		s.t.Errorf("/%s takes no arguments", name)
	} else if args != "" {
		data["options"] = []object{{"type": 3, "name": options[0].Name, "value": args}}
	}
	s.interact(2, m.From, s.open(m.From, m.Chat, m.Thread), nil, data)
}

// SlashElsewhere uses a command in a DM between two people, as a user can who has installed the app on their account.
func (s *Server) SlashElsewhere(user, name string) {
	s.t.Helper()
	s.WaitOnline()
	defer s.mu.Change()()
	i := &interaction{id: s.newID(0), token: "interaction-token-" + s.newID(0), began: time.Now()}
	s.interactions = append(s.interactions, i)
	channel := s.newID(0)
	s.dispatch(0, "INTERACTION_CREATE", object{
		"id": i.id, "token": i.token, "type": 2, "application_id": applicationID, "context": 2, "user": userJSON(user),
		"channel_id": channel, "channel": object{"id": channel, "type": dmChannel},
		"data": object{"type": 1, "name": name},
	})
}

// Press is a user's press of the button with the given data under a message, once the bot is online.
func (s *Server) Press(user string, under Sent, data string) {
	s.t.Helper()
	s.WaitOnline()
	defer s.mu.Change()()
	m := s.find(under.ID)
	if m == nil || !slices.ContainsFunc(m.buttons, func(b Button) bool { return b.Data == data }) {
		s.t.Errorf("there is no button %q under %q", data, under.Text)
		return
	}
	s.interact(3, user, m.in, m, object{"component_type": 2, "custom_id": data})
}

func (s *Server) interact(kind int, user string, in *channel, pressed *message, data object) {
	i := &interaction{id: s.newID(0), token: "interaction-token-" + s.newID(0), began: time.Now(), pressed: pressed}
	s.interactions = append(s.interactions, i)
	event := object{
		"id": i.id, "token": i.token, "type": kind, "application_id": applicationID,
		"channel_id": in.id, "channel": s.channelJSON(in), "data": data,
	}
	if in.kind == dmChannel {
		event["user"] = userJSON(user)
	} else {
		event["guild_id"], event["member"] = Guild, object{"user": userJSON(user)}
	}
	if pressed != nil {
		event["message"] = s.messageJSON(pressed)
	}
	s.dispatch(0, "INTERACTION_CREATE", event)
}

// Answers lists what the bot showed in response to commands and presses. These are not among Sent.
func (s *Server) Answers() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.answers)
}

// Hanging counts the commands and presses that have no response, or still show the bot thinking.
func (s *Server) Hanging() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.interactions {
		if !i.responded || i.thinking {
			n++
		}
	}
	return n
}

func (s *Server) interaction(r *http.Request) *interaction {
	at := slices.IndexFunc(s.interactions, func(i *interaction) bool { return i.token == r.PathValue("token") })
	if at >= 0 {
		return s.interactions[at]
	}
	return nil
}

func (s *Server) respond(r *http.Request) any {
	const withMessage, deferred, deferredUpdate, update = 4, 5, 6, 7
	var body struct {
		Type int     `json:"type"`
		Data payload `json:"data"`
	}
	var fault *Fault
	i := s.interaction(r)
	switch {
	case i == nil || i.id != r.PathValue("id") || !i.responded && time.Since(i.began) > 3*time.Second:
		fault = refuse(http.StatusNotFound, 10062, "Unknown interaction")
	case i.responded:
		fault = refuse(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case json.NewDecoder(r.Body).Decode(&body) != nil:
		fault = invalidBody()
	case body.Type == withMessage:
		fault = s.answer(body.Data)
	case body.Type == deferred:
		i.thinking, i.pressed = true, nil
	case body.Type == update && i.pressed != nil:
		fault = body.Data.apply(i.pressed)
	case body.Type != deferredUpdate || i.pressed == nil:
		fault = invalidBody()
	}
	if fault != nil {
		return fault
	}
	i.responded = true
	return nil
}

func (s *Server) answer(p payload) *Fault {
	var shown message
	fault := p.apply(&shown)
	if fault == nil {
		s.answers = append(s.answers, shown.Text)
	}
	return fault
}

func (s *Server) onWebhook(handler func(*http.Request, *interaction) any) func(*http.Request) any {
	return func(r *http.Request) any {
		if i := s.interaction(r); i != nil && i.responded {
			return handler(r, i)
		}
		return refuse(http.StatusNotFound, 10015, "Unknown Webhook")
	}
}

func (s *Server) followUp(r *http.Request, i *interaction) any {
	p, _, fault := readPayload(r)
	if fault == nil {
		fault = s.answer(p)
	}
	if fault != nil {
		return fault
	}
	i.thinking = false
	return object{"id": s.newID(0)}
}

func (s *Server) editResponse(r *http.Request, i *interaction) any {
	if i.pressed != nil {
		return s.edit(r, i.pressed)
	}
	return s.followUp(r, i)
}
