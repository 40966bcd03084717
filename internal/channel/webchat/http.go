package webchat

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const maxJSON = 4 << 10

var errStarting = errors.New("the daemon is starting or stopping; try again in a moment")

// Handler serves the chat under /api/chat/. Whoever reaches it is an owner.
func (c *Channel) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /api/chat/updates", c.answer(func(_ http.ResponseWriter, r *http.Request) (any, error) {
		return c.update(number(r.FormValue("revision")))
	}))
	routes.Handle("GET /api/chat/messages", c.answer(func(_ http.ResponseWriter, r *http.Request) (any, error) {
		return c.pageBefore(number(r.FormValue("before")))
	}))
	routes.Handle("GET /api/chat/jobs/{id}", c.answer(func(_ http.ResponseWriter, r *http.Request) (any, error) {
		job, err := c.Store.Run(r.PathValue("id"))
		return c.presentJob(job), err
	}))
	routes.Handle("POST /api/chat/messages", c.answer(c.post))
	routes.Handle("POST /api/chat/withdraw", c.answer(c.withdraw))
	routes.Handle("GET /api/chat/search", c.answer(c.search))
	routes.Handle("POST /api/chat/press", c.answer(c.press))
	routes.Handle("GET /api/chat/unread", c.answer(c.unread))
	routes.Handle("POST /api/chat/read", c.answer(c.read))
	routes.Handle("GET /api/chat/setup", c.answer(c.setup))
	routes.HandleFunc("GET /api/chat/files/{id}", c.serveFile)
	return routes
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// answer sends what an endpoint returns as JSON, or its error as text.
func (c *Channel) answer(endpoint func(http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch data, err := endpoint(w, r); {
		case errors.Is(err, errStarting):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, c.Secrets.Mask(err.Error()), http.StatusUnprocessableEntity)
		case data == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(data)
		}
	}
}

func decode[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	err = json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJSON)).Decode(&value)
	return value, err
}

// Press is the owner's choice of a button. Message is 0 for the preview's.
type Press struct {
	Message int64  `json:"message"`
	Data    string `json:"data"`
}

// Pressed is the answer to a Press. Unless it is Settled, the buttons stay.
type Pressed struct {
	Text    string `json:"text"`
	Settled bool   `json:"settled"`
}

func (c *Channel) press(w http.ResponseWriter, r *http.Request) (any, error) {
	press, err := decode[Press](w, r)
	if err != nil {
		return nil, err
	}
	now := c.now()
	if now.host == nil {
		return nil, errStarting
	}
	under := store.WebMessage{Buttons: now.preview.Buttons}
	if press.Message != 0 {
		if under, err = c.Store.WebMessage(press.Message); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(under.Buttons, func(b chat.Button) bool { return b.Data == press.Data }) {
		return Pressed{Text: "That button is no longer there."}, nil
	}
	text, settled, err := now.host.Press(r.Context(), chat.Press{Address: chat.Web, From: owner, Data: press.Data})
	text = c.Secrets.Mask(text)
	if err == nil && settled && under.ID != 0 {
		err = c.Store.Write(func(tx *store.Tx) error { return tx.SettleWebMessage(under.ID, text) })
	}
	return Pressed{Text: text, Settled: settled}, err
}

// Unread counts the messages that no page has shown yet.
type Unread struct {
	Count int `json:"count"`
}

func (c *Channel) unread(http.ResponseWriter, *http.Request) (any, error) {
	read, noteErr := store.LastReadWebMessage.Get(c.Store.Reader)
	stored, countErr := c.Store.CountWebMessagesAfter(read)
	waiting, err := c.Reports.waiting(c.Store.Reader)
	return Unread{stored + waiting}, errors.Join(noteErr, countErr, err)
}

// Read says that somebody is looking at the chat, and has it up to a message.
type Read struct {
	Message int64 `json:"message"`
}

func (c *Channel) read(w http.ResponseWriter, r *http.Request) (any, error) {
	read, err := decode[Read](w, r)
	if err != nil {
		return nil, err
	}
	return nil, c.Store.Write(func(tx *store.Tx) error {
		before, err := store.LastReadWebMessage.Get(tx.Reader)
		if err == nil && read.Message > before {
			err = store.LastReadWebMessage.Set(tx, read.Message)
		}
		return errors.Join(err, c.Reports.claim(tx))
	})
}

// Setup is what a page needs before the owner writes: the menu, and the limits of a message.
type Setup struct {
	Commands  []Command `json:"commands"`
	Files     int       `json:"files"`
	FileBytes int       `json:"file_bytes"`
	AllBytes  int       `json:"all_bytes"`
}

// Command is a chat.Command as JSON.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Args        string `json:"args,omitempty"`
}

func (c *Channel) setup(http.ResponseWriter, *http.Request) (any, error) {
	host := c.now().host
	if host == nil {
		return nil, errStarting
	}
	setup := Setup{Files: maxFiles, FileBytes: attachments.MaxFile, AllBytes: maxUpload}
	for _, command := range host.Commands() {
		setup.Commands = append(setup.Commands, Command(command))
	}
	return setup, nil
}
