package fakediscord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

func (s *Server) routes() {
	const chat, webhook = api + "/channels/{channel}", api + "/webhooks/" + applicationID + "/{token}"
	s.mux.HandleFunc("GET /socket/", s.serveGateway)
	s.mux.HandleFunc("GET "+resumePath+"/", s.serveGateway)
	s.handle("file", "GET /attachments/{message}/{file}", false, s.file)
	s.handle("gateway", "GET "+api+"/gateway", false, func(r *http.Request) any {
		return object{"url": socketURL(r, "/socket")}
	})
	s.handle("application", "GET "+api+"/applications/@me", true, s.application)
	s.handle("guilds", "GET "+api+"/users/@me/guilds", true, s.guilds)
	s.handle("me", "GET "+api+"/users/@me", true, func(*http.Request) any { return userJSON(BotID) })
	s.handle("openDM", "POST "+api+"/users/@me/channels", true, s.openDM)
	s.handle("channel", "GET "+chat, true, s.inChannel(func(_ *http.Request, c *channel) any {
		return s.channelJSON(c)
	}))
	s.handle("history", "GET "+chat+"/messages", true, s.inChannel(s.history))
	s.handle("send", "POST "+chat+"/messages", true, s.inChannel(s.send))
	s.handle("typing", "POST "+chat+"/typing", true, s.inChannel(s.startTyping))
	s.handle("message", "GET "+chat+"/messages/{message}", true, s.onMessage(func(_ *http.Request, m *message) any {
		return s.messageJSON(m)
	}))
	s.handle("edit", "PATCH "+chat+"/messages/{message}", true, s.onMessage(s.edit))
	s.handle("delete", "DELETE "+chat+"/messages/{message}", true, s.onMessage(s.deleteOwn))
	s.handle("commands", "PUT "+api+"/applications/"+applicationID+"/commands", true, s.setMenu)
	s.handle("respond", "POST "+api+"/interactions/{id}/{token}/callback", false, s.respond)
	s.handle("followUp", "POST "+webhook, false, s.onWebhook(s.followUp))
	s.handle("editResponse", "PATCH "+webhook+"/messages/@original", false, s.onWebhook(s.editResponse))
	s.handle("unknown", "/", false, func(*http.Request) any { return refuse(http.StatusNotFound, 0, "404: Not Found") })
}

func socketURL(r *http.Request, path string) string {
	if r.TLS != nil {
		return "wss://" + r.Host + path
	}
	return "ws://" + r.Host + path
}

func (s *Server) application(*http.Request) any {
	const limitedContent = 1 << 19
	if s.noContent {
		return object{"id": applicationID, "flags": 0}
	}
	return object{"id": applicationID, "flags": limitedContent}
}

func (s *Server) guilds(*http.Request) any {
	if s.uninvited {
		return []object{}
	}
	return []object{{"id": Guild}}
}

// Uninvite makes the bot list no server, as before anybody has opened its invite address.
func (s *Server) Uninvite() {
	defer s.mu.Change()()
	s.uninvited = true
}

func (s *Server) inChannel(handler func(*http.Request, *channel) any) func(*http.Request) any {
	return func(r *http.Request) any {
		switch c := s.channels[r.PathValue("channel")]; {
		case c == nil:
			return refuse(http.StatusNotFound, 10003, "Unknown Channel")
		case c.hidden:
			return refuse(http.StatusForbidden, 50001, "Missing Access")
		default:
			return handler(r, c)
		}
	}
}

func (s *Server) onMessage(handler func(*http.Request, *message) any) func(*http.Request) any {
	return s.inChannel(func(r *http.Request, c *channel) any {
		if m := s.find(r.PathValue("message")); m != nil && m.in == c {
			return handler(r, m)
		}
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	})
}

// openDM takes every id that is not a channel's for a user's.
func (s *Server) openDM(r *http.Request) any {
	var body struct {
		User string `json:"recipient_id"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || number(body.User) == 0 {
		return invalidBody()
	}
	if s.channels[body.User] != nil {
		return refuse(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return s.channelJSON(s.open(body.User, "", ""))
}

// history gives the messages right after "after", or else the latest, and either way the newest first.
func (s *Server) history(r *http.Request, c *channel) any {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "50"))
	if err != nil || limit < 1 || limit > 100 {
		return invalidBody()
	}
	after := r.FormValue("after")
	found := slices.DeleteFunc(slices.Clone(s.messages), func(m *message) bool {
		return m.in != c || number(m.id) <= number(after)
	})
	if after == "" {
		found = found[max(0, len(found)-limit):]
	}
	page := []object{}
	for _, m := range slices.Backward(found[:min(limit, len(found))]) {
		page = append(page, s.messageJSON(m))
	}
	return page
}

func (s *Server) file(r *http.Request) any {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("the bot sent its token to the file server")
	}
	m, i := s.find(r.PathValue("message")), number(r.PathValue("file"))
	if m == nil || i < 1 || i > uint64(len(m.Files)) || r.FormValue("hm") != strconv.Itoa(s.signature) {
		return &Fault{Status: http.StatusNotFound, Body: "This content is no longer available."}
	}
	return m.Files[i-1].Data
}
