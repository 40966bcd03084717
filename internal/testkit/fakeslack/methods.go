package fakeslack

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// method is one of the Web API's.
type method struct {
	// scope is what it needs. A "*" stands for the kind of conversation.
	scope string
	// arguments are the required ones, a bar, and the others.
	arguments string
	serve     func(*Server, url.Values) (object, failure)
}

const (
	contentArguments = " text blocks attachments markdown_text parse link_names as_user"
	pageArguments    = " cursor limit oldest latest inclusive include_all_metadata"
)

var methods = map[string]method{
	"auth.test":             {"", "", (*Server).authTest},
	"apps.connections.open": {"", "", (*Server).openConnection},
	"users.info":            {"users:read", "user | include_locale", (*Server).userInfo},
	"users.conversations":   {"*:read", "| types cursor limit exclude_archived user team_id", (*Server).list},
	"conversations.open":    {"im:write", "users | return_im prevent_creation", (*Server).open},
	"conversations.info":    {"*:read", "channel | include_locale include_num_members", (*Server).info},
	"conversations.history": {"*:history", "channel |" + pageArguments, (*Server).history},
	"conversations.replies": {"*:history", "channel ts |" + pageArguments, (*Server).replies},
	"chat.postMessage": {
		"chat:write",
		"channel | thread_ts reply_broadcast metadata mrkdwn unfurl_links unfurl_media" + contentArguments,
		(*Server).postMessage,
	},
	"chat.postEphemeral": {"chat:write", "channel user | thread_ts" + contentArguments, (*Server).postEphemeral},
	"chat.update":        {"chat:write", "channel ts | metadata file_ids" + contentArguments, (*Server).update},
	"chat.delete":        {"chat:write", "channel ts | as_user", (*Server).deleteMessage},
	"files.info":         {"files:read", "file | count page cursor limit", (*Server).fileInfo},

	"files.getUploadURLExternal": {"files:write", "filename length | alt_txt snippet_type", (*Server).beginUpload},
	"files.completeUploadExternal": {
		"files:write", "files | channel_id channels thread_ts initial_comment blocks", (*Server).completeUpload,
	},
}

func (m method) scopesFor(args url.Values) (scopes []string) {
	action, byKind := strings.CutPrefix(m.scope, "*")
	if !byKind {
		return strings.Fields(m.scope)
	}
	kinds := map[string]string{"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}
	types := cmp.Or(args.Get("types"), "public_channel")
	if strings.HasPrefix(args.Get("channel"), "D") {
		types = "im"
	}
	for kind := range strings.SplitSeq(types, ",") {
		scopes = append(scopes, kinds[kind]+action)
	}
	return scopes
}

func (s *Server) authTest(url.Values) (object, failure) {
	return object{
		"url": s.URL + "/", "team": "Home", "team_id": teamID, "user": BotName, "user_id": BotID, "bot_id": appBotID,
	}, ""
}

// Name is what a user is called.
func Name(user string) string { return "Name of " + user }

func (s *Server) userInfo(args url.Values) (object, failure) {
	id := args.Get("user")
	if !strings.HasPrefix(id, "U") {
		return nil, "user_not_found"
	}
	return object{"user": object{
		"id": id, "name": strings.ToLower(id), "real_name": Name(id), "profile": object{"display_name": ""},
	}}, ""
}

func (s *Server) open(args url.Values) (object, failure) {
	user := args.Get("users")
	if !strings.HasPrefix(user, "U") {
		return nil, "user_not_found"
	}
	if s.disabled[user] {
		return nil, "user_disabled"
	}
	return object{"channel": object{"id": s.conversationWith(user).id}}, ""
}

func (c *conversation) describe() object {
	if c.user != "" {
		return object{"id": c.id, "is_im": true, "user": c.user}
	}
	return object{"id": c.id, "is_channel": true, "is_member": c.member}
}

func (s *Server) info(args url.Values) (object, failure) {
	c := s.channels[args.Get("channel")]
	if c == nil {
		return nil, "channel_not_found"
	}
	return object{"channel": c.describe()}, ""
}

func (s *Server) list(args url.Values) (object, failure) {
	var all []object
	types := strings.Split(cmp.Or(args.Get("types"), "public_channel"), ",")
	for _, id := range slices.Sorted(maps.Keys(s.channels)) {
		c := s.channels[id]
		if c.member && (c.user == "" && slices.Contains(types, "public_channel") ||
			c.user != "" && slices.Contains(types, "im")) {
			all = append(all, c.describe())
		}
	}
	return paginate("channels", nil, all, args)
}

// paginate answers with one page of a list, after what every page begins with.
func paginate(field string, lead, all []object, args url.Values) (object, failure) {
	limit, _ := strconv.Atoi(cmp.Or(args.Get("limit"), "100"))
	from, err := strconv.Atoi(cmp.Or(args.Get("cursor"), "0"))
	if err != nil || from > len(all) {
		return nil, "invalid_cursor"
	}
	if limit < 1 || limit > 999 {
		return nil, "invalid_limit"
	}
	to, next := min(from+limit, len(all)), ""
	if to < len(all) {
		next = strconv.Itoa(to)
	}
	page := append(append([]object{}, lead...), all[from:to]...)
	return object{field: page, "has_more": next != "", "response_metadata": object{"next_cursor": next}}, ""
}

// joined returns a conversation that the bot is in.
func (s *Server) joined(id string) (*conversation, failure) {
	c := s.channels[id]
	switch {
	case c == nil:
		return nil, "channel_not_found"
	case !c.member:
		return nil, "not_in_channel"
	}
	return c, ""
}

// listed returns the messages of a thread, or with "" of the channel itself, in the range that args give.
func (c *conversation) listed(thread string, args url.Values) (all []object) {
	for _, m := range c.messages {
		if m.thread == thread && m.ts > args.Get("oldest") && m.ts < cmp.Or(args.Get("latest"), "9") {
			all = append(all, c.render(m, isTrue(args.Get("include_all_metadata"))))
		}
	}
	return all
}

func isTrue(argument string) bool { return argument == "1" || argument == "true" }

func isFalse(argument string) bool { return argument == "0" || argument == "false" }

func (s *Server) history(args url.Values) (object, failure) {
	c, code := s.joined(args.Get("channel"))
	if code != "" {
		return nil, code
	}
	all := c.listed("", args)
	slices.Reverse(all)
	return paginate("messages", nil, all, args)
}

func (s *Server) replies(args url.Values) (object, failure) {
	c, code := s.joined(args.Get("channel"))
	if code != "" {
		return nil, code
	}
	first := c.find(args.Get("ts"))
	if first == nil {
		return nil, "thread_not_found"
	}
	lead := []object{c.render(first, isTrue(args.Get("include_all_metadata")))}
	return paginate("messages", lead, c.listed(first.ts, args), args)
}
