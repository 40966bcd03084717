package synapse

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"
)

// Person is a user with matrix-nio for an app. It accepts every invitation.
type Person struct {
	ID     string
	t      *testing.T
	server *Server
	events []Event
}

// Event is an event as a person's app has it.
type Event struct {
	ID       string `json:"event_id"`
	Room     string `json:"room_id"`
	Sender   string
	Type     string
	StateKey string `json:"state_key"`
	Redacts  string
	Time     int64 `json:"origin_server_ts"`
	// Decrypted is set if it came encrypted. One that the app has no key for keeps the type m.room.encrypted.
	Decrypted bool
	Content   Content
}

// Content has the fields that tests read, and all of them in Raw.
type Content struct {
	MsgType, Body, Membership, Redacts string
	HTML                               string   `json:"formatted_body"`
	New                                *Content `json:"m.new_content"`
	Relation                           struct {
		Type        string `json:"rel_type"`
		Event       string `json:"event_id"`
		Key         string
		FallingBack bool `json:"is_falling_back"`
		Reply       struct {
			Event string `json:"event_id"`
		} `json:"m.in_reply_to"`
	} `json:"m.relates_to"`
	Raw Object `json:"-"`
}

// UnmarshalJSON also fills in Raw.
func (c *Content) UnmarshalJSON(data []byte) error {
	type fields Content
	if err := json.Unmarshal(data, (*fields)(c)); err != nil {
		return err
	}
	return json.Unmarshal(data, &c.Raw)
}

// Person registers a user, and signs their app in.
func (s *Server) Person(t *testing.T, name string) *Person {
	return s.SignIn(t, s.Register(t, name), s.URL)
}

// SignIn gives a user a new app in place of their last, which reaches the homeserver at url.
func (s *Server) SignIn(t *testing.T, user, url string) *Person {
	p := &Person{ID: user, t: t, server: s}
	p.Do("login", Object{"url": url, "password": Password}, nil)
	return p
}

// Do calls a method of people.py's Person.
func (p *Person) Do(method string, request Object, result any) {
	p.t.Helper()
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	request["do"], request["user"] = method, p.ID
	check(p.t, json.NewEncoder(p.server.requests).Encode(request))
	answer := struct {
		Result any
		Error  string
	}{Result: result}
	check(p.t, p.server.answers.Decode(&answer))
	if answer.Error != "" {
		p.t.Fatalf("%s, %s: %s", p.ID, method, answer.Error)
	}
}

// Create makes a room. It is a direct chat if only one user is invited.
func (p *Person) Create(encrypted bool, invite ...string) (room string) {
	p.Do("create", Object{"invite": invite, "direct": len(invite) == 1, "encrypted": encrypted}, &room)
	return room
}

// Send posts a message, with a file unless that is nil, and returns its id.
func (p *Person) Send(room string, content Object, file []byte) (event string) {
	p.Do("send", Object{"room": room, "content": content, "file": file}, &event)
	return event
}

// Say posts plain text.
func (p *Person) Say(room, text string) string {
	return p.Send(room, Object{"msgtype": "m.text", "body": text}, nil)
}

// Reply posts plain text in reply to a message.
func (p *Person) Reply(to Event, text string) string {
	relation := Object{"m.in_reply_to": Object{"event_id": to.ID}}
	return p.Send(to.Room, Object{"msgtype": "m.text", "body": text, "m.relates_to": relation}, nil)
}

// React puts an emoji under a message.
func (p *Person) React(room, event, key string) {
	relation := Object{"rel_type": "m.annotation", "event_id": event, "key": key}
	p.Do("send", Object{"room": room, "type": "m.reaction", "content": Object{"m.relates_to": relation}}, nil)
}

// Download returns a message's file, decrypted.
func (p *Person) Download(m Event) (data []byte) {
	p.Do("download", Object{"content": m.Content.Raw}, &data)
	return data
}

// Events syncs, and lists all that the app has seen.
func (p *Person) Events() []Event {
	var news []Event
	p.Do("events", Object{"after": len(p.events)}, &news)
	p.events = append(p.events, news...)
	return p.events
}

// Membership is a user's latest in a room, or "".
func (p *Person) Membership(room, user string) (membership string) {
	for _, e := range p.Events() {
		if e.Room == room && e.Type == "m.room.member" && e.StateKey == user {
			membership = e.Content.Membership
		}
	}
	return membership
}

// Messages lists a sender's messages as the app shows them: edited, without those that were deleted,
// and with those that it cannot decrypt.
func (p *Person) Messages(sender string) (shown []Event) {
	for _, e := range p.Events() {
		switch relation := e.Content.Relation; {
		case e.Type == "m.room.redaction":
			shown = slices.DeleteFunc(shown, func(m Event) bool { return m.ID == cmp.Or(e.Redacts, e.Content.Redacts) })
		case e.Sender != sender, e.Type != "m.room.message" && e.Type != "m.room.encrypted", len(e.Content.Raw) == 0:
		case relation.Type == "m.replace":
			i := slices.IndexFunc(shown, func(m Event) bool { return m.ID == relation.Event })
			if i >= 0 && e.Content.New != nil {
				kept := shown[i].Content.Relation
				shown[i].Content = *e.Content.New
				shown[i].Content.Relation = kept
			}
		default:
			shown = append(shown, e)
		}
	}
	return shown
}
